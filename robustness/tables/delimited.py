"""Text with one row a line: its separator, and its cells."""

import contextlib
import csv
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from robustness.errors import InputError
from robustness.tables.grid import read_grid
from robustness.tables.header import Row
from robustness.tables.numbers import looks_like_number
from robustness.tables.options import SEPARATOR_NAMES, ReadOptions
from robustness.tables.raw import PADDING, Raw
from robustness.tables.remarks import Remarks

_SAMPLE_LINES = 200
_LONGEST_CELL = 10_000_000


def read_delimited(
    lines: Iterator[str], options: ReadOptions, wanted: Collection[str], remarks: Remarks
) -> Raw:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    head = list(itertools.islice(lines, _SAMPLE_LINES))
    separator = options.separator
    if head and (hint := re.fullmatch(r'"?sep=(.)"?\s*', head[0])):
        separator, head[0] = separator or hint[1], "\n"
    if head and head[0].startswith("```"):
        head[0] = "\n"
    if separator is None:
        separator = _find_separator(head)
        if separator != ",":
            name = next(name for name, mark in SEPARATOR_NAMES.items() if mark == separator)
            remarks.notes.append(f"Cells are separated by {name}s (--separator).")
    rows = _rows(itertools.chain(head, lines), separator)
    return read_grid(rows, options, wanted, remarks, separator)


def _find_separator(lines: list[str]) -> str:
    """The one that cuts most lines into equally many cells, and then leaves most numbers whole."""
    scores = {}
    for separator in SEPARATOR_NAMES.values():
        rows = []
        # The sample may end inside quotes, and a wrong separator misplaces them.
        with contextlib.suppress(InputError):
            for _, cells in _rows(lines, separator):
                if "".join(cells).strip(PADDING):
                    rows.append(cells)
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        if 2 * widths.total() > len(rows):
            last = [cell.strip() for cells in rows[-5:] for cell in cells]
            numbers = sum(map(looks_like_number, last)) / len(last)
            # Spaces are inside too many values to win against any other separator.
            scores[separator] = separator != " ", max(widths.values()) / len(rows), numbers
    return max(scores, key=lambda separator: scores[separator], default=",")


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    record: list[str] = []

    def feed() -> Iterator[str]:
        for line in lines:
            if not line.isascii():
                line = unicodedata.normalize("NFC", line)
            if separator == " ":
                line = line.replace("\t", " ").strip() + "\n"
            record.append(line)
            yield line

    number = 1
    try:
        for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True):
            if len(record) > 1:
                # Either a cell has a line break, or a stray quote has swallowed whole rows.
                next(csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True))
            # A line of spaces is blank, and a lone "" is an empty row.
            yield number, [] if cells == [""] and '"' not in record[0] else cells
            number += len(record)
            record.clear()
    except csv.Error:
        raise InputError(
            f"a quote opens in line {number} and does not close at the end of a cell. Remove it, "
            'or write it twice ("") inside a quoted cell.'
        ) from None
