from dataclasses import dataclass
from typing import Any

import numpy as np

from robustness.learning.examples import sampler
from robustness.learning.features import Encoding, Features, Floats
from robustness.learning.mitigations import mitigation
from robustness.learning.parameters import Count
from robustness.learning.training import Fit, Predictor, Training


@mitigation(version=1, cost=7)
def bagging(training: Training, bags: Count = 10) -> Predictor:
    """Average the probabilities of fits on bootstrap samples (Breiman, 1996).

    Groups are drawn whole, and a row that is drawn twice gets twice the weight. Models without
    probabilities vote.
    """
    examples, rng = training.examples, sampler(training.seed)
    _, sizes, member = examples.grouping()
    units, fits = len(sizes), []
    for _ in range(bags):
        draws = np.bincount(rng.choice(units, units), minlength=units)[member]
        fits.append(training.fit(weights=draws, keep=draws > 0))
    encoding = examples.features.encoding if training.trainer.learner.encodes else None
    return Average(fits, training.classes, encoding)


@dataclass(repr=False)
class Average:
    fits: list[Fit]
    classes: int
    encoding: Encoding | None

    def probabilities(self, rows: Any) -> Floats:
        from robustness.learning.cure import chances_of

        features = rows if isinstance(rows, Features) else Features(rows, self.encoding)
        chances = (chances_of(fit, features, self.classes) for fit in self.fits)
        return np.asarray(sum(chances)) / len(self.fits)
