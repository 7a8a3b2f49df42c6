"""Warnings of data in memory that would make right labels look wrong, or wrong ones right."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin, VarianceThreshold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils import get_tags

from robustness.api.inputs import Classes
from robustness.learning.copies import parts_of
from robustness.learning.examples import Examples
from robustness.learning.features import Features, Labels
from robustness.tables.leaks import warn_of_leaks
from robustness.tables.remarks import Remarks, listed
from robustness.tables.rows import row_codes
from robustness.tables.table import Table

#: Fewer repeated rows than this hardly move the noise rate.
_COPIES_SHARE, _FEWEST_COPIES = 0.05, 20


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


def warn_of_leaking_steps(preparation: Pipeline) -> None:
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
