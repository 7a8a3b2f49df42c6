"""Losses in place of log-loss, as objectives for boosted trees."""

from dataclasses import dataclass

import numpy as np

from robustness.learning.features import Floats, Labels


def margins_to_probabilities(margins: Floats) -> Floats:
    """One column per class. A binary model has a single margin, that of class 1."""
    margins = np.asarray(margins, dtype=float)
    if margins.ndim == 1:
        margins = np.column_stack([np.zeros(len(margins)), margins])
    odds = np.exp(margins - margins.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


class Loss:
    """Each of ours is a frozen dataclass, whose `repr` names its fits in the store."""

    def gradient(self, probabilities: Floats, labels: Labels) -> Floats:
        """Of each row's loss, by each class's margin."""
        raise NotImplementedError

    def boosting_step(
        self, margins: Floats, labels: Labels, weights: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """The gradient, and log-loss's second derivative.

        A robust loss's own second derivative is negative on just the rows that it doubts. With this
        stand-in the learning rate, leaf size and L2 penalty mean what they do under log-loss.
        """
        probabilities = margins_to_probabilities(margins)
        curvature = np.maximum(probabilities * (1 - probabilities), 1e-16)
        gradient = self.gradient(probabilities, labels)
        if weights is not None:
            gradient, curvature = gradient * weights[:, None], curvature * weights[:, None]
        if margins.ndim == 1:
            return gradient[:, 1], curvature[:, 1]
        return gradient, curvature


class TargetLoss(Loss):
    """Pulls each row towards a soft label, which may depend on what the model believes so far."""

    def targets(self, probabilities: Floats, labels: Labels) -> Floats:
        raise NotImplementedError

    def gradient(self, probabilities: Floats, labels: Labels) -> Floats:
        return probabilities - self.targets(probabilities, labels)


@dataclass(frozen=True)
class GeneralisedCrossEntropy(Loss):
    """(1 - p^q) / q, for the probability p of a row's label (Zhang and Sabuncu, 2018).

    A row pulls p^q times as hard as under log-loss, so a label that the model disbelieves fades.
    """

    q: float

    def __post_init__(self) -> None:
        if type(self.q) not in (int, float) or not 0 < self.q <= 1:
            raise ValueError(f"q must be above 0 and at most 1, not {self.q!r}")

    def gradient(self, probabilities: Floats, labels: Labels) -> Floats:
        """Scaled to a mean pull of 1, as under log-loss."""
        rows = np.arange(len(labels))
        pull = np.maximum(probabilities[rows, labels], 1e-15) ** self.q
        gradient = probabilities.copy()
        gradient[rows, labels] -= 1
        return np.asarray(gradient * (pull / pull.mean())[:, None])
