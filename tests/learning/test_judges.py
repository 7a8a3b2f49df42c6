from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.linear_model import Ridge

from robustness import corrupt, diagnose
from robustness.learning.checks import _most_telling
from robustness.learning.consensus import Consensus
from robustness.learning.judges import ensemble, ridge
from robustness.learning.judges.ensemble import judge_rows
from robustness.learning.label_model import LabelModel, share_wrong
from tests.learning.planted import blobs, examples


@pytest.mark.parametrize("uneven", [0, 2])
def test_leaving_one_out_in_closed_form_equals_fitting_without_the_row(monkeypatch, uneven):
    monkeypatch.setattr(ridge, "_PENALTIES", np.array([2.0]))
    X, y = blobs(40)
    X, targets, weights = X.astype(np.float32), np.eye(3)[y], 1 + uneven * (np.arange(40) % 2)
    weights = weights / weights.mean()
    found = ridge.Ridge(X, targets, weights).left_one_out
    penalty = 2 * weights @ ((X - np.average(X, 0, weights)) ** 2).sum(axis=1) / 40
    for row in range(40):
        rest = np.arange(40) != row
        fitted = Ridge(penalty).fit(X[rest], targets[rest], weights[rest])
        lean = fitted.predict(X[[row]])[0] - np.average(targets[rest], 0, weights[rest])
        assert found[row] == pytest.approx(np.average(targets, 0, weights) + lean, abs=1e-4)


@pytest.mark.parametrize("rows", [200, 800])
def test_no_judge_repeats_flipped_labels_where_a_kernel_could_fit_every_row(rows):
    X, truth = (each[:rows] for each in load_digits(return_X_y=True))
    y = corrupt(truth, "symmetric", 0.1)
    model = LabelModel(examples(X, y), seed=0)
    assert (model.opinions.argmax(axis=2) == y)[:, y != truth].mean(axis=1).max() < 0.2
    assert (model.posterior.argmax(axis=1) != truth).sum() < (y != truth).sum() / 3


@pytest.mark.parametrize("seed", range(3))
def test_many_small_classes_that_overlap_prove_no_noise(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(300) % 20
    X = 0.8 * rng.normal(size=(20, 10))[y] + rng.normal(size=(300, 10))
    found = diagnose(X, y)
    assert found.noise_range[0] == 0
    assert LabelModel(examples(X, y), seed=0).consensus.has_one_rate


@pytest.mark.parametrize("kind", ["table", "wide", "words"])
def test_no_judge_knows_the_random_label_of_the_row_that_it_judges(kind):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 200) if kind == "wide" else (600, 8))
    X = sparse.random(600, 900, 0.02, "csr", random_state=0) if kind == "words" else X
    y = rng.integers(2, size=X.shape[0])
    for opinion in judge_rows(examples(X, y), seed=0)[1]:
        assert np.corrcoef(opinion[:, 1], y)[0, 1] < 0.15 * np.sqrt(600 / len(y))


def test_numbers_as_small_as_p_values_are_judged():
    X, y = blobs(100)
    tiny = np.random.default_rng(0).random(100) * 1e-320
    with np.errstate(over="raise"):
        opinions = judge_rows(examples(np.c_[X, np.where(y == 0, 1, tiny)], y), seed=0)[1]
    assert (opinions.argmax(axis=2) == y).mean() > 0.9


def test_rows_of_one_group_do_not_vouch_for_each_other():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(150), 4)
    X, y = rng.normal(size=(150, 6))[groups], rng.integers(2, size=150)[groups]

    def best_agreement(**more):
        opinions = judge_rows(examples(X, y, **more), seed=0)[1]
        return max(np.corrcoef(opinion[:, 1], y)[0, 1] for opinion in opinions)

    assert best_agreement() > 0.8
    assert best_agreement(groups=groups) < 0.3


def test_rows_beyond_the_judges_sample_are_judged_too(monkeypatch):
    monkeypatch.setattr(ensemble, "MOST_ROWS", 150)
    monkeypatch.setattr(ensemble, "_BATCH_ROWS", 170)
    X, y = blobs(600)
    assert (judge_rows(examples(X, y), seed=0)[1].argmax(axis=2) == y).mean(axis=1).min() > 0.95


@pytest.mark.parametrize(
    ("noise", "rate"), [("symmetric", 0), ("symmetric", 0.3), ("asymmetric", 0.4)]
)
def test_the_planted_rate_and_the_true_classes_are_recovered(noise, rate):
    X, truth = blobs(900, classes=4)
    y = corrupt(truth, noise, rate)
    posterior = LabelModel(examples(X, y), seed=0).posterior
    assert share_wrong(posterior, y) == pytest.approx(rate, abs=0.025)
    assert (posterior.argmax(axis=1) == truth).mean() > 0.97


def test_a_judge_who_knows_nothing_is_outweighed():
    X, y = blobs(500, classes=2)
    knowing = np.eye(2)[X[:, :2].argmax(axis=1)] * 0.8 + 0.1
    guessing = np.random.default_rng(1).dirichlet([0.2, 0.2], 500)
    opinions = np.stack([knowing, guessing, guessing[::-1]])
    beliefs = Consensus(examples(X, y), opinions).beliefs(opinions)
    assert (beliefs.argmax(axis=1) == y).mean() > 0.98


def test_each_pick_takes_away_the_most_variance():
    rng = np.random.default_rng(0)
    factors, noise, stakes = rng.normal(size=(30, 6)), rng.uniform(1, 9, 30), rng.random(30)
    left, wanted = factors @ factors.T, []
    for _ in range(8):
        after = [left - np.outer(left[i], left[i]) / (left[i, i] + noise[i]) for i in range(30)]
        options = set(range(30)) - set(wanted)
        wanted.append(min(options, key=lambda i: stakes @ after[i].diagonal()))
        left = after[wanted[-1]]
    assert _most_telling(factors @ factors.T, noise, stakes, 8) == wanted


def test_a_few_checks_mend_a_consistent_mistake_in_the_unchecked_rows():
    X, cluster = blobs(500, classes=4)
    truth = np.minimum(cluster, 2)
    y = np.where(cluster == 3, 0, truth)
    rows = replace(examples(X, y), checked=np.full(500, -1))
    model = LabelModel(rows, seed=0)
    assert (model.unaided.argmax(axis=1) == truth)[cluster == 3].mean() < 0.05
    for _ in range(2):
        picked = model.to_check(15)
        assert len(set(picked)) == 15
        assert (rows.checked[picked] == -1).all()
        rows.checked[picked] = truth[picked]
    assert (model.after(rows.checked).argmax(axis=1) == truth).mean() > 0.95
    assert sorted(model.to_check(10_000)) == list(np.flatnonzero(rows.checked == -1))


@pytest.mark.parametrize("count", [5, 60])
def test_checks_of_the_top_suspects_do_not_spoil_the_other_rows(count):
    X, truth = blobs(800, classes=2, gap=2.5)
    y = corrupt(truth, "symmetric", 0.15, seed=1)
    model, checked = LabelModel(examples(X, y), seed=0), np.full(800, -1)
    top = np.argsort(model.unaided[np.arange(800), y])[:count]
    checked[top] = truth[top]
    wrong = [
        (each.argmax(axis=1) != truth).mean() for each in (model.unaided, model.after(checked))
    ]
    assert wrong[1] < wrong[0] + 0.01


def test_right_checks_of_random_noise_do_not_spoil_the_other_rows():
    harm = []
    for seed in range(4):
        X, truth = blobs(1500, classes=2, seed=seed, gap=1.2)
        y = corrupt(truth, "symmetric", 0.2, seed=seed + 10)
        model, checked = LabelModel(examples(X, y), seed=0), np.full(1500, -1)
        picked = model.to_check(100)
        checked[picked] = truth[picked]
        before, after = (p.argmax(axis=1) != truth for p in (model.unaided, model.after(checked)))
        harm.append(after[checked < 0].mean() - before[checked < 0].mean())
    assert np.mean(harm) < 0.01
