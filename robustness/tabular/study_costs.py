"""The CPU seconds that a study's fits and tunings will take, without loading its data."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from statistics import fmean

from robustness.errors import InputError
from robustness.store.configs import TunedConfig
from robustness.study.cell import Cell
from robustness.study.tabular import TabularStudy
from robustness.tabular.configs import Configs
from robustness.tabular.costs import Shape, fit_seconds
from robustness.tabular.search import Params

_TRAINING_SHARE = 0.6


class Costs:
    def __init__(
        self, study: TabularStudy, configs: Configs, read_shape: Callable[[str], Shape]
    ) -> None:
        self._study, self._configs, self._read_shape = study, configs, read_shape
        self._shapes: dict[str, Shape] = {}
        self._untuned = functools.cache(self._mean_of_candidates)

    def fit(self, cell: Cell, config: TunedConfig | None) -> float:
        if config is None:
            return self._untuned(cell.clean_twin)
        return self._seconds(cell, config.params, self._study.trees)

    def tuning_left(self, cells: Sequence[Cell]) -> dict[str, float]:
        left, tuning, configs = {}, self._study.tuning, self._configs
        tuned = {self._study.tuning_name(c): c for c in cells if c.params == "tuned"}
        for name, cell in tuned.items():
            if configs.frozen(cell):
                continue
            share = 0.75 * min(_TRAINING_SHARE, tuning.max_rows / self._shape(cell.dataset).rows)
            trials = [
                self._seconds(cell, candidate, round(tuning.trees * rung.budget), share)
                for rung in configs.rungs(cell)
                for candidate in configs.candidates(cell)[: rung.candidates]
            ]
            for index in range(configs.trials_done(cell), len(trials)):
                left[f"{name}/{index}"] = trials[index]
        return left

    def measure(self, dataset: str) -> None:
        self._shapes[dataset] = self._read_shape(dataset)
        self._untuned.cache_clear()

    def _shape(self, dataset: str) -> Shape:
        """As declared, until it is measured. A file that is in the key is the same everywhere."""
        if dataset not in self._shapes:
            entry = self._study.datasets_by_name[dataset]
            self._shapes[dataset] = Shape.declared(entry)
            if entry.file and not entry.checksum:
                with contextlib.suppress(InputError):  # for `prepare` to report
                    self.measure(dataset)
        return self._shapes[dataset]

    def _mean_of_candidates(self, cell: Cell) -> float:
        """Any of them may win, and the deep ones cost many times more."""
        candidates = self._configs.candidates(cell)
        return fmean(self._seconds(cell, each, self._study.trees) for each in candidates)

    def _seconds(
        self, cell: Cell, tuned: Params, trees: int, share: float = _TRAINING_SHARE
    ) -> float:
        model, shape = self._study.models_by_name[cell.model], self._shape(cell.dataset)
        shape = shape._replace(rows=shape.rows * share)
        return fit_seconds(shape, model.shipped_name, {**tuned, **model.params}, trees)
