"""The long table without a run: from a store, a saved run or a shipped reference."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from robustness.store.long_table import BLANK, Row, long_table
from robustness.store.records import CellRecord
from robustness.store.reference import pack_path, read_pack
from robustness.store.saved_run import SavedRun
from robustness.store.store import Store
from robustness.study.cell import CLEAN, Cell
from robustness.study.study import Study


def rows_of_store(store: Store) -> list[Row]:
    """The newest record of each key. Several studies in one store can repeat a point."""
    names = sorted((key, name) for key, all_ in store.cell_fingerprints().items() for name in all_)
    found = filter(None, (store.read_cell(*name) for name in names))
    records = sorted(found, key=lambda record: record.provenance.time)
    by_cell = defaultdict(list)
    for record in records:
        by_cell[Cell(**record.point)].append(record)
    rows = []
    for record in {each.key: each for each in records}.values():
        cell = Cell(**record.point, key=record.key)
        twin = _twin(record, by_cell[cell.clean_twin])
        rows += long_table([cell], ({cell.clean_twin: twin} if twin else {}) | {cell: record})
    if lone := sum(r.cell.noise != CLEAN and r.values["degradation"] is None for r in rows):
        warnings.warn(
            f"{store.folder} does not tell the clean fit behind {lone:,} of its cells, so their "
            "degradation is empty. Their study's report folder has it.",
            stacklevel=3,
        )
    if shared := sum(n for n in Counter(row.cell.id for row in rows).values() if n > 1):
        warnings.warn(
            f"{store.folder} holds {shared:,} cells whose ids repeat, made from other data or "
            "settings. `key` tells them apart, and a report folder holds one study alone.",
            stacklevel=3,
        )
    return sorted(rows, key=lambda row: (row.cell.id, row.cell.key))


def _twin(record: CellRecord, clean: Sequence[CellRecord]) -> CellRecord | None:
    """A record does not name its twin. It is known where all that could be it score the same."""
    twins = [each for each in clean if _could_be_twins(record, each)]
    return twins[0] if len({each.score for each in twins}) == 1 else None


def _could_be_twins(noisy: CellRecord, clean: CellRecord) -> bool:
    ours, theirs = noisy.details.tuning, clean.details.tuning
    # A tuning's name holds the condition if each condition has its own.
    if ours and theirs and ours.name == theirs.name and ours.key != theirs.key:
        return False
    same_versions = all(noisy.versions.get(name, v) == v for name, v in clean.versions.items())
    return same_versions and (noisy.split, noisy.device) == (clean.split, clean.device)


def rows_of_saved_run(run: SavedRun) -> list[Row]:
    """It names no track, but only NER has its headline metric."""
    ner_models = {each.model for each in run.cells if each.metrics.get("entity_f1") is not None}
    return [
        Row(replace(each.cell, track=track), each.status, "", BLANK, each.metrics)
        for each in run.cells
        for track in ["ner" if each.model in ner_models else "tabular"]
    ]


def rows_of_reference(study: Study, folder: Path) -> list[Row]:
    datasets = dict.fromkeys(cell.dataset for cell in study.cells)
    packs = {name: read_pack(pack_path(folder, name)).records for name in datasets}
    found = {c: packs[c.dataset][c.key] for c in study.cells if c.key in packs[c.dataset]}
    return long_table(list(found), found)
