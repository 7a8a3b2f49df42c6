"""How a table was read, for a terminal or as JSON."""

from typing import Any

import pandas as pd

from robustness.render.formats.document import TextTable
from robustness.render.formats.terminal import shortened, shortened_within, table_lines, wrap
from robustness.tables.reading import Inspection
from robustness.tables.remarks import counted

_FORMAT = 1
_MOST_COLUMNS = 60
_MOST_CLASSES = 30


def as_document(inspection: Inspection) -> dict[str, Any]:
    table = inspection.table
    others = {name: why for name, why in inspection.columns.items() if name != inspection.target}
    return {
        "format": _FORMAT,
        "rows": len(table.labels),
        "file_rows": inspection.file_rows,
        "target": inspection.target,
        "classes": _classes(inspection),
        "columns": {
            name: "dropped" if why else _kind(table.features[name]) for name, why in others.items()
        },
        "dropped": {name: why for name, why in others.items() if why},
        "missing": {name: int(gaps) for name, gaps in table.features.isna().sum().items() if gaps},
        "notes": list(table.notes),
        "warnings": _warnings(inspection),
    }


def as_text(source: str, inspection: Inspection) -> str:
    table, classes = inspection.table, _classes(inspection)
    summary = counted(len(table.labels), "row")
    if len(table.labels) < inspection.file_rows:
        summary += f" of {inspection.file_rows:,}"
    summary += f", {counted(table.features.shape[1], 'feature')}"
    if inspection.target is None:
        summary += ". Give --target to see the classes."
    else:
        summary += f", {counted(len(classes), 'class')} in {inspection.target!r}"
    parts = [f"{source}: {summary}", _bullets("Warnings", _warnings(inspection))]
    if classes:
        rows = [
            [_shown(shortened_within(label, 30)), f"{n:,}", f"{n / len(table.labels):.1%}"]
            for label, n in classes.items()
        ]
        parts.append(_table(rows, ["class", "rows", "share"], _MOST_CLASSES))
    rows = [
        _column_row(name, inspection) for name in inspection.columns if name != inspection.target
    ]
    parts.append(_table(rows, ["column", "read as", "missing", "values"], _MOST_COLUMNS))
    parts.append(_bullets("Notes", list(table.notes)))
    return "\n\n".join(filter(None, parts))


def _classes(inspection: Inspection) -> dict[str, int]:
    counts = {} if inspection.target is None else inspection.table.labels.value_counts(sort=False)
    return {str(label): int(count) for label, count in counts.items() if count}


def _warnings(inspection: Inspection) -> list[str]:
    problems = [f"Nothing can be trained: {inspection.problem}"] if inspection.problem else []
    return [*problems, *inspection.table.warnings]


def _kind(column: pd.Series) -> str:
    return {"category": "categorical", "string": "text"}.get(column.dtype.name, "numeric")


def _column_row(name: str, inspection: Inspection) -> list[str]:
    if reason := inspection.columns[name]:
        return [_shown(name), "dropped", "", reason]
    column = inspection.table.features[name]
    if _kind(column) == "numeric":
        values = f"{_bound(column.min())} to {_bound(column.max())}"
    elif _kind(column) == "text":
        values = _shown(column.dropna().iloc[0], 42)
    else:
        levels = column.value_counts().loc[lambda counts: counts > 0].index
        values = _shown(f"{counted(len(levels), 'level')}: {', '.join(levels[:12])}", 42)
    return [_shown(name), _kind(column), f"{column.isna().sum() or '':}", values]


def _bound(value: float) -> str:
    return f"{value:.15g}" if value % 1 == 0 else f"{value:.8g}"


def _shown(text: str, width: int = 30) -> str:
    """One short line, on which the file's control characters cannot steer the terminal."""
    line = "".join(char if char.isprintable() else repr(char)[1:-1] for char in text[: width + 1])
    return shortened(line, width)


def _table(rows: list[list[str]], headers: list[str], most: int) -> str:
    text = "\n".join(table_lines(TextTable(headers, rows[:most]), indent=0))
    return text if len(rows) <= most else f"{text}\nand {len(rows) - most:,} more: see --json"


def _bullets(title: str, sentences: list[str]) -> str:
    lines = [line for sentence in sentences for line in wrap(sentence, "- ")]
    return "\n".join([title, *lines]) if lines else ""
