"""The paper's two mitigations. A mitigation takes a `Training` and returns one of its fits."""

import numpy as np

from robustness.errors import Unsupported
from robustness.tabular.training import Fit, Training


def early_stop(training: Training) -> Fit:
    """Keep the round with the best log-loss on validation labels that are just as noisy."""
    return training.early_stopped()


def reweight(training: Training, weight: float = 0.1) -> Fit:
    """Refit with little weight on the rows that a pilot fits worst, as many as were flipped."""
    if training.rate is None:
        raise Unsupported("reweighting needs the true noise rate")
    worst_first = np.argsort(-training.pilot().losses, kind="stable")
    weights = np.ones(len(worst_first))
    weights[worst_first[: round(training.rate * len(weights))]] = weight
    return training.fit(weights=weights)
