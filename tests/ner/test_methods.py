"""Each method on its defining behaviour. The plain baseline would fail every test here."""

import copy
import math
import random
from dataclasses import replace

import numpy as np
import pytest

from tests.ner import toy

torch = pytest.importorskip("torch", reason="training needs the ner extra")
pytest.importorskip("transformers", reason="training needs the ner extra")

from torch.nn.functional import cross_entropy  # noqa: E402

from robustness.ner.data.corpus import Sentence  # noqa: E402
from robustness.ner.data.tags import inventory  # noqa: E402
from robustness.ner.methods import (  # noqa: E402
    bond,
    confident_learning,
    coregularisation,
    crossweigh,
    l2r,
    meta_gradients,
    msr,
)
from robustness.ner.model.tagger import Tagger  # noqa: E402


@pytest.fixture
def fits(open_track):
    return toy.fits_of(open_track())


def weights_of(tagger):
    return torch.nn.utils.parameters_to_vector(tagger.parameters()).detach().clone()


def exact(tagger):
    """In double precision and without dropout, so that finite differences are sharp."""
    return tagger.double().eval()


def loss_after_step(tagger, training_loss, rate, validation):
    """The validation loss after one real step of plain gradient descent on a copy."""
    moved = copy.deepcopy(tagger)
    training_loss(moved).backward()
    torch.optim.SGD(moved.parameters(), rate).step()
    with torch.no_grad():
        return cross_entropy(moved(moved.windows(validation)), moved.targets(validation)).item()


@pytest.mark.parametrize("level", ["mention", "token"])
def test_confident_learning_drops_the_planted_errors(fits, trainings, level):
    task, wrong = fits.task(), toy.planted(fits)
    confident_learning.confident_learning(task, level=level)
    *folds, (final, _) = trainings
    dropped = {each.place for each in task.train} - {each.place for each in final}
    assert len(folds) == 3
    assert task.notes["dropped_sentences"] == len(dropped)
    assert len(dropped & wrong) >= 0.8 * len(wrong)
    assert len(dropped - wrong) <= 0.15 * (len(task.train) - len(wrong))


def test_confident_learning_flags_as_worked_out_by_hand():
    tags = inventory(["LOC", "PER"])  # O, B-LOC, I-LOC, B-PER, I-PER
    items = [
        ("B-LOC", [0.0, 0.9, 0, 0.1, 0]),
        ("B-LOC", [0.0, 0.8, 0, 0.2, 0]),
        ("B-LOC", [0.0, 0.1, 0, 0.9, 0]),  # above PER's threshold of 0.7
        ("B-LOC", [0.0, 0.4, 0, 0.6, 0]),  # leans to PER, and reaches neither threshold
        ("B-PER", [0.0, 0.3, 0, 0.7, 0]),
        ("B-PER", [0.0, 0.3, 0, 0.4, 0.3]),
        ("O", [0.1, 0.9, 0, 0.0, 0]),  # a missing mention
        ("O", [0.9, 0.1, 0, 0.0, 0]),
    ]
    sentences = [Sentence(n, n, ("word",), (tag,)) for n, (tag, _) in enumerate(items)]
    rows = [np.array([row]) for _, row in items]
    assert confident_learning.suspect_sentences(sentences, rows, tags, "mention") == {2, 6}


def test_folds_keep_documents_whole(fits):
    folds = confident_learning.document_folds(fits.labels.train, 3, random.Random(0))
    documents = [{each.document for each in fold} for fold in folds]
    assert sum(map(len, documents)) == len(set().union(*documents))
    assert sum(map(len, folds)) == len(fits.labels.train)


def test_crossweigh_weighs_planted_errors_down(fits, trainings):
    crossweigh.crossweigh(fits.task(), rounds=2, folds=4)
    *folds, (final, weights) = trainings
    wrong = np.array([each.place in toy.planted(fits) for each in final])
    assert len(folds) == 8
    assert set(weights) <= {1.0, 0.7, 0.7**2}
    assert np.mean(np.array(weights)[wrong]) < 0.55
    assert np.mean(np.array(weights)[~wrong]) > 0.75


def test_crossweigh_folds_share_no_mention_string():
    def sentence(place, text, tags):
        return Sentence(place, 0, tuple(text.split()), tuple(tags.split()))

    fold = [sentence(0, "New Town won", "B-ORG I-ORG O")]
    same_string = sentence(1, "in New Town", "O B-LOC I-LOC")
    unannotated = sentence(2, "a New Town", "O O O")
    other = sentence(3, "Town lost", "B-ORG O")
    everything = [*fold, same_string, unannotated, other]
    assert crossweigh.entity_disjoint(everything, fold) == [unannotated, other]


def test_a_sentence_of_weight_zero_teaches_nothing(open_track):
    task = toy.fits_of(open_track(training="epochs = 1")).task()
    weights = [each.place % 2 for each in task.train]
    blanked = [e if e.place % 2 else replace(e, tags=("O",) * len(e.tags)) for e in task.train]
    assert torch.equal(
        weights_of(task.fit(task.train, weights)), weights_of(task.fit(blanked, weights))
    )
    assert not torch.equal(weights_of(task.fit(task.train)), weights_of(task.fit(blanked)))


def test_l2r_weights_agree_with_finite_differences(fits):
    task = fits.task()
    tagger = exact(task.new_tagger())
    batch, validation = task.train[:4], task.validation[:6]

    def losses(model):
        logits = meta_gradients.twice_differentiable(model, model.windows(batch))
        return cross_entropy(logits, model.targets(batch), reduction="none")

    weights = l2r.word_weights(tagger, losses(tagger), validation).numpy()
    gains = np.array(
        [
            loss_after_step(tagger, lambda model, word=word: -losses(model)[word], 1e-6, validation)
            - loss_after_step(
                tagger, lambda model, word=word: losses(model)[word], 1e-6, validation
            )
            for word in range(len(weights))
        ]
    )
    assert gains.min() < 0 < gains.max()
    assert weights == pytest.approx(gains.clip(0) / gains.clip(0).sum(), abs=1e-6)


def test_l2r_does_not_learn_what_validation_contradicts(fits):
    """Most people are labelled as places in training only, which the baseline then repeats."""
    task = fits.task()
    task.validation = fits.corpus.validation
    task.train = [
        replace(each, tags=tuple(t.replace("PER", "LOC") for t in each.tags))
        if each.place % 4
        else each
        for each in fits.corpus.train
    ]
    people = [each for each in fits.corpus.test if "B-PER" in each.tags]
    assert task.fit(task.train).score(people) < 0.3
    assert l2r.l2r(task, check_every=0.5).score(people) > 0.9
    assert task.notes["best_step"] <= task.notes["steps"]


def test_coregularisation_loss_as_worked_out_by_hand():
    logits = [torch.tensor([[0.8, 0.2]]).log(), torch.tensor([[0.4, 0.6]]).log()]
    supervised = -(math.log(0.8) + math.log(0.4)) / 2
    first = 0.6 * math.log(0.6 / 0.8) + 0.4 * math.log(0.4 / 0.2)
    second = 0.6 * math.log(0.6 / 0.4) + 0.4 * math.log(0.4 / 0.6)
    loss = coregularisation.joint_loss(logits, torch.tensor([0]), alpha=5)
    assert loss.item() == pytest.approx(supervised + 5 * (first + second) / 2, abs=1e-4)


def test_coregularisation_makes_its_two_taggers_agree(open_track, monkeypatch):
    # Stopped early: on so easy a corpus, any two taggers agree in the end.
    fits = toy.fits_of(open_track(training="epochs = 3\nlearning_rate = 2e-3"))

    def disagreement(**params):
        task, made = fits.task(), []
        new = task.new_tagger
        monkeypatch.setattr(task, "new_tagger", lambda *seed: made.append(new(*seed)) or made[-1])
        assert coregularisation.coregularisation(task, **params) is made[0]
        first, second = (each.probabilities(task.train) for each in made)
        return np.abs(first - second).sum(1).mean()

    apart = disagreement(alpha=0)
    assert disagreement(alpha=20) < apart / 1.5
    assert disagreement(alpha=20, gamma=1) == pytest.approx(apart)


def test_bond_reads_no_label_after_its_first_stage(open_track, monkeypatch):
    task = toy.fits_of(open_track(training="epochs = 10")).task()
    events = []
    for name in ("targets", "probabilities"):
        original = getattr(Tagger, name)
        monkeypatch.setattr(
            Tagger, name, lambda *given, n=name, f=original: events.append(n) or f(*given)
        )
    tagger = bond.bond(task, threshold=0.5)
    # A new teacher before the epochs 4, 6, 8 and 10.
    assert events == ["targets"] * 3 * task.steps_per_epoch(task.train) + ["probabilities"] * 4
    # Taught its own arg-max, it grows surer than labels with a fifth of errors would allow.
    baseline = task.fit(task.train).probabilities(task.train)
    assert np.quantile(tagger.probabilities(task.train).max(1), 0.1) > 0.97
    assert np.quantile(baseline.max(1), 0.1) < 0.9


def test_bonds_stages_may_be_parts_of_an_epoch(open_track, monkeypatch):
    task = toy.fits_of(open_track(training="epochs = 1\nbatch_size = 17")).task()
    read, targets = [], Tagger.targets
    monkeypatch.setattr(Tagger, "targets", lambda *given: read.append(1) or targets(*given))
    bond.bond(task, noisy_epochs=0.25, teacher_every=0.5, threshold=0)
    # 136 sentences make eight batches. New teachers come after two of them, and after six.
    assert (len(read), len(task.notes["confident_shares"])) == (2, 2)


def test_bond_skips_batches_without_a_confident_word(open_track):
    trained = []
    for epochs in (2, 4):
        track = open_track(training=f"epochs = {epochs}\nschedule = 'constant'")
        task = toy.fits_of(track).task()
        trained.append(weights_of(bond.bond(task, noisy_epochs=1, threshold=0.999999)))
        assert set(task.notes["confident_shares"]) == {0}
    assert torch.equal(*trained)


def test_bond_soft_labels_as_worked_out_by_hand():
    soft = bond.sharpened(torch.tensor([[0.8, 0.2], [0.4, 0.6]]))
    raised = np.array([[0.64 / 1.2, 0.04 / 0.8], [0.16 / 1.2, 0.36 / 0.8]])
    assert soft.numpy() == pytest.approx(raised / raised.sum(1, keepdims=True))


def test_msr_meta_gradient_agrees_with_finite_differences(fits):
    task, rate = fits.task(), 0.5
    teacher, student, trial = (exact(task.new_tagger(seed)) for seed in (1, 2, 3))
    windows, validation = student.windows(task.train[:4]), task.validation[:6]
    logits = meta_gradients.twice_differentiable(student, windows)
    loss = msr.meta_loss(student, trial, logits, teacher(windows).softmax(-1), validation, rate)
    gradient = torch.cat([g.flatten() for g in torch.autograd.grad(loss, [*teacher.parameters()])])

    def validation_loss(shift):
        moved = copy.deepcopy(teacher)
        torch.nn.utils.vector_to_parameters(weights_of(teacher) + shift, moved.parameters())
        labels = moved(windows).softmax(-1).detach()
        return loss_after_step(
            student, lambda m: cross_entropy(m(windows), labels), rate, validation
        )

    for seed in range(3):
        direction = torch.randn(len(gradient), generator=torch.Generator().manual_seed(seed))
        shift = 1e-6 * direction.double()
        measured = (validation_loss(shift) - validation_loss(-shift)) / 2
        assert rate * (gradient @ shift).item() == pytest.approx(measured, rel=1e-4)


def test_msr_refines_a_teacher_that_is_wrong(fits):
    task = fits.task()
    task.validation = fits.corpus.validation
    task.train = [
        replace(each, tags=tuple(t.replace("PER", "LOC") for t in each.tags))
        if each.place % 4
        else each
        for each in fits.corpus.train
    ]
    people = [each for each in fits.corpus.test if "B-PER" in each.tags]
    settings = {"steps": 60, "student_rate": 1e-2, "threshold": 0.3, "check_every": 10}
    task = replace(task, _given={})  # as if the study had these labels
    assert task.baseline().score(people) < 0.3
    assert msr.msr(task, teacher_rate=1e-9, **settings).score(people) < 0.3
    assert msr.msr(task, teacher_rate=1e-2, **settings).score(people) > 0.9


def test_msr_ignores_words_of_low_confidence():
    logits = torch.tensor([[0.5, 0.5], [0.5, 0.5]]).log()
    labels = torch.tensor([[1.0, 0.0], [0.9, 0.1]])  # confidences 1 and 0.53
    assert msr.confident_loss(logits, labels, 0.8).item() == pytest.approx(math.log(2) / 2)
    assert msr.confident_loss(logits, labels, 0.5).item() == pytest.approx(math.log(2))
    assert msr.confident_loss(logits[1:], labels[1:], 0.8) is None


def test_a_method_that_changes_its_task_changes_nothing_for_the_others(fits):
    plain, changed = fits.task(), fits.task()
    changed.settings = changed.settings.model_copy(update={"learning_rate": 1e-6})
    changed.train = changed.train[:20]
    assert torch.equal(weights_of(changed.baseline()), weights_of(plain.fit(plain.train)))
    parts = plain.train[:20], plain.train[20:25]
    found = [task.held_out(*parts) for task in (changed, replace(plain, seed=2), plain)]
    assert np.array_equal(found[2], plain.fit(parts[0]).probabilities(parts[1]))
    assert len({each.tobytes() for each in found}) == 3


@pytest.mark.parametrize("order", [1, -1])
def test_each_copy_of_a_sentence_has_its_own_weight(fits, order):
    task, right = fits.task(), fits.corpus.train
    blank = [replace(each, tags=("O",) * len(each.words)) for each in right]
    weights = [1] * len(right) + [0] * len(blank)
    assert task.fit([*right, *blank][::order], weights[::order]).score(fits.corpus.test) > 0.95


def test_changed_words_are_refused_since_they_would_not_be_read(fits):
    task = fits.task()
    with pytest.raises(ValueError, match="can change tags alone"):
        task.fit([replace(each, words=("a",) * len(each.words)) for each in task.train])


def test_notes_take_numpys_numbers(fits):
    def counting(task):
        task.notes["kept"] = np.int64(3)
        return task.new_tagger()

    assert fits.once("counting", counting).notes == {"kept": 3}
