from dataclasses import dataclass

import numpy as np

from robustness.learning.anchors import clean_chances, transition_matrix
from robustness.learning.features import Floats, Labels
from robustness.learning.losses import TargetLoss
from robustness.learning.mitigations import mitigation
from robustness.learning.parameters import Count, Percentile
from robustness.learning.training import Fit, Training


@mitigation(version=1, cost=5)
def forward_correction(
    training: Training, percentile: Percentile | None = None, steps: Count = 3
) -> Fit:
    """Pass the model's probabilities through the noise before the loss (Patrini et al., 2017).

    The noise is estimated out of fold, since trees are sure of any label that they were trained
    on. A model that takes no loss approaches the same one by `steps` of expectation-maximisation.
    """
    noisy = training.out_of_fold()
    matrix = transition_matrix(noisy, percentile)
    loss = ForwardLoss(tuple(map(tuple, matrix.tolist())))
    return training.fit_targets(loss, lambda: clean_chances(noisy, matrix), steps)


@dataclass(frozen=True)
class ForwardLoss(TargetLoss):
    """-log (p T)[label]. It pulls a row towards the posterior of its true class."""

    matrix: tuple[tuple[float, ...], ...]

    def targets(self, probabilities: Floats, labels: Labels) -> Floats:
        joint = probabilities * np.array(self.matrix).T[labels]
        joint[np.arange(len(labels)), labels] += 1e-15  # for a label that nothing explains
        return np.asarray(joint / joint.sum(axis=1, keepdims=True))
