"""How wrong are these labels? An estimate from out-of-fold probabilities alone.

The given label is modelled as a true class, which the models' opinions predict, passed through a
transition matrix. Overlap between classes fades as the opinions grow confident and noise does not,
so the matrix is pinned down by the disagreement that is left among the clearest rows.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from robustness.learning.examples import sampler
from robustness.learning.features import Floats, Labels
from robustness.learning.likelihood import Likelihood, evidence_of, luck_of, pooled, posterior_of

#: Disagreement that the matrix leaves unexplained is overlap, or noise near the class boundary.
#: Nothing in the data tells which; this share of it is counted as noise.
BOUNDARY_SHARE = 0.3
#: Less noise is ruled out when it fits worse by this much log-likelihood...
_RULED_OUT = 6.0
#: ...on at most this many rows: with more, a slight misfit of the model would pass for proof.
_TRUSTED_ROWS = 3_000
_MOST_ROWS = 20_000
_SHARES = np.linspace(1, 0, 21)


class NoiseModel:
    """`opinions` are class probabilities, each from a model that did not see the row."""

    def __init__(self, labels: Labels, opinions: Sequence[Floats]) -> None:
        self.labels = labels
        self.classes = opinions[0].shape[1]
        self._evidence = evidence_of(np.stack(opinions, dtype=float))
        sample = sampler(0).permutation(len(labels))[:_MOST_ROWS]
        self._likelihood = Likelihood(labels[sample], self._evidence[:, sample])

    @property
    def transitions(self) -> Floats:
        """The chance of each given label (columns) for each true class (rows)."""
        return self._fitted[1]

    @cached_property
    def beliefs(self) -> Floats:
        """Each row's true class, judged from its features alone."""
        return pooled(self._fitted[0], self._evidence)

    @cached_property
    def label_chances(self) -> Floats:
        """The opinions as one prediction of the given label, noise included."""
        return pooled(self._without_noise[0], self._evidence)

    @cached_property
    def disagrees(self) -> NDArray[np.bool_]:
        return np.asarray(self.beliefs.argmax(axis=1) != self.labels)

    @cached_property
    def explained(self) -> Floats:
        """Each row's chance of being wrong, if noise depends on the class alone."""
        return self._chance_wrong(posterior_of(self.beliefs, self.transitions, self.labels))

    @cached_property
    def counted(self) -> Floats:
        """Each row's part in the estimated rate."""
        return self.explained + BOUNDARY_SHARE * (self.disagrees - self.explained)

    @property
    def rate(self) -> float:
        return float(self.counted.mean())

    @cached_property
    def posterior(self) -> Floats:
        """Each row's true class, judged from its features and its label.

        Every class gets the same rate here, and half of its direction from the fitted matrix:
        one class's own rate is too uncertain to clear or condemn all its rows.
        """
        elsewhere = 1 - np.eye(self.classes)
        moves = self.transitions * elsewhere + 1e-12 * elsewhere
        direction = (moves / moves.sum(axis=1, keepdims=True) + elsewhere / (self.classes - 1)) / 2
        rate = np.clip(self.rate, 0.03, 0.45)
        transitions = (1 - rate) * np.eye(self.classes) + rate * direction
        beliefs = pooled(self._likelihood.pool(transitions)[0], self._evidence)
        return posterior_of(beliefs, transitions, self.labels)

    @cached_property
    def scores(self) -> Floats:
        """How much each label is doubted, from 0 to 1."""
        return self._chance_wrong(self.posterior)

    @cached_property
    def proven_share(self) -> float:
        """The least part of the matrix's noise without which the labels fit clearly worse."""
        # The fit can settle where a class vanishes, with worse fits between that and no noise.
        if self._without_noise[1] <= self._likelihood.misfit(*self._fitted)[0] + _RULED_OUT:
            return 0.0
        luck, as_one_rate = luck_of(self.transitions, self._likelihood.labels), 0.0
        if luck:  # noise that is spread thinly over many entries shows better so
            rate, kept = self.explained.mean(), np.eye(self.classes)
            even = (1 - rate) * kept + rate * (1 - kept) / (self.classes - 1)
            as_one_rate = self._least_share(even, 0, 0)
        return self._least_share(self.transitions, luck, as_one_rate)

    @cached_property
    def informative(self) -> bool:
        """Whether the opinions predict the labels clearly better than the class shares do."""
        counts = np.bincount(self.labels)
        by_shares = xlogy(counts, counts / counts.sum()).sum()
        by_opinions = np.log(self.label_chances[np.arange(len(self.labels)), self.labels]).sum()
        return bool(by_opinions - by_shares > _RULED_OUT)

    @cached_property
    def _fitted(self) -> tuple[Floats, Floats]:
        return self._likelihood.fit()

    @cached_property
    def _without_noise(self) -> tuple[Floats, float]:
        return self._likelihood.pool(np.eye(self.classes))

    def _least_share(self, transitions: Floats, luck: float, floor: float) -> float:
        allowance = luck + _RULED_OUT * max(1, len(self._likelihood.labels) / _TRUSTED_ROWS)
        pooling, best, least = self._fitted[0], np.inf, 1.0
        for share in _SHARES[floor <= _SHARES]:
            less = share * transitions + (1 - share) * np.eye(self.classes)
            pooling, misfit = self._likelihood.pool(less, pooling)
            if misfit > (best := min(best, misfit)) + allowance:
                break
            least = float(share)
        return least

    def _chance_wrong(self, posterior: Floats) -> Floats:
        return 1 - posterior[np.arange(len(self.labels)), self.labels]
