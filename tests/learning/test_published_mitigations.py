"""What defines each published mitigation, against values worked out by hand or by others."""

from dataclasses import replace

import numpy as np
import pytest
from cleanlab.classification import CleanLearning
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier

from robustness.errors import Unsupported
from robustness.learning.anchors import transition_matrix
from robustness.learning.examples import Examples
from robustness.learning.features import Features
from robustness.learning.losses import margins_to_probabilities
from robustness.learning.mitigations import area_under_margin as aum
from robustness.learning.mitigations import find_mitigation
from robustness.learning.mitigations.edit_neighbours import not_outvoted
from robustness.learning.mitigations.ensemble_filter import objections
from robustness.learning.mitigations.forward_correction import ForwardLoss
from robustness.learning.mitigations.hard_bootstrap import BootstrapLoss
from robustness.learning.training import Training
from tests.learning.samples import BOOSTERS, examples, trainer
from tests.learning.test_training import training_of

EVERY_KIND = [*BOOSTERS, "logistic_regression"]


def asked_of_fit(name, training, out_of_fold=None, **params):
    """What the mitigation asks its final fit to be."""
    if out_of_fold is not None:
        training.out_of_fold = lambda: np.array(out_of_fold)
    training.fit = lambda **changes: changes
    return find_mitigation(name)(training, **params)


def lined_up(labels, classes=2, at=None, **optional):
    X = np.array(range(len(labels)) if at is None else at, float)[:, None]
    rows = Examples(Features(X), np.array(labels), classes, **optional)
    return Training(trainer("lightgbm", classes), rows)


def two_clusters(flipped, rows=200):
    """Far apart, so that the rows in `flipped` are the only ones that look wrong."""
    truth = np.arange(rows) % 2
    labels = np.where(np.isin(np.arange(rows), flipped), 1 - truth, truth)
    return np.random.default_rng(0).normal(size=(rows, 2)) + 20 * truth[:, None], labels


def noisy_logistic(rows):
    """Three in ten of class 1 are labelled 0, and one in ten of class 0 is labelled 1."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 1))
    truth = rng.random(rows) < expit(4 * X[:, 0])
    return X, (truth ^ (rng.random(rows) < np.where(truth, 0.3, 0.1))).astype(np.int64)


@pytest.mark.parametrize("model", [LogisticRegression(), KNeighborsClassifier(15)], ids=repr)
def test_clean_learning_is_cleanlabs_on_the_same_folds(model, monkeypatch):
    X, labels = noisy_logistic(300)
    folds = list(StratifiedKFold(5, shuffle=True, random_state=3).split(X, labels))
    monkeypatch.setattr(Examples, "folds", lambda *_: folds)
    ours = training_of(model, X, labels).run(find_mitigation("clean_learning"))
    theirs = CleanLearning(model, seed=3, find_label_issues_kwargs={"n_jobs": 1}).fit(X, labels)
    assert theirs.label_issues_mask.sum() > 20
    assert ours.probabilities(X) == pytest.approx(theirs.predict_proba(X))


def test_a_label_changes_where_another_class_is_likelier_by_the_ratio():
    chances = [[0.30, 0.35, 0.35], [0.30, 0.33, 0.37], [0.1, 0.8, 0.1], [0.9, 0.1, 0.0]]
    for ratio, wanted in ((1.2, [0, 2, 1, 0]), (2, [0, 0, 1, 0])):
        asked = asked_of_fit("relabel", lined_up([0, 0, 1, 2], 3), chances, ratio=ratio)
        assert asked["labels"].tolist() == wanted


def test_anchors_give_the_matrix_and_pass_over_outliers():
    matrix = np.array([[0.7, 0.3, 0, 0], [0.1, 0.8, 0.1, 0], [0.2, 0.2, 0.6, 0], [0, 0, 0, 1]])
    # Class 2 is too rare for the 97th percentile, class 3 is absent, and one row is too sure.
    noisy = np.vstack([matrix[[0] * 50 + [1] * 48 + [2]], [1, 0, 0, 0]])
    assert transition_matrix(noisy, 97) == pytest.approx(matrix)
    assert transition_matrix(noisy, 100)[0].tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize("classes", [10, 26, 60])
def test_the_default_anchor_is_among_a_classs_surer_rows_however_many_classes(classes):
    matrix = 0.7 * np.eye(classes) + 0.3 / classes
    # Half the rows of each class are clear, and the others overlap with every class.
    noisy = np.repeat(np.vstack([matrix, (matrix + 1 / classes) / 2]), 10, axis=0)
    assert transition_matrix(noisy, None) == pytest.approx(matrix)


@pytest.mark.parametrize("shape", [(30,), (30, 3)], ids=["binary", "multiclass"])
def test_the_forward_gradient_is_the_slope_of_the_corrected_loss(shape):
    rng, classes = np.random.default_rng(0), len(shape) + 1
    margins, labels = rng.normal(size=shape), rng.integers(0, classes, 30)
    matrix = rng.dirichlet(np.ones(classes), classes)

    def loss(margins):
        return -np.log((margins_to_probabilities(margins) @ matrix)[np.arange(30), labels]).sum()

    steps = 1e-6 * np.eye(margins.size).reshape(-1, *shape)
    slope = np.reshape([(loss(margins + s) - loss(margins - s)) / 2e-6 for s in steps], shape)
    gradient, _ = ForwardLoss(matrix.tolist()).boosting_step(margins, labels)
    assert gradient == pytest.approx(slope, abs=1e-6)


def test_a_model_without_a_loss_approaches_the_forward_optimum():
    X, labels = noisy_logistic(400)

    def loss(line):
        seen = 0.1 + 0.6 * expit(line[0] * X[:, 0] + line[1])
        return -np.log(np.where(labels, seen, 1 - seen)).sum() + line[0] ** 2 / 2

    slope, offset = minimize(loss, [0, 0]).x
    training = training_of(LogisticRegression(tol=1e-8), X, labels)
    fit = training.fit_targets(ForwardLoss(((0.9, 0.1), (0.3, 0.7))), training.out_of_fold, 50)
    assert fit.probabilities(X)[:, 1] == pytest.approx(expit(slope * X[:, 0] + offset), abs=0.005)


def on_two_values(model, labels):
    """One column that holds 0 for the first half of the rows and 1 for the second."""
    rows = Examples(Features(np.repeat([[0.0], [1.0]], len(labels) // 2, axis=0)), labels, 2)
    params = {"l2": 1e-3} | ({"learning_rate": 0.5, "depth": 1} if model in BOOSTERS else {})
    return Training(trainer(model, 2, 30, **params), rows)


@pytest.mark.parametrize("model", EVERY_KIND)
@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("forward_correction", [0, 1]),
        ("smooth_labels", [0.9 * 0.1 + 0.05, 0.9 * 0.7 + 0.05]),
        ("hard_bootstrap", [0.8 * 0.1, 0.8 * 0.7 + 0.2]),
    ],
)
def test_each_loss_has_the_same_optimum_for_every_model(model, name, wanted):
    training = on_two_values(model, np.repeat([0, 1, 0, 1], [450, 50, 150, 350]))
    found = training.run(find_mitigation(name)).probabilities(np.array([[0.0], [1.0]]))
    # The forward loss flattens towards its optimum, and a fold's shares are not quite the whole's.
    near = 0.08 if name == "forward_correction" else 0.005
    assert found[:, 1] == pytest.approx(wanted, abs=near)


def test_bootstrapping_mixes_the_label_with_the_models_answer():
    targets = BootstrapLoss(0.8).targets(np.array([[0.2, 0.3, 0.5]] * 2), np.array([0, 2]))
    assert targets == pytest.approx(np.array([[0.8, 0, 0.2], [0, 0, 1]]))


def test_importance_weights_are_those_of_liu_and_tao():
    ones, labels = np.array([0.1, 0.7, 0.4, 0.4, 0.25, 0.1]), np.array([0, 1, 0, 1, 1, 1])
    chances = np.column_stack([1 - ones, ones])
    asked = asked_of_fit("reweight_importance", lined_up(labels), chances, percentile=100)
    given, flipped_into = np.where(labels, ones, 1 - ones), np.where(labels, 0.1, 0.3)
    wanted = (given - flipped_into) / ((1 - 0.1 - 0.3) * given)
    assert asked["weights"] * asked["keep"] == pytest.approx(wanted)
    assert asked["keep"].tolist() == [True] * 5 + [False]


def test_balancing_is_scikit_learns_and_counts_a_row_by_its_weight():
    X, labels = noisy_logistic(200)
    ours = training_of(LogisticRegression(), X, labels).run(find_mitigation("balance_classes"))
    theirs = LogisticRegression(class_weight="balanced").fit(X, labels)
    assert ours.probabilities(X) == pytest.approx(theirs.predict_proba(X))
    weighted = lined_up([0, 0, 2], 3, weights=np.array([1.0, 5, 2]))
    assert asked_of_fit("balance_classes", weighted)["weights"] == pytest.approx([2 / 3, 2 / 3, 2])


def test_bagging_averages_fits_on_groups_drawn_with_replacement():
    X, labels = noisy_logistic(200)
    training = training_of(LogisticRegression(), X, labels, groups=np.arange(200) // 2)
    draws, fit = [], training.fit
    training.fit = lambda **changes: draws.append(changes["weights"]) or fit(**changes)
    found = training.run(find_mitigation("bagging")).probabilities(X)
    samples = [np.repeat(np.arange(200), counts) for counts in draws]
    wanted = [LogisticRegression().fit(X[rows], labels[rows]).predict_proba(X) for rows in samples]
    assert found == pytest.approx(np.mean(wanted, axis=0), abs=1e-3)
    assert [len(rows) for rows in samples] == [200] * 10
    assert np.array_equal(np.array(draws)[:, ::2], np.array(draws)[:, 1::2])
    assert np.mean(np.array(draws) == 0) == pytest.approx(1 / np.e, abs=0.04)


def test_bagged_models_without_probabilities_vote():
    X, labels = noisy_logistic(100)
    found = training_of(RidgeClassifier(), X, labels).run(find_mitigation("bagging"), bags=4)
    assert {0, 1} < set(found.probabilities(X)[:, 1]) <= {0, 0.25, 0.5, 0.75, 1}


def test_editing_drops_a_row_that_its_three_neighbours_outvote():
    labels, at = [0, 0, 1, 0, 1, 1, 0, 1, 2, 0, 1, 2], [0, 1, 2, 3, 50, 51, 52, 53, 97, 98, 99, 100]
    keep = not_outvoted(lined_up(labels, 3, at).examples, 3, 0)
    # In the last four, each row of class 2 has one vote in a tie of three.
    assert np.flatnonzero(~keep).tolist() == [2, 6, 9, 10]


@pytest.mark.parametrize("name", ["edit_neighbours", "ensemble_filter"])
@pytest.mark.parametrize("kind", ["groups", "times"])
def test_copies_of_a_wrong_row_do_not_vouch_for_it(name, kind):
    X, labels = (np.repeat(each, 12, axis=0) for each in two_clusters([7], 40))
    wrong = np.arange(480) // 12 == 7
    assert asked_of_fit(name, training_of(None, X, labels))["keep"][wrong].all()
    apart = training_of(None, X, labels, **{kind: np.arange(480) // 12})
    assert not asked_of_fit(name, apart)["keep"][wrong].any()


def test_the_ensemble_filter_goes_by_majority_or_by_consensus():
    X, labels = two_clusters([5, 50, 120])
    asked = asked_of_fit("ensemble_filter", training_of(None, X, labels))
    assert np.flatnonzero(~asked["keep"]).tolist() == [5, 50, 120]
    rows = examples(200, 2, noise=0.5)
    counts, training = objections(rows, 7), Training(trainer("lightgbm", 2), rows)
    assert set(counts) == {0, 1, 2, 3}
    assert np.array_equal(asked_of_fit("ensemble_filter", training)["keep"], counts <= 1)
    assert np.array_equal(asked_of_fit("ensemble_filter", training, votes=3)["keep"], counts <= 2)


def test_the_area_is_the_mean_margin_over_the_best_other_class():
    logits = np.array([[[2, 1, 0], [2, 1, 0]], [[4, 0, 1], [0, 0.5, 3]]])
    areas = aum.mean_margins(map(margins_to_probabilities, logits), np.array([0, 1]))
    assert areas == pytest.approx([(1 + 3) / 2, (-1 - 2.5) / 2])


def test_each_row_is_judged_by_threshold_samples_that_it_is_not_among(monkeypatch):
    planted, areas = [], np.linspace(-1, 1, 120)

    def areas_with(_, rows):
        planted.append(rows)
        found = areas.copy()
        found[rows] = np.linspace(-1, 0, len(rows)) + (len(planted) - 1) / 2
        return found

    monkeypatch.setattr(aum, "areas_with", areas_with)
    keep = asked_of_fit("area_under_margin", lined_up(np.arange(120) % 3, 3))["keep"]
    assert [len(rows) for rows in planted] == [30, 30]
    assert not set(planted[0]) & set(planted[1])
    assert np.array_equal(keep, areas > np.where(np.isin(range(120), planted[0]), 0.49, -0.01))


@pytest.mark.parametrize("model", [*BOOSTERS, "hist_boosting"])
def test_wrong_labels_fall_below_the_threshold_samples(model):
    flipped = np.arange(0, 300, 15)
    X, labels = two_clusters(flipped, 300)
    # In each cluster about 62% keep its label, 33% become threshold samples and 5% are wrong.
    X = (X > 10).astype(float)
    training = Training(
        trainer(model, 2, learning_rate=0.3, depth=1), Examples(Features(X), labels, 2)
    )
    keep = asked_of_fit("area_under_margin", training)["keep"]
    assert np.array_equal(np.flatnonzero(~keep), flipped)


@pytest.mark.parametrize(
    ("learner", "reason"),
    [
        (trainer("logistic_regression", 2), "boosting models"),
        (trainer("lightgbm", 2, boosting="dart"), "round by round"),
        (trainer("xgboost", 2, scale_pos_weight=3), "`scale_pos_weight` leaves no room"),
    ],
)
def test_the_margin_needs_rounds_and_room_for_a_class(learner, reason):
    with pytest.raises(Unsupported, match=reason):
        aum.area_under_margin(Training(learner, examples(60, 2)))


def test_a_filter_spares_a_class_that_it_would_empty():
    X, labels = two_clusters([5])
    labels[[20, 41]] = 2
    rows = replace(training_of(None, X, labels).examples, classes=3)
    keep = asked_of_fit("edit_neighbours", Training(trainer("lightgbm", 3), rows))["keep"]
    assert np.flatnonzero(~keep).tolist() == [5]
