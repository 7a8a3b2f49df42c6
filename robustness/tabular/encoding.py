"""The one encoding that all libraries read alike: floats, with categories as integer codes."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Labels = NDArray[np.int64]
Rows = NDArray[np.int64]
Floats = NDArray[np.float64]

_LARGEST = float(np.finfo(np.float32).max)


def array_digest(*arrays: NDArray[Any] | None) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(b"none" if array is None else str(array.shape).encode())
        if array is not None:
            digest.update(np.ascontiguousarray(array, dtype="<f8").data)
    return digest.hexdigest()[:20]


@dataclass(frozen=True, eq=False)
class Features:
    """Some rows of a table. Missing values, of categories too, are NaN."""

    values: Floats
    categorical: NDArray[np.bool_]
    _source: pd.DataFrame
    _rows: Rows

    @classmethod
    def encode(cls, frame: pd.DataFrame) -> "Features":
        """Columns that are not numbers count as categories, coded once for all splits."""
        categorical = np.array([not pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes])
        values = np.empty(frame.shape)
        for index, (_, column) in enumerate(frame.items()):
            if categorical[index]:
                codes = column.astype("category").cat.codes.to_numpy()
                values[:, index] = np.where(codes < 0, np.nan, codes)
            else:
                numbers = column.to_numpy(float, na_value=np.nan)
                # XGBoost refuses infinities, and numbers that overflow its 32-bit floats.
                values[:, index] = np.where(
                    np.isinf(numbers), np.nan, numbers.clip(-_LARGEST, _LARGEST)
                )
        return cls(values, categorical, frame, np.arange(len(frame)))

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Rows) -> "Features":
        return Features(self.values[rows], self.categorical, self._source, self._rows[rows])

    @property
    def frame(self) -> pd.DataFrame:
        """The same rows with the table's own names and types."""
        return self._source.iloc[self._rows]

    @cached_property
    def digest(self) -> str:
        return array_digest(self.values, self.categorical)
