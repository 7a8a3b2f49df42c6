"""A user's rows, labels, checks and votes, made ready to train on."""

import copy
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from robustness.api import cautions
from robustness.api.inputs import Classes, checked_codes, class_codes, common_index, user_learner
from robustness.api.pipelines import columns_read, measurements
from robustness.diagnosis.doubts import doubt_of_checks
from robustness.errors import InputError
from robustness.learning.copies import global_seed_if_alone, seeded, untrained
from robustness.learning.examples import MISSING, Examples
from robustness.learning.features import Encoding, Features, Floats, Labels, as_frame, row_count
from robustness.learning.learners.base import FitSettings
from robustness.learning.limits import require_few_enough
from robustness.learning.recipes import default_trainer
from robustness.learning.trainer import Trainer
from robustness.learning.training import Training
from robustness.learning.votes import UNLESS_SUSPECTS, UNRELATED, holds_votes, seem_unrelated
from robustness.tables.remarks import listed
from robustness.tables.schema import fit_schema


@dataclass(frozen=True)
class Labelled:
    training: Training
    classes: Classes
    #: That of the first argument that has one.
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
    if checked is not None and (doubt := doubt_of_checks(extras["checked"], classes.codes)):
        warnings.warn(doubt, stacklevel=3)
    preparation = None
    if model is not None:
        user_learner(model, classes).check({})
        cautions.warn_if_frozen(model)
    if type(model) is Pipeline and len(model) > 1:
        # The judges then read what the last step reads, and no column that the user has dropped.
        preparation, model = seeded(untrained(model[:-1]), seed), model[-1]
        cautions.warn_of_leaking_steps(preparation, units is not None)
        with global_seed_if_alone(seed):  # a step may shuffle and take no seed
            X = preparation.fit_transform(copy.deepcopy(X), names.to_numpy()[classes.codes])
    if isinstance(X, pd.Series) and not is_texts(X):
        X = X.to_frame()
    reader = _reader(columns_read(model, X))
    typed = reader.apply(X) if reader else X
    if isinstance(X, pd.DataFrame):
        cautions.warn_of_telling_columns(typed, classes)
        if ballots is not None:
            _warn_of_votes_in(X, list(typed), list(ballots), extras["votes"], names)
    encoding = Encoding.with_text(typed, embeddings, measurements(preparation, X))
    features = Features(X, replace(encoding, schema=reader))
    if embeddings and features.encoding.is_text is None:
        raise InputError("`embeddings` is for free text, and no column of X holds any")
    if units is None:
        cautions.warn_of_copies(features, classes.codes)
    examples = Examples(features, classes.codes, len(names), times=None, **extras)
    cautions.warn_of_lone_groups(examples, classes)
    if model is None:
        trainer = default_trainer(examples, seed, jobs)
    else:
        trainer = Trainer(user_learner(model, classes), FitSettings(len(names), 0, seed))
    voters = None if ballots is None else ballots.columns
    return Labelled(Training(trainer, examples), classes, index, voters, preparation)


def is_texts(X: Any) -> bool:
    """Whether X is a list, a Series or a flat array of strings, among which may be numbers."""
    if isinstance(X, str | Mapping) or getattr(X, "ndim", 1) != 1 or not hasattr(X, "__len__"):
        return False
    return all(map(pd.api.types.is_scalar, X)) and any(isinstance(cell, str) for cell in X)


class Texts:
    def apply(self, rows: Any) -> pd.DataFrame:
        if not (is_texts(rows) or (np.ndim(rows) == 1 and all(map(pd.isna, rows)))):
            raise InputError("the model was trained on a list of texts, and X is not one")
        return pd.DataFrame({"text": pd.array(list(rows), dtype="string")})


class _Flattened:
    def apply(self, rows: Any) -> pd.DataFrame:
        rows = rows.toarray() if hasattr(rows, "toarray") else rows
        return pd.DataFrame(np.reshape(rows, (row_count(rows), -1)))


def _reader(X: Any) -> Any:
    """What gives X's columns their types, unless they are plain numbers."""
    if is_texts(X):
        return Texts()
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        return _Flattened()
    if hasattr(X, "toarray"):
        return None
    schema = fit_schema(pd.DataFrame(X))
    left_out = [f"Column {name!r} is left out: {why}." for name, why in schema.dropped.items()]
    for sentence in [*schema.warnings, *left_out]:
        warnings.warn(sentence, stacklevel=4)
    return schema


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
                "alike: scikit-learn's `cross_val_predict`, for one, numbers y's classes from 0. "
                "If it stands for no vote, put None in its place."
            )
        sentence = f"The votes {UNRELATED}. Are their rows in y's order? {UNLESS_SUSPECTS}"
        warnings.warn(sentence, stacklevel=4)
    if strange:
        sentence = f"Votes for what is not a class of y are left out: {strange[:5]}."
        warnings.warn(sentence, stacklevel=4)
    return np.asarray(coded)


def _warn_of_votes_in(
    X: pd.DataFrame, read: list[Any], voters: list[Any], votes: Labels, classes: pd.Index
) -> None:
    cast = {str(name): column for name, column in zip(voters, votes.T, strict=True)}
    shared = cast.keys() & map(str, read)
    both = [
        str(name)
        for name, column in X.items()
        if str(name) in shared and holds_votes(class_codes(column, classes)[0], cast[str(name)])
    ]
    if both:
        sentence = f"X and votes both hold {listed(both)}. If new rows lack them, drop them from X."
        warnings.warn(sentence, stacklevel=4)


def _weights(sample_weight: Any) -> Floats:
    weights = np.asarray(sample_weight).astype(float)
    if weights.ndim != 1 or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("sample_weight holds one number from 0 up for each row")
    if not weights.any():
        raise InputError("sample_weight must hold at least one weight that is not zero")
    return weights
