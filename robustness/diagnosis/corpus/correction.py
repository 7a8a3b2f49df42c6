"""Each word's chances of truly having each tag: first from doubt alone, then as checks teach.

Real mistakes are consistent, so a tagger learns them and doubts few. But the checked sentences show
which given tags are wrong where, and a regression carries that over to the unchecked ones.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit, softmax

from robustness.diagnosis.corpus.features import spelling
from robustness.diagnosis.corpus.spans import continues, opens
from robustness.diagnosis.corpus.words import Matrix, Numbers, Words, group_means, one_hot
from robustness.learning.examples import MISSING

#: A tagger that finds a name where none is marked is mostly right. One that disputes a marked name
#: is mostly wrong, so those log odds are scaled and shifted by this much.
_SLOPE, _SHIFT = 0.4, -2.2
#: The prior spread of the regression's weights, by what they weigh.
_EVIDENCE, _FEATURES, _PASSAGE = 0.5, 0.1, 0.5
_WORDS_AT_ONCE = 20_000


@dataclass(frozen=True)
class TagModel:
    words: Words
    given: Numbers
    features: Matrix
    #: Out of fold.
    probabilities: Matrix

    @cached_property
    def unaided(self) -> Matrix:
        """The chances without any check."""
        own = np.arange(len(self.given)), self.given
        odds = logit((1 - self.probabilities[own]).clip(1e-5, 1 - 1e-4))
        doubt = expit(np.where(self.given == 0, odds, _SLOPE * odds + _SHIFT))
        chances = self.probabilities**0.7 + 1e-9
        chances[own] = 0
        chances *= (doubt / chances.sum(1))[:, None]
        chances[own] = 1 - doubt
        return chances

    def chances(self, checked: Numbers, rows: Numbers | None = None, learn: bool = True) -> Matrix:
        """For all words, or for `rows`. `checked` is the true tag, or MISSING."""
        rows = np.arange(len(checked)) if rows is None else rows
        known = np.flatnonzero(checked != MISSING)
        chances = (
            self._learned(known, checked[known], rows)
            if learn and len(known)
            else self.unaided[rows]
        )
        is_known = checked[rows] != MISSING
        chances[is_known] = np.eye(chances.shape[1])[checked[rows][is_known]]
        return chances

    def _learned(self, known: Numbers, truth: Numbers, rows: Numbers) -> Matrix:
        seen = np.unique(self._names[known].indices)
        weights = self._inputs(known, seen).fit(truth)
        parts = np.split(rows, range(_WORDS_AT_ONCE, len(rows), _WORDS_AT_ONCE))
        return softmax(np.vstack([self._inputs(p, seen).logits(weights) for p in parts]), axis=1)

    def _inputs(self, rows: Numbers, names: Numbers) -> "_Regression":
        dense = np.hstack([_EVIDENCE * self._evidence[rows], _FEATURES * self.features[rows]])
        prior = np.log(self.unaided[rows] + 1e-5)
        return _Regression(dense, self._names[rows][:, names], self.given[rows], prior)

    @cached_property
    def _evidence(self) -> Matrix:
        """The given tags and the tagger's view: here, next door, and wherever the word recurs."""
        words, probabilities = self.words, self.probabilities
        given = np.eye(probabilities.shape[1], dtype=np.float32)[self.given]
        logs, untagged = np.log(probabilities + 1e-3) / 4 + 1, given[:, :1]
        pairs = words.passage * len(words) + words.form
        return np.hstack(
            [
                given,
                probabilities,
                logs,
                logs * untagged,
                spelling(words) * untagged,
                group_means(words.form, given),
                group_means(words.form, probabilities),
                group_means(np.unique(pairs, return_inverse=True)[1], given),
                *(words.neighbours(rows, step) for rows in (given, logs) for step in (-1, 1)),
            ]
        )

    @cached_property
    def _names(self) -> sparse.csr_array:
        """Which word it is, and in which passage: one annotator tends to label a whole one."""
        passage = one_hot(2 * self.words.passage + (self.given > 0))
        return sparse.hstack([one_hot(self.words.form), _PASSAGE * passage], format="csr")


@dataclass(frozen=True)
class _Regression:
    """Multinomial, and shrunk towards `prior`. One more output says to keep the given tag."""

    dense: Matrix
    names: sparse.csr_array
    given: Numbers
    prior: Matrix

    def logits(self, weights: Matrix) -> Matrix:
        width = self.dense.shape[1]
        outputs = self.dense @ weights[:width] + self.names @ weights[width:]
        logits = self.prior + outputs[:, :-1] @ self._kinship
        logits[np.arange(len(logits)), self.given] += outputs[:, -1]
        return logits

    def fit(self, truth: Numbers) -> Matrix:
        rows = np.arange(len(truth))
        squares = np.concatenate([(self.dense**2).sum(0), (self.names**2).sum(0)])
        scale = (1 + 0.03 * squares)[:, None] ** -0.5  # evens out the curvature, for fewer steps

        def unpacked(flat: NDArray) -> Matrix:
            return (flat.reshape(len(scale), -1) * scale).astype(np.float32)

        def loss(flat: NDArray) -> tuple[float, NDArray]:
            weights = unpacked(flat)
            logs = log_softmax(self.logits(weights), axis=1)
            error = np.exp(logs)
            error[rows, truth] -= 1
            back = np.column_stack([error @ self._kinship.T, error[rows, self.given]])
            gradient = np.vstack([self.dense.T @ back, self.names.T @ back]) + weights
            value = (weights**2).sum() / 2 - logs[rows, truth].sum()
            return float(value), (gradient * scale).ravel().astype(np.float64)

        start = np.zeros(len(scale) * (self.prior.shape[1] + 1))
        options = {"maxiter": 40, "ftol": 1e-3}
        return unpacked(minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x)

    @cached_property
    def _kinship(self) -> Matrix:
        """Lets tags share what they learn: those of one type, all Bs, all Is, and all but O."""
        tags = np.arange(self.prior.shape[1])
        of_type = one_hot((tags + 1) // 2).toarray().T
        traits = np.vstack(
            [0.5 * np.eye(len(tags)), of_type, tags > 0, 0.7 * opens(tags), 0.7 * continues(tags)]
        )
        return np.linalg.cholesky(traits.T @ traits).T.astype(np.float32)
