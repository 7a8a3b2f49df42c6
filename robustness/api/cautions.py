"""Warnings of data in memory that would make right labels look wrong, or wrong ones right."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin, VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils import get_tags

from robustness.api.inputs import Classes
from robustness.learning.copies import parts_of
from robustness.learning.examples import Examples
from robustness.learning.features import Features, Floats, Labels
from robustness.tables.leaks import warn_of_leaks
from robustness.tables.remarks import Remarks, listed
from robustness.tables.rows import row_codes
from robustness.tables.table import Table

#: Fewer repeated rows than this hardly move the noise rate.
_COPIES_SHARE, _FEWEST_COPIES = 0.05, 20
#: Among so many rows that it has not seen, a model seldom gets more than this share right.
_FEWEST_TO_MISS, _EVERY_LABEL = 200, 0.995


def warn_of_lone_groups(examples: Examples, classes: Classes) -> None:
    if examples.groups is None or not examples.groups.any():  # a single group is ignored
        return
    if lone := [str(classes.values[label]) for label in examples.homes(examples.groups)]:
        warnings.warn(
            f"One group holds most rows of these classes: {listed(lone)}. So its rows vouch for "
            "each other, and a mistake that they share is not seen.",
            stacklevel=4,
        )


def warn_of_copies(features: Features, labels: Labels) -> None:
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


def warn_of_telling_columns(typed: pd.DataFrame, classes: Classes) -> None:
    labels = pd.Series(np.array([str(name) for name in classes.values])[classes.codes], name="y")
    table = Table(typed.reset_index(drop=True), labels.astype("category"))
    warn_of_leaks(table, {}, remarks := Remarks(name_options=False))
    for sentence in remarks.warnings:
        warnings.warn(sentence, stacklevel=4)


def warn_if_frozen(model: Any) -> None:
    if isinstance(_last_step(model), FrozenEstimator):
        warnings.warn(
            "The model is frozen, so it cannot be fitted fold by fold. If it was trained on these "
            "rows, their wrong labels look right. Pass it without FrozenEstimator.",
            stacklevel=4,
        )


def warn_of_threshold(model: Any) -> None:
    last = _last_step(model)
    if isinstance(last, FixedThresholdClassifier | TunedThresholdClassifierCV):
        warnings.warn(
            f"The threshold of {type(last).__name__} has no effect here, since only its "
            "probabilities are used. Put it round RobustClassifier instead.",
            stacklevel=3,
        )


def warn_if_in_sample(chances: Floats, labels: Labels) -> None:
    if len(labels) >= _FEWEST_TO_MISS and (chances.argmax(axis=1) == labels).mean() > _EVERY_LABEL:
        warnings.warn(
            "proba agrees with almost every label. If its model was trained on these rows, their "
            "wrong labels look right. Give out-of-fold probabilities, as `cross_val_predict` does.",
            stacklevel=3,
        )


def warn_of_leaking_steps(preparation: Pipeline, has_groups: bool) -> None:
    # A target encoder keeps each row's label from that row, but not from the rest of its group.
    safe = (VarianceThreshold,) if has_groups else (VarianceThreshold, TargetEncoder)
    steps = (step for step in parts_of(preparation) if not isinstance(step, safe))
    if (step := next(filter(_learns_labels, steps), None)) is not None:
        warnings.warn(
            f"{type(step).__name__} learns from all the labels before they are judged, so wrong "
            "ones may look right. Put it and the steps after it into a pipeline within the "
            "pipeline, which is then fitted fold by fold.",
            stacklevel=4,
        )


def _last_step(model: Any) -> Any:
    return model[-1] if isinstance(model, Pipeline) else model


def _learns_labels(step: Any) -> bool:
    if not isinstance(step, BaseEstimator):
        return False
    return isinstance(step, SelectorMixin) or bool(get_tags(step).target_tags.required)
