"""What this run measured, as a saved run."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pytest

from robustness.plugin.fixture_calls import FixtureCalls
from robustness.plugin.state import BENCH_RUN, FIXTURE_CALLS
from robustness.store.saved_run import SavedCell, SavedRun
from robustness.study.cell import Cell

if TYPE_CHECKING:
    from robustness.plugin.bench_run import BenchRun

_SAVED_OF_A_TUNING = ("params", "validation_score")


def snapshot(config: pytest.Config, baseline: SavedRun | None) -> SavedRun:
    calls, run = config.stash[FIXTURE_CALLS], config.stash.get(BENCH_RUN, None)
    rows = _study_rows(run) if run else {}
    cells = [*map(_saved_cell, rows.values()), *_fixture_cells(calls)]
    if baseline:
        cells += _lost_to_failures(calls, baseline, cells)
    versions = defaultdict(set)
    for each in [*rows.values(), *(call for made in calls.calls.values() for call in made)]:
        for name, version in each["versions"].items():
            versions[name].add(version)
    configs = {
        run.study.tuning_name(cell): {key: tuning.get(key) for key in _SAVED_OF_A_TUNING}
        for cell, row in rows.items()
        if run and (tuning := row["details"].get("tuning"))
    }
    return SavedRun(
        cells,
        {name: ", ".join(sorted(found)) for name, found in versions.items()},
        configs,
        _claims(run) if run else {},
    )


def _study_rows(run: "BenchRun") -> dict[Cell, dict[str, Any]]:
    """The selected cells with their clean twins; with none selected, whatever is stored.

    A reference's rows never change, so a gate on them would pass whatever was installed.
    """
    chosen = set(run.selected.values())
    chosen |= {cell.clean_twin for cell in chosen}
    return {
        cell: row
        for cell, row in zip(run.study.cells, run.table.to_dict("records"), strict=True)
        if (cell in chosen or not chosen)
        and row["status"] != "deselected"
        and "reference" not in row["provenance"]
    }


def _saved_cell(row: Mapping[str, Any]) -> SavedCell:
    from robustness.store.long_table import COLUMNS

    metrics = ["score", "degradation", *(name for name in row if name not in COLUMNS)]
    named = SavedCell.__dataclass_fields__.keys() - {"rate", "metrics"}
    return SavedCell(
        **{name: row[name] for name in named},
        rate=_or_none(row["rate"]),
        metrics={name: _or_none(row[name]) for name in metrics},
    )


def _fixture_cells(calls: FixtureCalls) -> Iterator[SavedCell]:
    """Named by their test, so that a test which swaps its model is still compared."""
    for test in sorted(calls.calls):
        earlier: Counter[str] = Counter()
        cells: dict[Cell, SavedCell] = {}
        for call in calls.calls[test]:
            earlier[call["condition"]] += 1
            count = earlier[call["condition"]]
            for values in call["cells"]:
                saved = SavedCell(**values | {"model": test if count == 1 else f"{test} #{count}"})
                if cells.setdefault(saved.cell, saved) != saved:
                    # Another model or table in the same test: its clean fits are its own.
                    saved = replace(saved, dataset=call["condition"])
                    cells[saved.cell] = saved
        yield from cells.values()


def _lost_to_failures(
    calls: FixtureCalls, baseline: SavedRun, present: list[SavedCell]
) -> list[SavedCell]:
    """A test that breaks or skips before it calls the fixture must not pass for deselected."""
    here = {saved.cell for saved in present}
    within = tuple(f"{node}{end}" for node in calls.unfinished for end in ("/", "::", " #"))
    return [
        replace(saved, status="failed", metrics={})
        for saved in baseline.cells
        if saved.cell not in here
        and (saved.model in calls.unfinished or saved.model.startswith(within))
    ]


def _claims(run: "BenchRun") -> dict[str, dict[str, Any]]:
    judged = {str(claim): run.findings().claim(claim) for claim in run.study.claims}
    return {claim: {"holds": each.holds, "reason": each.reason} for claim, each in judged.items()}


def _or_none(value: float) -> float | None:
    return None if math.isnan(value) else value
