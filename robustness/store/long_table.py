"""All of a study's cells as one table: the only thing that analysis reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from robustness.store.records import CellRecord
from robustness.study.cell import CLEAN, NO_MITIGATION, POINT_COLUMNS, Cell

#: The columns that every long table has, in order. Each metric follows as a column of its own.
COLUMNS = (
    *POINT_COLUMNS,
    *("status", "device", "realised_rate", "score", "degradation"),
    *("id", "key", "reason", "split", "flips", "fits", "versions", "details", "provenance"),
)


@dataclass(frozen=True)
class Absence:
    """Why a cell has no result.

    `failed`: it raised, crashed or ran out of time. `missing`: it was asked for and has no result.
    `skipped`: its model lacks what it needs. `deselected`: this run was not asked for it.
    """

    status: Literal["failed", "missing", "skipped", "deselected"]
    reason: str = ""


def long_table(
    cells: Sequence[Cell], outcomes: Mapping[Cell, CellRecord | Absence]
) -> pd.DataFrame:
    """One row for every cell, in order. Rows with a result have the status `ok`."""
    rows = [_row(cell, outcomes[cell], outcomes.get(cell.clean_twin)) for cell in cells]
    metrics = list(dict.fromkeys(name for row in rows for name in row if name not in COLUMNS))
    table = pd.DataFrame(rows, columns=[*COLUMNS, *metrics])
    numbers = ["rate", "realised_rate", "score", "degradation", *metrics]
    return table.astype(dict.fromkeys(numbers, float))


def _row(
    cell: Cell, outcome: CellRecord | Absence, twin: CellRecord | Absence | None
) -> dict[str, Any]:
    row = {**cell.point, "id": cell.id, "key": cell.key}
    if isinstance(outcome, Absence):
        blank = {"device": "", "split": "", "flips": "", "fits": []}
        empty: dict[str, Any] = {"versions": {}, "details": {}, "provenance": {}}
        return {**row, **blank, **empty, "status": outcome.status, "reason": outcome.reason}
    is_twin = cell.noise == CLEAN and cell.mitigation == NO_MITIGATION
    if isinstance(twin, CellRecord) and not is_twin:
        row["degradation"] = twin.score - outcome.score
    kept = ("device", "realised_rate", "score", "split", "flips", "fits", "versions", "details")
    return {
        **row,
        **{name: getattr(outcome, name) for name in (*kept, "provenance")},
        "status": "ok",
        "reason": "",
        **outcome.metrics,
    }
