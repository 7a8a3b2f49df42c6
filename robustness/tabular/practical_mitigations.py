"""Mitigations for someone who has neither clean labels nor the noise rate."""

import warnings

import numpy as np
from numpy.typing import NDArray

from robustness.tabular.encoding import Floats, Labels
from robustness.tabular.losses import GeneralisedCrossEntropy
from robustness.tabular.noise_model import NoiseModel
from robustness.tabular.training import Fit, Training

DOUBTED_WEIGHT = 0.1
ROBUST_Q = 0.7


def reweight_estimated(training: Training, weight: float = DOUBTED_WEIGHT) -> Fit:
    """Refit with little weight on the most doubtful rows, as many as seem to be wrong."""
    model = NoiseModel(training.labels, [training.out_of_fold()])
    return training.fit(weights=doubt_weights(model, weight))


def prune(training: Training) -> Fit:
    """Refit without the rows that confident learning flags (Northcutt, Jiang and Chuang, 2021)."""
    return training.fit(keep=confident_rows(training.labels, training.out_of_fold()))


def robust_loss(training: Training, q: float = ROBUST_Q) -> Fit:
    """Train with generalised cross-entropy in place of log-loss."""
    return training.fit(loss=GeneralisedCrossEntropy(q))


def doubt_weights(model: NoiseModel, weight: float = DOUBTED_WEIGHT) -> Floats:
    worst_first = np.argsort(-model.scores, kind="stable")
    weights = np.ones(len(worst_first))
    weights[worst_first[: round(model.rate * len(weights))]] = weight
    return weights


def confident_rows(labels: Labels, probabilities: Floats) -> NDArray[np.bool_]:
    """The rows that cleanlab does not flag."""
    from cleanlab.filter import find_label_issues

    # cleanlab needs every class to have rows, which a time-ordered split does not promise.
    present, codes = np.unique(labels, return_inverse=True)
    if len(present) < 2:
        return np.ones(len(labels), dtype=bool)
    shares = np.maximum(probabilities[:, present].astype(float), 1e-12)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "May not flag all label issues")
        return ~find_label_issues(codes, shares / shares.sum(axis=1, keepdims=True), n_jobs=1)
