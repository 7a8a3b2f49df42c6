"""Weights for the classes, so that the most probable class is also a good choice for macro-F1."""

import numpy as np
from scipy.special import softmax

from robustness.learning.examples import some_rows
from robustness.learning.features import Floats, Labels
from robustness.learning.likelihood import evidence_of

_MOST_ROWS = 20_000
#: The share of the expected error that is paid, for each other class, to make the classes even.
_INSURANCE = 0.025
#: With more rows than this, the beliefs are trusted more and less is paid.
_FEW_ROWS = 3_000
#: From this rate on, noise that shows is taken to be all the noise there is.
_PLAIN_RATE = 0.25


def class_weights(beliefs: Floats, noise_rate: float) -> Floats:
    """As far towards the rare classes as costs little if the beliefs are right.

    Real annotators and rules fall back on the common classes, which no model of the labels alone
    can see, so the aim is even classes. Noise that does show has been taken out of the beliefs, so
    there the aim is their shares. The harder the task, the more is paid to get there.
    """
    insurance = _INSURANCE * np.sqrt(min(_FEW_ROWS / len(beliefs), 1))
    beliefs = beliefs[some_rows(len(beliefs), _MOST_ROWS)]
    shown = min(noise_rate / _PLAIN_RATE, 1)
    aim = shown * np.log(_matching_shares(beliefs, beliefs.mean(axis=0)))
    aim -= 1.2 * (1 - shown) * evidence_of(beliefs).mean(axis=0)
    steps = [np.exp(step * (aim - aim.max())) for step in np.linspace(0, 1, 25)]
    scores = np.array([_expected_macro_f1(beliefs, weights) for weights in steps])
    allowance = insurance * min(len(aim) - 1, 5) * (1 - scores.max())
    return np.asarray(steps[np.flatnonzero(scores >= scores.max() - allowance)[-1]])


def best_cut(beliefs: Floats) -> Floats:
    """For two classes: the weights with the best macro-F1 if the beliefs are right."""
    ranked = beliefs[np.argsort(beliefs[:, 1])]
    second = np.unique(np.quantile(ranked[:, 1], np.linspace(0, 1, 401))).clip(1e-6, 1 - 1e-6)
    cuts = np.r_[0.5, (second[1:] + second[:-1]) / 2]
    below = np.searchsorted(ranked[:, 1], cuts, "right")
    sums = np.vstack([[0, 0], ranked.cumsum(axis=0)])
    hits = np.column_stack([sums[below, 0], sums[-1, 1] - sums[below, 1]])
    cut = cuts[_macro_f1(hits, np.column_stack([below, len(ranked) - below]), sums[-1]).argmax()]
    return np.array([cut, 1 - cut])


def _matching_shares(chances: Floats, shares: Floats) -> Floats:
    """Such that each class is predicted about as often as it occurs."""
    logs = np.log(chances + 1e-9)
    offsets = np.zeros(len(shares))
    for _ in range(40):
        predicted = softmax(5 * (logs + offsets), axis=1).mean(axis=0)
        offsets += 0.3 * np.log((shares + 1e-3) / (predicted + 1e-3)).clip(-1, 1)
        offsets = offsets.clip(-1.5, 1.5)
    return np.asarray(np.exp(offsets))


def _expected_macro_f1(beliefs: Floats, weights: Floats) -> float:
    predicted, classes = (beliefs * weights).argmax(axis=1), len(weights)
    hits = np.bincount(predicted, beliefs[np.arange(len(beliefs)), predicted], classes)
    claimed = np.bincount(predicted, minlength=classes)
    return float(_macro_f1(np.asarray(hits, float), claimed, beliefs.sum(axis=0)))


def _macro_f1(hits: Floats, claimed: Labels, support: Floats) -> Floats:
    """Classes lie along the last axis."""
    return np.asarray(np.mean(2 * hits / (support + claimed + 1e-9), axis=-1))
