"""A study's dataset, read when first needed."""

from dataclasses import replace
from functools import cached_property
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from robustness.errors import InputError, Unavailable, suggest
from robustness.learning.examples import Examples, sampler
from robustness.learning.features import Features, Labels, Rows
from robustness.study import datasets
from robustness.study.schema import first_file
from robustness.tables.openml import download_cache, fetch_openml
from robustness.tables.remarks import Remarks
from robustness.tables.row_index import ROW_INDEX
from robustness.tables.rows import select
from robustness.tables.table import Table, is_free_text
from robustness.tabular.costs import Shape
from robustness.tabular.encoded_once import encoded_once
from robustness.tabular.voted_table import VotedTable, read_entry

#: Every model passes through the same seeds, and encoding a text takes longer than a fit.
_KEPT_ENCODINGS = 5


class LoadedDataset:
    def __init__(
        self,
        entry: datasets.Dataset,
        study_file: Path,
        data_dir: Path | None,
        absences: dict[str, str] | None = None,
    ) -> None:
        """`absences` says by name why a dataset cannot be had, so that each is tried only once."""
        self.entry = entry
        self._data_dir = data_dir
        self._folders = (study_file.parent, data_dir) if entry.file or entry.votes else (data_dir,)
        self._encodings: dict[bytes, Examples] = {}
        self._absences = {} if absences is None else absences

    @cached_property
    def table(self) -> Table:
        table, most = self._whole.table, self.entry.max_rows
        if not most or (rows := len(table.labels)) <= most:
            return table
        sample = select(table, sampler(0).permutation(rows) < most)
        note = f"A random {most:,} of its {rows:,} rows are used."
        return replace(sample, notes=(*table.notes, note))

    @cached_property
    def votes(self) -> Labels:
        """A column for each annotator or rule."""
        return self._whole.votes.loc[self.table.labels.index].to_numpy(np.int64)

    @cached_property
    def examples(self) -> Examples:
        """For splitting: each different text is merely a category here. See `encoded_from`."""
        as_levels = dict.fromkeys(self._texts, "category")
        frame = self.table.features.astype(as_levels) if as_levels else self.table.features
        return Examples.of(replace(self.table, features=frame))

    def encoded_from(self, train: Rows) -> Examples:
        """All rows, with a text's vocabulary and topics learnt from the training rows alone."""
        if not self._texts:
            return self.examples
        if (key := train.tobytes()) not in self._encodings:
            if len(self._encodings) >= _KEPT_ENCODINGS:
                self._encodings.popitem()
            features = encoded_once(self.table.features, train)
            self._encodings[key] = replace(self.examples, features=features)
        return self._encodings[key]

    @property
    def shape(self) -> Shape:
        if not self._texts:
            return Shape.of(self.examples.features, self.examples.classes)
        from robustness.learning.text import TOPICS

        others = Features(self.table.features.drop(columns=self._texts))
        shape = Shape.of(others, self.examples.classes)
        return shape._replace(numeric=shape.numeric + TOPICS)

    @property
    def row_indexes(self) -> list[str]:
        """The columns dropped as a saved row index, which earlier releases learnt from."""
        assert self.table.schema is not None
        return [name for name, why in self.table.schema.dropped.items() if why == ROW_INDEX]

    def real_labels(self, label_set: str) -> Labels:
        return self.table.noisy_labels[label_set].cat.codes.to_numpy(np.int64)

    @cached_property
    def _texts(self) -> list[str]:
        return [str(name) for name, column in self.table.features.items() if is_free_text(column)]

    @cached_property
    def _whole(self) -> VotedTable:
        entry = self.entry
        if entry.name in self._absences:
            raise Unavailable(self._absences[entry.name])
        try:
            whole = self._read()
            entry.require_unchanged(self._path, self._votes_path)
        except Unavailable as error:
            self._absences[entry.name] = f"dataset {entry.name!r} was left out: {error}."
            raise Unavailable(self._absences[entry.name]) from None
        except InputError as error:
            raise InputError(f"dataset {entry.name!r}: {error}") from None
        if entry.checksum and whole.checksum != entry.checksum:
            raise InputError(
                f"dataset {entry.name!r}: {self._path or f'OpenML {entry.openml}'} does not hold "
                f"the data that the study declares (checksum {whole.checksum}, expected "
                f"{entry.checksum}). Restore it, or set `checksum` to accept it."
            )
        return whole

    @cached_property
    def _path(self) -> Path | None:
        if self.entry.embedded:
            return Path(str(files("robustness.fixtures"))) / "data" / f"{self.entry.name}.parquet"
        return self.entry.locate(*self._folders)

    @cached_property
    def _votes_path(self) -> Path | None:
        return first_file(self.entry.votes, *self._folders) if self.entry.votes else None

    def _read(self) -> VotedTable:
        entry, votes = self.entry, self._votes_path
        for name, path in ((entry.file, self._path), (entry.votes, votes)):
            if name and path is None and entry.published:
                from robustness.tabular.published import read_published

                return read_published(entry, self._data_dir)
            if name and path is None:
                raise InputError(
                    f"{name} is neither beside the study file nor in a folder given by "
                    "--robustness-data"
                )
        if not entry.curated:
            return read_entry(entry, self._path or f"openml:{entry.openml}", votes)
        remarks = Remarks()
        frame, default_target = self._typed_frame(remarks)
        if (target := entry.target or default_target) not in frame:
            raise InputError(f"target: no column {target!r}. {suggest(target, list(frame))}")
        table = replace(Table.from_typed(frame, target), warnings=tuple(remarks.warnings))
        return VotedTable(table, pd.DataFrame())

    def _typed_frame(self, remarks: Remarks) -> tuple[pd.DataFrame, str]:
        if self._path is None:
            assert self.entry.openml is not None
            return fetch_openml(self.entry.openml, download_cache(), remarks)
        try:
            frame = pd.read_parquet(self._path)
        except (OSError, ValueError) as error:
            raise InputError(f"{self._path} is not a readable Parquet file: {error}") from None
        return frame, frame.columns[-1]
