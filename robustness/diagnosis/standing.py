"""Where each label stands under a set of checks. The rate, the list and the best guess agree."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit, logit

from robustness.diagnosis import rates
from robustness.diagnosis.rates import Grounds, Rate
from robustness.learning.examples import MISSING, sampler
from robustness.learning.fairness import can_teach
from robustness.learning.features import Floats, Labels, Rows
from robustness.learning.label_model import LabelModel

_FOLDS = 5
#: In log-likelihood. Without evidence, the checks are taken to have taught nothing new.
_LEAST_GAIN = 2.0
_TINY, _WIDEST_SHIFT = 1e-12, 60.0


@dataclass(frozen=True)
class Standing:
    rate: Rate
    #: Each label's chance of being wrong. Their mean is the rate's estimate.
    scores: Floats
    #: The rows, worst first.
    order: Rows
    #: As many of the first as the estimate says.
    flagged: NDArray[np.bool_]
    #: The likeliest other class for a flagged row, and for the rest their label.
    suggested: Labels
    #: The suggested class where the evidence makes that likelier than the label.
    best: Labels
    #: Each row's likeliest class. Where checks teach, a checked row's is guessed without its own.
    guesses: Labels


def standing(model: LabelModel, grounds: Grounds, checked: Labels, seed: int) -> Standing:
    labels, known = model.examples.labels, checked != MISSING
    is_own = checked is model.examples.checked
    posterior = model.posterior if is_own else model.after(checked)
    others = np.where(np.eye(model.examples.classes, dtype=bool)[labels], -_TINY, posterior)
    odds, wrong = _odds_wrong(posterior, labels), known & (checked != labels)
    teaches, blind = can_teach(checked, labels), posterior
    rate = grounds.rate
    unaided_odds = _odds_wrong(model.unaided, labels)
    before = _with_sum(unaided_odds, rate.estimate * len(labels))
    if teaches:
        # The checks show how far the posterior can be believed only where it has not seen them.
        blind = posterior.copy()
        blind[known] = held_out(model, np.full(len(labels), MISSING), checked, seed)
        odds_before, odds_after = logit(before.clip(_TINY, 1 - _TINY)), _odds_wrong(blind, labels)
        # What they have taught counts as far as it tells their wrong labels from their right ones.
        gain = _fit(odds_after[known], wrong[known]) - _fit(odds_before[known], wrong[known])
        doubt = expit(odds_before + expit(gain - _LEAST_GAIN) * (odds_after - odds_before))
        rate = rates.aided_rate(doubt, known, wrong, rate, seed)
    elif known.any():
        rate = rates.own_rate(before, known, wrong, rate, seed)
    scores = wrong.astype(float)
    scores[~known] = _with_sum(odds[~known], rate.estimate * len(labels) - wrong.sum())
    order = np.argsort(-np.where(known, np.where(wrong, np.inf, -np.inf), odds), kind="stable")
    flagged = np.argsort(order) < round(rate.estimate * len(labels))
    suggested = np.where(flagged, others.argmax(axis=1), labels)
    # A row can be doubted without any one other class being likelier than its label.
    share = others.max(axis=1) / np.maximum(others.clip(0).sum(axis=1), _TINY)
    # No label is changed on the strength of the estimate's conventional part.
    explained = _with_sum(unaided_odds, grounds.explained * len(labels))
    firm = np.where(known | teaches, scores, explained)
    can_change = known | (grounds.judged & (teaches | ~grounds.is_tied))
    best = np.where((firm * share > 1 - firm) & can_change, suggested, labels)
    return Standing(rate, scores, order, flagged, suggested, best, blind.argmax(axis=1))


def held_out(model: LabelModel, earlier: Labels, checked: Labels, seed: int) -> Floats:
    """The posterior of each row that was checked since, from the checks outside its fold."""
    rows = np.flatnonzero(checked != earlier)
    found = np.empty((len(rows), model.examples.classes))
    for fold in filter(len, np.array_split(sampler(seed).permutation(len(rows)), _FOLDS)):
        rest = checked.copy()
        rest[rows[fold]] = earlier[rows[fold]]
        found[fold] = model.after(rest)[rows[fold]]
    return found


def _odds_wrong(posterior: Floats, labels: Labels) -> Floats:
    right = posterior[np.arange(len(labels)), labels].clip(_TINY, 1 - _TINY)
    return np.asarray(np.log1p(-right) - np.log(right))


def _fit(odds: Floats, wrong: NDArray[np.bool_]) -> float:
    """The log-likelihood of which labels were wrong, given how many were."""
    chances = _with_sum(odds, wrong.sum()).clip(0.002, 0.998)
    return float(np.log(np.where(wrong, chances, 1 - chances)).sum())


def _with_sum(odds: Floats, total: float) -> Floats:
    """Chances from log-odds that are all shifted alike, which keeps their order."""
    if not 1e-6 < total < len(odds) - 1e-6:
        return np.full(len(odds), float(total > 0.5))
    shift = brentq(lambda by: expit(odds + by).sum() - total, -_WIDEST_SHIFT, _WIDEST_SHIFT)
    return np.asarray(expit(odds + shift))
