"""`packed`: one pass a batch, with the same outputs and gradients."""

import random

import pytest

from robustness.errors import InputError
from robustness.ner.data.corpus import Sentence
from robustness.study.ner import FineTuning
from tests.ner import toy

torch = pytest.importorskip("torch", reason="training needs the ner extra")
transformers = pytest.importorskip("transformers", reason="training needs the ner extra")

from robustness.ner.model.encoder import Backbone  # noqa: E402
from robustness.ner.model.packing import rows_of  # noqa: E402
from robustness.ner.model.tagger import Tagger  # noqa: E402

SMALL = {"hidden_size": 24, "intermediate_size": 48, "num_hidden_layers": 1}


def encoder_of(kind, folder):
    toy.write_encoder(folder)
    sizes = SMALL | {"vocab_size": 99, "num_attention_heads": 2, "max_position_embeddings": 50}
    if kind == "modernbert":  # its second layer sees only the nearest subwords
        sizes |= {"num_hidden_layers": 2, "local_attention": 4}
    config = transformers.AutoConfig.for_model(kind, pad_token_id=0, initializer_range=0.1, **sizes)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return folder


@pytest.mark.parametrize("kind", ["bert", "roberta", "modernbert"])
def test_logits_and_gradients_are_those_of_the_padded_batch(tmp_path, kind):
    rng = random.Random(0)
    words = [tuple(rng.choices(toy.NAMES["LOC"], k=rng.randint(1, 12))) for _ in range(9)]
    corpus = [Sentence(place, 0, each, ("O",) * len(each)) for place, each in enumerate(words)]
    backbone, found = Backbone(str(encoder_of(kind, tmp_path)), corpus), []
    for packed in (False, True):
        torch.manual_seed(0)
        tagger = Tagger(backbone, ["LOC"], FineTuning(context=1, packed=packed)).eval()
        windows = tagger.windows(corpus)
        (logits := tagger(windows)).square().mean().backward()
        found.append([logits, *(each.grad for each in tagger.parameters())])
    assert len(rows_of([len(each.ids) for each in windows])) < len(windows)
    torch.testing.assert_close(*found)


def test_rows_are_filled_evenly():
    assert rows_of([2, 9, 4, 5, 7]) == [[1], [4, 0], [3, 2]]


def test_an_encoder_that_mixes_neighbours_is_refused_before_any_training(tmp_path):
    """ConvBERT's convolution reads across the mask."""
    study = toy.study_text(encoder_of("convbert", tmp_path / "encoder"), training="packed = true")
    track = toy.open_track(toy.write_corpus(tmp_path), study)
    with pytest.raises(InputError, match=r"training\.packed"):
        track.prepare(track.study.cells)
