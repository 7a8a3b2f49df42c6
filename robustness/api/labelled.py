"""A user's rows, labels, checks and votes, made ready to train on."""

import copy
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin, VarianceThreshold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils import get_tags

from robustness.api.inputs import Classes, user_learner
from robustness.errors import InputError, suggest
from robustness.learning.copies import parts_of, seeded, untrained
from robustness.learning.examples import MISSING, Examples
from robustness.learning.features import Encoding, Features, Floats, Labels, as_frame, row_count
from robustness.learning.learners.base import FitSettings
from robustness.learning.limits import require_few_enough
from robustness.learning.recipes import default_trainer
from robustness.learning.trainer import Trainer
from robustness.learning.training import Training
from robustness.learning.votes import UNRELATED, seem_unrelated
from robustness.tables.options import SMALLEST_CLASS
from robustness.tables.remarks import listed
from robustness.tables.rows import row_codes
from robustness.tables.schema import fit_schema

#: With this share of a class in one group, its other rows may be mere noise.
_LONE_SHARE = 0.75
#: Fewer repeated rows than this hardly move the noise rate.
_COPIES_SHARE, _FEWEST_COPIES = 0.05, 20


@dataclass(frozen=True)
class Labelled:
    training: Training
    classes: Classes
    #: That of X or else y, if either has one.
    index: pd.Index
    #: The names of the columns of `votes`.
    voters: pd.Index | None
    #: The fitted steps of a user's pipeline before its last. `training` holds their output.
    preparation: Any


def labelled(
    X: Any,
    y: Any,
    model: Any,
    seed: int,
    *,
    checked: Any = None,
    votes: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    embeddings: str | None = None,
    jobs: int = 1,
) -> Labelled:
    classes = Classes.of(y)
    count, names = len(classes.codes), classes.names
    require_few_enough(count, len(names))
    units = classes.examples(X, groups).groups
    weights = None if sample_weight is None else _weights(sample_weight)
    if isinstance(votes, Mapping) or hasattr(votes, "toarray"):
        raise InputError(f"votes must be a DataFrame or an array, not {type(votes).__name__}")
    given = {"X": X, "y": y, "checked": checked, "votes": votes, "groups": groups}
    index = common_index(given | {"sample_weight": weights}, count)
    ballots = None if votes is None else as_frame(votes)
    extras: dict[str, Any] = {
        "checked": None if checked is None else checked_codes(checked, names),
        "votes": None if ballots is None else _votes(ballots, classes),
        "weights": weights,
        "groups": units,
    }
    preparation = None
    if model is not None:
        user_learner(model, classes).check({})
    if type(model) is Pipeline and len(model) > 1:
        # The judges then read what the last step reads, and no column that the user has dropped.
        preparation, model = seeded(untrained(model[:-1]), seed), model[-1]
        _warn_of_leaks(preparation)
        X = preparation.fit_transform(copy.deepcopy(X), names.to_numpy()[classes.codes])
    if isinstance(X, pd.Series) and not is_texts(X):
        X = X.to_frame()
    if units is not None and units.any():  # a single group is ignored
        _warn_of_lone_groups(units, classes)
    features = Features(X, Encoding.with_text(X, embeddings, _reader(X)))
    if embeddings and features.encoding.is_text is None:
        raise InputError("`embeddings` is for free text, and no column of X holds any")
    if units is None:
        _warn_of_copies(features, classes.codes)
    examples = Examples(features, classes.codes, len(names), times=None, **extras)
    if model is None:
        trainer = default_trainer(examples, seed, jobs)
    else:
        trainer = Trainer(user_learner(model, classes), FitSettings(len(names), 0, seed))
    voters = None if ballots is None else ballots.columns
    return Labelled(Training(trainer, examples), classes, index, voters, preparation)


def _warn_of_lone_groups(groups: Labels, classes: Classes) -> None:
    lone = [
        str(name)
        for code, name in enumerate(classes.values)
        if len(own := groups[classes.codes == code]) >= SMALLEST_CLASS
        and np.bincount(own).max() >= _LONE_SHARE * len(own)
    ]
    if lone:
        warnings.warn(
            f"One group holds most rows of these classes: {listed(lone)}. Only other groups may "
            "vouch for a label, so right ones will be doubted. Use smaller groups, or none.",
            stacklevel=4,
        )


def _warn_of_copies(features: Features, labels: Labels) -> None:
    """Equal rows that were labelled one by one differ now and then. Oversampled rows never do."""
    codes = row_codes(pd.DataFrame(features.values, copy=False))
    copies = codes.duplicated().to_numpy()
    agreeing = (labels == pd.Series(labels).groupby(codes).transform("first"))[copies]
    if copies.sum() >= max(_COPIES_SHARE * len(labels), _FEWEST_COPIES) and agreeing.mean() > 0.99:
        warnings.warn(
            f"{copies.sum():,} of {len(labels):,} rows repeat an earlier row and its label. Copies "
            "vouch for each other, so wrong labels look right. Drop them, or give equal rows one "
            "value in `groups`.",
            stacklevel=4,
        )


def _warn_of_leaks(preparation: Pipeline) -> None:
    if (step := next(filter(_learns_labels, parts_of(preparation)), None)) is not None:
        warnings.warn(
            f"{type(step).__name__} learns from all the labels before they are judged, so wrong "
            "ones may look right. Put it and the steps after it into a pipeline within the "
            "pipeline, which is then fitted fold by fold.",
            stacklevel=4,
        )


def _learns_labels(step: Any) -> bool:
    # A target encoder already keeps each row's label from that row.
    if not isinstance(step, BaseEstimator) or isinstance(step, TargetEncoder | VarianceThreshold):
        return False
    return isinstance(step, SelectorMixin) or bool(get_tags(step).target_tags.required)


def is_texts(X: Any) -> bool:
    """Whether X is a list, a Series or a flat array of strings, among which may be numbers."""
    if isinstance(X, str | Mapping) or getattr(X, "ndim", 1) != 1 or not hasattr(X, "__len__"):
        return False
    return all(map(pd.api.types.is_scalar, X)) and any(isinstance(cell, str) for cell in X)


class _Texts:
    def apply(self, rows: Any) -> pd.DataFrame:
        if not (is_texts(rows) or pd.isna(np.asarray(rows, dtype=object)).all()):
            raise InputError("the model was trained on a list of texts, and X is not one")
        return pd.DataFrame({"text": pd.array(list(rows), dtype="string")})


class _Flattened:
    def apply(self, rows: Any) -> pd.DataFrame:
        rows = rows.toarray() if hasattr(rows, "toarray") else rows
        return pd.DataFrame(np.reshape(rows, (row_count(rows), -1)))


def _reader(X: Any) -> Any:
    """What gives X's columns their types, unless they are plain numbers."""
    if is_texts(X):
        return _Texts()
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        return _Flattened()
    if hasattr(X, "toarray"):
        return None
    schema = fit_schema(pd.DataFrame(X))
    left_out = [f"Column {name!r} is left out: {why}." for name, why in schema.dropped.items()]
    for sentence in [*schema.warnings, *left_out]:
        warnings.warn(sentence, stacklevel=4)
    return schema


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
    known = {"": MISSING, -1: MISSING} | {name: code for code, name in enumerate(names)}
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


def _votes(votes: pd.DataFrame, classes: Classes) -> Labels:
    names = classes.names
    columns = [class_codes(column, names) for _, column in votes.items()]
    strange = list(dict.fromkeys(value for _, values in columns for value in values))
    if not any((codes != MISSING).any() for codes, _ in columns):
        raise InputError(f"votes holds no class of y, such as {names[0]!r}")
    coded: Any = np.column_stack([codes for codes, _ in columns]).astype(np.int16)
    if seem_unrelated(coded, classes.codes):
        if strange:
            raise InputError(
                f"votes {UNRELATED}, and hold {strange[0]!r}, which is not a class of y. Code both "
                "alike: scikit-learn's `cross_val_predict`, for one, numbers y's classes from 0."
            )
        warnings.warn(f"The votes {UNRELATED}. Are their rows in y's order?", stacklevel=4)
    if strange:
        sentence = f"Votes for what is not a class of y are left out: {strange[:5]}."
        warnings.warn(sentence, stacklevel=4)
    return np.asarray(coded)


def _weights(sample_weight: Any) -> Floats:
    weights = np.asarray(sample_weight).astype(float)
    if weights.ndim != 1 or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("sample_weight holds one number from 0 up for each row")
    if not weights.any():
        raise InputError("sample_weight must hold at least one weight that is not zero")
    return weights
