"""Sentences and tables for a terminal of 100 columns."""

import textwrap
from collections.abc import Mapping, Sequence

from tabulate import tabulate

from robustness.render.formats.document import TextTable

WIDTH = 100


def wrap(text: str, first: str = "", indent: int | None = None) -> list[str]:
    """The lines after the one that `first` opens hang under its end, or by `indent`."""
    hanging = " " * (len(first) if indent is None else indent)
    return textwrap.wrap(
        _printable(first + text), WIDTH, subsequent_indent=hanging, break_on_hyphens=False
    )


def table_lines(table: TextTable, indent: int = 2, first_width: int | None = None) -> list[str]:
    """The heading, then the rows. A first column that is wider than `first_width` wraps."""
    if not table.rows:
        return []
    text = tabulate(
        [[_printable(str(cell)) for cell in row] for row in table.rows],
        [_printable(name) for name in table.columns],
        tablefmt="plain",
        disable_numparse=True,
        colalign=["right" if numeric else "left" for numeric in table.numeric],
        maxcolwidths=first_width and [first_width, *[None] * (len(table.columns) - 1)],
    )
    return [f"{' ' * indent}{line}".rstrip() for line in text.splitlines()]


def grouped_lines(columns: Sequence[str], groups: Mapping[str, Sequence[list[str]]]) -> list[str]:
    """One table, in which each name heads its own rows: a test's id can fill a line."""
    lines = table_lines(TextTable(columns, [row for rows in groups.values() for row in rows]))
    grouped = [lines.pop(0)]
    for name, rows in groups.items():
        grouped += [*wrap(name, indent=2), *(lines.pop(0) for _ in rows)]
    return grouped


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."


def shortened_within(text: str, width: int) -> str:
    """Long names of classes tend to start alike."""
    head = width // 3
    return text if len(text) <= width else f"{text[:head]}...{text[head + 3 - width :]}"


def _printable(text: str) -> str:
    """Users' names pass through here, and must not move the cursor."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
