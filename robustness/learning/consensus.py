"""The judges' opinions as one belief about each row's true class, with the noise taken out.

Two accounts of the noise are fitted: one rate for all classes, and a free matrix. Each counts as
far as it explains the labels for the parameters that it spends.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from robustness.learning.examples import Examples, sampler
from robustness.learning.features import Floats, Labels
from robustness.learning.judges.ensemble import Opinions
from robustness.learning.likelihood import Likelihood, evidence_of, luck_of, pooled, posterior_of

#: The fit uses at most this many rows, and this many rows times classes.
_MOST_ROWS, _MOST_CELLS = 20_000, 200_000
#: A label is at least this much likelier to be right than to be any one other class, in log-odds.
_LEAST_ODDS = 0.25
_BATCH_ROWS = 50_000
#: In log-likelihood, what a free matrix pays beyond its parameters.
_FREE_COST = 3.0
#: The judges' total weight is log-normal, and their shares in it lie about an even split.
_TOTAL_WEIGHT, _TOTAL_SPREAD, _EVENNESS = 2.5, 0.7, 8.0
#: Keeps the inverse of a matrix with much noise from blowing up the judges' errors.
_UNMIXING_RIDGE = 0.2
#: From this mean doubt on, all judges count alike.
_FULL_DOUBT = 1 / 3.5
#: A user's model that earns more of the weight knows what the judges cannot read, and keeps it.
_LEADING_SHARE = 0.4


class _EvenLikelihood(Likelihood):
    """On standardised evidence, where all judges start alike and a few rows cannot part them."""

    prior_rows, prior_rate = 3.0, 0.2

    def penalty(self, pooling: Floats) -> tuple[float, Floats]:
        models = len(self._evidence)
        weights, offsets = pooling[:models], pooling[models:]
        total = weights.sum() + 0.05
        excess, shares = np.log(total / _TOTAL_WEIGHT) / _TOTAL_SPREAD, weights / total
        uneven = shares - shares.mean()
        value = excess**2 / 2 + _EVENNESS * uneven @ uneven / 2 + offsets @ offsets / 8
        pull = (excess / _TOTAL_SPREAD + _EVENNESS * (uneven - uneven @ shares)) / total
        return float(value), np.r_[pull, offsets / 4]

    def fit_one_rate(self) -> tuple[Floats, Floats]:
        diagonal = np.eye(len(self.prior))

        def objective(point: Floats) -> tuple[float, Floats]:
            value, gradient, in_matrix = self.misfit_with_matrix(point[:-1], point[-1] * diagonal)
            return value, np.r_[gradient, np.trace(in_matrix)]

        start = np.r_[1.6 * self.start, np.log(len(diagonal) - 1) + 1]
        bounds = [*self.bounds, (_LEAST_ODDS, np.inf)]
        best = minimize(objective, start, jac=True, bounds=bounds, options={"ftol": 1e-7}).x
        return best[:-1], softmax(best[-1] * diagonal, axis=1)


@dataclass(frozen=True)
class _Account:
    #: Takes an opinion of the given label towards one of the true class.
    unmixing: Floats | None
    centres: Floats
    spreads: Floats
    pooling: Floats
    transitions: Floats

    def beliefs(self, opinions: Opinions) -> Floats:
        evidence = (_evidence(opinions, self.unmixing) - self.centres) / self.spreads
        return pooled(self.pooling, evidence)


class Consensus:
    """With `sees_more`, the last opinion is of a model that reads the rows in its own way."""

    def __init__(self, examples: Examples, opinions: Opinions, sees_more: bool = False) -> None:
        most = min(_MOST_ROWS, _MOST_CELLS // opinions.shape[2])
        rows = sampler(0).permutation(examples.weighed_rows)[:most]
        labels, opinions = examples.labels[rows], opinions[:, rows]
        one_rate, misfit = _fitted(labels, opinions, None)
        free, free_misfit = _fitted(labels, opinions, _among_clearest(labels, opinions))
        # Each confusion costs half the log of the rows that it explains, as in Schwarz's criterion.
        elsewhere = 1 - np.eye(len(free.transitions))
        sizes = np.bincount(labels, minlength=len(elsewhere))[:, None]
        misfit += np.log1p((sizes * elsewhere * one_rate.transitions).sum()) / 2
        free_misfit += np.log1p(sizes * elsewhere * free.transitions).sum() / 2
        free_misfit += luck_of(free.transitions, labels)
        # Classes that have swapped places explain the labels as well, and predict nonsense.
        in_place = free.transitions.diagonal() >= 0.9 * free.transitions.max(axis=1)
        is_sane = free.beliefs(opinions).mean(axis=0) @ in_place > 0.95
        fits = [-misfit, -free_misfit - _FREE_COST if is_sane else -np.inf]
        self.has_one_rate = fits[0] >= fits[1]
        weights = (one_rate if self.has_one_rate else free).pooling[: len(opinions)]
        #: That model's share of the weight if it leads, or else 0.
        self.own_lead = 0.0
        if sees_more and weights[-1] > _LEADING_SHARE * weights.sum():
            self.own_lead = float(weights[-1] / weights.sum())
        self._accounts = [
            (share, _hedged(account, opinions, len(opinions) - bool(self.own_lead)))
            for share, account in zip(softmax(fits), (one_rate, free), strict=True)
            if share > 0.01
        ]

    def beliefs(self, opinions: Opinions) -> Floats:
        """Each row's true class, judged from its features alone."""
        return self._averaged(opinions, None)

    def posterior(self, opinions: Opinions, labels: Labels) -> Floats:
        """Each row's true class, judged from its features and its label."""
        return self._averaged(opinions, labels)

    def _averaged(self, opinions: Opinions, labels: Labels | None) -> Floats:
        total = np.zeros(opinions.shape[1:])
        for start in range(0, len(total), _BATCH_ROWS):
            rows = slice(start, start + _BATCH_ROWS)
            for share, account in self._accounts:
                found = account.beliefs(opinions[:, rows])
                if labels is not None:
                    found = posterior_of(found, account.transitions, labels[rows])
                total[rows] += share * found
        return np.asarray(total / total.sum(axis=1, keepdims=True))


def _evidence(opinions: Opinions, unmixing: Floats | None) -> Floats:
    evidence = evidence_of(opinions if unmixing is None else (opinions @ unmixing).clip(0))
    return np.asarray(evidence - evidence.mean(axis=2, keepdims=True), dtype=float)


def _fitted(labels: Labels, opinions: Opinions, guess: Floats | None) -> tuple[_Account, float]:
    """With one rate, or from a guess at a free matrix."""
    unmixing = None
    if guess is not None and len(guess) > 2:
        unmixing = guess.T @ np.linalg.inv(guess @ guess.T + _UNMIXING_RIDGE * np.eye(len(guess)))
    evidence = _evidence(opinions, unmixing)
    centres = evidence.mean(axis=1, keepdims=True)
    spreads = np.maximum((evidence - centres).std(axis=(1, 2), keepdims=True), 1e-4)
    likelihood = _EvenLikelihood(labels, (evidence - centres) / spreads)
    pooling, transitions = likelihood.fit_one_rate() if guess is None else likelihood.fit(guess, 60)
    account = _Account(unmixing, centres, spreads, pooling, transitions)
    return account, likelihood.misfit_with_matrix(pooling, np.log(transitions))[0]


def _among_clearest(labels: Labels, opinions: Opinions) -> Floats:
    """For each class, the labels of the rows that look most like it."""
    classes = opinions.shape[2]
    ranked = np.argsort(-opinions.mean(axis=0), axis=0).T
    sizes = np.maximum(np.bincount(labels, minlength=classes) // 4, 3)
    counts = 2 * np.eye(classes) + 0.5 / classes
    for label, (rows, size) in enumerate(zip(ranked, sizes, strict=True)):
        counts[label] += np.bincount(labels[rows[:size]], minlength=classes)
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def _hedged(account: _Account, opinions: Opinions, judges: int) -> _Account:
    """Fitting rewards a judge for learning consistent mistakes. In doubt, all count more alike.

    That goes for the first `judges`.
    """
    doubt = 1 - account.beliefs(opinions).max(axis=1).mean()
    pooling = account.pooling.copy()
    weights = pooling[:judges]
    weights += min((doubt / _FULL_DOUBT) ** 2, 1) * (weights.mean() - weights)
    return replace(account, pooling=pooling)
