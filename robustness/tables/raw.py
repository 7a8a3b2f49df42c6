"""A file's data rows under their column names, before any column is typed."""

import datetime
import unicodedata
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from robustness.tables.options import ReadOptions

MISSING = frozenset(
    {"", "?", "NA", "N/A", "n/a", "N/a", "NaN", "nan", "NAN", "NULL", "null", "<NA>", "NaT", r"\N"}
    | {"#N/A", "#NV", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
#: Spaces of every width, and the invisible characters that exports leave around a value.
PADDING = " \t\r\n\0\x1a\xa0\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"


@dataclass(frozen=True)
class Raw:
    #: Text is trimmed. A dictionary array holds declared levels, in their order.
    columns: dict[str, pa.Array]
    #: Each row's number as the user sees it: its line, or its row in the sheet.
    lines: np.ndarray
    line_word: str = "row"
    separator: str | None = None
    #: Whether the source declares its types, so that text stays text whoever loads it.
    declared: bool = False
    #: Whether it has a header.
    named: bool = True
    #: The columns whose names, or lack of one, are those of a saved row index.
    index_candidates: frozenset[str] = frozenset()
    #: The numbers of the empty rows and further headers among the data. A blank line is no row.
    skipped_rows: tuple[int, ...] = ()

    def where(self, position: int) -> str:
        return f"{self.line_word} {self.lines[position]}"

    def take(self, positions: np.ndarray) -> "Raw":
        if len(positions) == len(self.lines):
            return self
        columns = {name: column.take(positions) for name, column in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[positions])


def is_text(column: pa.Array) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def is_plain(column: pa.Array) -> bool:
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    checks = "string large_string integer floating decimal boolean date time timestamp duration"
    return any(getattr(pa.types, f"is_{check}")(kind) for check in checks.split())


def is_numeric(column: pa.Array) -> bool:
    kinds = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_duration
    return any(is_kind(column.type) for is_kind in kinds)


def decoded(column: pa.Array) -> pa.Array:
    return cleaned(column.dictionary_decode()) if pa.types.is_dictionary(column.type) else column


def cleaned(chunks: pa.Array | pa.ChunkedArray) -> pa.Array:
    """In one piece, with text trimmed and with gaps in place of infinities."""
    kind = chunks.type
    if is_text(chunks) or kind in (pa.string_view(), pa.null()):
        chunks = pc.utf8_trim(chunks.cast(pa.large_string()), PADDING)
    column = chunks.combine_chunks() if isinstance(chunks, pa.ChunkedArray) else chunks
    if pa.types.is_floating(kind):
        column = column.cast(pa.float32()) if kind == pa.float16() else column
        return pc.if_else(pc.is_finite(column), column, pa.scalar(None, column.type))
    if pa.types.is_dictionary(kind) and is_text(column.dictionary):
        return pa.DictionaryArray.from_arrays(
            column.indices, pc.utf8_trim(column.dictionary, PADDING)
        )
    return column


def cell_text(cell: object) -> str:
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell)
    if isinstance(cell, bool | np.bool_):
        return str(cell).upper()
    if isinstance(cell, datetime.timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        text = repr(float(cell)).removesuffix(".0")
        # A fourth decimal keeps 1.234 from passing for a thousand and more.
        return f"{text}0" if 1 <= abs(cell) < 1000 and text[-4:-3] == "." else text
    return str(cell)


def as_text(column: pa.Array) -> pa.Array:
    """Whole numbers come out without a point, as they were typed."""
    return column if is_text(column) else column.cast(pa.large_string())


def cell_texts(column: pa.Array) -> list[str]:
    """Of any type, lists too. A gap is empty."""
    values = (as_text(column) if is_plain(column) else column).to_pylist()
    return ["" if value is None else str(value) for value in values]


def mask(condition: pa.Array) -> np.ndarray:
    return np.asarray(condition.fill_null(False).to_numpy(zero_copy_only=False))


def missing_markers(options: ReadOptions) -> frozenset[str]:
    return (MISSING | set(options.missing)) - set(options.not_missing)


def without(text: pa.Array, markers: frozenset[str]) -> pa.Array:
    """The text with null in place of each marker."""
    marked = pc.is_in(text, pa.array(list(markers), text.type))
    return pc.if_else(marked, pa.scalar(None, text.type), text) if marked.true_count else text


def present_text(column: pa.Array, options: ReadOptions) -> pa.Array:
    # A declared level is a value, even if it is called NA.
    given = frozenset({"", *options.missing})
    return without(as_text(column), missing_markers(options) if is_text(column) else given)


def plain_spelling(value: str) -> str:
    """The same for values that differ only in case, spacing or the form of their letters."""
    return "".join(unicodedata.normalize("NFKC", value).casefold().split())
