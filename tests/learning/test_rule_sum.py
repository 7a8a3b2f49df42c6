import pickle

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

from robustness import RobustClassifier, corrupt
from robustness.learning.balance import best_cut
from robustness.learning.label_model import LabelModel
from robustness.learning.rule_sum import model
from robustness.learning.rule_sum.chains import Chains, Draws, Regressors
from robustness.learning.rule_sum.model import RuleSum
from robustness.learning.rule_sum.terms import Terms
from tests.learning.planted import blobs, examples, mixed_frame, texts

X, TRUTH = blobs(600, classes=2)
Y = corrupt(TRUTH, "symmetric", 0.35)


def fitted(X, y, estimator=None, n_jobs=1, **given):
    return RobustClassifier(estimator, random_state=0, n_jobs=n_jobs).fit(X, y, **given)


def weighted_draws_from_the_prior(labels, inputs, rule_prior, count, rng):
    """The posterior chance of each row's true class, with no chain."""

    def normal(width=1):
        return rng.normal(size=(count, width))

    shares = np.exp(normal(len(inputs.evidence)))
    judged = shares / shares.sum(axis=1, keepdims=True) @ inputs.evidence
    trend = normal(len(inputs.trends)) @ inputs.trends
    levels, widths = np.array([-2, -1, -0.4, 0, 0.4, 1, 2]), [1, 0.8, 0.5, 0.4, 0.5, 0.8, 1]
    chances, rules = widths * np.exp(-(levels**2) / 2), 0
    for place in range(1, 7):
        low, high = rng.choice(levels, (2, count, 1), p=chances / chances.sum())
        above = inputs.rules[rng.choice(len(rule_prior), count, p=rule_prior)]
        rules += np.where(above, high, low) / np.sqrt(place)
    smooth = normal() + np.exp(normal()) * judged + np.exp(normal()) * trend
    second = expit(1.5 * smooth + 4 * np.exp(0.7 * normal()) * rules)
    rate = expit(2 * normal()) / 2
    weights = (rate + (1 - 2 * rate) * np.where(labels, second, 1 - second)).prod(axis=1)
    return np.average(second, axis=0, weights=weights)


def test_the_chains_find_the_posterior_that_importance_sampling_finds():
    rng = np.random.default_rng(0)
    parts = rng.normal(size=(2, 16)), rng.normal(size=(2, 16)) / 2, rng.random((4, 16)) < 0.4
    inputs, prior = Regressors(*(p.astype(np.float32) for p in parts)), np.arange(1, 5) / 10
    labels = parts[2][0] ^ (np.arange(16) < 3)
    chains = Chains(labels.astype(int), inputs, prior, rng)
    draws = [chains.sweep(adapt=sweep < 30) for sweep in range(500)][30:]
    found = expit(Draws(*map(np.vstack, zip(*draws, strict=True))).log_odds(inputs)).mean(axis=0)
    expected = weighted_draws_from_the_prior(labels, inputs, prior, 400_000, rng)
    assert np.ptp(expected) > 0.4
    assert found == pytest.approx(expected, abs=0.025)


def test_one_cut_that_decides_a_rare_class_is_found_better_than_by_the_judges(monkeypatch):
    def mean_score():
        scores = []
        for seed in range(4):
            rows, new = np.random.default_rng(seed).normal(size=(2, 2_000, 12))
            y = corrupt(rows[:, 3] > 1.2, "symmetric", 0.4, seed)
            scores.append(f1_score(new[:, 3] > 1.2, fitted(rows, y).predict(new), average="macro"))
        return np.mean(scores)

    with_rules = mean_score()
    monkeypatch.setattr(model, "_MOST_ROWS", 0)
    assert with_rules > max(mean_score() + 0.03, 0.85)


def test_it_is_kept_to_the_labels_that_its_likelihood_describes():
    def suits(X, y, **more):
        return RuleSum.suits(LabelModel(examples(X, y, **more), seed=0))

    assert suits(X, Y)
    assert suits(X, Y, weights=np.full(600, 2.0))
    assert not suits(X, Y, weights=np.where(np.arange(600) < 500, 2.0, 1))
    assert not suits(X, Y, groups=np.arange(600) // 3)
    assert not suits(X, corrupt(TRUTH, "symmetric", 0.1))
    unequal = np.random.default_rng(1).random(600) < np.where(TRUTH, 0.45, 0.15)
    assert not suits(X, TRUTH ^ unequal)
    three, truth = blobs(600)
    assert not suits(three, corrupt(truth, "symmetric", 0.35))
    notes, truth = texts(600)
    assert not fitted(notes, corrupt(truth % 2, "symmetric", 0.35))._predictor.rule_sum
    assert not suits(np.ones((600, 2)), Y)


@pytest.mark.parametrize("estimator", [None, LogisticRegression(), LinearSVC()], ids=str)
def test_threads_and_a_pickle_change_no_result(estimator):
    new, truth = blobs(300, classes=2, seed=1)
    one, two = (fitted(X, Y, estimator, jobs) for jobs in (1, 2))
    assert one._predictor.rule_sum
    assert np.array_equal(
        one.predict_proba(new), pickle.loads(pickle.dumps(two)).predict_proba(new)
    )
    assert one.score(new, truth) > 0.97


@pytest.mark.filterwarnings("error:One column alone")
def test_a_frame_with_categories_gaps_dates_and_text_predicts_row_by_row_as_whole(monkeypatch):
    monkeypatch.setattr(model, "_BATCH_ROWS", 70)
    (frame, truth), (new, new_truth) = mixed_frame(600), mixed_frame(100, seed=1)
    found = fitted(frame, corrupt(truth % 2, "symmetric", 0.35))
    assert found._predictor.rule_sum
    alone = np.vstack([found.predict_proba(new[row : row + 1]) for row in range(65, 75)])
    assert alone == pytest.approx(found.predict_proba(new)[65:75], abs=1e-5)
    assert found.score(new, new_truth % 2) > 0.9


def test_one_column_of_two_values_is_enough():
    found = fitted(TRUTH[:, None], Y)
    assert found._predictor.rule_sum
    assert list(found.predict([[0], [1]])) == [0, 1]


def test_every_rule_cuts_the_rows_and_a_rare_value_gets_one_at_either_end():
    rng, rare = np.random.default_rng(0), np.arange(200) < 3
    points = np.c_[rare, np.ones(200), ~rare, rng.normal(size=200)].astype(np.float32)
    terms = Terms(points, np.arange(4), rng)
    rules = terms.rules(points)
    assert np.ptp(rules, axis=1).all()
    assert np.array_equal(rules[:2], [rare, ~rare])
    assert terms.trends(points).var(axis=1, ddof=1).sum() == pytest.approx(1, abs=1e-4)


def test_the_best_cut_gives_up_accuracy_for_the_rare_class():
    # Naming no row gives (0 + .91) / 2, and naming the last twenty (.44 + .88) / 2.
    second = np.repeat([0.1, 0.4], [80, 20])
    beliefs = np.c_[1 - second, second]
    assert np.array_equal((beliefs * best_cut(beliefs)).argmax(axis=1), second == 0.4)


@pytest.mark.parametrize("seed", range(5))
def test_no_other_cut_has_a_better_expected_score(seed):
    second = np.random.default_rng(seed).beta(1, 1 + seed, 60).round(2)
    beliefs = np.c_[1 - second, second]

    def expected(answers):
        truth, weights = np.repeat([0, 1], 60), beliefs.T.ravel()
        return f1_score(truth, np.tile(answers, 2), average="macro", sample_weight=weights)

    best = max(expected(second > cut) for cut in np.unique(second))
    assert expected((beliefs * best_cut(beliefs)).argmax(axis=1)) == pytest.approx(best)
