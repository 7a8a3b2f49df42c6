"""The long table's rows, joined to their cells and clean twins and found by condition."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from robustness.analysis.wording import contender_name
from robustness.study.cell import CLEAN, Cell, Condition
from robustness.study.study import Study


class Block(NamedTuple):
    """What contenders are compared within. Where methods compete, the encoder is part of it."""

    dataset: str
    label_set: str = ""
    encoder: str = ""

    def __str__(self) -> str:
        return " / ".join(filter(None, self))


@dataclass(eq=False)
class Result:
    cell: Cell
    block: Block
    contender: str
    row: dict[str, Any]
    twin: "Result | None" = None

    @property
    def status(self) -> str:
        return self.row["status"]

    @property
    def absent(self) -> list["Result"]:
        """Which of this cell and its clean twin have no result."""
        return [each for each in (self, self.twin) if each and each.status != "ok"]

    def value(self, metric: str) -> float:
        return self.row.get(metric, math.nan)

    def detail(self, name: str) -> dict[str, Any]:
        return self.row["details"].get(name) or {}


class Results:
    def __init__(self, study: Study, table: pd.DataFrame) -> None:
        self.study = study
        rows = {row["id"]: row for row in table.to_dict("records")}
        by_encoder = study.contest != "model" and len({cell.model for cell in study.cells}) > 1
        by_cell = {
            cell: Result(
                cell,
                Block(cell.dataset, cell.label_set, cell.model if by_encoder else ""),
                contender_name(getattr(cell, study.contest)),
                rows[cell.id],
            )
            for cell in study.cells
        }
        self.all = list(by_cell.values())
        self.finished = [result for result in self.all if result.status == "ok"]
        self._by_condition: dict[Condition, list[Result]] = defaultdict(list)
        for cell, result in by_cell.items():
            self._by_condition[cell.condition].append(result)
            if cell.noise != CLEAN:
                result.twin = by_cell.get(cell.clean_twin)

    def under(self, condition: Condition) -> list[Result]:
        return self._by_condition.get(condition, [])

    def ranked(self, condition: Condition) -> list[Result]:
        """The main arm."""
        return [result for result in self.under(condition) if self.study.ranks(result.cell)]
