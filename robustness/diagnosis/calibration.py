"""The noise rate after some rows were re-checked, whether picked at random or by their score.

Rows from the top of the list are no sample of the table, so their share of wrong labels is not
carried over. They show how far high scores are to be believed; only rows with low scores show the
same of those. Each row's chance of being wrong is its score, shifted in log-odds by an amount that
runs from one unknown at score 0 to another at score 1. Picking rows by score biases neither.

Two more unknowns are shares of rows for which the score says nothing. Some are wrong all the same:
a consistent mistake, which the models have learnt. Only checks of trusted rows can rule it out.
Some are right all the same: hard rows, which only checks of the worst suspects can rule out.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit
from scipy.stats import t as student

from robustness.learning.features import Floats

_SHIFTS = np.linspace(-8, 8, 33)
_SHIFT_SPREAD, _SHIFT_CORRELATION = 2.0, 0.5
#: The shares of hidden mistakes that are weighed, and how likely it is that there are any.
_HIDDEN, _ANY_HIDDEN = np.array([0.01, 0.02, 0.04, 0.07, 0.11, 0.16, 0.22, 0.3, 0.4, 0.5]), 0.3
#: The same for hard rows.
_HARD, _ANY_HARD = np.array([0.03, 0.07, 0.15, 0.3]), 0.5
#: In log-odds. Rows are picked by more than their score, so the others differ from them.
_UNCHECKED_SPREAD = 0.5
_BANDS = 30
_DRAWS = 4_000


def rechecked_rate(
    scores: Floats,
    known: NDArray[np.bool_],
    wrong: NDArray[np.bool_],
    prior: tuple[float, float, float],
    seed: int,
) -> tuple[float, float, float]:
    """The low end, median and high end of a 95% range. `prior` is the same three beforehand."""
    # Even the best-looking row may be wrong, if the re-checks insist.
    odds = logit(np.clip(scores, 0.002, 0.998))
    steps = np.floor((odds - odds.min()) / max(np.ptp(odds), 1e-9) * (_BANDS - 1))
    _, band, sizes = np.unique(steps, return_inverse=True, return_counts=True)
    centres = np.bincount(band, odds) / sizes
    tried, failed = (np.bincount(band, marks).astype(np.int64) for marks in (known, wrong))

    at_zero, at_one = (grid.reshape(-1, 1) for grid in np.meshgrid(_SHIFTS, _SHIFTS))
    chances = expit(centres + at_zero + (at_one - at_zero) * expit(centres))
    spread = at_zero**2 - 2 * _SHIFT_CORRELATION * at_zero * at_one + at_one**2
    belief = np.exp(-spread.ravel() / (2 * _SHIFT_SPREAD**2 * (1 - _SHIFT_CORRELATION**2)))
    belief = _matched(belief, chances @ sizes / len(scores), prior)
    for shares, likely, chance in ((_HIDDEN, _ANY_HIDDEN, 1), (_HARD, _ANY_HARD, 0)):
        share = np.r_[0, shares][:, None, None]
        chances = (share * chance + (1 - share) * chances).reshape(-1, len(sizes))
        belief = np.outer(np.r_[1 - likely, [likely / len(shares)] * len(shares)], belief).ravel()
    fit = np.log(belief + 1e-300)
    fit += np.log(chances) @ failed + np.log1p(-chances) @ (tried - failed)
    weights = np.exp(fit - fit.max())

    rng = np.random.default_rng(seed)
    drawn = logit(chances[rng.choice(len(weights), _DRAWS, p=weights / weights.sum())])
    drawn += rng.normal(0, _UNCHECKED_SPREAD, (_DRAWS, 1))
    totals = failed.sum() + rng.binomial(sizes - tried, expit(drawn)).sum(axis=1)
    low, median, high = np.quantile(totals / len(scores), [0.025, 0.5, 0.975])
    return float(low), float(median), float(high)


def _matched(belief: Floats, rates: Floats, prior: tuple[float, float, float]) -> Floats:
    """Reweigh the shifts so that the rates which they imply are spread as `prior` says."""
    low, estimate, high = prior
    _, step = np.unique(np.round(rates * 200), return_inverse=True)
    reach = np.maximum(np.where(rates < estimate, estimate - low, high - estimate), 0.01)
    # Heavy tails, so that re-checks can overrule a range that was wrong.
    wanted = student.pdf(2 * (rates - estimate) / reach, df=4)
    return np.asarray(wanted * belief / np.bincount(step, belief)[step])
