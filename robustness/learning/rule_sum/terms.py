"""What a table's rows can be told apart by, drawn up without any label: trends and rules."""

import numpy as np
from scipy.linalg import eigh

from robustness.learning.features import Floats, Labels
from robustness.learning.judges.views import Matrix

#: Principal components that give a trend, and the first of them, which rules may cut too.
_TRENDS, _CUT_TRENDS = 60, 8
#: A table with more columns than this gets half the cuts on each.
_CUTS, _FEW_COLUMNS = 15, 40
#: Rules that ask whether a row is near another, and the least and greatest share that is.
_BALLS, _BALL_SHARES = 200, (0.03, 0.5)
#: How likely a rule is to cut a column, a trend, or the distance from a row.
_KIND_PRIOR = (0.7, 0.15, 0.15)


class Terms:
    """`sources` names the table's column behind each column of `points`."""

    def __init__(self, points: Matrix, sources: Labels, rng: np.random.Generator) -> None:
        self._mean = points.mean(axis=0, dtype=float)
        spreads, axes = eigh(np.atleast_2d(np.cov(points.T)))
        spreads, axes = spreads[::-1][:_TRENDS].clip(0), axes.T[::-1][:_TRENDS]
        # The class tends to follow what many columns share.
        self._axes = axes * spreads[:, None] ** 0.25 / np.sqrt((spreads**1.5).sum())
        self._centres = points[rng.integers(len(points), size=_BALLS)] - self._mean

        kinds = (1 / np.bincount(sources)[sources], spreads[:_CUT_TRENDS], np.ones(_BALLS))
        cuts = _CUTS if sources.max() < _FEW_COLUMNS else _CUTS // 2
        shares = [np.arange(1, cuts + 1) / (cuts + 1)] * (len(kinds[0]) + len(kinds[1]))
        least, most = np.log(_BALL_SHARES)
        shares += list(np.exp(rng.uniform(least, most, (_BALLS, 1))))
        limits = [_limits(*each) for each in zip(self._measured(points), shares, strict=True)]
        counts = np.array([len(each) for each in limits])
        self._measures = np.repeat(np.arange(len(limits)), counts)
        self._limits = np.concatenate(limits)
        prior = np.concatenate([p * k / k.sum() for p, k in zip(_KIND_PRIOR, kinds, strict=True)])
        #: In proportion to each rule's chance before any label is seen.
        self.rule_prior: Floats = np.repeat(prior / counts.clip(1), counts)

    def trends(self, points: Matrix) -> Matrix:
        """Trends by rows. Their variances add up to 1."""
        return np.asarray(self._axes @ (points - self._mean).T, np.float32)

    def rules(self, points: Matrix) -> Matrix:
        """Rules by rows: 1 where the row lies above the rule's limit, and 0 elsewhere."""
        above = self._measured(points)[self._measures] > self._limits[:, None]
        return np.asarray(above, np.float32)

    def _measured(self, points: Matrix) -> Matrix:
        centred = (points - self._mean).T
        distances = (centred**2).sum(axis=0) - 2 * self._centres @ centred
        return np.vstack([centred, self._axes[:_CUT_TRENDS] @ centred, distances], dtype=np.float32)


def _limits(values: Matrix, shares: Floats) -> Floats:
    """Halfway between two values, so that rounding moves no row across."""
    ranked = np.sort(values)
    distinct = ranked[np.r_[True, ranked[1:] > ranked[:-1]]].astype(float)
    below = np.searchsorted(distinct, ranked[(shares * (len(ranked) - 1)).astype(int)])
    below = np.unique(below.clip(max=len(distinct) - 2)) if len(distinct) > 1 else below[:0]
    return np.asarray((distinct[below] + distinct[below + 1]) / 2)
