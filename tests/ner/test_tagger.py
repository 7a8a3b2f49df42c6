import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robustness.errors import InputError
from robustness.names import ENCODERS
from robustness.ner.data.corpus import Sentence
from robustness.ner.model.windows import passes
from robustness.study.ner import FineTuning
from tests.ner import toy

torch = pytest.importorskip("torch", reason="training needs the ner extra")
transformers = pytest.importorskip("transformers", reason="training needs the ner extra")

from robustness.ner.model.encoder import Backbone  # noqa: E402
from robustness.ner.model.optimiser import BestModel, Optimiser  # noqa: E402
from robustness.ner.model.tagger import Tagger  # noqa: E402


def text(*documents):
    sentences = [(n, each) for n, document in enumerate(documents) for each in document]
    return [Sentence(p, n, tuple(each.split(" ")), ()) for p, (n, each) in enumerate(sentences)]


def spelled(window):
    """The classified subwords stand in brackets."""
    pieces = [toy.VOCABULARY[each] for each in window.ids]
    return " ".join(f"<{p}>" if n in window.positions else p for n, p in enumerate(pieces))


def test_context_is_counted_in_words_and_stays_in_the_document(encoder):
    corpus = text(["we flew to tonba", "mr raki spoke", "then left"], ["shares fell"])
    subwords = Backbone(str(encoder), corpus).subwords
    assert [spelled(each) for each in subwords.windows([1, 2, 3], context=2, shared=1)] == [
        "[CLS] to ton ##ba [SEP] <mr> <ra> ##ki <spoke> [SEP] then left [SEP]",
        "[CLS] ra ##ki spoke [SEP] <then> <left> [SEP]",
        "[CLS] <shares> <fell> [SEP]",
    ]
    assert [spelled(each) for each in subwords.windows([1, 2, 3], context=1, shared=4)] == [
        "[CLS] ton ##ba [SEP] <mr> <ra> ##ki <spoke> [SEP] <then> <left> [SEP]",
        "[CLS] <shares> <fell> [SEP]",
    ]


def test_training_drops_each_side_half_of_the_time(encoder):
    subwords = Backbone(str(encoder), text(["we", "flew", "to"])).subwords
    drawn = [spelled(each) for each in subwords.windows([1] * 800, 1, 1, random.Random(0))]
    assert len(set(drawn)) == 4
    assert all(160 < drawn.count(each) < 240 for each in set(drawn))


def test_a_word_without_subwords_is_unknown_and_a_special_token_is_text(encoder):
    subwords = Backbone(str(encoder), text(["we \u200b [SEP]"])).subwords
    (window,) = subwords.windows([0], 0, 1)
    assert spelled(window) == "[CLS] <we> <[UNK]> <[UNK]> [UNK] [UNK] [SEP]"


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.integers(1, 90), min_size=1, max_size=6), st.integers(0, 64), st.integers(1, 4))
def test_every_word_is_classified_once_within_the_limit(encoder, lengths, context, shared):
    rng = random.Random(0)
    sentences = [rng.choices(toy.NAMES["LOC"] + toy.NAMES["ORG"], k=length) for length in lengths]
    subwords = Backbone(str(encoder), text(map(" ".join, sentences)), pretrained=False).subwords
    windows = subwords.windows(range(len(lengths)), context, shared)
    assert max(len(each.ids) for each in windows) <= 48
    firsts = [toy.VOCABULARY[each.ids[n]] for each in windows for n in each.positions]
    assert firsts == [word[:3] for words in sentences for word in words]


def test_passes_trade_padding_against_overhead():
    assert sorted(map(sorted, passes([5, 100, 6, 98, 5], overhead=30))) == [[0, 2, 4], [1, 3]]
    assert len(passes([5, 100, 6, 98, 5], overhead=300)) == 1


def test_our_shortcuts_give_the_logits_of_the_whole_encoder(encoder):
    corpus = text(["we flew to tonba " * 9 + "today", "mr raki", "then left", "a"])
    tagger = Tagger(Backbone(str(encoder), corpus), ["PER"], FineTuning(context=1)).eval()
    windows = tagger.windows(corpus)
    whole = transformers.AutoModel.from_pretrained(encoder).eval()
    vectors = [whole(torch.tensor([w.ids])).last_hidden_state[0, w.positions] for w in windows]
    expected = tagger.head(torch.cat(vectors)).detach()
    assert len(passes([len(each.ids) for each in windows], 30)) > 1
    assert len(tagger.encoder.get_input_embeddings().weight) < len(toy.VOCABULARY) / 2
    torch.testing.assert_close(tagger(windows), expected)
    np.testing.assert_allclose(tagger.probabilities(corpus), expected.softmax(-1), atol=1e-6)


def test_the_rate_rises_for_a_tenth_of_the_steps_and_then_falls():
    optimiser, rates = Optimiser(torch.nn.Linear(1, 1), 1.0, steps=20), []
    for _ in range(21):
        rates.append(optimiser.rate)
        optimiser.step()
    assert rates == pytest.approx([0.5, 1.0, *(n / 19 for n in range(18, -1, -1))])


@pytest.mark.parametrize("untrained", [(0, 0, 0), (0.05, 0, 0), (0.05, 0.03, 0.01)])
def test_patience_starts_once_something_is_learnt_and_the_best_is_restored(untrained):
    model = torch.nn.Linear(1, 1)
    scores = iter([*untrained, 0.5, 0.4, 0.5])
    model.score = lambda _: next(scores)
    best, stops = BestModel(model, [], patience=2), []
    for step in range(6):
        torch.nn.init.constant_(model.bias, step)
        stops.append(best.should_stop(step))
    best.restore()
    assert stops == [False] * 5 + [True]
    assert model.bias.item() == 3


@pytest.mark.parametrize(
    "training", ["", "scheme = 'iob2'", "context = 8\nsentences_per_window = 3", "packed = true"]
)
def test_the_baseline_learns_the_toy_corpus(open_track, training):
    fits = toy.fits_of(open_track(training=training), "clean")
    task = fits.task()
    assert task.new_tagger().score(fits.corpus.test) < 0.3
    assert task.fit(task.train).score(fits.corpus.test) > 0.9


@pytest.mark.parametrize("shared", [1, 3])
def test_an_epoch_holds_every_sentence_once(open_track, shared):
    task = toy.fits_of(open_track(training=f"sentences_per_window = {shared}")).task()
    kept = [each for each in task.train if each.place % 7]
    first, second = list(task.batches(kept)), list(task.batches(kept))
    assert sorted(each.place for batch in first for each in batch) == [each.place for each in kept]
    assert len(first) == task.steps_per_epoch(kept)
    assert first != second


def test_random_initialisation_does_not_use_the_weights(encoder):
    corpus = text(["we flew"])
    pretrained, drawn = (
        Backbone(str(encoder), corpus, pretrained=flag).new_encoder().encoder.layer[0].output.dense
        for flag in (True, False)
    )
    assert pretrained.weight.shape == drawn.weight.shape
    assert not torch.allclose(pretrained.weight, drawn.weight)


@pytest.mark.parametrize("lost", ["model.safetensors", "config.json", "tokenizer.json"])
def test_an_incomplete_encoder_folder_is_refused(tmp_path, lost):
    (toy.write_encoder(tmp_path) / lost).unlink()
    with pytest.raises(InputError, match="cannot load the encoder"):
        Backbone(str(tmp_path), text(["we flew"]))


def test_a_pretrained_encoder_from_the_hub_learns_from_a_few_sentences(tmp_path):
    try:
        transformers.AutoConfig.from_pretrained(ENCODERS["minilm"])
    except OSError:
        pytest.skip("the Hugging Face Hub cannot be reached")
    toy.write_corpus(tmp_path, train=60)
    study = toy.study_text(
        ENCODERS["minilm"], training="learning_rate = 5e-4\nbatch_size = 8\nepochs = 3"
    )
    track = toy.open_track(tmp_path, study)
    cell = toy.find_cell(track, noise="clean")
    record = toy.run(track, cell)
    assert record.score > 0.8
    assert track.stored(cell) == record
