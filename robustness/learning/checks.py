"""What checked rows say about the others, and which rows would say most.

The true class is a kernel logistic regression, fitted on the checked rows. It starts from what was
believed without them. Two rows are alike if they have the same label, look like the same class or
have like features. It answers as far as it guesses unseen checks better than what it started from.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from robustness.learning.examples import MISSING, sampler
from robustness.learning.features import Features, Floats, Labels, Rows
from robustness.learning.judges.views import Viewer
from robustness.learning.likelihood import evidence_of
from robustness.learning.votes import seem_unrelated

#: The prior mean and spread of the weight of each line of `_evidence`.
_MEANS, _SPREADS = np.array([0.45, 0.4, 0, 0]), np.array([0.3, 0.4, 1, 1])
#: A check's variance, for a row whose class is wholly open.
_CHECK_NOISE = 3.0
#: A check speaks for rows with up to this much less doubt, and below a half all doubt is alike.
_REACH = 0.1
#: So many checks of rows that are trusted as much give a row the checks' full weight.
_ENOUGH_CHECKS = 10
#: The shares of the answer that are weighed for the regression, on at most so many checks.
_SHARES, _MOST_TRIED, _FOLDS = np.linspace(0, 1, 5), 400, 5
#: In log-likelihood, so that one slip of the checker does not settle the share.
_WORST_GUESS = -7
_MOST_LANDMARKS, _MOST_CHECKS, _CANDIDATES, _BATCH_ROWS = 1_000, 10_000, 1_500, 5_000


@dataclass(frozen=True)
class CheckModel:
    features: Features
    viewer: Viewer
    labels: Labels
    #: From the features alone, and from all but the checks.
    beliefs: Floats
    unaided: Floats
    seed: int

    def posterior(self, checked: Labels) -> Floats:
        known, classes = np.flatnonzero(checked != MISSING), self.beliefs.shape[1]
        lessons = sampler(self.seed).permutation(known)[:_MOST_CHECKS]
        landmarks, truth = lessons[:_MOST_LANDMARKS], np.eye(classes)[checked[lessons]]
        weights, share = _MEANS, np.ones((len(checked), 1))
        if len(known):
            kernel = self._kernel(lessons, landmarks)
            weights, slopes = _fit(kernel, self._evidence(lessons), truth)
            share = self._reach(known) * self._trust(lessons[:_MOST_TRIED], kernel, truth)
        posterior = np.empty(self.beliefs.shape)
        for rows in np.array_split(np.arange(len(checked)), math.ceil(len(checked) / _BATCH_ROWS)):
            logits = np.tensordot(weights, self._evidence(rows), 1)
            if len(known):
                logits += self._kernel(rows, landmarks) @ slopes
            posterior[rows] = softmax(self._blend(rows, logits, share[rows]), axis=1)
        posterior[known] = np.eye(classes)[checked[known]]
        return posterior

    def to_check(self, count: int, checked: Labels, lessons: Labels) -> Rows:
        """One by one, the row whose check would settle most about all the open rows.

        `lessons` are the checks to learn from.
        """
        doubt = np.maximum(1 - (self.posterior(lessons) ** 2).sum(axis=1), 1e-3)
        rng, unchecked = sampler(self.seed), np.flatnonzero(checked == MISSING)
        # A draw in proportion to doubt, which also orders the rows beyond the planned ones.
        drawn = unchecked[np.argsort(rng.exponential(size=len(unchecked)) / doubt[unchecked] ** 2)]
        if not (planned := min(count, len(drawn), _CANDIDATES // 3)):
            return drawn[:0]
        rows, known = drawn[:_CANDIDATES], rng.permutation(np.flatnonzero(lessons != MISSING))
        covariance = self._kernel(rows, rows)
        if len(known := known[:_MOST_LANDMARKS]):
            across = self._kernel(known, rows)
            among = self._kernel(known, known) + _CHECK_NOISE / 0.4 * np.eye(len(known))
            covariance -= across.T @ np.linalg.solve(among, across)
        picked = _most_telling(covariance, _CHECK_NOISE / doubt[rows], doubt[rows] ** 2, planned)
        ranked = np.r_[rows[picked], np.delete(drawn, picked)]
        return self._with_trusted_rows(ranked, np.flatnonzero(lessons != MISSING))[:count]

    def seem_unrelated(self, checked: Labels) -> bool:
        """Whether even each class's likelier labels agree with the checks only by chance."""
        doubt = self._suspicion()
        medians = [np.median(doubt[self.labels == label]) for label in np.unique(self.labels)]
        usual = np.take(medians, np.unique(self.labels, return_inverse=True)[1])
        trusted = doubt <= np.minimum(usual, 0.5)
        return seem_unrelated(checked[trusted, None], self.labels[trusted])

    def _with_trusted_rows(self, ranked: Rows, known: Rows) -> Rows:
        """Every third row is a random trusted one, until the checks speak for those too."""
        trusted = self._suspicion() <= 0.5
        lacking = max(_ENOUGH_CHECKS - trusted[known].sum(), 0)
        extra = sampler(self.seed).permutation(np.sort(ranked[trusted[ranked]]))[:lacking]
        rest = ranked[~np.isin(ranked, extra)]
        return np.insert(rest, np.minimum(2 * np.arange(1, len(extra) + 1), len(rest)), extra)

    def _suspicion(self) -> Floats:
        given = np.arange(len(self.labels)), self.labels
        return np.asarray(1 - np.minimum(self.beliefs[given], self.unaided[given]))

    def _reach(self, known: Rows) -> Floats:
        """Checks of suspects say little about trusted rows, which stay near what was believed."""
        doubt = self._suspicion()
        alike = np.searchsorted(np.sort(doubt[known]), np.maximum(doubt + _REACH, 0.5), "right")
        return np.minimum(alike / _ENOUGH_CHECKS, 1)[:, None]

    def _trust(self, rows: Rows, kernel: Floats, truth: Floats) -> float:
        """The regression's share, by how well it guesses checks that it has not seen.

        Where labels are wrong at random the checks have little to add, and it fits their luck.
        `rows` are the first of `kernel` and `truth`.
        """
        evidence, places = self._evidence(rows), np.arange(len(rows))
        logits, fits = np.tensordot(_MEANS, evidence, 1), []
        for fold in range(_FOLDS if len(rows) >= _FOLDS else 0):
            held, rest = places[places % _FOLDS == fold], places[places % _FOLDS != fold]
            weights, slopes = _fit(kernel[np.ix_(rest, rest)], evidence[:, rest], truth[rest])
            logits[held] = np.tensordot(weights, evidence[:, held], 1)
            logits[held] += kernel[np.ix_(held, rest)] @ slopes
        for share in _SHARES:
            logs = log_softmax(self._blend(rows, logits, share), axis=1)
            fits.append((logs.clip(_WORST_GUESS) * truth[places]).sum())
        return float(softmax(fits) @ _SHARES)

    def _blend(self, rows: Rows, logits: Floats, share: Floats | float) -> Floats:
        return share * logits + (1 - share) * np.log(self.unaided[rows] + 1e-12)

    def _evidence(self, rows: Rows) -> Floats:
        beliefs = self.beliefs[rows]
        label = np.eye(beliefs.shape[1])[self.labels[rows]]
        return np.stack(
            [evidence_of(self.unaided[rows]), evidence_of(beliefs), label, label * beliefs]
        )

    def _kernel(self, rows: Rows, others: Rows) -> Floats:
        """The prior covariance of two rows' log-odds."""
        views = (self.viewer(self.features.take(each)) for each in (rows, others))
        alike = self.viewer.similarity(*views)
        same_label = self.labels[rows, None] == self.labels[others]
        same_class = self.beliefs[rows] @ self.beliefs[others].T
        return np.asarray(0.5 + same_class + 12 * alike + same_label * (1 + 3 * alike))


def _fit(kernel: Floats, evidence: Floats, truth: Floats) -> tuple[Floats, Floats]:
    """The weights of the evidence, and of the kernel's columns, which are its first rows."""
    split, (spreads, axes) = len(_MEANS), np.linalg.eigh(kernel[: kernel.shape[1]])
    whitening = axes[:, spreads > 1e-4] / np.sqrt(spreads[spreads > 1e-4])
    inputs = kernel @ whitening

    def parts(point: Floats) -> tuple[Floats, Floats]:
        return _MEANS + _SPREADS * point[:split], point[split:].reshape(-1, truth.shape[1])

    def objective(point: Floats) -> tuple[float, Floats]:
        weights, slopes = parts(point)
        logs = log_softmax(np.tensordot(weights, evidence, 1) + inputs @ slopes, axis=1)
        errors = np.exp(logs) - truth
        gradient = np.r_[_SPREADS * np.tensordot(evidence, errors), (inputs.T @ errors).ravel()]
        return point @ point / 2 - (logs * truth).sum(), gradient + point

    start = np.zeros(split + inputs.shape[1] * truth.shape[1])
    best = minimize(objective, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6})
    weights, slopes = parts(best.x)
    return weights, whitening @ slopes


def _most_telling(covariance: Floats, noise: Floats, stakes: Floats, count: int) -> list[int]:
    """Greedily, the observations that take away most of the variance, weighted by `stakes`."""
    gains, variances = stakes @ covariance**2, covariance.diagonal().copy()
    explained, picked = np.zeros((count, len(noise))), list[int]()
    for step in range(count):
        merit = gains / (variances + noise)
        merit[picked] = -np.inf
        picked.append(row := int(merit.argmax()))
        before = explained[:step]
        new = (covariance[row] - before[:, row] @ before) / np.sqrt(variances[row] + noise[row])
        weighted = stakes * new
        overlap = covariance @ weighted - (before @ weighted) @ before
        gains -= 2 * new * overlap - new**2 * (weighted @ new)
        variances -= new**2
        explained[step] = new
    return picked
