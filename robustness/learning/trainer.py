"""A learner with its settings: all of a fit but the data."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from robustness.learning.features import Features, Floats
from robustness.learning.learners.base import KNOBS, FitSettings, FittedModel, Learner, TrainingData


@dataclass(frozen=True)
class Trainer:
    learner: Learner
    settings: FitSettings

    def varied(self, **changes: Any) -> "Trainer":
        return replace(self, settings=replace(self.settings, **changes))

    def with_params(self, given: Mapping[str, Any]) -> "Trainer":
        """They replace those for the same thing under any name, the number of trees too."""
        # A knob gives way to the library's own name as it is.
        replaced, trees = self.learner.set_by(given) - KNOBS.keys(), self.settings.trees
        params = {name: each for name, each in self.settings.params.items() if name not in replaced}
        for name, value in given.items():
            if name not in self.learner.tree_counts:
                params[name] = value
            elif isinstance(value, int | float) and value >= 1 and value % 1 == 0:
                trees = int(value)
            else:
                raise ValueError(f"{name} must be a whole number from 1, not {value!r}")
        return self.varied(params=params, trees=trees)

    def fit(self, data: TrainingData) -> FittedModel:
        """The libraries raise on one class, or when no column varies, as a fold can have it."""
        can_learn = data.labels.min() < data.labels.max()
        if can_learn and self.learner.encodes:
            values = data.features.values
            can_learn = (np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)).any()
        if not can_learn:
            return ClassShares(data, self.settings.classes)
        model = self.learner.fit(data, self.settings)
        model.encoding = data.features.encoding if self.learner.encodes else None
        model.is_users = self.learner.is_users
        return model


class ClassShares(FittedModel):
    """The prediction where the rows leave nothing else to learn."""

    def __init__(self, data: TrainingData, classes: int) -> None:
        self._counts = np.bincount(data.labels, data.weights, classes)
        self.params, self.rounds, self.validation_losses = {}, 1, np.zeros(1)

    def probabilities(self, features: Features, trees: int | None = None) -> Floats:
        return np.tile(self._counts / self._counts.sum(), (len(features), 1))
