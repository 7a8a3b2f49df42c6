"""Any classifier with scikit-learn's `fit` and `predict`, as a learner."""

from __future__ import annotations

import copy
import itertools
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from robustness.errors import InputError, Unsupported
from robustness.learning.copies import (
    global_seed_if_alone,
    is_catboost,
    parts_of,
    seeded,
    untrained,
)
from robustness.learning.features import Features, Floats, Labels
from robustness.learning.learners.base import FitSettings, FittedModel, Learner, TrainingData
from robustness.learning.metrics import by_class, widened

if TYPE_CHECKING:
    import pandas as pd

MAX_ONE_HOT_LEVELS = 50


class Inputs:
    """Turns features into what an estimator is given. This base passes the encoded values on."""

    def __init__(self, train: Features) -> None:
        #: For each column given to the estimator, the table's column that it came from.
        self.columns = np.arange(len(train.categorical))

    def __call__(self, features: Features) -> Any:
        return features.values

    def importances(self, estimator: Any) -> Floats | None:
        values = getattr(estimator, "feature_importances_", None)
        if values is None or len(values) != len(self.columns):
            return None
        return np.bincount(self.columns, weights=values).astype(float)


class GivenInputs(Inputs):
    """The rows as the user gave them. A copy, since some estimators write into their input."""

    def __init__(self, train: Features) -> None:
        pass

    def __call__(self, features: Features) -> Any:
        return copy.deepcopy(features.X)

    def importances(self, estimator: Any) -> Floats | None:
        *before, last = (step for _, step in getattr(estimator, "steps", [("", estimator)]))
        values = np.asarray(getattr(last, "feature_importances_", None), dtype=float)
        # Two fits may select different columns, which must not be compared place by place.
        while values.ndim and before and hasattr(before[-1], "get_support"):
            values = before.pop().inverse_transform(values[None])[0]
        return values if values.ndim == 1 else None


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
        self.columns = np.array([int(name[1:].partition("_")[0]) for name in names])

    def __call__(self, features: Features) -> Any:
        return self._transformer.transform(features.values)


class LinearInputs(NumberInputs):
    """What suits a linear model: standardised columns, and free text as sparse term weights."""

    def __init__(self, train: Features) -> None:
        from sklearn.preprocessing import StandardScaler

        super().__init__(train)
        self._scaler = None
        if train.encoding.levels:
            self._scaler = StandardScaler().fit(self._columns(train))

    def __call__(self, features: Features) -> Any:
        from scipy import sparse

        others = [self._scaler.transform(self._columns(features))] if self._scaler else []
        if (text := features.encoding.text) is None:
            return others[0]
        embeddings = features.values[:, len(features.encoding.levels) + text.widths[0] :]
        blocks = [features.words, embeddings, *others]
        return sparse.hstack(blocks, format="csr", dtype=features.words.dtype)

    def _columns(self, features: Features) -> Floats:
        return np.asarray(
            super().__call__(features)[:, self.columns < len(features.encoding.levels)]
        )


class EstimatorLearner(Learner):
    libraries: ClassVar = {"scikit-learn": ("scikit-learn",)}
    boosts = False
    inputs: Callable[[Features], Inputs] = NumberInputs
    #: What the user calls each class. A `class_weight` may name them.
    names: pd.Index | None = None

    def build(self, settings: FitSettings, features: Features) -> Any:
        raise NotImplementedError

    def fit(self, data: TrainingData, settings: FitSettings) -> FittedModel:
        """On the user's own labels, or else on numbers from 0, which some want without gaps."""
        import pandas as pd

        present = np.unique(data.labels)
        numbers = pd.RangeIndex(len(present))
        own = numbers if self.names is None else self.names[present]
        if self.names is None and present[-1] >= len(present):
            parts = parts_of(self.build(settings, data.features))
            # Closing the gap would pass a class's weight on to the next.
            if any(isinstance(getattr(part, "class_weight", None), dict) for part in parts):
                own = pd.Index(present)
        refusals = []
        for names in [own] if own.equals(numbers) else [own, numbers]:
            estimator = seeded(self.build(settings, data.features), settings.seed)
            try:
                return FittedEstimator(estimator, self.inputs(data.features), names, data, settings)
            except Exception as refusal:  # each library has error classes of its own
                refusals.append(refusal)
        if str(refusals[-1]) != str(refusals[0]):
            refusals[0].add_note(f"With labels from 0 in place of y's own: {refusals[-1]}")
        raise refusals[0]


class UserLearner(EstimatorLearner):
    """A user's class, factory function or ready-made estimator, which `load` gives."""

    is_users = True

    def __init__(
        self,
        load: Callable[[], Any],
        encodes: bool,
        names: pd.Index | None = None,
        linear: bool = False,
    ):
        self._load, self.encodes, self.names = load, encodes, names
        self.inputs = LinearInputs if linear else NumberInputs if encodes else GivenInputs

    def space(self, shared: Mapping[str, Any]) -> Mapping[str, Any]:
        return {}

    def fit(self, data: TrainingData, settings: FitSettings) -> FittedModel:
        with global_seed_if_alone(settings.seed):
            return super().fit(data, settings)

    def unused(self, params: Mapping[str, Any], gpu_protocol: bool) -> set[str]:
        return set()

    def cautions(self, params: Mapping[str, Any]) -> Iterator[str]:
        return iter(())

    def counts_rows(self, params: Mapping[str, Any], features: Features) -> bool:
        from sklearn.preprocessing import TargetEncoder

        return any(
            isinstance(part, TargetEncoder)
            or (is_catboost(part) and part.get_params().get("cat_features") is not None)
            for part in parts_of(self._create(params))
        )

    def check(self, params: Mapping[str, Any], columns: int = 2, classes: int = 2) -> None:
        from sklearn.base import is_classifier, is_clusterer, is_regressor

        estimator = self._create(params)
        name = type(estimator).__name__
        if hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator):
            raise InputError(f"{name} is a regressor, not a classifier")
        if hasattr(estimator, "__sklearn_tags__") and is_clusterer(estimator):
            raise InputError(f"{name} finds clusters, and is not a classifier")
        # A stack has no `predict` until it is fitted.
        will_predict = hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)
        if not (hasattr(estimator, "fit") and (hasattr(estimator, "predict") or will_predict)):
            raise InputError(f"{name} is not a classifier: it needs `fit` and `predict`")
        if hasattr(estimator, "_validate_params") and hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()

    def build(self, settings: FitSettings, features: Features) -> Any:
        from joblib import cpu_count

        estimator = self._create(settings.params)
        # CatBoost heeds no limit on threads but its own.
        for part in filter(is_catboost, parts_of(estimator)):
            if part.get_params().get("thread_count", -1) == -1:
                part.set_params(thread_count=cpu_count())
        return estimator

    def _create(self, params: Mapping[str, Any]) -> Any:
        source, params = self._load(), copy.deepcopy(params)
        if isinstance(source, type) or not hasattr(source, "fit"):
            return source(**params)
        estimator = untrained(source)
        return estimator.set_params(**params) if params else estimator


def _flat_labels(labels: Any) -> list[Any]:
    """As Python objects. NumPy's own `tolist` turns dates in nanoseconds into numbers."""
    import pandas as pd

    return list(pd.Series(np.ravel(labels)).tolist())


def _weight_argument(estimator: Any) -> str:
    from sklearn.ensemble import VotingClassifier
    from sklearn.utils.validation import has_fit_parameter

    if hasattr(estimator, "steps"):
        if any(hasattr(step, "fit_resample") for _, step in estimator.steps):
            raise Unsupported("a pipeline that resamples its rows takes no sample weights")
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_argument(last)}"
    # It hands them on to its members, and from scikit-learn 1.7 on without naming them.
    is_vote = isinstance(estimator, VotingClassifier)
    members = (
        [each for _, each in estimator.estimators if each != "drop"] if is_vote else [estimator]
    )
    if not all(has_fit_parameter(each, "sample_weight") for each in members):
        raise Unsupported(f"{type(estimator).__name__} takes no sample weights")
    return "sample_weight"


def _fit_weighted(estimator: Any, X: Any, y: Any, weights: Floats | None) -> None:
    from sklearn import config_context, get_config
    from sklearn.exceptions import UnsetMetadataPassedError

    given = {} if weights is None else {_weight_argument(estimator): weights}
    if given and get_config()["enable_metadata_routing"]:
        # The weights may be ours, and then the user has set no route for them.
        with suppress(UnsetMetadataPassedError, TypeError):
            estimator.fit(X, y, **given)
            return
    with config_context(enable_metadata_routing=False if given else None):
        estimator.fit(X, y, **given)


class FittedEstimator(FittedModel):
    def __init__(
        self, estimator: Any, inputs: Inputs, names: pd.Index, data: TrainingData, fit: FitSettings
    ) -> None:
        """`names` holds the label that the estimator is to know each present class by."""
        self._estimator, self._inputs, self._classes = estimator, inputs, fit.classes
        self.params = dict(fit.params)
        present, labels = np.unique(data.labels, return_inverse=True)
        # Matched as Python objects, so that a model may answer 1 for True, as XGBoost does.
        self._codes = dict(zip(names.tolist(), present, strict=True))
        _fit_weighted(estimator, inputs(data.features), names.to_numpy()[labels], data.weights)
        self._has_probabilities = hasattr(estimator, "predict_proba")
        order = [self._codes.get(name) for name in _flat_labels(getattr(estimator, "classes_", []))]
        self._columns = np.array(order)
        if self._has_probabilities and set(order) != set(present):
            self._columns = self._columns_by_agreement(data.features, present)
        if data.validation and hasattr(estimator, "staged_predict_proba"):
            self.validation_losses = data.validation_losses(self._stages(data.validation.features))
            self.rounds = len(self.validation_losses)

    def count_rounds(self, features: Features) -> int | None:
        if self.rounds is None and hasattr(self._estimator, "staged_predict_proba"):
            return sum(1 for _ in self._stages(features.take(np.arange(1))))
        return self.rounds

    def probabilities(self, features: Features, trees: int | None = None) -> Floats | None:
        if trees:
            return next(itertools.islice(self._stages(features), trees - 1, None))
        found = self._own_probabilities(features)
        return None if found is None else widened(found, self._columns, self._classes)

    def predict(self, features: Features) -> Labels:
        predicted = _flat_labels(self._estimator.predict(self._inputs(features)))
        if len(predicted) != len(features):
            raise InputError("the model's `predict` must give one label for each row")
        if strange := [label for label in predicted if label not in self._codes]:
            raise InputError(f"the model predicted {strange[0]!r}, which is not one of its classes")
        return np.array([self._codes[label] for label in predicted], dtype=np.int64)

    def importances(self, trees: int | None = None) -> Floats | None:
        return None if trees else self._inputs.importances(self._estimator)

    def all_params(self) -> dict[str, Any]:
        found = self._estimator.get_params() if hasattr(self._estimator, "get_params") else {}
        return {name: repr(value) for name, value in found.items()} or self.params

    def _own_probabilities(self, features: Features) -> Floats | None:
        """In the estimator's order of classes. A model without usable ones can still be scored."""
        if not self._has_probabilities:
            return None
        try:
            found = np.asarray(self._estimator.predict_proba(self._inputs(features)), dtype=float)
        except (AttributeError, NotImplementedError) as error:  # a wrapper of a model without them
            problem = f"raised {error!r}"
        else:
            found = by_class(found[:, 0] if found.shape[1:] == (1,) else found)
            in_range = ((found > -1e-6) & (found < 1 + 1e-6)).all()
            if in_range and found.shape == (len(features), len(self._codes)):
                return found
            problem = "does not give a number from 0 to 1 for each row and class"
        name, self._has_probabilities = type(self._estimator).__name__, False
        warnings.warn(f"{name}.predict_proba {problem}, so it is not used.", stacklevel=1)
        return None

    def _columns_by_agreement(self, features: Features, present: Labels) -> Labels:
        """Without `classes_`, the labels' sorted order is assumed unless `predict` belies it."""
        from scipy.optimize import linear_sum_assignment

        sample = features.take(np.arange(0, len(features), 1 + len(features) // 1000))
        if (found := self._own_probabilities(sample)) is None:
            return present
        codes = np.array([self._codes[name] for name in sorted(self._codes)])
        # Less than a row in all, so that it settles only the columns that never win.
        agreeing = np.equal.outer(codes, present) / (len(present) + 1)
        np.add.at(agreeing, (found.argmax(axis=1), present.searchsorted(self.predict(sample))), 1)
        best = linear_sum_assignment(agreeing, maximize=True)
        return present[best[1]] if agreeing[best].sum() >= 0.95 * len(sample) else codes

    def _stages(self, features: Features) -> Iterator[Floats]:
        stages = self._estimator.staged_predict_proba(self._inputs(features))
        return (widened(stage, self._columns, self._classes) for stage in stages)
