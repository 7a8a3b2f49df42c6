"""The optional models that ship, all from scikit-learn."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from robustness.learning.features import Features
from robustness.learning.learners.base import FitSettings, leaves
from robustness.learning.learners.estimator import (
    EstimatorLearner,
    Inputs,
    LinearInputs,
    NumberInputs,
)


class HistBoosting(EstimatorLearner):
    boosts = True
    inputs = Inputs
    tree_counts = ("max_iter",)
    spellings: ClassVar = {
        "learning_rate": ["learning_rate"],
        "depth": ["max_depth"],
        "min_leaf_rows": ["min_samples_leaf"],
        "column_share": ["max_features"],
        "l2": ["l2_regularization"],
    }

    def build(self, settings: FitSettings, features: Features) -> Any:
        from sklearn.ensemble import HistGradientBoostingClassifier

        # It takes up to 255 levels as a category; codes beyond that are read as numbers.
        fits_bins = np.nan_to_num(features.values).max(axis=0) < 255
        fixed = {
            "max_iter": settings.trees,
            "early_stopping": False,
            "categorical_features": features.categorical & fits_bins,
            **leaves(settings.params, "max_leaf_nodes"),
        }
        return HistGradientBoostingClassifier(**fixed | self.translate(settings.params))


class RandomForest(EstimatorLearner):
    tree_counts = ("n_estimators",)
    spellings: ClassVar = {
        "depth": ["max_depth"],
        "min_leaf_rows": ["min_samples_leaf"],
        "row_share": ["max_samples"],
        "column_share": ["max_features"],
    }

    def space(self, shared: Mapping[str, Any]) -> Mapping[str, Any]:
        return {"min_leaf_rows": shared["min_leaf_rows"], "max_features": ["sqrt", 0.3, 0.6]}

    def build(self, settings: FitSettings, features: Features) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        fixed = {"n_estimators": settings.trees, "n_jobs": settings.threads}
        return RandomForestClassifier(**fixed | self.translate(settings.params))


class LogisticRegression(EstimatorLearner):
    inputs = staticmethod(lambda rows: (LinearInputs if rows.encoding.text else NumberInputs)(rows))
    spellings: ClassVar = {"l2": ["C"]}

    def space(self, shared: Mapping[str, Any]) -> Mapping[str, Any]:
        return {"l2": {"low": 0.01, "high": 1000.0, "log": True}}

    def build(self, settings: FitSettings, features: Features) -> Any:
        from sklearn import linear_model
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        l2 = settings.params.get("l2", 1.0)
        params = self.translate(settings.params, C=1 / l2 if l2 else np.inf, max_iter=1000)
        if features.encoding.text:
            return linear_model.LogisticRegression(**{"solver": "newton-cg", **params})
        return make_pipeline(StandardScaler(), linear_model.LogisticRegression(**params))
