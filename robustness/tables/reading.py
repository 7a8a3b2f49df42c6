"""A user's file, or an OpenML id, to a `Table` and an account of what was done on the way."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from robustness.errors import InputError
from robustness.tables.column_types import Column
from robustness.tables.columns import ColumnReader, as_categories
from robustness.tables.labels import as_loaded, read_labels
from robustness.tables.leaks import warn_of_leaks
from robustness.tables.names import has_id_name
from robustness.tables.openml import fetch_openml
from robustness.tables.options import SMALLEST_CLASS, ReadOptions
from robustness.tables.raw import Raw, as_text
from robustness.tables.remarks import Remarks, counted, listed, quoted
from robustness.tables.roles import Roles, assign_roles
from robustness.tables.row_index import ROW_INDEX, restarts
from robustness.tables.rows import (
    TooLittleData,
    drop_duplicates,
    group_duplicates,
    select,
    settle_classes,
)
from robustness.tables.schema import Schema
from robustness.tables.sources import from_frame, read_file
from robustness.tables.table import Table, is_free_text

__all__ = ["Inspection", "ReadOptions", "inspect_table", "read_table"]

_DEFAULTS = ReadOptions()
_WHY_LEFT_OUT = {
    "id": "as ids",
    ROW_INDEX: "as row numbers that were saved with the table",
    "date": "as dates or times",
    "free text": "as free text, or with too many different values",
    "constant": "as constant",
    "empty": "as empty",
    "not a plain value": "as lists or binary data",
}


@dataclass(frozen=True)
class Inspection:
    """A table and how it came about, also where it has no target or is too small to learn from."""

    #: Without a target, every row has the same blank label.
    table: Table
    target: str | None
    #: The cells as they stand in the file.
    raw: Raw
    #: Why each column is no feature, or None where it is one, in the file's order.
    columns: dict[str, str | None]
    #: Why nothing can be trained on it.
    problem: str | None = None

    @property
    def file_rows(self) -> int:
        return len(self.raw.lines)

    def usable_table(self, source: str | Path) -> Table:
        if self.target is None:
            raise InputError(
                f"{source}: name the column that holds the labels with --target. The columns are "
                f"{listed(self.columns, 30)}."
            )
        if self.problem:
            raise InputError(f"{source}: {self.problem}")
        return self.table


def read_table(
    source: str | Path,
    target: str | None,
    options: ReadOptions = _DEFAULTS,
    *,
    noisy_labels: Sequence[str] = (),
    cache: Path | None = None,
    keep_text: bool = False,
) -> Table:
    """`source` is a file or "openml:ID", whose download is kept in `cache` if that is given.

    With `keep_text`, free text is a feature instead of being dropped.
    """
    return inspect_table(
        source, target, options, noisy_labels=noisy_labels, cache=cache, keep_text=keep_text
    ).usable_table(source)


def inspect_table(
    source: str | Path,
    target: str | None,
    options: ReadOptions = _DEFAULTS,
    *,
    noisy_labels: Sequence[str] = (),
    cache: Path | None = None,
    keep_text: bool = False,
    votes: Sequence[str] = (),
) -> Inspection:
    """`votes` names the columns that hold annotators' labels, and are no features."""
    remarks = Remarks()
    try:
        if str(source).startswith("openml:"):
            frame, default_target = _download(str(source), cache, options, remarks)
            raw, target = from_frame(frame, remarks), target or default_target or None
        else:
            wanted = [] if target is None else [target]
            raw = read_file(Path(source).expanduser(), options, wanted, remarks)
        if len(raw.columns) < 2:
            raise InputError(
                f"only one column was found, {listed(raw.columns)}. If there are more, give "
                "--separator, or remove the quotes round each whole line."
            )
        roles = assign_roles(raw.columns, target, noisy_labels, options, keep_text, votes)
        return _interpret(raw, roles, options, remarks)
    except InputError as error:
        # A doubt raised earlier, such as a missing header, is often the cause.
        raise InputError("\n".join([f"{source}: {error}", *remarks.warnings[:3]])) from None


def _download(
    source: str, cache: Path | None, options: ReadOptions, remarks: Remarks
) -> tuple[pd.DataFrame, str]:
    number = source.removeprefix("openml:").strip()
    if not (number.isascii() and number.isdigit()):
        raise InputError("give the dataset's number, such as openml:31")
    if cache is not None:
        return fetch_openml(int(number), cache, remarks, options.encoding)
    with tempfile.TemporaryDirectory() as scratch:
        return fetch_openml(int(number), Path(scratch), remarks, options.encoding)


def _interpret(raw: Raw, roles: Roles, options: ReadOptions, remarks: Remarks) -> Inspection:
    labels = _labelled_rows(raw, roles, options, remarks)
    table, columns, reasons = _typed(raw, labels, roles, options, remarks)
    problem = None
    if roles.target is not None and not table.features.empty:
        if options.duplicates == "drop":
            table = drop_duplicates(table, remarks)
        try:
            table = settle_classes(table, options, remarks)
        except TooLittleData as error:
            problem = str(error)

    constant = [name for name, column in table.features.items() if _is_constant(column)]
    for name in constant:
        reasons[str(name)] = "empty" if table.features[name].isna().all() else "constant"
    table = replace(table, features=table.features.drop(columns=constant))
    _explain(reasons, remarks)
    if table.features.empty:
        left_out = [name for name, reason in reasons.items() if reason in _WHY_LEFT_OUT]
        problem = "no column is left to learn from."
        if left_out:
            problem += f" Left out as id, date, text or constant: {listed(left_out)}. "
            problem += "--keep reads a column as categories, and --text as words."
    else:
        table = group_duplicates(table, options, remarks)
    if roles.target is not None:
        texts = [name for name, reason in reasons.items() if reason in ("id", "free text")]
        warn_of_leaks(table, {name: as_text(raw.columns[name]) for name in texts}, remarks)
    notes, warnings = tuple(remarks.notes), tuple(remarks.warnings)
    classes = table.labels.cat.categories
    if roles.target is not None:
        classes = as_loaded(raw.columns[roles.target], classes, raw.declared)
    schema = Schema(
        {name: columns[name] for name in table.features},
        header=tuple(raw.columns),
        dropped={name: reason for name, reason in reasons.items() if reason},
        options=options,
        separator=raw.separator,
        target=roles.target,
        classes=classes,
        notes=notes,
        warnings=warnings,
    )
    table = replace(table, notes=notes, warnings=warnings, schema=schema)
    return Inspection(table, roles.target, raw, reasons, problem)


def _labelled_rows(raw: Raw, roles: Roles, options: ReadOptions, remarks: Remarks) -> pd.DataFrame:
    """The target and then the noisy labels, for the rows that have them all."""
    if roles.target is None:
        return pd.DataFrame({"": pd.Categorical.from_codes(np.zeros(len(raw.lines), int), [""])})
    as_classes = roles.target in roles.overrides.categorical
    names = [roles.target, *roles.noisy_labels]
    labels = pd.DataFrame(
        {name: read_labels(raw.columns[name], name, options, as_classes, remarks) for name in names}
    )
    lacking = labels.isna()
    if (unlabelled := lacking.any(axis=1)).any():
        first = raw.where(unlabelled.argmax())
        remarks.notes.append(
            f"Left out {counted(unlabelled.sum(), 'unlabelled row')}, with nothing in "
            f"{listed(labels.columns[lacking.any()])}; the first is {first}."
        )
        labels = labels[~unlabelled]
    if labels.empty:
        raise InputError(f"no row has all of {listed(names)}.")
    if labels[roles.target].nunique() == 1:
        raise InputError(
            f"column {quoted(roles.target)} has only one class, "
            f"{quoted(labels[roles.target].iloc[0])}. At least two are needed."
        )
    return labels


def _typed(
    raw: Raw, labels: pd.DataFrame, roles: Roles, options: ReadOptions, remarks: Remarks
) -> tuple[Table, dict[str, Column], dict[str, str | None]]:
    """The labelled rows as a table, the type of each feature, and why the others are none."""
    index = labels.index
    reasons = {name: roles.reserved.get(name) for name in raw.columns}
    candidates = [name for name, reason in reasons.items() if reason is None]
    reader = ColumnReader(
        raw.take(index.to_numpy()), candidates, len(raw.lines), options, roles.overrides, remarks
    )
    columns, features = {}, {}
    for name in candidates:
        if isinstance(feature := reader.feature(name), str):
            reasons[name] = feature
        else:
            columns[name], features[name] = feature
    reader.remark_on_commas()
    table = Table(
        pd.DataFrame(features, index, copy=False),
        labels.iloc[:, 0],
        {typed: labels[name] for name, typed in roles.noisy_labels.items()},
    )
    found = sorted((n for n in candidates if reasons[n] == "id"), key=has_id_name, reverse=True)
    if id_column := roles.id_column or next(iter(found), None):
        ids = as_text(reader.raw.columns[id_column]).fill_null("").to_pandas()
        table = replace(table, ids=ids.set_axis(index).rename(id_column))
    _warn_of_counters(table, roles, remarks)
    if roles.group_column:
        table = _grouped(table, reader, roles.group_column, remarks)
    else:
        _suggest_groups(table, remarks)
    if roles.time_column:
        table = _timed(table, reader, roles.time_column, remarks)
    return table, columns, reasons


def _grouped(table: Table, reader: ColumnReader, name: str, remarks: Remarks) -> Table:
    codes = as_categories(reader.text(name)).codes.astype(np.int64)
    note = f"Rows with the same {quoted(name)} stay on one side of every split"
    note += f" ({counted(codes.max() + 1, 'group')})."
    if alone := int((codes < 0).sum()):
        note += f" Each row without one is a group of its own ({counted(alone, 'row')})."
        codes[codes < 0] = codes.max() + 1 + np.arange(alone)
    remarks.notes.append(note)
    return replace(table, groups=pd.Series(codes, table.labels.index, name=name))


def _warn_of_counters(table: Table, roles: Roles, remarks: Remarks) -> None:
    for name, column in table.features.select_dtypes(float).items():
        if name not in roles.overrides.keep and (again := restarts(column.to_numpy())):
            remarks.warnings.append(
                f"Column {quoted(str(name))} counts the rows, and starts again "
                f"{counted(again, 'time')}. If it numbers the rows of tables that were joined, it "
                "can give the class away: leave it out with --drop."
            )


def _suggest_groups(table: Table, remarks: Remarks) -> None:
    for name, column in table.features.items():
        if has_id_name(str(name)) and column.nunique() > 10:
            remarks.warnings.append(
                f"Column {quoted(str(name))} is named like an id, but its values repeat, so it is "
                "a feature. If rows that share one belong together, give --group-column."
            )


def _timed(table: Table, reader: ColumnReader, name: str, remarks: Remarks) -> Table:
    times = pd.Series(reader.as_times(name), table.labels.index, name=name)
    if times.nunique() < SMALLEST_CLASS:
        raise InputError(
            f"--time-column: {quoted(name)} has {counted(times.nunique(), 'different value')}, and "
            f"splitting by time needs {SMALLEST_CLASS}."
        )
    remarks.notes.append(f"Splits follow {quoted(name)}: earlier rows train, later rows test.")
    if undated := times.isna().sum():
        remarks.notes.append(f"Left out {counted(undated, 'row')} with nothing in {quoted(name)}.")
    return select(replace(table, times=times), times.notna())


def _is_constant(column: pd.Series) -> bool:
    if is_free_text(column):
        return bool(column.nunique(dropna=False) == 1)
    values = (column.cat.codes if column.dtype == "category" else column).to_numpy()
    return bool((values == values[0]).all() or np.isnan(values).all())


def _explain(reasons: dict[str, str | None], remarks: Remarks) -> None:
    for reason, why in _WHY_LEFT_OUT.items():
        if names := [name for name in reasons if reasons[name] == reason]:
            remedy = " (--keep)" if reason in ("id", ROW_INDEX, "date", "free text") else ""
            remarks.notes.append(f"Columns dropped {why}: {listed(names)}{remedy}.")
