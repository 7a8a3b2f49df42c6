"""Rows of a user's X, as given and in the one encoding that all libraries read alike.

Looking up a stored result needs these types and no data, so pandas is imported only to encode.
"""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd

    from robustness.learning.text import TextEncoding
    from robustness.tables.schema import Schema

Labels = NDArray[np.int64]
Rows = NDArray[np.int64]
Floats = NDArray[np.float64]

_LARGEST = float(np.finfo(np.float32).max)
_MOST_DENSE_COLUMNS = 300


def array_digest(*arrays: NDArray[Any] | None) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(b"none" if array is None else str(array.shape).encode())
        if array is not None:
            digest.update(np.ascontiguousarray(array, dtype="<f8").data)
    return digest.hexdigest()[:20]


def row_count(X: Any) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)


@dataclass(frozen=True, eq=False)
class Encoding:
    """Floats: the columns, with categories as integer codes, and then what their free text means.

    Missing values and new levels are NaN.
    """

    #: For each column but free text its levels, or None if it holds numbers.
    levels: "list[pd.Index | None]"
    is_text: NDArray[np.bool_] | None = None
    text: "TextEncoding | None" = None
    #: Types the columns first, where X is a user's own frame.
    schema: "Schema | None" = None
    #: The columns of a wide sparse matrix that hold a table's numbers, and no words.
    is_number: NDArray[np.bool_] | None = None

    @classmethod
    def fit(cls, X: Any) -> "Encoding":
        """Columns that are not numbers count as categories."""
        from pandas.api.types import is_numeric_dtype as is_number

        columns = (column for _, column in as_frame(X).items())
        return cls([None if is_number(c) else c.astype("category").cat.categories for c in columns])

    @classmethod
    def with_text(
        cls, X: Any, embeddings: str | None = None, is_number: NDArray[np.bool_] | None = None
    ) -> "Encoding":
        """Free text, and a wide sparse matrix, are read as text. `embeddings` is a hub name."""
        from robustness.tables.table import is_free_text

        if hasattr(X, "toarray") and X.shape[1] > _MOST_DENSE_COLUMNS:
            if is_number is None:
                return cls([], text=_text_encoding(X, None))
            text = _text_encoding(X.tocsr()[:, ~is_number], None)
            return cls([None] * is_number.sum(), text=text, is_number=is_number)
        frame = as_frame(X)
        is_text = np.array([is_free_text(column) for _, column in frame.items()], dtype=bool)
        if not is_text.any():
            return cls.fit(frame)
        text = _text_encoding(frame.loc[:, is_text], embeddings)
        return cls(cls.fit(frame.loc[:, ~is_text]).levels, is_text, text)

    @property
    def categorical(self) -> NDArray[np.bool_]:
        meanings = [False] * sum(self.text.widths if self.text else [])
        return np.array([levels is not None for levels in self.levels] + meanings, dtype=bool)

    def __call__(self, X: Any) -> tuple[Floats, Any]:
        """The values, and the text's term weights as a sparse matrix, or None."""
        if self.text and self.is_text is None:
            return self._of_sparse(X, self.text)
        frame = self.schema.apply(X) if self.schema else as_frame(X)
        columns = self._columns(frame if self.is_text is None else frame.loc[:, ~self.is_text])
        if self.text is None:
            return columns, None
        texts = frame.loc[:, self.is_text]
        words = self.text.words(texts)
        return np.hstack([columns, self.text.dense(texts, words)]), words

    def _of_sparse(self, X: Any, text: "TextEncoding") -> tuple[Floats, Any]:
        from scipy.sparse import csr_matrix

        numbers = []
        if self.is_number is not None:
            X = csr_matrix(X)
            numbers, X = [self._columns(as_frame(X[:, self.is_number]))], X[:, ~self.is_number]
        words = text.words(X)
        return np.hstack([*numbers, text.dense(X, words)], dtype=float), words

    def _columns(self, frame: "pd.DataFrame") -> Floats:
        values = np.empty(frame.shape)
        for index, ((_, column), levels) in enumerate(zip(frame.items(), self.levels, strict=True)):
            if levels is None:
                numbers = column.to_numpy(float, na_value=np.nan)
                # XGBoost refuses infinities, and numbers that overflow its 32-bit floats.
                values[:, index] = np.where(
                    np.isinf(numbers), np.nan, numbers.clip(-_LARGEST, _LARGEST)
                )
            else:
                codes = levels.get_indexer(column)
                values[:, index] = np.where(codes < 0, np.nan, codes)
        return values


class Features:
    """Rows in any container. Nothing is encoded, or made dense, until `values` is asked for.

    Without an `encoding`, one is fitted on these rows and serves all that are taken from them.
    """

    def __init__(
        self,
        X: Any,
        encoding: Encoding | None = None,
        rows: Rows | None = None,
        encoded: tuple[Floats, Any] | None = None,
    ) -> None:
        #: With `rows`, the features that they are taken from.
        self._source = X
        self._encoding = encoding
        self._rows = rows
        if encoded:
            self._encoded = encoded

    def __len__(self) -> int:
        return row_count(self._source if self._rows is None else self._rows)

    def take(self, rows: Rows) -> "Features":
        return Features(self, rows=rows)

    @property
    def X(self) -> Any:
        """The rows in the container that they came in."""
        if self._rows is None:
            return self._source
        from sklearn.utils import _safe_indexing, indexable

        # As scikit-learn's cross-validation takes them.
        return _safe_indexing(*indexable(self._source.X), self._rows)

    @cached_property
    def encoding(self) -> Encoding:
        if self._rows is None:
            return self._encoding or Encoding.fit(self._source)
        return self._source.encoding

    @cached_property
    def values(self) -> Floats:
        return self._encoded[0] if self._rows is None else self._source.values[self._rows]

    @cached_property
    def words(self) -> Any:
        if self._rows is None or self.encoding.text is None:
            return self.encoding.text and self._encoded[1]
        return self._source.words[self._rows]

    @cached_property
    def _encoded(self) -> tuple[Floats, Any]:
        return self.encoding(self.X)

    @property
    def categorical(self) -> NDArray[np.bool_]:
        return self.encoding.categorical

    @cached_property
    def digest(self) -> str:
        return array_digest(self.values, self.categorical)


def as_frame(X: Any) -> "pd.DataFrame":
    import pandas as pd

    X = X.to_pandas() if hasattr(X, "to_pandas") else X
    return pd.DataFrame(X.toarray() if hasattr(X, "toarray") else X).infer_objects()


def _text_encoding(texts: Any, embeddings: str | None) -> "TextEncoding":
    from robustness.learning.text import TextEncoding  # slow to import, and most tables have none

    return TextEncoding(texts, embeddings)
