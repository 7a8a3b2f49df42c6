"""The mitigations that need neither clean labels nor the noise rate."""

from dataclasses import replace

import numpy as np
import pytest
from cleanlab.filter import find_label_issues
from sklearn.metrics import accuracy_score

from robustness.errors import Unsupported
from robustness.learning.features import Features
from robustness.learning.losses import GeneralisedCrossEntropy, margins_to_probabilities
from robustness.learning.mitigations.prune import confident_rows, prune
from robustness.learning.mitigations.reweight import doubt_weights
from robustness.learning.mitigations.reweight_estimated import reweight_estimated
from robustness.learning.mitigations.robust_loss import robust_loss
from robustness.learning.noise_model import NoiseModel
from robustness.learning.training import Training
from tests.learning.samples import KNOBS, examples, trainer
from tests.tabular.test_track import run_all


def training_of(model, classes):
    """With no `rate`, and a model free enough to learn the wrong labels."""
    learner = trainer(model, classes, trees=60, learning_rate=0.3, depth=5)
    return Training(learner, examples(600, classes, noise=0.4))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("model", ["lightgbm", "xgboost"])
def test_each_wins_back_accuracy_without_the_rate(model, classes):
    training, test = training_of(model, classes), examples(1000, classes, seed=1, noise=0)

    def accuracy(fit):
        return accuracy_score(test.labels, fit.probabilities(test.features.X).argmax(axis=1))

    plain = accuracy(training.fit())
    for mitigation in (reweight_estimated, prune, robust_loss):
        assert accuracy(mitigation(training)) > plain + 0.01, mitigation.__name__


def test_pruning_leaves_out_what_cleanlab_flags():
    training = training_of("lightgbm", 3)
    flagged = find_label_issues(np.array(training.labels), training.out_of_fold(), n_jobs=1)
    assert flagged.any()
    assert np.array_equal(prune(training).losses, training.fit(keep=~flagged).losses)


def test_pruning_copes_with_classes_that_have_no_rows():
    labels = np.repeat([0, 2], 20)
    probabilities = np.eye(3)[labels] * 0.85 + 0.05
    labels[0] = 2
    assert np.flatnonzero(~confident_rows(labels, probabilities)).tolist() == [0]
    assert confident_rows(np.zeros(40, dtype=int), probabilities).all()


def test_reweighting_finds_how_many_rows_are_wrong():
    truth = np.arange(1000) % 2
    labels = np.where(np.arange(1000) < 200, 1 - truth, truth)
    margins = (2 * truth - 1) * np.random.default_rng(0).uniform(0.3, 3, 1000)
    model = NoiseModel(labels, [margins_to_probabilities(margins)])
    weights = doubt_weights(model.scores, model.rate, 0.1)
    assert set(weights) == {0.1, 1}
    assert (weights[:200] == 0.1).mean() > 0.9
    assert (weights[200:] == 1).mean() > 0.99


@pytest.mark.parametrize("shape", [(30,), (30, 3)], ids=["binary", "multiclass"])
def test_the_robust_gradient_is_the_slope_of_the_loss(shape):
    rng, q = np.random.default_rng(0), 0.7
    margins, labels = rng.normal(size=shape), rng.integers(0, len(shape) + 1, 30)

    def chances(margins):
        return margins_to_probabilities(margins)[np.arange(30), labels]

    def loss(margins):
        return ((1 - chances(margins) ** q) / q).sum()

    steps = 1e-6 * np.eye(margins.size).reshape(-1, *shape)
    slope = np.reshape([(loss(margins + s) - loss(margins - s)) / 2e-6 for s in steps], shape)
    gradient, curvature = GeneralisedCrossEntropy(q).boosting_step(margins, labels)
    assert gradient * np.mean(chances(margins) ** q) == pytest.approx(slope, abs=1e-6)
    assert (curvature > 0).all()


@pytest.mark.parametrize("q", [0, 1.5, "0.7", True])
def test_an_impossible_q_is_refused(q):
    with pytest.raises(ValueError, match="q must be above 0"):
        GeneralisedCrossEntropy(q)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("model", ["lightgbm", "xgboost"])
def test_a_loss_that_is_log_loss_gives_the_plain_fit(model, weighted, classes):
    rows, rng = examples(400, classes), np.random.default_rng(0)
    rows = replace(
        rows,
        # A column too rare to split on, and classes far from even.
        features=Features(rows.features.X.assign(rare=np.arange(400) < 3)),
        labels=np.where(rng.random(400) < 0.7, 0, rows.labels),
        weights=rng.random(400) + 0.5 if weighted else None,
    )
    # Under a custom objective LightGBM draws its columns one turn further on.
    knobs = KNOBS | {"min_leaf_rows": 20, "column_share": 1 if model == "lightgbm" else 0.8}
    training = Training(trainer(model, classes, **knobs), rows)
    assert robust_loss(training, q=1e-9).losses == pytest.approx(training.fit().losses, abs=1e-4)


@pytest.mark.parametrize("model", ["lightgbm", "xgboost"])
def test_a_loss_does_not_undo_class_weights_nor_fail_on_too_few_rows(model):
    with pytest.raises(Unsupported, match="would not heed `scale_pos_weight`"):
        robust_loss(Training(trainer(model, 2, scale_pos_weight=5), examples(100, 2)))
    few = Training(trainer(model, 2, min_leaf_rows=50), examples(20, 2))
    assert robust_loss(few).losses == pytest.approx(few.fit().losses, abs=0.2)


def test_catboost_has_no_robust_loss():
    with pytest.raises(Unsupported, match="only the shipped models `xgboost` and"):
        robust_loss(training_of("catboost", 2))


def test_they_are_ordinary_cells_and_share_their_folds(make_track):
    names = ["reweight_estimated", "prune", "robust_loss"]
    records = run_all(make_track(noise=["symmetric"], mitigations=names)).values()
    noisy = {each.point["mitigation"]: each for each in records if each.realised_rate}
    assert set(noisy) == {"none", *names}
    assert len({each.flips for each in noisy.values()}) == 1
    assert len({each.fits[-1] for each in noisy.values()}) == 4
    assert len(noisy["prune"].fits) == 6
    assert noisy["prune"].fits[:5] == noisy["reweight_estimated"].fits[:5]
