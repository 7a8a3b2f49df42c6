"""Where each label stands under a set of checks. The rate, the list and the best guess agree."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit, logit

from robustness.diagnosis import rates
from robustness.diagnosis.rates import Certainty, Rate, UnaidedEstimate
from robustness.learning.examples import MISSING, sampler
from robustness.learning.fairness import can_teach
from robustness.learning.features import Floats, Labels, Rows
from robustness.learning.label_model import LabelModel

_FOLDS = 5
#: In log-likelihood. Without evidence, the checks are taken to have taught nothing new.
_LEAST_GAIN = 2.0
#: Scores stay as they are until the checks show that they are too sure.
_SLOPES, _SLOPE_SPREAD = np.linspace(0.1, 1, 10), 0.6
_TINY, _WIDEST_SHIFT = 1e-12, 60.0


@dataclass(frozen=True)
class Corrector:
    """Gives a label up where one other class is likelier."""

    labels: Labels
    can_change: NDArray[np.bool_]
    #: These take the posterior's log-odds of a wrong label to calibrated ones.
    slope: float
    shift: float

    def __call__(self, posterior: Floats, rows: NDArray[np.bool_] | slice = slice(None)) -> Labels:
        """`posterior` is that of these rows."""
        labels = self.labels[rows]
        wrong = expit(self.slope * _odds_wrong(posterior, labels) + self.shift)
        others = _others(posterior, labels)
        share = others.max(axis=1) / np.maximum(others.clip(0).sum(axis=1), _TINY)
        gives_way = (wrong * share > 1 - wrong) & self.can_change[rows]
        return np.where(gives_way, others.argmax(axis=1), labels)


@dataclass(frozen=True)
class Standing:
    rate: Rate
    #: Each label's chance of being wrong. Their mean is the rate's estimate.
    scores: Floats
    #: The rows, worst first.
    order: Rows
    #: As many of the first as the estimate says; with no signal, only those that a check refutes.
    flagged: NDArray[np.bool_]
    #: The likeliest other class for a flagged row, and for the rest their label.
    suggested: Labels
    #: The suggested class where the evidence makes that likelier than the label.
    best: Labels
    corrector: Corrector
    #: Where checks teach, the posterior of each checked row without its own check.
    blind: Floats


def standing(model: LabelModel, unaided: UnaidedEstimate, checked: Labels, seed: int) -> Standing:
    labels, known = model.examples.labels, checked != MISSING
    is_own = checked is model.examples.checked
    posterior = model.posterior if is_own else model.after(checked)
    odds, wrong = _odds_wrong(posterior, labels), known & (checked != labels)
    teaches, blind = can_teach(checked, labels), posterior[known]
    rate, slope = unaided.rate, 1.0
    unaided_odds = _odds_wrong(model.unaided, labels)
    before = _with_sum(unaided_odds, rate.estimate * len(labels))
    if teaches:
        # The checks show how far the posterior can be believed only where it has not seen them.
        blind = held_out(model, np.full(len(labels), MISSING), checked, seed)
        odds_before, odds_after = logit(before.clip(_TINY, 1 - _TINY)), odds.copy()
        odds_after[known] = _odds_wrong(blind, labels[known])
        # What they have taught counts as far as it tells their wrong labels from their right ones.
        gain = _fit(odds_after[known], wrong[known]) - _fit(odds_before[known], wrong[known])
        doubt = expit(odds_before + expit(gain - _LEAST_GAIN) * (odds_after - odds_before))
        rate = rates.aided_rate(doubt, known, wrong, rate, seed)
        slope = _slope(odds_after[known], wrong[known])
    elif known.any():
        rate = rates.own_rate(before, known, wrong, rate, seed)
    shift = _shift(slope * odds[~known], rate.estimate * len(labels) - wrong.sum())
    scores = np.where(known, wrong, expit(slope * odds + shift))
    order = np.argsort(-np.where(known, np.where(wrong, np.inf, -np.inf), odds), kind="stable")
    flagged = np.argsort(order) < round(rate.estimate * len(labels))
    if unaided.certainty(rate, teaches) is Certainty.NO_SIGNAL:
        flagged = wrong
    suggested = np.where(flagged, _others(posterior, labels).argmax(axis=1), labels)
    if not teaches:  # no label is changed on the strength of the estimate's conventional part
        shift = _shift(unaided_odds, unaided.explained * len(labels))
    corrector = Corrector(labels, unaided.judged & (teaches | ~unaided.is_tied), slope, shift)
    best = np.where(known, checked, np.where(flagged, corrector(posterior), labels))
    return Standing(rate, scores, order, flagged, suggested, best, corrector, blind)


def held_out(model: LabelModel, earlier: Labels, checked: Labels, seed: int) -> Floats:
    """The posterior of each row that was checked since, from the checks outside its fold."""
    rows = np.flatnonzero(checked != earlier)
    found = np.empty((len(rows), model.examples.classes))
    for fold in filter(len, np.array_split(sampler(seed).permutation(len(rows)), _FOLDS)):
        rest = checked.copy()
        rest[rows[fold]] = earlier[rows[fold]]
        found[fold] = model.after(rest)[rows[fold]]
    return found


def _others(posterior: Floats, labels: Labels) -> Floats:
    return np.where(np.eye(posterior.shape[1], dtype=bool)[labels], -_TINY, posterior)


def _odds_wrong(posterior: Floats, labels: Labels) -> Floats:
    right = posterior[np.arange(len(labels)), labels].clip(_TINY, 1 - _TINY)
    return np.asarray(np.log1p(-right) - np.log(right))


def _fit(odds: Floats, wrong: NDArray[np.bool_]) -> float:
    """The log-likelihood of which labels were wrong, given how many were."""
    chances = _with_sum(odds, wrong.sum()).clip(0.002, 0.998)
    return float(np.log(np.where(wrong, chances, 1 - chances)).sum())


def _slope(odds: Floats, wrong: NDArray[np.bool_]) -> float:
    """How much of their spread log-odds keep, by how well they foresaw which labels were wrong."""
    fits = np.array([_fit(slope * odds, wrong) for slope in _SLOPES])
    return float(_SLOPES[np.argmax(fits - ((1 - _SLOPES) / _SLOPE_SPREAD) ** 2 / 2)])


def _with_sum(odds: Floats, total: float) -> Floats:
    return np.asarray(expit(odds + _shift(odds, total)))


def _shift(odds: Floats, total: float) -> float:
    """What is added to all log-odds, which keeps their order, for their chances to sum to this."""
    if not 1e-6 < total < len(odds) - 1e-6:
        return np.inf if total > 0.5 else -np.inf
    return float(brentq(lambda by: expit(odds + by).sum() - total, -_WIDEST_SHIFT, _WIDEST_SHIFT))
