"""Whether a mean over paired cells has worsened."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from robustness.analysis.statistics import POWER, t_quantile, t_tail


@dataclass(frozen=True)
class PairedChange:
    """The mean of some differences. Its error is NaN where there is only one."""

    mean: float
    error: float
    degrees: float

    @classmethod
    def of(cls, by_dataset: Sequence[Sequence[float]]) -> "PairedChange":
        """The grid's datasets are fixed, so only the spread between seeds is chance.

        Counting the spread between datasets too would call a break on just one of them chance.
        With a single seed somewhere, there is nothing else to go by.
        """
        everything = np.concatenate(by_dataset)
        if len(everything) < 2:
            return cls(float(everything.mean()), math.nan, 0)
        strata = by_dataset if min(map(len, by_dataset)) > 1 else [everything.tolist()]
        sizes = np.array([len(stratum) for stratum in strata])
        shares = sizes * np.array([np.var(each, ddof=1) for each in strata]) / len(everything) ** 2
        if not shares.any():
            return cls(float(everything.mean()), 0.0, float(sum(sizes - 1)))
        welch = shares.sum() ** 2 / (shares**2 / (sizes - 1)).sum()
        return cls(float(everything.mean()), math.sqrt(shares.sum()), float(welch))

    @property
    def p(self) -> float:
        """One-sided, against a mean of zero or less."""
        if self.error == 0:
            return 0.0 if self.mean > 0 else 1.0
        return t_tail(self.mean / self.error, self.degrees)

    def detectable(self, margin: float, alpha: float) -> float:
        """The smallest true mean that passes both the margin and the test four times in five."""
        threshold = max(margin, t_quantile(1 - alpha, self.degrees) * self.error)
        return threshold + t_quantile(POWER, self.degrees) * self.error
