"""The given labels as true classes, which pooled opinions predict, passed through a matrix."""

from typing import Any

import numpy as np
from scipy.optimize import minimize

from robustness.learning.features import Floats, Labels
from robustness.learning.losses import margins_to_probabilities as softmax


def evidence_of(opinions: Any) -> Any:
    """The offset keeps one model's certainty from overruling all others."""
    return np.log(opinions + 0.02)


def pooled(pooling: Floats, evidence: Floats) -> Floats:
    """`pooling` is a weight for each model, then an offset for each class."""
    models = len(evidence)
    return softmax(np.einsum("m,mrc->rc", pooling[:models], evidence) + pooling[models:])


def posterior_of(beliefs: Floats, transitions: Floats, labels: Labels) -> Floats:
    """Each row's true class, from what its features say and from its label."""
    joint = beliefs * transitions.T[labels]
    return np.asarray(joint / joint.sum(axis=1, keepdims=True))


def luck_of(transitions: Floats, labels: Labels) -> float:
    """The log-likelihood that a free matrix gains by chance: it can give each stray row an entry.

    The two entries that any matrix has are not counted.
    """
    rows = np.bincount(labels, minlength=len(transitions))[:, None] * transitions
    return max(float(rows[~np.eye(len(rows), dtype=bool)].clip(max=1).sum()) - 2, 0)


class Likelihood:
    #: Before any data, each class counts as this many rows with this much symmetric noise.
    prior_rows, prior_rate = 10.0, 0.15

    def __init__(self, labels: Labels, evidence: Floats) -> None:
        self.labels = labels
        # Stored class by class: numpy is slow to sum short rows that lie side by side.
        self._evidence = np.ascontiguousarray(evidence.swapaxes(1, 2)).swapaxes(1, 2)
        models, _, classes = evidence.shape
        self._one_hot = np.eye(classes)[labels]
        self._ridge = np.r_[np.full(models, 0.05), np.full(classes, 0.1)]
        self.start = np.r_[np.full(models, 1 / models), np.zeros(classes)]
        self.bounds = [(0, np.inf)] * models + [(-np.inf, np.inf)] * classes
        self.prior = np.where(np.eye(classes), 1 - self.prior_rate, self.prior_rate / (classes - 1))

    def penalty(self, pooling: Floats) -> tuple[float, Floats]:
        """With its gradient."""
        return self._ridge @ pooling**2 / 2, self._ridge * pooling

    def misfit(self, pooling: Floats, transitions: Floats) -> tuple[float, Floats, Floats]:
        """The penalised log-loss, its gradient in `pooling`, and each row's true class."""
        beliefs = pooled(pooling, self._evidence)
        joint = beliefs * transitions.take(self.labels, axis=1).T
        chance = np.maximum(joint.sum(axis=1), 1e-300)
        posterior = joint / chance[:, None]
        slope = beliefs - posterior
        gradient = np.r_[np.tensordot(self._evidence.swapaxes(1, 2), slope.T, 2), slope.sum(axis=0)]
        penalty, pull = self.penalty(pooling)
        return float(-np.log(chance).sum() + penalty), gradient + pull, posterior

    def misfit_with_matrix(self, pooling: Floats, logits: Floats) -> tuple[float, Floats, Floats]:
        """The misfit with the matrix's prior, and its gradients in `pooling` and in `logits`."""
        transitions = softmax(logits)
        value, gradient, posterior = self.misfit(pooling, transitions)
        counts = posterior.T @ self._one_hot + self.prior_rows * self.prior
        value -= self.prior_rows * (self.prior * np.log(transitions + 1e-300)).sum()
        return value, gradient, transitions * counts.sum(axis=1, keepdims=True) - counts

    def pool(self, transitions: Floats, start: Floats | None = None) -> tuple[Floats, float]:
        """The best pooling under a fixed matrix, and its misfit."""
        best = minimize(
            lambda pooling: self.misfit(pooling, transitions)[:2],
            self.start if start is None else start,
            jac=True,
            bounds=self.bounds,
            options={"ftol": 1e-7},
        )
        return best.x, float(best.fun)

    def fit(self, guess: Floats | None = None, steps: int = 300) -> tuple[Floats, Floats]:
        """The best pooling and matrix together, starting from a guess at the matrix."""
        split, guess = len(self.start), self.prior if guess is None else guess

        def objective(point: Floats) -> tuple[float, Floats]:
            logits = point[split:].reshape(guess.shape)
            value, gradient, in_matrix = self.misfit_with_matrix(point[:split], logits)
            return value, np.r_[gradient, in_matrix.ravel()]

        best = minimize(
            objective,
            np.r_[self.pool(guess)[0], np.log(guess).ravel()],
            jac=True,
            bounds=self.bounds + [(-np.inf, np.inf)] * guess.size,
            options={"ftol": 1e-8, "maxiter": steps},
        )
        return best.x[:split], softmax(best.x[split:].reshape(guess.shape))
