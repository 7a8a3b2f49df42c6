"""A table that is ready to learn from."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from robustness.tables.schema import Schema


def is_free_text(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.StringDtype) and column.dtype.na_value is pd.NA


@dataclass(frozen=True, eq=False)
class Table:
    """Every frame and series has the same index: each row's place among the file's data rows."""

    #: Columns are float64, categories of text, or free text as `string`. Names are distinct.
    features: pd.DataFrame
    #: Categories of text, none missing or unused. Their order is the order of pair-flip noise.
    labels: pd.Series
    #: Real noisy label columns by name, with the categories of `labels`, none missing.
    noisy_labels: Mapping[str, pd.Series] = field(default_factory=dict)
    #: The user's own name for each row.
    ids: pd.Series | None = None
    #: Integer codes; rows with the same code stay on one side of every split.
    groups: pd.Series | None = None
    #: Integers or floats that order the rows in time; splits then train on the past.
    times: pd.Series | None = None
    #: The file's classes that were left out or merged for their size.
    small_classes: tuple[str, ...] = ()
    #: What was done while reading, and what the user should look into, as whole sentences.
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    #: Reads new rows as these were read. A curated table has none.
    schema: "Schema | None" = None

    @classmethod
    def from_typed(cls, frame: pd.DataFrame, target: str) -> "Table":
        """A curated frame as it is, less the columns that never vary."""
        features = frame.drop(columns=target)
        varying = features.nunique(dropna=False) > 1
        labels = frame[target].astype("category").cat.remove_unused_categories()
        return cls(features.loc[:, varying], labels)

    @cached_property
    def checksum(self) -> str:
        """Names the rows' values, whatever the file format and the order of rows or levels."""
        columns, levels = [], []
        for _, column in [
            *self.features.items(),
            ("", self.labels),
            *sorted(self.noisy_labels.items()),
        ]:
            if is_free_text(column):
                column = column.astype("category")
            if isinstance(column.dtype, pd.CategoricalDtype):
                levels.append(sorted(column.dropna().unique()))
                column = column.cat.set_categories(levels[-1]).cat.codes
            columns.append(np.nan_to_num(column.to_numpy(float), nan=-np.inf) + 0.0)
        rows = np.column_stack(columns)[np.lexsort(columns)].astype("<f8")
        return hashlib.sha256(json.dumps(levels).encode() + rows.tobytes()).hexdigest()[:20]
