"""What was learnt of one column, and how that turns new cells into the same kind of values."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from robustness.errors import InputError
from robustness.tables.dates import day_comes_first, in_units, require_day_order, to_seconds
from robustness.tables.numbers import parse_numbers
from robustness.tables.options import ReadOptions
from robustness.tables.raw import (
    as_text,
    decoded,
    is_text,
    mask,
    missing_markers,
    plain_spelling,
    present_text,
)
from robustness.tables.remarks import Remarks, counted, listed, quoted

_DAY = 86_400
_DECADE = 3653 * _DAY
_BOOLEANS = {"false": 0, "true": 1}
_MISSING = -1


@dataclass(frozen=True)
class NumberColumn:
    name: str
    #: What followed the numbers, such as kg.
    unit: str = ""
    #: The decimal mark of values such as 1,234, or "" if nothing showed it.
    decimal: str = ""
    #: Whether the column used both marks, so that a few of its rows prove nothing.
    mixed_marks: bool = False
    #: Whether it held whole numbers such as 1.234, which pandas loads as fractions.
    thousands_points: bool = False
    #: Text that was taken as missing.
    invalid: frozenset[str] = frozenset()
    #: What durations are counted in, or "" if the column held none.
    time_unit: str = ""

    def convert(self, column: pa.Array, options: ReadOptions, remarks: Remarks) -> np.ndarray:
        column = decoded(column)
        if is_text(column):
            values = self._parsed(present_text(column, options), remarks)
        elif pa.types.is_duration(column.type):
            values = in_units(column, self.time_unit or "s")
        elif pa.types.is_temporal(column.type):
            raise InputError(f"column {quoted(self.name)} held numbers, and now holds dates.")
        else:
            values = self._with_thousands(_floats(column), remarks)
        return without_numbers(values, options)

    def _parsed(self, text: pa.Array, remarks: Remarks) -> np.ndarray:
        numbers = parse_numbers(text, self.unit)
        proven = len(numbers.marks) == 1 and not self.mixed_marks
        mark = next(iter(numbers.marks)) if proven else self.decimal
        values = numbers.with_comma if mark == "," else numbers.with_point
        if not mark and (commas := [v for v in _cells(text, numbers.ambiguous) if "," in v]):
            remarks.warnings.append(
                f"In column {quoted(self.name)}, the comma of {listed(commas)} was read as a "
                "thousands mark."
            )
        unreadable = numbers.unreadable
        if self.time_unit and len(unreadable):
            spans = pd.to_timedelta(text.take(unreadable).to_pylist(), errors="coerce")
            values[unreadable] = in_units(pa.array(spans), self.time_unit)
            unreadable = unreadable[spans.isna()]
        new = [cell for cell in _cells(text, unreadable) if cell not in self.invalid]
        hopeless = not self.invalid and bool(np.isnan(values).all())
        _report_unreadable(self.name, new, "numbers", hopeless, remarks)
        return values

    def _with_thousands(self, values: np.ndarray, remarks: Remarks) -> np.ndarray:
        if not self.thousands_points:
            return values
        misread = (values % 1 > 0) & (abs(values) < 1000) & np.isclose(values, values.round(3))
        if misread.any():
            remarks.warnings.append(
                f"Column {quoted(self.name)} held whole numbers with thousands points, so "
                f"{values[misread][0]:.3f} was read as {values[misread][0] * 1000:.0f}. But 2.000 "
                "cannot be told from 2 once it is loaded: load it with thousands='.'."
            )
        return np.where(misread, np.round(values * 1000), values)


@dataclass(frozen=True)
class DateColumn:
    """Dates become seconds since 1970, and times of day seconds since midnight."""

    name: str
    #: In 01/02/2024; None if the column did not show it.
    day_first: bool | None = None
    #: The earliest and the latest value.
    span: tuple[float, float] = (-np.inf, np.inf)
    #: Whether the timestamps had a time zone; None if they were no timestamps.
    zoned: bool | None = None
    #: The moments that stand for a missing date.
    placeholders: tuple[float, ...] = ()

    def convert(self, column: pa.Array, options: ReadOptions, remarks: Remarks) -> np.ndarray:
        column = decoded(column)
        if is_text(column):
            values = self._parsed(present_text(column, options), options.date_format, remarks)
        elif pa.types.is_timestamp(column.type):
            values = self._from_timestamps(column, remarks)
        elif pa.types.is_temporal(column.type):
            values = to_seconds(column)
        else:
            values = self._from_seconds(_floats(column), remarks)
        return np.where(np.isin(values, self.placeholders), np.nan, values)

    @property
    def _is_time_of_day(self) -> bool:
        return 0 <= self.span[0] <= self.span[1] < _DAY

    def _from_timestamps(self, column: pa.Array, remarks: Remarks) -> np.ndarray:
        if self.zoned not in (None, bool(column.type.tz)):
            remarks.warnings.append(
                f"Column {quoted(self.name)} had {'a' if self.zoned else 'no'} time zone in "
                "training, unlike now. Times without one were taken as UTC."
            )
        # pandas gives a time alone today's date.
        return to_seconds(column) % _DAY if self._is_time_of_day else to_seconds(column)

    def _from_seconds(self, values: np.ndarray, remarks: Remarks) -> np.ndarray:
        """The features themselves hold seconds; a spreadsheet's day numbers only look so."""
        remote = (values < self.span[0] - _DECADE) | (values > self.span[1] + _DECADE)
        if not self._is_time_of_day:
            remote |= (values > 2e4) & (values < 6e4)
        if remote.any():
            remarks.warnings.append(
                f"Column {quoted(self.name)} held dates, so {values[remote][0]:.10g} was read as "
                "seconds since 1970. If it is a day number or the like, give a date."
            )
        return values

    def _parsed(self, text: pa.Array, date_format: str | None, remarks: Remarks) -> np.ndarray:
        shown = None if date_format else day_comes_first(text)
        if self.day_first is None and not date_format:
            require_day_order(text, self.name)
        elif shown not in (None, self.day_first):
            remarks.warnings.append(
                f"Column {quoted(self.name)} has the {'day' if shown else 'month'} first, and was "
                "read so, although the training rows were read the other way."
            )
        values = to_seconds(text, date_format, bool(self.day_first if shown is None else shown))
        unreadable = _cells(text, np.flatnonzero(np.isnan(values) & mask(text.is_valid())))
        _report_unreadable(self.name, unreadable, "dates", bool(np.isnan(values).all()), remarks)
        return values


@dataclass(frozen=True)
class CategoryColumn:
    name: str
    levels: tuple[str, ...]
    #: The type of the values whose text the levels are.
    source_type: pa.DataType
    has_gaps: bool = False
    #: Levels, such as None, that pandas loads from the same file as missing.
    lost_on_loading: tuple[str, ...] = ()

    def convert(self, column: pa.Array, options: ReadOptions, remarks: Remarks) -> pd.Categorical:
        column = decoded(column)
        for is_kind in (pa.types.is_floating, pa.types.is_duration):
            if is_kind(column.type) and is_kind(self.source_type):
                # Their text depends on the precision.
                column = column.cast(self.source_type, safe=False)
        encoded = as_text(column).dictionary_encode()
        values, rows = encoded.dictionary.to_pylist(), encoded.indices.fill_null(-1).to_numpy()
        codes = dict.fromkeys(missing_markers(options) | {""}, _MISSING)
        codes |= {level: code for code, level in enumerate(self.levels)}
        if rest := [value for value in values if value not in codes]:
            codes |= self._matches(rest, not is_text(column), options, remarks)
        if unknown := [value for value in rest if value not in codes]:
            count = pc.is_in(as_text(column), pa.array(unknown, pa.large_string())).true_count
            remarks.warnings.append(
                f"In column {quoted(self.name)}, {count:,} of {counted(len(rows), 'row')} match no "
                f"single level of the training rows, and count as missing: {listed(unknown)}."
            )
        by_value = np.array([*(codes.get(value, _MISSING) for value in values), _MISSING])
        return pd.Categorical.from_codes(by_value[rows], dtype=self._dtype)

    @cached_property
    def _dtype(self) -> pd.CategoricalDtype:
        return pd.CategoricalDtype(list(self.levels))

    def restore_lost(self, column: pa.Array, remarks: Remarks) -> pa.Array:
        """For a column that pandas may have loaded: its gaps filled, if they can be one level."""
        if not self.lost_on_loading or not column.null_count:
            return column
        held = column.dictionary if pa.types.is_dictionary(column.type) else pc.unique(column)
        if set(as_text(held).to_pylist()) & set(self.lost_on_loading):
            return column
        if len(self.lost_on_loading) == 1 and not self.has_gaps:
            return as_text(column).fill_null(self.lost_on_loading[0])
        remarks.warnings.append(
            f"In column {quoted(self.name)}, {listed(self.lost_on_loading)} is a level, which "
            "pandas loads as missing. Give the file itself, or load it with keep_default_na=False."
        )
        return column

    def _matches(
        self, values: list[str], typed: bool, options: ReadOptions, remarks: Remarks
    ) -> dict[str, int]:
        """The codes of values that are one level, or a missing marker, written another way."""
        known = [*self.levels, *options.missing]
        codes = [*range(len(self.levels)), *[_MISSING] * len(options.missing)]
        by_meaning = _unique(_meanings(known, options.date_format), codes)
        by_form = _unique(map(normal_form, known), codes)
        by_spelling = _unique(map(plain_spelling, known), codes)
        # Where either side was not text, or is true or false, the spelling was never the user's.
        typed |= self.source_type != pa.large_string() or set(self.levels) <= set(_BOOLEANS)
        matches, respelt = {}, []
        for value, meaning in zip(values, _meanings(values, options.date_format), strict=True):
            code = by_form.get(normal_form(value), by_meaning.get(meaning) if typed else None)
            if code is None and typed and value in _BOOLEANS:
                code = by_spelling.get(value)
            if code is None:
                code = by_meaning.get(meaning, by_spelling.get(plain_spelling(value.strip('"'))))
                if code not in (None, _MISSING):
                    respelt.append(f"{quoted(value)} as {quoted(known[code])}")
            if code is not None:
                matches[value] = code
        if respelt:
            remarks.warnings.append(
                f"In column {quoted(self.name)}, {counted(len(respelt), 'value')} matched a level "
                f"only when spelling was ignored: read {', '.join(respelt[:4])}."
            )
        return matches


@dataclass(frozen=True)
class TextColumn:
    name: str

    def convert(
        self, column: pa.Array, options: ReadOptions, remarks: Remarks
    ) -> pd.api.extensions.ExtensionArray:
        cells = present_text(decoded(column), options).to_pylist()
        return pd.array([cell and normal_form(cell) for cell in cells], dtype="string")


Column: TypeAlias = NumberColumn | DateColumn | CategoryColumn | TextColumn


def normal_form(text: str) -> str:
    """As the reader gives a cell of a text file: accents composed, and one kind of line break."""
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n")


def without_numbers(values: np.ndarray, options: ReadOptions) -> np.ndarray:
    """The values with NaN in place of each number that the user calls missing."""
    if not options.missing:
        return values
    markers = parse_numbers(pa.array(options.missing)).with_point
    return np.where(np.isin(values, markers), np.nan, values)


def _floats(column: pa.Array) -> np.ndarray:
    return np.asarray(column.cast(pa.float64(), safe=False).to_numpy(False, writable=True))


def _cells(text: pa.Array, places: np.ndarray) -> list[str]:
    return list(pc.unique(text.take(places)).to_pylist())


def _report_unreadable(
    name: str, cells: list[str], kind: str, hopeless: bool, remarks: Remarks
) -> None:
    if cells and hopeless:
        raise InputError(f"column {quoted(name)} should hold {kind}, but has {listed(cells)}.")
    if cells:
        remarks.warnings.append(
            f"Column {quoted(name)} should hold {kind}, so these count as missing: {listed(cells)}."
        )


def _meanings(texts: Sequence[str], date_format: str | None) -> list[Hashable]:
    """The number, truth value or moment that each text stands for, or None."""
    cells = pa.array(texts, pa.large_string())
    numbers, moments = parse_numbers(cells, unit="").with_point, to_seconds(cells)
    if day_comes_first(cells):
        moments = to_seconds(cells, day_first=True)
    if date_format:
        formatted = to_seconds(cells, date_format)
        moments = np.where(np.isnan(formatted), moments, formatted)

    def meaning(text: str, number: float, moment: float) -> Hashable:
        if re.fullmatch(r"[+-]?[0-9]{1,40}", text):
            return int(text)  # A float would not tell long codes apart.
        if not np.isnan(number):
            return float(number)
        return _BOOLEANS.get(text.lower()) if np.isnan(moment) else ("moment", moment)

    return list(map(meaning, texts, numbers, moments))


def _unique(keys: Iterable[Hashable], codes: Sequence[int]) -> dict[Hashable, int]:
    """The code of each key that has only one."""
    found = defaultdict(set)
    for key, code in zip(keys, codes, strict=True):
        found[key].add(code)
    return {key: each.pop() for key, each in found.items() if key is not None and len(each) == 1}
