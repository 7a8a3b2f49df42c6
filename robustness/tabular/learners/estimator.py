"""Any classifier with scikit-learn's `fit` and `predict`, as a learner."""

import itertools
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from robustness.errors import InputError, Unsupported
from robustness.study.tuning import Range
from robustness.tabular.encoding import Features, Floats, Labels
from robustness.tabular.learners.base import FitSettings, FittedModel, Learner, TrainingData
from robustness.tabular.metrics import row_losses

MAX_ONE_HOT_LEVELS = 50


class Inputs:
    """Turns features into what an estimator is given. This base passes the encoded values on."""

    def __init__(self, train: Features) -> None:
        self._columns = np.arange(train.values.shape[1])

    def __call__(self, features: Features) -> Any:
        return features.values

    def source_columns(self) -> "np.ndarray[Any, Any]":
        """For each column given to the estimator, the table's column that it came from."""
        return self._columns


class FrameInputs(Inputs):
    def __call__(self, features: Features) -> Any:
        return features.frame.copy()


class NumberInputs(Inputs):
    """Median-imputed numbers and one-hot categories, which every classifier can take."""

    def __init__(self, train: Features) -> None:
        from sklearn.compose import make_column_transformer
        from sklearn.impute import SimpleImputer
        from sklearn.preprocessing import OneHotEncoder

        one_hot = OneHotEncoder(
            handle_unknown="ignore", sparse_output=False, max_categories=MAX_ONE_HOT_LEVELS
        )
        self._transformer = make_column_transformer(
            (SimpleImputer(strategy="median", keep_empty_features=True), ~train.categorical),
            (one_hot, train.categorical),
            verbose_feature_names_out=False,
        ).fit(train.values)
        names = self._transformer.get_feature_names_out()
        self._columns = np.array([int(name[1:].partition("_")[0]) for name in names])

    def __call__(self, features: Features) -> Any:
        return self._transformer.transform(features.values)


class EstimatorLearner(Learner):
    libraries: ClassVar = {"scikit-learn": ("scikit-learn",)}
    boosts = False
    inputs: type[Inputs] = NumberInputs

    def build(self, settings: FitSettings, features: Features) -> Any:
        raise NotImplementedError

    def fit(self, data: TrainingData, settings: FitSettings) -> FittedModel:
        estimator = seeded(self.build(settings, data.features), settings.seed)
        inputs = self.inputs(data.features)
        weights = {} if data.weights is None else {_weight_argument(estimator): data.weights}
        # Some estimators insist on labels without gaps, which a time-ordered split can leave.
        present, labels = np.unique(data.labels, return_inverse=True)
        estimator.fit(inputs(data.features), labels, **weights)
        fitted = _Fitted(estimator, inputs, present, settings)
        fitted.count_rounds(data)
        return fitted


class ImportedLearner(EstimatorLearner):
    """A user's class, factory function or ready-made estimator."""

    def __init__(self, load: Callable[[], Any], versions: Mapping[str, str], input: str) -> None:
        self._load = load
        self._versions = versions
        self.inputs = FrameInputs if input == "frame" else NumberInputs

    def versions(self) -> dict[str, str]:
        return {**super().versions(), **self._versions}

    def space(self, shared: Mapping[str, Range]) -> Mapping[str, Range]:
        return {}

    def check(self, params: Mapping[str, Any]) -> None:
        from sklearn.base import is_regressor

        estimator = self._create(params)
        if hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator):
            raise TypeError(f"{type(estimator).__name__} is a regressor, not a classifier")
        for method in ("fit", "predict"):
            if not hasattr(estimator, method):
                raise TypeError(f"{type(estimator).__name__} has no `{method}` method")
        if hasattr(estimator, "_validate_params") and hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()

    def build(self, settings: FitSettings, features: Features) -> Any:
        return self._create(settings.params)

    def _create(self, params: Mapping[str, Any]) -> Any:
        from sklearn.base import clone

        source = self._load()
        if isinstance(source, type) or not hasattr(source, "fit"):
            return source(**params)
        estimator = clone(source, safe=False)
        return estimator.set_params(**params) if params else estimator


def seeded(estimator: Any, seed: int) -> Any:
    """Give every `random_state` that was left open the seed, so that a run can be repeated."""
    if hasattr(estimator, "get_params"):
        unset = [
            name
            for name, value in estimator.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        if unset:
            estimator.set_params(**dict.fromkeys(unset, seed))
    return estimator


def _weight_argument(estimator: Any) -> str:
    from sklearn.utils.validation import has_fit_parameter

    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_argument(last)}"
    if not has_fit_parameter(estimator, "sample_weight"):
        raise Unsupported(f"{type(estimator).__name__} takes no sample weights")
    return "sample_weight"


class _Fitted(FittedModel):
    def __init__(self, estimator: Any, inputs: Inputs, present: Labels, settings: FitSettings):
        self._estimator = estimator
        self._inputs = inputs
        self._present = present
        self._classes = settings.classes
        self.params = dict(settings.params)

    def count_rounds(self, data: TrainingData) -> None:
        """Only a fit with validation rows is ever read at an earlier round."""
        if data.validation and hasattr(self._estimator, "staged_predict_proba"):
            features, labels = data.validation
            stages = self._estimator.staged_predict_proba(self._inputs(features))
            losses = [row_losses(self._widen(stage), labels).mean() for stage in stages]
            self.rounds, self.validation_losses = len(losses), np.array(losses)

    def probabilities(self, features: Features, trees: int | None = None) -> Floats | None:
        if trees:
            stages = self._estimator.staged_predict_proba(self._inputs(features))
            return self._widen(next(itertools.islice(stages, trees - 1, None)))
        if not hasattr(self._estimator, "predict_proba"):
            return None
        return self._widen(self._estimator.predict_proba(self._inputs(features)))

    def predict(self, features: Features) -> Labels:
        predicted = np.ravel(self._estimator.predict(self._inputs(features)))
        if len(strange := predicted[~np.isin(predicted, np.arange(len(self._present)))]):
            raise InputError(f"the model predicted {strange[0]}, which is not one of its classes")
        return self._present[predicted.astype(int)]

    def importances(self, trees: int | None = None) -> Floats | None:
        values = None if trees else getattr(self._estimator, "feature_importances_", None)
        columns = self._inputs.source_columns()
        if values is None or len(values) != len(columns):
            return None
        return np.bincount(columns, weights=values).astype(float)

    def all_params(self) -> dict[str, Any]:
        found = self._estimator.get_params() if hasattr(self._estimator, "get_params") else {}
        return {name: repr(value) for name, value in found.items()} or self.params

    def _widen(self, probabilities: Floats) -> Floats:
        widened = np.zeros((len(probabilities), self._classes))
        widened[:, self._present] = probabilities
        return widened
