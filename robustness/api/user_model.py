"""A user's classifier, trained afresh on the user's own columns and labels."""

import copy
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from robustness.api.inputs import Classes
from robustness.errors import InputError
from robustness.tabular.encoding import Floats, Labels
from robustness.tabular.learners.estimator import seeded


@dataclass(frozen=True)
class Trained:
    estimator: Any
    #: The label that the estimator knows each class by.
    names: pd.Index

    def predict(self, X: Any) -> Labels:
        return self._codes(np.ravel(self.estimator.predict(X)))

    def probabilities(self, X: Any) -> Floats | None:
        if not (hasattr(self.estimator, "predict_proba") and hasattr(self.estimator, "classes_")):
            return None
        given = np.asarray(self.estimator.predict_proba(X))
        probabilities = np.zeros((len(given), len(self.names)))
        probabilities[:, self._codes(np.asarray(self.estimator.classes_))] = given
        return probabilities

    @property
    def importances(self) -> Floats | None:
        steps = getattr(self.estimator, "steps", [("", self.estimator)])
        values = getattr(steps[-1][1], "feature_importances_", None)
        return None if values is None else np.asarray(values, dtype=float)

    def _codes(self, labels: "np.ndarray[Any, Any]") -> Labels:
        # Matched as Python objects, so that a model may answer 1 for True, as XGBoost does.
        known = {name: code for code, name in enumerate(self.names.tolist())}
        seen, found = pd.factorize(labels, use_na_sentinel=False)
        if strange := [label for label in found.tolist() if label not in known]:
            raise InputError(f"the model predicted {strange[0]!r}, which is not a class of y")
        return np.array([known[label] for label in found.tolist()], dtype=np.int64)[seen]


def require_classifier(model: Any) -> None:
    if isinstance(model, type):
        raise InputError(f"pass a model, such as {model.__name__}(), not its class")
    if not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise InputError(
            f"{type(model).__name__} is not a classifier: it needs `fit` and `predict`"
        )


def train(model: Any, X: Any, labels: Labels, classes: Classes, seed: int) -> Trained:
    """On y's own values, which a `class_weight` may name; on 0..K-1 if the model refuses those."""
    own = pd.Index(classes.values, tupleize_cols=False).infer_objects()
    try:
        return _fit(model, X, labels, own, seed)
    except (ValueError, TypeError) as refusal:
        codes = pd.RangeIndex(len(own))
        if own.equals(codes):
            raise
        try:
            return _fit(model, X, labels, codes, seed)
        except (ValueError, TypeError):
            raise refusal from None


def library_versions(model: Any) -> dict[str, str]:
    parts = [model, *(model.get_params().values() if hasattr(model, "get_params") else [])]
    packages = {
        ancestor.__module__.partition(".")[0]
        for part in parts
        if hasattr(part, "fit")
        for ancestor in type(part).__mro__
    }
    return {
        "scikit-learn" if package == "sklearn" else package: str(version)
        for package in sorted(packages | {"numpy", "sklearn"})
        if (version := getattr(sys.modules.get(package), "__version__", None))
    }


def _fit(model: Any, X: Any, labels: Labels, names: pd.Index, seed: int) -> Trained:
    try:
        estimator = clone(model, safe=False)
    except RuntimeError:  # CatBoost with `cat_features` breaks scikit-learn's rule for clones
        estimator = copy.deepcopy(model)
    seeded(estimator, seed).fit(X, names.to_numpy()[labels])
    return Trained(estimator, names)
