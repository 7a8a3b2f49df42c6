"""Memorisation curves: F1 on the training sentences against their noisy and their clean labels."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from robustness.analysis.seed_means import Runs
from robustness.study.cell import CLEAN


@dataclass(frozen=True)
class Curves:
    """The mean over seeds, epoch by epoch."""

    runs: Runs
    noisy: list[float]
    clean: list[float]

    @property
    def largest_lead(self) -> float:
        """Of the clean curve. Below zero, the model fitted the noise from the start."""
        return max(self._leads)

    @property
    def last_leading_epoch(self) -> int | None:
        leading = [epoch for epoch, lead in enumerate(self._leads, start=1) if lead > 0]
        return max(leading, default=None)

    @property
    def _leads(self) -> list[float]:
        return [round(c - n, 9) for c, n in zip(self.clean, self.noisy, strict=True)]


def memorisation_curves(runs: Iterable[Runs]) -> list[Curves]:
    """One pair for each noisy label set and model that recorded any."""

    def mean(each: Runs, labels: str) -> list[float]:
        return np.mean(each.values("details", "curves", labels), axis=0).tolist()

    return [
        Curves(each, mean(each, "noisy"), mean(each, "clean"))
        for each in runs
        if each.noise != CLEAN and each.values("details", "curves")
    ]
