"""Rough CPU seconds of a fit, for ordering work, splitting shards and estimating time left."""

from collections.abc import Mapping
from typing import Any

from robustness.study.datasets import Dataset


def fit_seconds(
    dataset: Dataset, model: str | None, params: Mapping[str, Any], trees: int, share: float
) -> float:
    """`share` is the part of the dataset's rows that the fit trains on."""
    rows = (dataset.rows or 5_000) * share
    features, classes = dataset.features or 20, dataset.classes or 2
    depth = params.get("depth", 6) if model else 6
    outputs = 1 if classes == 2 else classes
    if model == "catboost":
        categorical = dataset.categorical_features
        histograms = 2**depth * (features - categorical + categorical / 4) * outputs * 1.2e-6
        passes = rows * depth * (features * 2e-9 * outputs + 5e-8 + min(categorical, 8) * 3e-8)
        return trees * (3e-4 + histograms + passes)
    leaves = min(2**depth, rows / 20)
    per_tree = 1e-4 + rows * (1e-7 + features * depth * 1e-9) + leaves * features * 1e-6
    return trees * outputs * per_tree
