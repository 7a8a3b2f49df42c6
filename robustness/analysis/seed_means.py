"""The long table with its seeds gathered: means and spreads, and no test."""

import math
import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd


class Spread(NamedTuple):
    mean: float
    #: The population standard deviation; None for one value.
    deviation: float | None


@dataclass(frozen=True)
class Runs:
    """The cells with a result that differ in nothing but the seed."""

    dataset: str
    model: str
    noise: str
    #: The label set, or else the rate; empty on clean labels.
    source: str
    mitigation: str
    rows: list[dict[Any, Any]]

    def values(self, *path: str) -> list[Any]:
        """A column, or a value inside one, from each seed that has it."""
        found: list[Any] = list(self.rows)
        for key in path:
            found = [each[key] for each in found if each.get(key) is not None]
        return [each for each in found if not (isinstance(each, float) and math.isnan(each))]

    def spread(self, *path: str) -> Spread | None:
        if not (values := self.values(*path)):
            return None
        deviation = statistics.pstdev(values) if len(values) > 1 else None
        return Spread(statistics.fmean(values), deviation)

    def mean(self, *path: str) -> float | None:
        spread = self.spread(*path)
        return spread.mean if spread else None


def over_seeds(table: pd.DataFrame) -> list[Runs]:
    gathered: dict[tuple[str, str, str, str, str], list[dict[Any, Any]]] = {}
    for row in table[table["status"] == "ok"].to_dict("records"):
        source = row["label_set"] or (f"{row['rate']:g}" if row["rate"] > 0 else "")
        point = (row["dataset"], row["model"], row["noise"], source, row["mitigation"])
        gathered.setdefault(point, []).append(row)
    return [Runs(*point, rows) for point, rows in gathered.items()]


def mean_score(runs: Iterable[Runs | None]) -> float | None:
    """None if any is absent, since means over different label sets cannot be compared."""
    scores = [each.mean("score") if each else None for each in runs]
    present = [score for score in scores if score is not None]
    return statistics.fmean(present) if present and len(present) == len(scores) else None
