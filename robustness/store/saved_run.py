"""A run as one small file to commit: a line for each cell, config and version."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from robustness.errors import InputError
from robustness.store.files import read_document, write_atomically
from robustness.study.cell import NO_MITIGATION, Cell

KIND, FORMAT = "saved results", 1
DECIMALS = 6
#: Among the versions, after a corpus's name. Neither a split's hash nor the flips cover these.
TEST_TAGS = "(test tags)"
_HASH_LENGTH = 10
_COLUMNS = (
    *("dataset", "model", "noise", "rate", "label_set", "seed", "mitigation", "params"),
    *("status", "split", "flips"),
)


@dataclass(frozen=True)
class SavedCell:
    """A cell of a study, or one fit behind a `robustness` fixture call, whose model is its test."""

    dataset: str
    model: str
    noise: str
    rate: float | None
    seed: int
    label_set: str = ""
    mitigation: str = NO_MITIGATION
    params: str = "tuned"
    #: `ok`, or why there is no result: `failed`, `missing` or `skipped`.
    status: str = "ok"
    split: str = ""
    flips: str = ""
    metrics: dict[str, float | None] = field(default_factory=dict)

    @property
    def cell(self) -> Cell:
        params: Any = self.params
        point = (self.dataset, self.model, self.noise, self.rate, self.seed, self.label_set)
        return Cell("", *point, self.mitigation, params)

    @property
    def hashes(self) -> tuple[str, str]:
        return self.split[:_HASH_LENGTH], self.flips[:_HASH_LENGTH]

    def value(self, metric: str) -> float:
        value = self.metrics.get(metric)
        return math.nan if value is None else value


@dataclass(frozen=True)
class SavedConfig:
    params: dict[str, Any]
    validation_score: float | None


@dataclass(frozen=True)
class SavedClaim:
    #: None if it was not checked.
    holds: bool | None
    reason: str


@dataclass(frozen=True)
class SavedRun:
    cells: list[SavedCell]
    versions: dict[str, str] = field(default_factory=dict)
    configs: dict[str, SavedConfig] = field(default_factory=dict)
    claims: dict[str, SavedClaim] = field(default_factory=dict)
    #: Tests and collectors that failed or skipped, and so may have cells that are not here.
    unfinished: list[str] = field(default_factory=list)

    def lost_from(self, baseline: "SavedRun") -> list[SavedCell]:
        """A test that breaks or skips before it calls the fixture must not pass for deselected."""
        here, tests = {saved.cell for saved in self.cells}, set(self.unfinished)
        within = tuple(f"{node}{end}" for node in tests for end in ("/", "::", " #"))
        # pytest skips a test whose list of parameters is empty, under this name.
        within += tuple(node.removesuffix("NOTSET]") for node in tests if node.endswith("[NOTSET]"))
        return [
            replace(saved, status="failed", metrics={})
            for saved in baseline.cells
            if saved.cell not in here and (saved.model in tests or saved.model.startswith(within))
        ]

    @property
    def metrics(self) -> list[str]:
        names = (name for c in self.cells for name, value in c.metrics.items() if value is not None)
        return list(dict.fromkeys(names))


def are_comparable(cells: Sequence[SavedCell], runs: Sequence[SavedRun]) -> bool:
    """Whether one cell of these runs had the same split, flips and, where noted, test tags."""
    tags = {run.versions.get(f"{cells[0].dataset} {TEST_TAGS}") for run in runs} - {None}
    return len({cell.hashes for cell in cells}) == 1 and len(tags) < 2


@dataclass(frozen=True)
class _File:
    versions: dict[str, str]
    configs: dict[str, SavedConfig]
    claims: dict[str, SavedClaim]
    columns: list[str]
    cells: list[list[Any]]
    unfinished: list[str] = field(default_factory=list)


def read_saved_run(path: Path) -> SavedRun:
    file = read_document(path, KIND, FORMAT, _File)
    cells, adapter = [], TypeAdapter(SavedCell)
    for number, row in enumerate(file.cells, start=1):
        try:
            values = dict(zip(file.columns, row, strict=True))
            named = {column: values.pop(column) for column in _COLUMNS}
            cells.append(adapter.validate_python(named | {"metrics": values}))
        except (KeyError, ValueError, ValidationError):
            raise InputError(f"{path} is damaged: cell {number} does not fit its columns") from None
    return SavedRun(cells, file.versions, file.configs, file.claims, file.unfinished)


def write_saved_run(path: Path, run: SavedRun) -> None:
    """Holds no time and no path, so an unchanged result gives an unchanged file."""
    metrics = run.metrics
    parts = [
        f'"kind": "{KIND}"',
        f'"format": {FORMAT}',
        _object("versions", run.versions),
        _object("configs", {name: vars(each) for name, each in run.configs.items()}),
        _object("claims", {claim: vars(each) for claim, each in run.claims.items()}),
        *([_lines('"unfinished": [', map(_json, run.unfinished), "]")] if run.unfinished else []),
        f'"columns": {_json([*_COLUMNS, *metrics])}',
        _lines('"cells": [', (_json(_row(cell, metrics)) for cell in run.cells), "]"),
    ]
    write_atomically(path, ("{\n" + ",\n".join(parts) + "\n}\n").encode())


def _row(cell: SavedCell, metrics: list[str]) -> list[Any]:
    values = (cell.metrics.get(name) for name in metrics)
    return [
        *(getattr(cell, column) for column in _COLUMNS[:-2]),
        *cell.hashes,
        *(None if value is None else round(value, DECIMALS) for value in values),
    ]


def _object(name: str, entries: dict[str, Any]) -> str:
    lines = (f"{_json(key)}: {_json(entries[key])}" for key in sorted(entries))
    return _lines(f'"{name}": {{', lines, "}")


def _lines(opening: str, lines: Iterable[str], closing: str) -> str:
    return opening + ",".join(f"\n {line}" for line in lines) + f"\n{closing}"


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
