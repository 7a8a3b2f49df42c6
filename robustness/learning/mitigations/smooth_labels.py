from dataclasses import dataclass

import numpy as np

from robustness.learning.features import Floats, Labels
from robustness.learning.losses import TargetLoss
from robustness.learning.mitigations import mitigation
from robustness.learning.parameters import Share
from robustness.learning.training import Fit, Training


@mitigation(version=1, cost=1)
def smooth_labels(training: Training, share: Share = 0.1) -> Fit:
    """Spread a share of each label evenly over the classes that have rows.

    From Szegedy et al. (2016); Lukasik et al. (2020) apply it to label noise.
    """
    loss = SmoothedLoss(share, tuple(np.unique(training.labels).tolist()))
    return training.fit_targets(loss, lambda: np.zeros((len(training.labels), training.classes)))


@dataclass(frozen=True)
class SmoothedLoss(TargetLoss):
    share: float
    classes: tuple[int, ...]

    def targets(self, probabilities: Floats, labels: Labels) -> Floats:
        targets = (1 - self.share) * np.eye(probabilities.shape[1])[labels]
        targets[:, self.classes] += self.share / len(self.classes)
        return targets
