"""What every judge is given, and what it gives."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from robustness.learning.examples import Examples, Fold
from robustness.learning.features import Floats, Labels
from robustness.learning.judges.views import Viewer, Views


@dataclass(frozen=True)
class Lesson:
    examples: Examples
    viewer: Viewer
    views: Views
    seed: int

    @cached_property
    def weights(self) -> Floats:
        """With a mean of 1, and none so small that single precision loses its root."""
        given = self.examples.weights
        return np.ones(len(self.examples)) if given is None else (given / given.mean()).clip(1e-12)

    @cached_property
    def one_hot(self) -> Floats:
        return np.eye(self.examples.classes)[self.examples.labels]

    @cached_property
    def shares(self) -> Floats:
        return np.asarray(np.average(self.one_hot, axis=0, weights=self.weights))

    @cached_property
    def units(self) -> Labels | None:
        """Rows with the same number must not vouch for each other. None if all rows may."""
        if self.examples.groups is None and self.examples.times is None:
            return None
        units = np.empty(len(self.examples), dtype=np.int64)
        for unit, (_, rows) in enumerate(self.folds(20)):
            units[rows] = unit
        return units

    @property
    def is_wide(self) -> bool:
        """With so many columns, whatever was fitted on all the labels gives each one away."""
        return 3 * self.views.scaled.shape[1] > len(self.examples)

    def folds(self, count: int) -> list[Fold]:
        return self.examples.folds(count, self.seed)


class Judge:
    """A model that is fitted when it is made."""

    #: For each row of the lesson, its opinion without that row.
    held_out: Floats

    def __init__(self, lesson: Lesson) -> None:
        raise NotImplementedError

    def __call__(self, views: Views) -> Floats:
        """About the chance of each label. It may stray a little outside 0 to 1."""
        raise NotImplementedError

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "held_out"}


class Uninformed(Judge):
    """The classes' shares, where no column varies."""

    def __init__(self, lesson: Lesson) -> None:
        self._shares = lesson.shares
        self.held_out = self(lesson.views)

    def __call__(self, views: Views) -> Floats:
        return np.tile(self._shares, (len(views.columns), 1))
