"""A user's model, and the `X` and `y` that stay as they are for it."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from robustness.errors import InputError, suggest
from robustness.learning.examples import MISSING, Examples
from robustness.learning.features import Features, Labels, row_count
from robustness.learning.learners.estimator import UserLearner

#: Unless they are classes. An array of texts spells its gaps out.
_GAPS = (-1, "", " ", "nan", "None", "<NA>")


@dataclass(frozen=True)
class Classes:
    """Labels as codes from 0, and the way back."""

    codes: Labels
    #: In a categorical's own order, otherwise sorted.
    values: NDArray[Any]

    @classmethod
    def of(cls, y: Any) -> "Classes":
        column = _column("y", y)
        if (missing := column.isna().to_numpy()).any():
            raise InputError(
                f"y has no label in {missing.sum()} of its rows, the first at {missing.argmax()}"
            )
        if isinstance(column.dtype, pd.CategoricalDtype):
            column = column.cat.remove_unused_categories()
            codes, values = column.cat.codes.to_numpy(), column.cat.categories.to_numpy()
        else:
            seen, found = pd.factorize(column)
            order = sorted(range(len(found)), key=lambda at: _sort_key(found[at]))
            codes, values = np.argsort(order)[seen], np.asarray(found)[order]
        if len(values) < 2:
            raise InputError("y needs at least two classes")
        if values.dtype.kind == "f" and len(values) > 20 and (values % 1).any():
            raise InputError(
                f"y looks continuous ({len(values)} different numbers), not like classes"
            )
        return cls(codes.astype(np.int64), values)

    @property
    def names(self) -> pd.Index:
        return pd.Index(self.values, tupleize_cols=False).infer_objects()

    def examples(self, X: Any, groups: Any = None) -> Examples:
        if X is not None and not _holds_rows(X):
            raise InputError(
                f"X must be a DataFrame, an array, a sparse matrix or list, not {type(X).__name__}"
            )
        if groups is not None:
            groups = pd.factorize(_column("groups", groups), use_na_sentinel=False)[0]
        for name, given in (("X", X), ("groups", groups)):
            if given is not None and row_count(given) != len(self.codes):
                raise InputError(f"{name} has {row_count(given)} rows and y has {len(self.codes)}")
        return Examples(Features(X), self.codes, len(self.values), groups)

    def shaped_like(self, y: Any, codes: Labels) -> Any:
        """These labels in the container, dtype and index that `y` has."""
        labels = self.values[codes]
        if isinstance(y, pd.DataFrame):
            return self.shaped_like(y.iloc[:, 0], codes).to_frame()
        if isinstance(y, pd.Series):
            return pd.Series(labels, index=y.index, name=y.name, dtype=y.dtype)
        if isinstance(y, pd.Index):
            return pd.Index(labels, name=y.name, dtype=y.dtype)
        if isinstance(y, pd.api.extensions.ExtensionArray):
            return pd.array(labels, dtype=y.dtype)
        if isinstance(y, np.ndarray):
            return labels.astype(y.dtype).reshape(y.shape)
        return tuple(labels.tolist()) if isinstance(y, tuple) else labels.tolist()


def user_learner(model: Any, classes: Classes) -> UserLearner:
    if isinstance(model, type):
        raise InputError(f"pass a model, such as {model.__name__}(), not its class")
    if isinstance(model, str):
        raise InputError(f"the model is a classifier, such as LogisticRegression(), not {model!r}")
    return UserLearner(_Given(model), encodes=False, names=classes.names)


@dataclass(frozen=True)
class _Given:
    """As a lambda, but it can be pickled."""

    model: Any

    def __call__(self) -> Any:
        return self.model


def _holds_rows(X: Any) -> bool:
    if isinstance(X, str | bytes | Mapping) and not hasattr(X, "shape"):
        return False
    try:
        return row_count(X) == 0 or Features(X).take(np.zeros(1, np.int64)).X is not None
    except (TypeError, ValueError, IndexError, KeyError):
        return False


def _column(name: str, given: Any) -> pd.Series:
    if hasattr(given, "to_pandas"):
        given = given.to_pandas()
    is_array = hasattr(given, "__array__") and np.ndim(given) > 0
    if isinstance(given, str | bytes) or not (is_array or isinstance(given, Sequence)):
        raise InputError(f"{name} must be a list, an array or a Series, not {type(given).__name__}")
    if not is_array and any(isinstance(each, list | np.ndarray) for each in given):
        given = pd.DataFrame([np.atleast_1d(each) for each in given])
    if getattr(given, "ndim", 1) > 1:
        if given.shape[1:] != (1,):
            raise InputError(f"{name} must hold one label a row, not have the shape {given.shape}")
        given = given.iloc[:, 0] if isinstance(given, pd.DataFrame) else np.asarray(given)[:, 0]
    column = pd.Series(given)
    if column.dtype == object and not column.map(pd.api.types.is_hashable).all():
        raise InputError(f"{name} must hold one label a row, not lists or sets of them")
    return column


def _sort_key(label: Any) -> tuple[int, Any]:
    is_number = isinstance(label, int | float | np.number | np.bool_)
    return (0, float(label)) if is_number else (1, str(label))


def common_index(given: dict[str, Any], count: int) -> pd.Index:
    """Rows are matched by position. An index that says otherwise is a mistake, not a hint."""
    first = None
    for name, rows in given.items():
        if rows is not None and row_count(rows) != count:
            raise InputError(f"{name} has {row_count(rows)} rows and y has {count}")
        if not isinstance(rows, pd.Series | pd.DataFrame):
            continue
        first = first or (name, rows.index)
        is_shuffled = not rows.index.equals(first[1]) and rows.index.isin(first[1]).all()
        if not is_shuffled:
            continue
        sentence = (
            f"{name} has the index of {first[0]} in another order, and rows are matched by "
            f"position. If its rows are in the right order, give `{name}.to_numpy()`; if its index "
            f"is right, `{name}.loc[{first[0]}.index]`."
        )
        if name != "y":
            raise InputError(sentence)
        warnings.warn(sentence, stacklevel=4)  # scikit-learn's estimators all take such a y
    return first[1] if first else pd.RangeIndex(count)


def class_codes(values: Any, names: pd.Index) -> tuple[Labels, list[Any]]:
    """MISSING where there is no class, and the values that were neither a class nor a gap."""
    seen, found = pd.factorize(_objects(values))
    # As Python objects, since the gaps turn whole numbers and truth values into floats.
    known = dict.fromkeys(_GAPS, MISSING) | {name: code for code, name in enumerate(names)}
    codes = np.array([*(known.get(value, MISSING) for value in found), MISSING])
    return codes[seen], [value for value in found if value not in known]


def _objects(values: Any) -> NDArray[Any]:
    """NumPy's own conversion turns dates in nanoseconds into numbers."""
    flat = pd.Series(values.ravel()) if isinstance(values, np.ndarray) else values
    return np.asarray(flat, dtype=object).ravel()


def checked_codes(checked: Any, names: pd.Index) -> Labels:
    if np.shape(checked)[1:] not in ((), (1,)):
        raise InputError(f"checked holds one label or None a row, not {np.shape(checked)[1]}")
    if pd.api.types.infer_dtype(_objects(checked)) == "boolean" and names.dtype != bool:
        raise InputError("checked holds the right label or None for each row, not True or False")
    codes, strange = class_codes(checked, names)
    if strange:
        hint = suggest(str(strange[0]), map(str, names))
        raise InputError(f"checked holds {strange[0]!r}, which is not a class of y. {hint}")
    return codes


def require_seed(seed: int) -> None:
    if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**31:
        raise InputError(f"the seed must be from 0 to {2**31 - 1}, not {seed}")
