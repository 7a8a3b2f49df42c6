"""Decides what each column is: numbers, categories, or something not to learn from."""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from robustness.errors import InputError
from robustness.tables.column_types import (
    CategoryColumn,
    Column,
    DateColumn,
    NumberColumn,
    TextColumn,
    without_numbers,
)
from robustness.tables.dates import (
    day_comes_first,
    is_day_order_unknown,
    looks_like_date,
    parse_dates,
    to_seconds,
)
from robustness.tables.frames import as_pandas_loads
from robustness.tables.free_text import is_unspaced, is_worded, why_no_category
from robustness.tables.names import has_id_name, words
from robustness.tables.numbers import Numbers, parse_numbers
from robustness.tables.options import ReadOptions
from robustness.tables.raw import (
    Raw,
    as_text,
    decoded,
    is_numeric,
    is_plain,
    is_text,
    mask,
    plain_spelling,
    present_text,
)
from robustness.tables.remarks import Remarks, counted, listed, quoted
from robustness.tables.row_index import ROW_INDEX, is_row_index

Reason = Literal["id", "row index", "date", "free text", "constant", "empty", "not a plain value"]

_SAMPLE = 300
_DAYS_1990_TO_2035 = 32_874, 49_310


@dataclass(frozen=True)
class Overrides:
    keep: Set[str] = frozenset()
    numeric: Set[str] = frozenset()
    categorical: Set[str] = frozenset()
    text: Set[str] = frozenset()
    #: Keep every column that would be dropped as free text.
    keep_text: bool = False
    #: For a frame, which comes with no options: keep dates, and settle a doubt with a warning.
    in_memory: bool = False


class Feature(NamedTuple):
    column: Column
    values: np.ndarray | pd.api.extensions.ExtensionArray


def as_categories(text: pa.Array, declared: Sequence[str] = ()) -> pd.Categorical:
    """Levels come in their declared order, or else sorted: never in the order of the rows."""
    used = set(pc.unique(text).drop_null().to_pylist())
    levels = [level for level in dict.fromkeys(declared) if level in used] or sorted(used)
    codes = pc.index_in(text, pa.array(levels, text.type)).fill_null(-1)
    return pd.Categorical.from_codes(codes.to_numpy(), levels)


def declared_levels(column: pa.Array) -> list[str]:
    return as_text(column.dictionary).to_pylist() if pa.types.is_dictionary(column.type) else []


class ColumnReader:
    """Reads the named columns together, since one may show the decimal mark of another."""

    def __init__(
        self,
        raw: Raw,
        names: Sequence[str],
        file_rows: int,
        options: ReadOptions,
        overrides: Overrides,
        remarks: Remarks,
    ) -> None:
        self.raw, self.file_rows = raw, file_rows
        self.options, self.overrides, self.remarks = options, overrides, remarks
        self.comma_columns: list[str] = []
        self.numbers = {
            name: numbers
            for name in names
            if is_text(raw.columns[name]) and name not in overrides.categorical | overrides.text
            if (numbers := self._try_numbers(name)) is not None
        }
        self.marks = {mark for numbers in self.numbers.values() for mark in numbers.marks}

    def text(self, name: str) -> pa.Array:
        return present_text(self.raw.columns[name], self.options)

    def feature(self, name: str) -> Feature | Reason:
        column, overrides = self.raw.columns[name], self.overrides
        kept = name in overrides.keep
        if not is_plain(column):
            return "not a plain value"
        if name in overrides.text:
            return self._converted(TextColumn(name))
        if name in overrides.categorical:
            return self._categories(name, self.text(name))
        if self._is_date(name):
            wanted = kept or name in overrides.numeric or overrides.in_memory
            return self._dates(name) if wanted else "date"
        if name in overrides.numeric:
            return self._numbers(name)
        if name in self.numbers or is_numeric(column):
            feature = self._numbers(name)
            reason = self._why_drop_numbers(name, np.asarray(feature.values))
            return feature if reason is None or kept else reason
        text = self.text(name)
        reason = None if kept else why_no_category(name, text)
        if overrides.in_memory and not is_text(column) and reason in (None, "free text"):
            # The frame declares it categorical, which holds unless that would make it useless.
            if reason and is_worded(name, text):
                return self._converted(TextColumn(name))
            reason = None
        elif overrides.keep_text and not kept and self._is_text(name, text, reason):
            return self._converted(TextColumn(name))
        if reason:
            return reason
        feature = self._categories(name, _one_case_for_booleans(text, column))
        self._warn_of_variants(name, pd.Categorical(feature.values).categories)
        return feature

    def as_times(self, name: str) -> np.ndarray:
        if self.options.date_format and not pa.types.is_temporal(self.raw.columns[name].type):
            return parse_dates(self.text(name), name, self.options.date_format)
        return np.asarray((self._dates if self._is_date(name) else self._numbers)(name).values)

    def _is_text(self, name: str, text: pa.Array, reason: Reason | None) -> bool:
        if reason != "id":
            return reason == "free text" or is_worded(name, text)
        # A file's ids name its rows in the files of checks and votes, so they stay ids.
        in_memory = self.overrides.in_memory
        return is_unspaced(name, _sample(text)) or (in_memory and is_worded(name, text))

    def _converted(self, column: Column) -> Feature:
        cells = self.raw.columns[column.name]
        return Feature(column, column.convert(cells, self.options, self.remarks))

    def _categories(self, name: str, text: pa.Array) -> Feature:
        source = self.raw.columns[name]
        values = as_categories(text, declared_levels(source))
        levels = tuple(values.categories)
        short = [] if self.raw.declared else [level for level in levels if len(level) < 10]
        gaps = as_pandas_loads(short).isna() if short else []
        lost = tuple(level for level, gap in zip(short, gaps, strict=True) if gap)
        source_type = decoded(source[:0]).type
        return Feature(CategoryColumn(name, levels, source_type, text.null_count > 0, lost), values)

    def _numbers(self, name: str) -> Feature:
        source = self.raw.columns[name]
        if is_numeric(source):
            time_unit = source.type.unit if pa.types.is_duration(source.type) else ""
            return self._converted(
                NumberColumn(name, decimal=self.options.decimal or "", time_unit=time_unit)
            )
        known = name in self.numbers
        numbers = self.numbers.pop(name) if known else parse_numbers(self.text(name))
        column, values = self._settle(name, numbers)
        return Feature(column, without_numbers(values, self.options))

    def _dates(self, name: str) -> Feature:
        source, date_format = decoded(self.raw.columns[name]), self.options.date_format
        day_first = None
        if not is_text(source):
            values = to_seconds(source)
            if self.options.missing:
                values = np.where(mask(self.text(name).is_valid()), values, np.nan)
        elif self.overrides.in_memory:
            day_first = self._guess_day_order(name)
            values = np.asarray(self._converted(DateColumn(name, day_first)).values)
        else:
            values = parse_dates(text := self.text(name), name, date_format)
            day_first = day_comes_first(text)
        markers = pa.array(self.options.missing, pa.large_string())
        moments = to_seconds(markers, date_format if is_text(source) else None, bool(day_first))
        placeholders = tuple(moments[~np.isnan(moments) & ~np.isin(moments, values)])
        span = np.nanmin(values, initial=np.inf), np.nanmax(values, initial=-np.inf)
        zoned = bool(source.type.tz) if pa.types.is_timestamp(source.type) else None
        return Feature(DateColumn(name, day_first, span, zoned, placeholders), values)

    def _guess_day_order(self, name: str) -> bool | None:
        if not is_day_order_unknown(text := self.text(name)):
            return day_comes_first(text)
        dotted = pc.match_substring_regex(text, r"^\d+\.").true_count > 0
        self.remarks.warnings.append(
            f"The dates in column {quoted(name)} could have the day or the month first, and were "
            f"read with the {'day' if dotted else 'month'} first."
        )
        return bool(dotted)

    def _is_date(self, name: str) -> bool:
        column = self.raw.columns[name]
        if name in self.numbers or is_numeric(column):
            return False
        dates = [looks_like_date(cell) for cell in _sample(self.text(name)).to_pylist()]
        return pa.types.is_temporal(column.type) or sum(dates) > 0.9 * len(dates)

    def _try_numbers(self, name: str) -> Numbers | None:
        text = self.text(name)
        sample = _sample(text)
        numbers = parse_numbers(sample)
        if not len(sample) or 2 * len(numbers.unreadable) > len(sample):
            return None
        if pc.match_substring_regex(sample, r"^0\d+$").true_count and all(
            cell.isdigit() for cell in sample.to_pylist()
        ):
            return None  # Codes such as 01 and 00501, which only text keeps apart.
        if len(sample) < len(text):
            numbers = parse_numbers(text)
        readable = numbers.with_point[~np.isnan(numbers.with_point)]
        if not len(numbers.unreadable):
            return numbers if len(readable) else None
        varied = len(np.unique(readable)) > 10
        share = len(numbers.unreadable) / (len(readable) + len(numbers.unreadable))
        if (varied and share <= 0.1) or name in self.overrides.numeric:
            return numbers
        if varied or share <= 0.02:
            self.remarks.warn(
                f"Column {quoted(name)} was not read as numbers, because it has "
                f"{self._invalid(name, numbers)}.",
                "--numeric takes such values as missing.",
            )
        return None

    def _invalid(self, name: str, numbers: Numbers) -> str:
        first = int(numbers.unreadable[0])
        return (
            f"{counted(len(numbers.unreadable), 'value')} other than a number, first "
            f"{quoted(self.text(name)[first].as_py())} in {self.raw.where(first)}"
        )

    def _settle(self, name: str, numbers: Numbers) -> tuple[NumberColumn, np.ndarray]:
        if len(numbers.unreadable):
            if np.isnan(numbers.with_point).all():
                raise InputError(
                    f"column {quoted(name)} should hold numbers or dates, but has "
                    f"{self._invalid(name, numbers)}."
                )
            self.remarks.warn(
                f"Column {quoted(name)} has {self._invalid(name, numbers)}. Such values were taken "
                "as missing.",
                "--categorical reads the column as text.",
            )
        if numbers.unit:
            self.remarks.notes.append(
                f"Column {quoted(name)} was read as numbers, without the unit {numbers.unit!r}."
            )
        mark = self._decimal_mark(name, numbers) if len(numbers.ambiguous) else None
        if mark == "," or "," in numbers.marks:
            self.comma_columns.append(name)
        values = numbers.with_comma if mark == "," else numbers.with_point
        invalid = self.text(name).take(numbers.unreadable) if len(numbers.unreadable) else []
        column = NumberColumn(
            name,
            numbers.unit,
            decimal=mark or self._known_mark(numbers),
            mixed_marks=len(numbers.marks) > 1,
            thousands_points=mark == "," and not numbers.marks and not np.nansum(values % 1),
            invalid=frozenset(cell.as_py() for cell in invalid),
        )
        return column, values

    def _known_mark(self, numbers: Numbers) -> str:
        """For values such as 1,234: the column's own proof, the user's word, the other columns'."""
        for marks in [numbers.marks, {self.options.decimal or ""} - {""}, self.marks]:
            if len(marks) == 1:
                return next(iter(marks))
        return ""

    def _decimal_mark(self, name: str, numbers: Numbers) -> str:
        if mark := self._known_mark(numbers):
            return mark
        first = int(numbers.ambiguous[0])
        value = self.text(name)[first].as_py()
        if "," not in value and self.raw.separator != ";" and "," not in self.marks:
            return "."
        place = f"{quoted(value)} in {self.raw.where(first)} of column {quoted(name)}"
        if self.overrides.in_memory or (self.raw.separator == "," and not self.marks):
            self.remarks.warn(
                f"The {'comma' if ',' in value else 'point'} of {place} was read as a "
                f"{'thousands' if ',' in value else 'decimal'} mark.",
                "If it is a decimal comma, give --decimal=,",
            )
            return "."
        raise InputError(
            f"{place} could have a decimal mark or a thousands mark. Say which is the decimal "
            "mark, with --decimal=. or --decimal=,"
        )

    def _why_drop_numbers(self, name: str, values: np.ndarray) -> Reason | None:
        present = values[~np.isnan(values)]
        if len(present) < 2:
            return None
        low, high = present.min(), present.max()
        named_as_date = {"date", "datum", "timestamp", "datetime"} & set(words(name))
        if named_as_date and not self.overrides.in_memory:
            # Spreadsheet day numbers, yyyymmdd, and Unix time in seconds or milliseconds.
            spans = [(2e4, 6e4), (19e6, 21e6), (5e8, 3e9), (5e11, 3e12)]
            if any(start < low and high < end for start, end in spans):
                return "date"
        if (present % 1).any():
            return None
        # Long ids lose their last digits as floats.
        exact = pc.count_distinct(self.raw.columns[name]).as_py() if high > 2**53 else 0
        distinct = exact or len(np.unique(present))
        counts_rows = distinct == len(values) >= 20 and high - low < self.file_rows
        if counts_rows or (has_id_name(name) and distinct > 0.9 * len(present)):
            return "id"
        if name in self.raw.index_candidates and is_row_index(name, values):
            return ROW_INDEX
        if _DAYS_1990_TO_2035[0] < low and high < _DAYS_1990_TO_2035[1] and distinct > 10:
            self.remarks.warn(
                f"Column {quoted(name)} was read as numbers, but they could be a spreadsheet's "
                "day numbers.",
                "If they are dates, use --drop or --time-column.",
            )
        return None

    def _warn_of_variants(self, name: str, levels: pd.Index) -> None:
        spellings = Counter(map(plain_spelling, levels))
        if variants := [level for level in levels if spellings[plain_spelling(level)] > 1]:
            self.remarks.warnings.append(
                f"In column {quoted(name)}, values that differ only in how they are written were "
                f"kept apart: {listed(sorted(variants, key=plain_spelling))}."
            )

    def remark_on_commas(self) -> None:
        if self.comma_columns:
            self.remarks.notes.append(f"Read decimal commas in {listed(self.comma_columns)}.")


def _sample(text: pa.Array) -> pa.Array:
    present = text.drop_null()
    return present.take(np.arange(0, len(present), len(present) // _SAMPLE + 1))


def _one_case_for_booleans(text: pa.Array, source: pa.Array) -> pa.Array:
    """A spreadsheet turns `true` into TRUE, and pandas into True."""
    others = mask(pc.invert(pc.match_substring_regex(pc.unique(text), "^(?i:true|false)$")))
    return pc.utf8_lower(text) if is_text(source) and not others.any() else text
