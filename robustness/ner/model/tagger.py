"""FLERT's tagger: one linear layer on the first subword of each word, read in its context."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from robustness.ner.data.corpus import Sentence, tags_of
from robustness.ner.data.tags import Tags, inventory, rewrite
from robustness.ner.metrics import entity_f1
from robustness.ner.model.encoder import Backbone
from robustness.ner.model.packing import first_position, has_sliding_window, packed_vectors
from robustness.ner.model.windows import Window, passes, prediction_passes, word_order
from robustness.study.ner import FineTuning

#: What one more pass through the encoder costs, in subwords. A GPU waits for kernel launches.
_PASS_OVERHEAD = {"cpu": 30, "cuda": 8_000}


class Tagger(nn.Module):
    """Every tensor here has one row for each word of the given sentences, in their order."""

    def __init__(self, backbone: Backbone, types: Sequence[str], settings: FineTuning) -> None:
        super().__init__()
        self.tags = inventory(types, settings.scheme)
        self.device = backbone.device
        self.encoder = backbone.new_encoder()
        self.dropout: nn.Module = nn.Dropout(0.1)
        self.head: nn.Module = nn.Linear(backbone.width, len(self.tags)).to(self.device)
        self._subwords = backbone.subwords
        self._settings = settings
        self._bf16 = settings.bf16 and backbone.has_bf16
        self._number = {tag: number for number, tag in enumerate(self.tags)}
        self._packs = settings.packed and not has_sliding_window(self.encoder)
        if self._packs:
            padding = self._subwords.padding
            ids = [each for each in self._subwords.vocabulary if each != padding]
            with self.evaluating(), torch.no_grad():
                self._first_position = first_position(self.encoder, ids, padding)

    def windows(
        self, sentences: Sequence[Sentence], rng: random.Random | None = None
    ) -> list[Window]:
        """With `rng`, context is dropped at random, as in training."""
        sentences = list(sentences)
        if any(tuple(each.words) != self._subwords.sentences[each.place] for each in sentences):
            raise ValueError(
                "a tagger reads the corpus's own words: a method can change tags alone"
            )
        places = [sentence.place for sentence in sentences]
        settings = self._settings
        return self._subwords.windows(places, settings.context, settings.sentences_per_window, rng)

    def targets(self, sentences: Sequence[Sentence]) -> Tensor:
        tags = (tag for each in sentences for tag in rewrite(each.tags, self._settings.scheme))
        return self.tensor([self._number[tag] for tag in tags])

    def forward(self, windows: Sequence[Window]) -> Tensor:
        """The words' logits."""
        if self._packs:
            with self._encoding():
                vectors = packed_vectors(self.encoder, windows, self._first_position)
            return self._classified(vectors)
        lengths = [len(window.ids) for window in windows]
        return self._logits(windows, passes(lengths, _PASS_OVERHEAD[self.device.type]))

    def probabilities(self, sentences: Sequence[Sentence]) -> NDArray[np.float32]:
        """In evaluation mode, with a column for each of `tags`."""
        windows = self.windows(sentences)
        groups = prediction_passes(windows, self.device.type)
        with self.evaluating(), torch.no_grad():
            return self._logits(windows, groups).softmax(-1).cpu().numpy()

    def predict(self, sentences: Sequence[Sentence]) -> list[Tags]:
        return decode(self.probabilities(sentences).argmax(1), self.tags, sentences)

    def score(self, sentences: Sequence[Sentence]) -> float:
        """Entity F1 against the tags that the sentences carry."""
        return entity_f1(tags_of(sentences), self.predict(sentences))

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        was_training = self.training
        self.eval()
        try:
            yield
        finally:
            self.train(was_training)

    def tensor(self, values: object) -> Tensor:
        return torch.as_tensor(np.asarray(values)).to(self.device, non_blocking=True)

    def _logits(self, windows: Sequence[Window], groups: list[list[int]]) -> Tensor:
        logits = []
        for group in groups:
            ids, mask, positions = self._subwords.padded([windows[number] for number in group])
            with self._encoding():
                output = self.encoder(input_ids=self.tensor(ids), attention_mask=self.tensor(mask))
            vectors = output.last_hidden_state.flatten(0, 1).index_select(0, self.tensor(positions))
            logits.append(self._classified(vectors))
        return torch.cat(logits).index_select(0, self.tensor(word_order(windows, groups)))

    def _classified(self, vectors: Tensor) -> Tensor:
        return self.head(self.dropout(vectors.to(next(self.head.parameters()).dtype)))

    @contextmanager
    def _encoding(self) -> Iterator[None]:
        with (
            torch.autocast(self.device.type, torch.bfloat16, enabled=self._bf16),
            without_cudnn_attention(),
        ):
            yield


@contextmanager
def without_cudnn_attention() -> Iterator[None]:
    """cuDNN builds a plan for every new shape, and nearly every pass here has one."""
    was_enabled = torch.backends.cuda.cudnn_sdp_enabled()
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        yield
    finally:
        torch.backends.cuda.enable_cudnn_sdp(was_enabled)


def decode(numbers: NDArray[np.integer], tags: list[str], like: Sequence[Sentence]) -> list[Tags]:
    """One tag number a word, back to each sentence's IOB2."""
    return [rewrite([tags[number] for number in part]) for part in by_sentence(numbers, like)]


def by_sentence(rows: NDArray[np.generic], sentences: Sequence[Sentence]) -> list[NDArray]:
    return np.split(rows, list(accumulate(len(sentence.words) for sentence in sentences))[:-1])
