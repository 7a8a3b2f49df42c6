"""The noise level: 1 - entity F1 of the given tags against the true ones."""

import numpy as np
from numpy.typing import NDArray

from robustness.diagnosis.corpus.spans import opens, spans_of
from robustness.diagnosis.corpus.words import Matrix, Numbers, Words
from robustness.diagnosis.rates import Rate, rate_around

_RESAMPLES = 1000
#: Checked sentences are mostly doubtful ones, and the others need not scale as they do.
_MARGIN = 1.25
_TINY = 1e-9


def expected_mentions(
    words: Words, given: Numbers, chances: Matrix
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """By sentence, of the given and the true mentions: those that lack a match, and all."""
    starts, ends, tags = spans_of(given)
    # A mention is as sure as its least sure word, and as its ending there.
    own = np.where(given > 0, chances[np.arange(len(given)), given], 1)
    goes_on = words.neighbours(chances, 1)[ends - 1, tags + 1]
    right = np.zeros(len(given))
    right[starts] = np.minimum(np.minimum.reduceat(own, starts), 1 - goes_on)
    mentions = words.totals(opens(given) + chances[:, 1::2].sum(1))
    return (mentions - 2 * words.totals(right)).clip(min=0), mentions


def expected_level(words: Words, given: Numbers, chances: Matrix) -> float:
    unmatched, mentions = expected_mentions(words, given, chances)
    return float(unmatched.sum() / mentions.sum())


def checked_level(
    words: Words, given: Numbers, chances: Matrix, guesses: Matrix, is_checked: NDArray[np.bool_]
) -> Rate:
    """Scaled by how the checks' errors compare with their `guesses`, which never saw the answer.

    The range is that of resampling the checks, widened by a margin.
    """
    unmatched, mentions = expected_mentions(words, given, chances)
    found, foreseen = unmatched[is_checked], expected_mentions(words, given, guesses)[0][is_checked]
    rng = np.random.default_rng(0)
    draws = (rng.exponential(size=len(found) + 1) for _ in range(_RESAMPLES))
    seen, due, more = np.array([(w[1:] @ found, w[1:] @ foreseen, w[0]) for w in draws]).T
    # One more sentence is imagined, so that checks that found nothing still leave a range: at the
    # low end with a false alarm, and at the high end with an unforeseen wrong type, which is two.
    low = np.quantile(seen / (due + more), 0.025)
    high = np.quantile((seen + 2 * more) / (due + _TINY), 0.975)
    ratio = (found.sum() + 1) / (foreseen.sum() + 1)
    known, rest = unmatched[is_checked].sum(), unmatched[~is_checked].sum()
    estimate, low, high = (
        min(1.0, float((known + factor * rest) / mentions.sum()))
        for factor in (ratio, low / _MARGIN, high * _MARGIN)
    )
    return rate_around(estimate, low, high)
