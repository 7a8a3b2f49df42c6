"""What this run measured, as a saved run."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import pytest

from robustness.plugin.fixture_calls import FixtureCalls
from robustness.plugin.state import BENCH_RUN, FIXTURE_CALLS
from robustness.store.long_table import Row
from robustness.store.saved_run import SavedCell, SavedClaim, SavedConfig, SavedRun
from robustness.study.cell import Cell

if TYPE_CHECKING:
    from robustness.plugin.bench_run import BenchRun


def snapshot(config: pytest.Config, baseline: SavedRun | None) -> SavedRun:
    calls, run = config.stash[FIXTURE_CALLS], config.stash.get(BENCH_RUN, None)
    rows = _study_rows(run) if run else []
    cells = [*map(_saved_cell, rows), *_fixture_cells(calls)]
    if baseline:
        cells += SavedRun(cells, unfinished=list(calls.unfinished)).lost_from(baseline)
    versions = defaultdict(set)
    of_calls = (call["versions"] for made in calls.calls.values() for call in made)
    for each in (*(row.record.versions for row in rows), *of_calls):
        for name, version in each.items():
            versions[name].add(version)
    configs = {
        run.study.tuning_name(row.cell): SavedConfig(tuning.params, tuning.validation_score)
        for row in rows
        if run and (tuning := row.record.details.tuning)
    }
    joined = {name: ", ".join(sorted(found)) for name, found in versions.items()}
    unfinished = sorted(calls.unfinished - calls.unrelated)
    return SavedRun(cells, joined, configs, _claims(run) if run else {}, unfinished)


def _study_rows(run: "BenchRun") -> list[Row]:
    """The selected cells with their clean twins; with none selected, whatever is stored.

    A reference's rows never change, so a gate on them would pass whatever was installed.
    """
    chosen = set(run.selected.values())
    chosen |= {cell.clean_twin for cell in chosen}
    rows = (row for row in run.table if row.cell in chosen or not chosen)
    return [r for r in rows if r.status != "deselected" and not r.record.provenance.reference]


def _saved_cell(row: Row) -> SavedCell:
    point = {name: value for name, value in row.cell.point.items() if name != "track"}
    split, flips = row.record.split, row.record.flips
    return SavedCell(**point, status=row.status, split=split, flips=flips, metrics=row.values)


def _fixture_cells(calls: FixtureCalls) -> Iterator[SavedCell]:
    """Named by their test, so that a test which swaps its model is still compared."""
    for test in sorted(calls.calls):
        earlier: Counter[str] = Counter()
        cells: dict[Cell, SavedCell] = {}
        for call in calls.calls[test]:
            earlier[call["condition"]] += 1
            count = earlier[call["condition"]]
            for values in call["cells"]:
                name = test if count == 1 else f"{test} #{count}"
                saved = replace(SavedCell(**values), model=name)
                if cells.setdefault(saved.cell, saved) != saved:
                    # Another model or table in the same test: its clean fits are its own.
                    saved = replace(saved, dataset=call["condition"])
                    cells[saved.cell] = saved
        yield from cells.values()


def _claims(run: "BenchRun") -> dict[str, SavedClaim]:
    assessed = {str(claim): run.analysis.claim(claim) for claim in run.study.claims}
    return {claim: SavedClaim(each.holds, each.reason) for claim, each in assessed.items()}
