"""Each recipe's score across saved runs, on the cells that all of them hold. Nothing is tested."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from robustness.store.saved_run import DECIMALS, SavedCell, SavedRun, are_comparable


class Course(NamedTuple):
    """One recipe under one kind of noise, over its datasets, rates and seeds."""

    model: str
    mitigation: str
    params: str
    noise: str
    cells: int
    #: The mean in each run.
    scores: list[float]


class History:
    def __init__(self, names: Sequence[str], runs: Sequence[SavedRun]) -> None:
        self.names, self.runs = names, runs
        scored = [
            {each.cell: each for each in run.cells if not math.isnan(each.value("score"))}
            for run in runs
        ]
        #: Cells that some run has no score for, and cells with other splits or flips in some run.
        self.partial: list[SavedCell] = []
        self.mismatched: list[SavedCell] = []
        common = defaultdict(list)
        for cell, saved in {cell: each for run in scored for cell, each in run.items()}.items():
            across = [run[cell] for run in scored if cell in run]
            if len(across) < len(scored):
                self.partial.append(saved)
            elif not are_comparable(across, runs):
                self.mismatched.append(saved)
            else:
                course = cell.model, cell.mitigation, cell.params, cell.noise
                common[course].append([each.value("score") for each in across])
        self.courses = [
            Course(*name, len(rows), [round(fmean(s), DECIMALS) for s in zip(*rows, strict=True)])
            for name, rows in common.items()
        ]

    @property
    def changed_libraries(self) -> list[str]:
        versions = defaultdict(set)
        for run in self.runs:
            for name, version in run.versions.items():
                versions[name].add(version)
        return sorted(name for name, found in versions.items() if len(found) > 1)

    @property
    def retuned(self) -> list[str]:
        """The configs that differ between runs, which a version then is not alone in doing."""
        configs = [item for run in self.runs for item in run.configs.items()]
        last = dict(configs)
        return sorted({name for name, config in configs if config.params != last[name].params})
