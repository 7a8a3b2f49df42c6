"""Rough CPU seconds of a fit, for ordering work, splitting shards and estimating time left."""

from collections.abc import Mapping
from typing import Any

from robustness.study.datasets import Dataset


def fit_seconds(
    dataset: Dataset, model: str | None, params: Mapping[str, Any], trees: int, share: float
) -> float:
    """`share` is the part of the dataset's rows that the fit trains on.

    The coefficients were fitted to the quick study's tuning fits on a 2 GHz Xeon, most of which
    they meet within a factor of two.
    """
    rows = (dataset.rows or 5_000) * share
    features, categorical = dataset.features or 20, dataset.categorical_features
    numeric = max(features - categorical, 0)
    outputs = 1 if (dataset.classes or 2) == 2 else dataset.classes or 1
    # An imported model's parameters may have our names and mean something else.
    depth, leaf_rows = (
        (params.get("depth", 6), params.get("min_leaf_rows", 20)) if model else (6, 20)
    )
    if model == "catboost":
        histograms = 2**depth * (7.7e-7 * numeric + 5.2e-6 * categorical)
        leaf_steps = 1.3e-6 * rows if outputs == 1 else 0
        return trees * (
            5.4e-4 + leaf_steps + outputs * (8.6e-9 * rows * depth * features + histograms)
        )
    leaves = min(2**depth, rows / max(leaf_rows, 10))
    return trees * (2.5e-4 + outputs * (1.2e-4 + 1.2e-7 * rows + 2.6e-7 * leaves * numeric))
