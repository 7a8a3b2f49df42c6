"""An invented corpus with planted errors, and a very small BERT for it."""

import random
import tomllib
from importlib.util import find_spec

import pytest

from robustness.ner.cells import run_cell
from robustness.ner.track import NerTrack
from robustness.store.store import Store
from robustness.study.loading import parse_study
from robustness.track import Workspace

needs_torch = pytest.mark.skipif(
    not (find_spec("torch") and find_spec("transformers")),
    reason="training needs the ner extra (torch and transformers)",
)

_SYLLABLES = [a + b for a in "bdkmt" for b in "aeiou"]
NAMES = {
    "PER": [f"ra{each}" for each in _SYLLABLES],
    "LOC": [f"ton{each}" for each in _SYLLABLES],
    "ORG": [f"tex{each}" for each in _SYLLABLES],
}
_PATTERNS = ["mr PER spoke today", "we flew to LOC", "shares of ORG fell", "then mr PER left again"]
_PLAIN = "nothing happened today"
VOCABULARY = [
    *("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "inc", "ra", "ton", "tex"),
    *(f"##{each}" for each in _SYLLABLES),
    *sorted({word for text in [*_PATTERNS, _PLAIN] for word in text.split() if word.islower()}),
]


def sentences(count, seed, error_share=0.0):
    """Rows of (word, true tag, noisy tag). A planted error gives a mention the next type."""
    rng = random.Random(seed)
    for _ in range(count):
        rows, wrong = [], rng.random() < error_share
        for word in rng.choice([*_PATTERNS, *_PATTERNS[1:3], _PLAIN]).split():
            if word not in NAMES:
                rows.append((word, "O", "O"))
                continue
            given = {"PER": "LOC", "LOC": "ORG", "ORG": "PER"}[word] if wrong else word
            rows.append((rng.choice(NAMES[word]), f"B-{word}", f"B-{given}"))
            if word == "ORG":
                rows.append(("inc", f"I-{word}", f"I-{given}"))
        yield rows


def write_conll(path, rows_by_sentence, document_size=4):
    blocks = []
    for number, rows in enumerate(rows_by_sentence):
        if number % document_size == 0:
            blocks.append("-DOCSTART-\tO\tO")
        blocks.append("\n".join(map("\t".join, rows)))
    path.write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
    return path


def write_encoder(folder):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    torch.manual_seed(0)
    vocabulary = [*VOCABULARY, *(f"[unused{number}]" for number in range(20))]
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=24,
        intermediate_size=48,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=50,
        initializer_range=0.1,
    )
    BertModel(config).save_pretrained(folder)
    BertTokenizer(vocab={word: n for n, word in enumerate(vocabulary)}).save_pretrained(folder)
    return folder


def study_text(encoder, top="", training="", noise='["real"]'):
    settings = {"learning_rate": 1e-2, "batch_size": 16, "epochs": 6, "context": 0}
    settings |= tomllib.loads(training)
    lines = "\n".join(f"{key} = {value!r}".lower() for key, value in settings.items())
    return f"""
track = "ner"
seeds = [1]
noise = {noise}
encoders = [{{ name = "tiny", source = '{encoder}' }}]
{top}
[[corpora]]
name = "toy"
train = "train.conll"
test = "test.conll"
noisy_labels = {{ planted = 3 }}
[training]
{lines}
"""


def write_corpus(folder, train=160):
    write_conll(folder / "train.conll", sentences(train, seed=1, error_share=0.2))
    write_conll(folder / "test.conll", sentences(40, seed=2))
    return folder


def open_track(folder, text, store="store"):
    study = parse_study(tomllib.loads(text), folder / "study.toml")
    return NerTrack(study, Workspace(Store(folder / store)))


def find_cell(track, method="none", noise="real"):
    return next(c for c in track.study.cells if (c.mitigation, c.noise) == (method, noise))


def run(track, cell):
    return run_cell(track, cell, track.noisy_labels(cell), track.tuned_config(cell))


def fits_of(track, noise="real"):
    cell = find_cell(track, noise=noise)
    return track.fits(cell, track.noisy_labels(cell), {})


def planted(fits):
    """The places of the training sentences that have an error."""
    pairs = zip(fits.labels.train, fits.corpus.train, strict=True)
    return {noisy.place for noisy, clean in pairs if noisy.tags != clean.tags}
