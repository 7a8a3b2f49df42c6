"""A model with its settings: all of a fit but the data."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from robustness.study.digest import digest
from robustness.tabular import RECIPE
from robustness.tabular.encoding import array_digest
from robustness.tabular.learners.base import FitSettings, FittedModel, Learner, TrainingData


@dataclass(frozen=True)
class Trainer:
    learner: Learner
    #: Tells this model from others in fingerprints: its name among ours, or its import path.
    identity: Any
    settings: FitSettings

    def varied(self, **changes: Any) -> "Trainer":
        return replace(self, settings=replace(self.settings, **changes))

    def fit(self, data: TrainingData) -> FittedModel:
        return self.learner.fit(data, self.settings)

    def fingerprint(self, data: TrainingData, *outputs: object) -> str:
        """Names a fit on this data, together with whatever says what is read from it."""
        targets = array_digest(data.labels, data.weights)
        return digest(self._digest, data.features.digest, targets, outputs)

    @cached_property
    def _digest(self) -> str:
        # Which GPU does the work changes nothing.
        settings = vars(self.settings) | {"gpu": self.settings.gpu is not None}
        return digest(RECIPE, self.identity, settings, self.learner.versions())
