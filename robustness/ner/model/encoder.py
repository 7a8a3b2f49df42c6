"""Load a Hugging Face encoder once, cut down to the subwords of one corpus."""

import copy
import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from unittest import mock

import torch
import transformers
from torch import Tensor, nn

from robustness.errors import InputError
from robustness.ner.data.corpus import Sentence
from robustness.ner.model.windows import Subwords

#: Longer windows cost memory and hold nothing that 64 words of context need.
MAX_WINDOW = 512


class Backbone:
    """The tokenised corpus, and fresh copies of the encoder for it."""

    def __init__(
        self,
        source: str,
        text: Sequence[Sentence],
        device: str = "cpu",
        pretrained: bool = True,
        revision: str | None = None,
    ) -> None:
        self.device = torch.device(device)
        # Left unset, `trust_remote_code` asks at the terminal whether to run the encoder's code.
        options: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
        self._source, self._options = source, options
        with _loading(source):
            self._config = transformers.AutoConfig.from_pretrained(source, **options)
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                source, add_prefix_space=True, **options
            )
            if self._config.is_encoder_decoder:
                raise ValueError("it is an encoder-decoder model, and the tagger needs an encoder")
            if len(tokenizer) <= len(tokenizer.all_special_ids):
                raise ValueError("its tokenizer files are missing")
            # RoBERTa and its kin reserve two of their positions.
            positions = getattr(self._config, "max_position_embeddings", MAX_WINDOW + 2) - 2
            limit = min(tokenizer.model_max_length, positions, MAX_WINDOW)
            self.tokenizer, self.subwords = tokenizer, Subwords(text, tokenizer, limit)
            self._pretrained = self._load(source, options) if pretrained else None

    @property
    def width(self) -> int:
        return self._config.hidden_size

    @property
    def has_bf16(self) -> bool:
        """Whether the hardware computes in it. Emulated, it is slower than fp32."""
        if self.device.type == "cuda":
            return torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.cpu._is_avx512_bf16_supported()

    @cached_property
    def digest(self) -> str:
        """Names the pretrained weights, and the subwords that they are to read."""
        content = hashlib.sha256(repr(self.subwords.vocabulary).encode())
        for weights in self.new_encoder().state_dict().values():
            content.update(weights.cpu().contiguous().numpy())
        return content.hexdigest()

    def whole_model(self, tags: Sequence[str]) -> Any:
        """With its full vocabulary, under the head that transformers gives it for tagging."""
        with _loading(self._source):
            return transformers.AutoModelForTokenClassification.from_pretrained(
                self._source,
                id2label=dict(enumerate(tags)),
                label2id={tag: number for number, tag in enumerate(tags)},
                ignore_mismatched_sizes=True,  # it may have been a tagger of other types
                dtype=torch.float32,
                use_safetensors=True,
                **self._options,
            )

    def new_encoder(self) -> nn.Module:
        if self._pretrained is not None:
            return copy.deepcopy(self._pretrained)
        return self._cut_down(
            transformers.AutoModel.from_config(copy.deepcopy(self._config), dtype=torch.float32)
        )

    def _load(self, source: str, options: dict[str, Any]) -> nn.Module:
        model, report = transformers.AutoModel.from_pretrained(
            source, dtype=torch.float32, use_safetensors=True, output_loading_info=True, **options
        )
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise ValueError(f"{len(missing)} of its weights are missing, such as {missing[0]}")
        return self._cut_down(model)

    def _cut_down(self, model: Any) -> nn.Module:
        """Drop the embeddings that this corpus never reads. No output changes.

        They are about half of the weights of MiniLM and of xlm-roberta-large, and the optimiser
        would pass over all of them at every step.
        """
        table = model.get_input_embeddings()
        used = torch.tensor(self.subwords.vocabulary)
        rows = torch.zeros(table.num_embeddings, dtype=torch.long)
        rows[used] = torch.arange(len(used))
        table.weight = nn.Parameter(table.weight.detach()[used])
        table.num_embeddings, table.padding_idx = len(used), None
        table.register_buffer("rows", rows, persistent=False)
        table.register_forward_pre_hook(_to_rows)
        if getattr(model, "pooler", None) is not None:
            model.pooler = None
        return model.to(self.device)


def _to_rows(table: Any, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    return (table.rows[inputs[0]], *inputs[1:])


@contextmanager
def _loading(source: str) -> Iterator[None]:
    try:
        # For a repository without safetensors, the library would have a pull request opened there
        # and load from that, so the weights would not be those of the commit that we record.
        with quietly(), mock.patch.dict(os.environ, DISABLE_SAFETENSORS_CONVERSION="1"):
            yield
    except Exception as error:  # the hub, the tokenizer and safetensors each raise their own
        raise InputError(f"cannot load the encoder {source!r}: {error}") from None


@contextmanager
def quietly() -> Iterator[None]:
    """The library would report the heads that we leave out or add on purpose."""
    logging = transformers.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
