"""What a user's pipeline reads, so that the judges read the same."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from robustness.learning.copies import parts_of

#: Hardly a word or a category is in more of the rows than this.
_FILLED = 0.9


def columns_read(model: Any, X: Any) -> Any:
    """A frame without the columns that the model's first step drops."""
    if not isinstance(X, pd.DataFrame) or (first := _column_transformer(model)) is None:
        return X
    named, kept = set(), set()
    for _, step, columns in first.transformers:
        chosen = _safe_indexing(X[:1], columns(X) if callable(columns) else columns, axis=1)
        names = [chosen.name] if isinstance(chosen, pd.Series) else list(chosen.columns)
        named.update(names)
        kept.update([] if step == "drop" else names)
    keeps_rest = first.remainder != "drop"
    return X.loc[:, [name in kept or (keeps_rest and name not in named) for name in X.columns]]


def measurements(preparation: Any, output: Any) -> NDArray[np.bool_] | None:
    """The columns of numbers that a ColumnTransformer has put into one sparse matrix with words."""
    parts = parts_of(preparation)
    if not issparse(output) or not any(isinstance(part, ColumnTransformer) for part in parts):
        return None
    filled = np.ravel((output != 0).sum(axis=0)) > _FILLED * output.shape[0]
    return filled if filled.any() and not filled.all() else None


def _column_transformer(model: Any) -> Any:
    """The one that first reads the rows, also within a search or another wrapper; or None."""
    searched: list[str] = []
    while isinstance(model, BaseEstimator) and not isinstance(model, ColumnTransformer):
        if isinstance(model, Pipeline):
            name, model = model.steps[0]
            if name in searched or "steps" in searched:
                return None
            prefix = f"{name}__"
            searched = [key.removeprefix(prefix) for key in searched if key.startswith(prefix)]
        else:
            searched = [key.removeprefix("estimator__") for key in searched]
            grids = getattr(model, "param_grid", getattr(model, "param_distributions", []))
            searched += [
                key for grid in ([grids] if isinstance(grids, dict) else grids) for key in grid
            ]
            model = getattr(model, "estimator", None)
    if not isinstance(model, ColumnTransformer):
        return None
    dropping = [name for name, step, _ in model.transformers if step == "drop"]
    # A search over these may choose other columns.
    return None if {"transformers", "remainder", *dropping} & set(searched) else model
