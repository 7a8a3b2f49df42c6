"""A file about a table's rows, matched to those rows and to the table's classes."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from robustness.errors import InputError
from robustness.learning.examples import MISSING
from robustness.learning.features import Labels, Rows
from robustness.tables import raw as cells
from robustness.tables.raw import Raw
from robustness.tables.remarks import Remarks, listed, quoted
from robustness.tables.rows import MERGED_CLASS
from robustness.tables.table import Table

ROW = "row"
#: The codes of a cell that is neither a class nor a gap, and of a class too small to be kept.
NO_CLASS, LEFT_OUT = MISSING - 1, MISSING - 2
_LIST_COLUMNS = (ROW, "given", "suggested", "score")
_OWN_COLUMNS = (*_LIST_COLUMNS, "checked", "corrected", "decided_by")


def id_heading(table: Table) -> str | None:
    """What our files call the user's id column: its name, unless that is one of ours."""
    if table.ids is None:
        return None
    name = str(table.ids.name)
    return f"{name} (id)" if name.casefold() in _OWN_COLUMNS else name


def class_names(table: Table) -> list[str]:
    return [str(name) for name in table.labels.cat.categories]


class Lookup:
    """Finds a text among others, also as a spreadsheet rewrites it: 1 for 01, TRUE for true."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._exact: dict[str, list[int]] = {}
        self._loose: dict[str | float, list[int]] = {}
        for position, text in enumerate(texts):
            self._exact.setdefault(text, []).append(position)
            self._loose.setdefault(loosely(text), []).append(position)

    def find(self, text: str) -> list[int]:
        # Our files put an apostrophe before text that starts like a formula.
        exact = self._exact.get(text) or self._exact.get(text.removeprefix("'"))
        return exact or self._loose.get(loosely(text), [])


class Sheet:
    """A file's cells as text. Columns are found whatever their case."""

    def __init__(self, raw: Raw, table: Table) -> None:
        self.raw, self.table = raw, table
        self._names = {name.casefold(): name for name in reversed(raw.columns)}
        self._numbers, self._ids = self.column(ROW), self.column(id_heading(table) or "")
        names = class_names(table)
        self._all_classes = [*names, *table.small_classes]
        self._classes = Lookup(self._all_classes)
        small = names.index(MERGED_CLASS) if MERGED_CLASS in names else LEFT_OUT
        self._codes = [*range(len(names)), *[small] * len(table.small_classes)]

    def column(self, *names: str) -> str | None:
        """The file's spelling of the first of these that it has."""
        spellings = (
            self._names.get(n.casefold()) or self._names.get(f"'{n.casefold()}") for n in names
        )
        return next(filter(None, spellings), None)

    def texts(self, column: str) -> list[str]:
        return cells.cell_texts(self.raw.columns[column])

    @property
    def keys(self) -> list[str]:
        """The columns that say which row a line is about."""
        return [name for name in (self._numbers, self._ids) if name]

    @property
    def wanted_keys(self) -> str:
        heading = id_heading(self.table)
        by_id = f" or {quoted(heading)}" if heading else ", or the table's --id-column,"
        return f"a column named {ROW!r}{by_id}"

    def codes(self, column: str, gaps: Collection[str] = ()) -> Labels:
        """For each line its class, or a code below 0. A class may be spelt like a gap."""
        seen, texts = pd.factorize(np.array(self.texts(column), dtype=object))
        options = self.table.schema.options if self.table.schema else None
        markers = {*cells.MISSING, *gaps, *(options.missing if options else ())}
        names, codes = class_names(self.table), []
        for text in texts:
            found = [] if text in cells.MISSING and text not in names else self._find(text)
            codes.append(found[0] if len(found) == 1 else MISSING if text in markers else NO_CLASS)
        return np.array(codes, dtype=np.int64)[seen]

    def holds_classes(self, column: str, gaps: Collection[str] = ()) -> bool:
        codes = self.codes(column, gaps)
        return bool((codes >= 0).sum() > (codes == NO_CLASS).sum())

    def repeats_labels(self, codes: Labels, rows: Rows) -> bool:
        """Whether these lines say only what the table says, as a copy of its rows would."""
        labels = self.table.labels.cat.codes.to_numpy()
        return bool((codes == labels[rows])[(rows != MISSING) & (codes >= 0)].all())

    def added_labels(self, gaps: Collection[str] = ()) -> list[str]:
        """The columns of classes that came neither with the table's rows nor from our files."""
        table = self.table
        theirs = table.schema.header if table.schema else [*table.features, table.labels.name]
        known = {self.column(str(name)) for name in (*theirs, *_LIST_COLUMNS)}
        known |= {*self.keys, *self.raw.index_candidates}
        added = [n for n in self.raw.columns if n not in known and self.holds_classes(n, gaps)]
        # One value throughout, such as a round's number, may be spelt like a class.
        return [name for name in added if len(set(self.texts(name))) > 1]

    def may_be(self, text: str, label: int) -> bool:
        return label in self._find(text)

    def class_named(self, text: str) -> str:
        """As the table spells it, also if it was merged or left out."""
        return self._all_classes[self._classes.find(text)[0]]

    def _find(self, text: str) -> list[int]:
        return [self._codes[at] for at in self._classes.find(text)]

    def left_out_rows(self, lines: Rows, source: Raw) -> Iterator[tuple[int, int]]:
        """The lines about rows of the table's file that were left out, each with that row."""
        rows = np.setdiff1d(np.arange(len(source.lines)), self.table.labels.index)
        ids, labels = (
            cells.cell_texts(source.columns[str(each.name)].take(rows)) if each is not None else []
            for each in (self.table.ids, self.table.labels)
        )
        by_id, place_of = Lookup(ids), {row: at for at, row in enumerate(rows.tolist())}
        given = self.texts(name) if (name := self.column("given")) else None
        for line, (name, number) in zip(lines, self._keys_of(lines), strict=True):
            found, at = by_id.find(name), place_of.get(number)
            if name and at not in found:
                at = found[0] if len(found) == 1 else None
            said = given and given[line]
            if at is not None and (not said or Lookup([labels[at]]).find(said)):
                yield line, int(rows[at])

    @cached_property
    def _key_texts(self) -> list[list[str]]:
        """The column of ids and that of row numbers, each empty if the file lacks it."""
        return [self.texts(name) if name else [] for name in (self._ids, self._numbers)]

    def _keys_of(self, lines: Rows) -> list[tuple[str, str | float]]:
        ids, numbers = self._key_texts
        return [(ids[n] if ids else "", loosely(numbers[n]) if numbers else "") for n in lines]

    def rows(self, lines: Rows, file_rows: int | None = None) -> Rows:
        """Each line's place in the table, or MISSING: by its id, and by `row` where that is open.

        With `file_rows`, a row number must lie below it.
        """
        self._require_plain_numbers()
        ids, numbers = self._key_texts
        known_ids = list(self.table.ids) if ids and self.table.ids is not None else []
        by_id, places = Lookup(known_ids), np.full(len(lines), MISSING)
        place_of: dict[float | str, int] = {r: p for p, r in enumerate(self.table.labels.index)}
        last = self.table.labels.index.max()
        keys = self._keys_of(lines)
        matches = [(by_id.find(name) if name else [], place_of.get(n, MISSING)) for name, n in keys]
        agree = all(place in found for found, place in matches if found and place >= 0)
        for at, line in enumerate(lines):
            (name, number), (found, place) = keys[at], matches[at]
            # A row that was left out may share its id with one that was not.
            is_left_out = agree and place < 0 and isinstance(number, float) and 0 <= number < last
            if place >= 0 and (not name or place in found or _rounded(known_ids[place], name)):
                places[at] = place
            elif len(found) == 1 and not is_left_out:
                places[at] = found[0]
            elif numbers:
                self._require_row_number(numbers[line], line, file_rows)
            elif found:
                raise InputError(
                    f"{self.raw.where(line)}: {len(found)} rows have this id. Add the column 'row'."
                )
        return places

    def require_a_match(self, rows: Rows) -> None:
        if len(rows) and (rows == MISSING).all():
            raise InputError(f"nothing in {listed(self.keys)} names a row of the table.")

    def require_order_of(self, source: Raw, remarks: Remarks) -> None:
        """For a file without keys, in which ids under another name may still show a sort."""
        ids = {name: each for name, each in _texts(self.raw).items() if _can_name_rows(each)}
        ours = _texts(source, self.table.features.keys().difference(ids)) if ids else {}
        if any(column.equals(own) for column in ids.values() for own in ours.values()):
            return
        for name, column in ids.items():
            if set(column.to_pylist()) in map(set, _counts(len(column))):
                remarks.warnings.append(
                    f"{quoted(name)} holds row numbers in another order. If they are the table's, "
                    f"the lines land on other rows: then {self.wanted_keys} must hold them."
                )
                continue
            for own_name, own in ours.items():
                if own.index(column[0]).as_py() >= 0 and own.sort().equals(column.sort()):
                    raise InputError(
                        f"{quoted(name)} holds the table's {quoted(own_name)} in another order. So "
                        f"{self.wanted_keys} must say which row each line is about."
                    )

    def _require_plain_numbers(self) -> None:
        """The table's ids may be called `row` too. Our own files then hold both, or `given`."""
        ids = self.table.ids
        if ids is None or str(ids.name).casefold() != ROW or self._ids or self.column("given"):
            return
        if [loosely(text) for text in ids] != self.table.labels.index.tolist():
            raise InputError(
                f"{ROW!r} could hold the table's ids of that name, or row numbers from 0. For ids, "
                f"name it {id_heading(self.table)!r}; for numbers, add an empty column so named."
            )

    def _require_row_number(self, text: str, line: int, file_rows: int | None) -> None:
        number = loosely(text)
        if isinstance(number, str) or number < 0 or number % 1:
            raise InputError(f"{self.raw.where(line)}: {quoted(text)} is not a row number.")
        if file_rows is not None and number >= file_rows:
            raise InputError(
                f"{self.raw.where(line)}: there is no row {text}. The table's rows count from 0 to "
                f"{file_rows - 1}."
            )


def _texts(raw: Raw, without: Collection[str] = ()) -> dict[str, pa.Array]:
    return {
        name: cells.as_text(column).cast(pa.large_string())
        for name, column in raw.columns.items()
        if cells.is_plain(column) and name not in without
    }


def _can_name_rows(column: pa.Array) -> bool:
    """A plain count of the lines shows nothing: any file has one once pandas saves it."""
    return len(column.unique()) == len(column) and column.to_pylist() not in _counts(len(column))


def _counts(rows: int) -> Iterator[list[str]]:
    return ([*map(str, range(start, start + rows))] for start in (0, 1))


def loosely(text: str) -> str | float:
    """What is left of a text when a spreadsheet may have rewritten it."""
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return " ".join(text.casefold().split())
    # A float no longer tells long ids apart.
    return number if abs(number) < 1e15 else text.casefold()


def _rounded(text: str, saved: str) -> bool:
    """Whether a spreadsheet may have saved this long number so: as 1.23457E+17, or to 15 digits."""
    if not text.isdecimal():
        return False
    if short := re.fullmatch(r"\d[.,]?(\d*)[Ee]\+\d+", saved):
        return float(f"{float(text):.{len(short[1])}e}") == float(saved.replace(",", "."))
    return len(saved) == len(text) > 15 and saved[:14] == text[:14] and not saved[15:].strip("0")
