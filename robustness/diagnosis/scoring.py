"""The score that predictions would get against the true labels, from a random sample of checks.

Rows are post-stratified by (label, prediction). The checks in a stratum give the true classes of
its other rows; a stratum with few checks borrows from its group, which is all the strata where
label and prediction agree, or all those where they differ. Nothing assumes that the labels' and
the model's mistakes are independent.

`seen` counts the checked rows by stratum and true class. It may be a stack of such tables.
"""

from collections.abc import Callable
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import gamma, norm

from robustness.learning.features import Floats, Labels

#: The truth is the agreed class or another; or else the prediction, the label or a third class.
_GROUP_OF_OUTCOME = np.array([0, 0, 1, 1, 1])
_SAME_GROUP = np.equal.outer(_GROUP_OF_OUTCOME, _GROUP_OF_OUTCOME).astype(float)
#: Checks imagined for each outcome. The value needs only enough for a group with no check; the
#: interval must leave room for an outcome that the sample happened to miss.
VALUE_PRIOR, INTERVAL_PRIOR = 0.02, 0.7
#: How far the interval leans to its longer tail, in third cumulants over the variance. For a plain
#: proportion, Jeffreys' interval has about 1.45 and Wald's has 0.
LEAN = 1.3
#: So many of the checks that find one class missed in a stratum could have found another.
_ANY_CLASS = 3
_Z, _TINY = norm.ppf(0.975), 1e-100


@dataclass(frozen=True)
class Strata:
    """The pairs of label and prediction that occur."""

    label: Labels
    predicted: Labels
    rows: Labels
    of_row: Labels
    classes: int

    @classmethod
    def of(cls, labels: Labels, predicted: Labels, classes: int) -> "Strata":
        pairs, of_row, rows = np.unique(
            labels * classes + predicted, return_inverse=True, return_counts=True
        )
        return cls(pairs // classes, pairs % classes, rows, of_row, classes)

    def count(self, truth: Labels) -> Labels:
        """Rows by stratum and true class, without those whose class is negative: not known."""
        cells = (self.of_row * self.classes + truth)[truth >= 0]
        return np.bincount(cells, minlength=len(self.rows) * self.classes).reshape(-1, self.classes)

    def one_hot(self, codes: Labels) -> Floats:
        return np.eye(self.classes)[codes]

    def missed(self) -> NDArray[np.bool_]:
        """For each stratum, the classes that neither its label nor its prediction names."""
        return np.asarray(self.one_hot(self.label) + self.one_hot(self.predicted) == 0)

    def outcomes(self) -> Floats:
        """How each outcome spreads over the true classes, in each stratum."""
        agree = (self.label == self.predicted)[:, None]
        predicted, label = self.one_hot(self.predicted), self.one_hot(self.label) * ~agree
        other = self.missed() * (self.rows @ self.one_hot(self.label) + 1)
        other /= np.maximum(other.sum(1, keepdims=True), 1)
        return np.stack(
            [predicted * agree, other * agree, predicted * ~agree, label, other * ~agree]
        )


def _accuracy(strata: Strata, counts: Floats, present: Floats) -> tuple[Floats, Floats]:
    slope = strata.one_hot(strata.predicted) / strata.rows.sum()
    return (counts * slope).sum((-2, -1)), slope


def _macro_f1(strata: Strata, counts: Floats, present: Floats) -> tuple[Floats, Floats]:
    right = strata.one_hot(strata.predicted)
    size = np.maximum(counts.sum(-2) + strata.rows @ right, 1)
    f1, weight = 2 * (counts * right).sum(-2) / size, present / present.sum(-1, keepdims=True)
    return (weight * f1).sum(-1), (weight / size)[..., None, :] * (2 * right - f1[..., None, :])


@dataclass(frozen=True)
class _Metric:
    #: From the rows by stratum and true class: the score, and its slope in each count.
    score: Callable[[Strata, Floats, Floats], tuple[Floats, Floats]]
    #: How many checks a stratum borrows from its group.
    borrowed: float
    #: Checks imagined for each outcome of a stratum, times the number of classes. They widen the
    #: interval in case the stratum is unlike its group.
    own_prior: float


# Macro-F1 hangs on the rare classes, whose strata are the least like their group.
METRICS = {"accuracy": _Metric(_accuracy, 10, 0), "macro_f1": _Metric(_macro_f1, 0.8, 0.7)}


def estimate(strata: Strata, seen: Labels, metric: str) -> tuple[Floats, Floats, Floats]:
    """The score of these rows, and the ends of its 95% interval."""
    score, borrowed, own_prior = astuple(METRICS[metric])
    checks, stack = seen.sum(-1), seen.shape[:-2]
    unchecked, evidence = strata.rows - checks, checks + borrowed
    present = (seen.sum(-2) + unchecked @ strata.one_hot(strata.label)) > 0
    outcomes = strata.outcomes()
    pooled = _pooled(strata, outcomes, seen, METRICS[metric])
    outcomes = outcomes.reshape(len(_GROUP_OF_OUTCOME), -1)
    reliance = (borrowed / evidence)[..., None]

    def fit(prior: float, own: float) -> tuple[Floats, Floats, Floats]:
        """Each outcome's share of its group, the group's evidence, and the strata's shares."""
        weights = pooled + prior * outcomes.any(1)
        total = np.maximum(weights @ _SAME_GROUP, prior)
        imagined = borrowed * weights / total + own / strata.classes
        counts = seen + (imagined @ outcomes).reshape(seen.shape)
        return weights / total, total, counts / counts.sum(-1, keepdims=True)

    def scored(shares: Floats, classes: Floats = present) -> tuple[Floats, Floats]:
        return score(strata, seen + unchecked[..., None] * shares, classes)

    likeliest = fit(VALUE_PRIOR, 0)[2]
    group_shares, group_evidence, shares = fit(INTERVAL_PRIOR, own_prior)
    value, slope = scored(likeliest)[0], scored(shares)[1]

    # The error has a part from each stratum and one from each group. Both vanish with the
    # unchecked rows, which is the finite-population correction.
    within = slope - (shares * slope).sum(-1, keepdims=True)
    squares, stands_for = shares * within * within, 1 + unchecked / evidence
    variance = (unchecked * stands_for * squares.sum(-1)).sum(-1)
    third = (unchecked * stands_for**2 * (squares * within).sum(-1)).sum(-1)
    effect = (unchecked[..., None] * reliance * slope).reshape(*stack, -1) @ outcomes.T
    effect -= (group_shares * effect) @ _SAME_GROUP
    variance += (group_shares * effect**2 / group_evidence).sum(-1)
    third += (group_shares * effect**3 / group_evidence**2).sum(-1)

    lean, reach = LEAN * third / np.where(variance > 0, variance, 1), _Z * np.sqrt(variance)
    # A class of a few rows can lean one way by more than the whole reach, though the other classes
    # are as uncertain as ever. So neither side may shrink by more than half.
    below, above = np.maximum(reach - lean, reach / 2), np.maximum(reach + lean, reach / 2)

    if metric == "macro_f1":
        # One check can stand for more rows than a rare class has, and F1 is far from linear in
        # them. The more of the class is such a guess, the less the variance has foreseen.
        fewest, stake = _with_fewest_unpredicted(strata, seen, likeliest)
        above = np.maximum(above, scored(fewest)[0] - value + stake * above)
    below += (value - scored(_with_missed_spread(strata, seen, likeliest, present))[0]).clip(0)
    # No check may settle whether a class that only the labels or the model names is one at all.
    predicted = unchecked @ strata.one_hot(strata.predicted) > 0
    above += (scored(likeliest, (seen.sum(-2) > 0) | (present & predicted))[0] - value).clip(0)
    below += (value - scored(likeliest, present | predicted)[0]).clip(0)
    # A score moves by whole rows, which shows once few are left unchecked.
    half_row = unchecked.any(-1) / 2 / strata.rows.sum()
    low, high = value - below - half_row, value + above + half_row
    return np.clip(value, 0, 1), np.clip(low, 0, 1), np.clip(high, 0, 1)


def _with_fewest_unpredicted(strata: Strata, seen: Labels, shares: Floats) -> tuple[Floats, Floats]:
    """For the class that hangs most on a few checks, the model overlooks as few rows as they allow.

    With the share of that class's rows that this takes away.
    """
    right = strata.one_hot(strata.predicted)
    found = (seen * (1 - right)).sum(-2, keepdims=True)
    kept = np.where(found > 0, gamma.ppf(0.025, found.clip(1)) / found.clip(1), 0)
    unchecked, spared = (strata.rows - seen.sum(-1))[..., None], shares * (1 - right) * (1 - kept)
    sizes = (seen + unchecked * shares).sum(-2, keepdims=True) + 1
    stakes = (unchecked * spared).sum(-2, keepdims=True) / sizes
    spared *= stakes == stakes.max(-1, keepdims=True)
    return shares - spared + right * spared.sum(-1, keepdims=True), stakes.max((-2, -1))


def _with_missed_spread(strata: Strata, seen: Labels, shares: Floats, present: Floats) -> Floats:
    """The missed rows that a few checks give to one class may as well belong to any other."""
    missed = strata.missed() & (present[..., None, :] > 0)
    taken = shares * missed * _ANY_CLASS / seen.clip(_ANY_CLASS)
    even = taken.sum(-1, keepdims=True) / missed.sum(-1, keepdims=True).clip(1)
    return np.asarray(shares - taken + missed * even)


def _pooled(strata: Strata, outcomes: Floats, seen: Labels, metric: _Metric) -> Floats:
    """The checks by outcome, as the strata of each group borrow them.

    A check counts as much as its stratum would borrow without it, times what a row there can do to
    the score. Else the strata of a class that the model falls back on would speak for the rest.
    """
    checks = seen.sum(-1, keepdims=True)
    either = (strata.one_hot(strata.label) + strata.one_hot(strata.predicted)) / 2
    _, slope = metric.score(strata, strata.rows[:, None] * either, np.ones(strata.classes))
    effects = np.ma.array((outcomes * slope).sum(-1), mask=~outcomes.any(-1))
    weights = effects.ptp(axis=0).data[:, None] / ((checks - 1).clip(0) + metric.borrowed)

    def by_outcome(weights: Floats) -> Floats:
        weighed = (seen * weights).reshape(*seen.shape[:-2], -1)
        return np.asarray(weighed @ (outcomes > 0).reshape(len(outcomes), -1).T)

    sums = by_outcome(weights)
    totals, squares = sums @ _SAME_GROUP + _TINY, by_outcome(weights**2) @ _SAME_GROUP + _TINY
    # They are worth Kish's effective number, and no more than is lent: strata differ.
    lent = by_outcome(metric.borrowed / (checks + metric.borrowed)) @ _SAME_GROUP
    return np.asarray(sums / totals * np.minimum(totals**2 / squares, lent))
