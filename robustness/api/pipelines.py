"""Which steps of a user's pipeline run before the labels are judged, and what the judges read."""

import copy
from typing import Any

import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin, VarianceThreshold
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags

from robustness.learning.copies import parts_of, seeded, untrained


def prepared(model: Any, X: Any, labels: Any, seed: int) -> tuple[Any, Any, Any]:
    """The fitted steps that come first, or None; their output; and the rest of the model.

    A step that learns from the labels stays in the model, which is fitted fold by fold. Fitted on
    all rows, it would make wrong labels look right.
    """
    if type(model) is not Pipeline:
        return None, X, model
    learns = [any(map(_learns_labels, parts_of(step))) for _, step in model.steps[:-1]]
    if not (count := [*learns, True].index(True)):
        return None, X, model
    steps = seeded(untrained(model[:count]), seed)
    output = steps.fit_transform(copy.deepcopy(X), labels)
    # In one sparse matrix the judges could not tell a table's numbers from words.
    if issparse(output) and _column_transformer(model, X) is not None:
        return None, X, model
    return steps, output, model[-1] if count == len(learns) else model[count:]


def columns_read(model: Any, X: Any) -> Any:
    """X without the columns that the model drops, which must not sway the judges either."""
    if (first := _column_transformer(model, X)) is None:
        return X
    named, kept = set(), set()
    for _, step, columns in first.transformers:
        chosen = _safe_indexing(X[:1], columns(X) if callable(columns) else columns, axis=1)
        names = [chosen.name] if isinstance(chosen, pd.Series) else list(chosen.columns)
        named.update(names)
        kept.update([] if step == "drop" else names)
    keeps_rest = first.remainder != "drop"
    return X.loc[:, [name in kept or (keeps_rest and name not in named) for name in X.columns]]


def _column_transformer(model: Any, X: Any) -> Any:
    """The one that first reads a frame, also within a search or another wrapper; or None."""
    while isinstance(model, BaseEstimator) and isinstance(X, pd.DataFrame):
        if isinstance(model, ColumnTransformer):
            return model
        is_pipeline = isinstance(model, Pipeline)
        model = model.steps[0][1] if is_pipeline else getattr(model, "estimator", None)
    return None


def _learns_labels(step: Any) -> bool:
    if not isinstance(step, BaseEstimator) or isinstance(step, VarianceThreshold):
        return False
    return isinstance(step, SelectorMixin) or bool(get_tags(step).target_tags.required)
