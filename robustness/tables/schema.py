"""How a table was read, kept so that new rows are read the same way."""

import os
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from robustness.errors import InputError
from robustness.tables.column_types import CategoryColumn, Column, NumberColumn, normal_form
from robustness.tables.columns import ColumnReader, Overrides
from robustness.tables.frames import as_frame, named_columns, to_arrow
from robustness.tables.names import distinct_names, has_id_name
from robustness.tables.options import ReadOptions
from robustness.tables.raw import PADDING, Raw, cleaned, is_plain
from robustness.tables.remarks import Remarks, counted, listed, quoted
from robustness.tables.row_index import ROW_INDEX, index_candidates, is_row_index
from robustness.tables.sources import read_file

_DEFAULTS = ReadOptions()


@dataclass(frozen=True, eq=False)
class Schema:
    #: The features, in order.
    columns: Mapping[str, Column]
    #: The names of all columns, in order.
    header: tuple[str, ...]
    #: Why each other column is no feature.
    dropped: Mapping[str, str]
    options: ReadOptions = _DEFAULTS
    separator: str | None = None
    target: str | None = None
    #: The classes in their order, in the type that loading the table with pandas gives.
    classes: pd.Index = field(default_factory=lambda: pd.Index([]))
    #: What fitting had to say. The same is not said again of new rows.
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def apply(self, rows: Any) -> pd.DataFrame:
        """The features of a file, a frame, a pyarrow table, a list of dicts or a single row.

        Columns are found by name, and others are ignored. Cells that cannot be read as they
        were in training count as missing, with a warning that names the column.
        """
        remarks = Remarks()
        if isinstance(rows, str | os.PathLike):
            features = self._apply_to_file(Path(rows).expanduser(), remarks)
        else:
            features = self._apply_to_frame(self._as_frame(rows), remarks)
        for sentence in remarks.warnings:
            if sentence not in self.notes + self.warnings:
                warnings.warn(sentence, stacklevel=2)
        return features

    def _apply_to_file(self, path: Path, remarks: Remarks) -> pd.DataFrame:
        # A few rows may not show their separator; and another program may have saved them.
        as_trained = self.options.model_copy(update={"separator": self.separator})
        try:
            try:
                raw = self._read(path, as_trained, [self.target] if self.target else [], remarks)
            except InputError:
                raw = self._read(path, _DEFAULTS, list(self.columns), remarks)
            features = {
                name: self._convert(name, raw.columns[found], remarks)
                for name, found in self._find(raw.columns).items()
            }
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        found = pd.DataFrame(features, pd.RangeIndex(len(raw.lines)), copy=False)
        if skipped := raw.skipped_rows:
            found.index += np.searchsorted(skipped, raw.lines)
            remarks.warnings.append(
                f"There is no answer for {counted(len(skipped), 'empty or header row')}, from "
                f"{raw.line_word} {skipped[0]}. The index counts them, as pandas does."
            )
        return found

    def _read(self, path: Path, options: ReadOptions, wanted: list[str], remarks: Remarks) -> Raw:
        own = Remarks()
        raw = read_file(path, options, wanted, own)
        self._find(raw.columns)
        widths = {len(self.header), len(self.header) - (self.header[-1] == self.target)}
        if not raw.named and len(raw.columns) not in widths:
            raise InputError(
                f"it has no header, so it needs the {len(self.header)} columns of the training "
                f"table in their order, not {len(raw.columns)}."
            )
        remarks.warnings += [*own.warnings, *(n for n in own.notes if n.startswith("Skipped"))]
        return raw

    def _as_frame(self, rows: Any) -> pd.DataFrame:
        frame = as_frame(rows)
        if isinstance(rows, np.ndarray) and not rows.dtype.names:
            for names in (self.header, self.columns):
                if frame.shape[1] == len(names):
                    return frame.set_axis(list(names), axis=1)
            raise InputError(f"the rows have {frame.shape[1]} columns, not {len(self.header)}.")
        return frame

    def _apply_to_frame(self, frame: pd.DataFrame, remarks: Remarks) -> pd.DataFrame:
        given = named_columns(frame, self.header, remarks)
        features = {}
        for name, found in self._find(given).items():
            cells = to_arrow(given[found])
            if isinstance(column := self.columns[name], CategoryColumn):
                cells = column.restore_lost(cells, remarks)
            features[name] = self._convert(name, cells, remarks)
        if self.target in given:
            self._warn_of_respelt_labels(given[self.target], remarks)
        return pd.DataFrame(features, frame.index, copy=False)

    def _find(self, given: Collection[str]) -> dict[str, str]:
        """Each feature's name among those given, where it may differ in case."""
        others = {name.casefold(): name for name in given if name not in self.header}
        found = {
            name: name if name in given else others.pop(name.casefold(), "")
            for name in self.columns
        }
        if lacking := [name for name in found if not found[name]]:
            raise InputError(f"the rows lack columns that the model needs: {listed(lacking)}.")
        return found

    def _convert(self, name: str, cells: pa.Array, remarks: Remarks) -> Any:
        try:
            if not is_plain(cells):
                cells = cleaned(cells.cast(pa.large_string()))
        except pa.ArrowException:
            raise InputError(
                f"column {quoted(name)} holds lists, or bytes that are not UTF-8 text."
            ) from None
        return self.columns[name].convert(cells, self.options, remarks)

    def _warn_of_respelt_labels(self, labels: pd.Series | pd.Index, remarks: Remarks) -> None:
        if not is_plain(cells := to_arrow(labels[:1])) or not len(cells):
            return
        texts = [label for label in labels.unique() if isinstance(label, str)]
        classes = set(self.classes)
        if respelt := [
            text for text in set(texts) - classes if normal_form(text.strip(PADDING)) in classes
        ]:
            remarks.warnings.append(
                "Predicted labels have no padding and composed accents, so none will equal these "
                f"in column {quoted(str(self.target))}: {listed(sorted(respelt))}."
            )


def fit_schema(frame: pd.DataFrame) -> Schema:
    """The schema of a frame of features. It keeps dates, free text and all numbers but ids."""
    remarks = Remarks(name_options=False)
    given = [str(name) for name in frame.columns]
    names = distinct_names(given, remarks)
    series = {name: frame.iloc[:, place] for place, name in enumerate(names)}
    others = {
        name: to_arrow(each) for name, each in series.items() if each.dtype.kind not in "iufm"
    }
    reader = ColumnReader(
        Raw(others, np.arange(len(frame)), declared=True),
        list(others),
        len(frame),
        _DEFAULTS,
        Overrides(keep_text=True, in_memory=True),
        remarks,
    )
    columns: dict[str, Column] = {}
    dropped: dict[str, str] = {}
    indexes = index_candidates(names, given)
    for name in names:
        if name in others:
            feature = reader.feature(name)
            if isinstance(feature, str):
                dropped[name] = feature
            else:
                columns[name] = feature.column
        elif series[name].dtype.kind == "m":
            columns[name] = NumberColumn(name, time_unit="s")
        elif name in indexes and is_row_index(name, series[name].to_numpy(float, na_value=np.nan)):
            dropped[name] = ROW_INDEX
        elif has_id_name(name) and _names_each_row(series[name]):
            dropped[name] = "id"
        else:
            columns[name] = NumberColumn(name)
    return Schema(
        columns, tuple(names), dropped, notes=tuple(remarks.notes), warnings=tuple(remarks.warnings)
    )


def _names_each_row(numbers: pd.Series) -> bool:
    return len(numbers) >= 20 and not (numbers % 1).any() and numbers.nunique() > 0.9 * len(numbers)
