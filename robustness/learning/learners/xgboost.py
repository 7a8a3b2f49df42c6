import json
import re
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np

from robustness.learning.features import Features, Floats
from robustness.learning.learners.base import FitSettings, FittedModel, Learner, TrainingData
from robustness.learning.metrics import by_class


class XGBoost(Learner):
    libraries: ClassVar = {"xgboost": ("xgboost", "xgboost-cpu")}
    takes_loss = True
    tree_counts = ("n_estimators", "num_boost_round")
    spellings: ClassVar = {
        "learning_rate": ["learning_rate", "eta"],
        "depth": ["max_depth"],
        "min_leaf_rows": ["min_child_weight"],
        "row_share": ["subsample"],
        "column_share": ["colsample_bytree"],
        "l2": ["reg_lambda", "lambda"],
    }

    def can_use_gpu(self) -> bool:
        import xgboost

        return bool(xgboost.build_info()["USE_CUDA"])

    def check(self, params: Mapping[str, Any], columns: int = 2, classes: int = 2) -> None:
        import xgboost

        # Another model's verbosity is global, and would silence the warning.
        with warnings.catch_warnings(record=True) as caught, xgboost.config_context(verbosity=1):
            warnings.simplefilter("always")
            super().check(params, columns, classes)
        for warning in caught:
            if unused := re.search(r"Parameters: \{(.*)\} are not used", str(warning.message)):
                raise ValueError(f"unknown parameter {unused[1].strip()}")

    def cautions(self, params: Mapping[str, Any]) -> Iterator[str]:
        yield from super().cautions(params)
        if params.get("verbosity") == 0:
            yield "`verbosity = 0` hides the parameters that XGBoost ignores"

    def native_params(self, settings: FitSettings) -> dict[str, Any]:
        classes = settings.classes
        # `min_child_weight` sums hessians. This is what a row adds while all classes are even.
        row_hessian = 0.25 if classes == 2 else 2 * (classes - 1) / classes**2
        rows = settings.params.get("min_leaf_rows")
        leaf = {"min_child_weight": rows * row_hessian} if rows else {}
        multiclass = {"objective": "multi:softprob", "num_class": classes}
        is_softmax = classes > 2 or "num_class" in settings.params
        return {
            **({"objective": "binary:logistic"} if classes == 2 else multiclass),
            **({} if settings.params.get("booster") == "gblinear" else {"tree_method": "hist"}),
            "device": "cpu" if settings.gpu is None else f"cuda:{settings.gpu}",
            "nthread": settings.threads,
            "seed": settings.seed,
            **self.translate(settings.params, **leaf),
            "eval_metric": "mlogloss" if is_softmax else "logloss",
        }

    def fit(self, data: TrainingData, settings: FitSettings) -> FittedModel:
        import xgboost

        params = self.native_params(settings)
        train = _matrix(data.features, settings.threads, label=data.labels, weight=data.weights)
        data.refuse_with_loss(settings.params, {"objective", "scale_pos_weight"})
        if data.loss:
            # Under a custom objective it would not start from the class shares, as it does now.
            plain = FittedXGBoost(xgboost.train(params, train, 1), params, {})
            params["base_score"] = plain.all_params()["learner_model_param"]["base_score"]
        watched = []
        if held := data.validation:
            rows = _matrix(held.features, settings.threads, label=held.labels, weight=held.weights)
            watched = [(rows, "validation")]
        history: dict[str, Any] = {}
        booster = xgboost.train(
            params,
            train,
            settings.trees,
            evals=watched,
            # The objective named in the parameters still turns margins into probabilities.
            obj=data.objective(2) if data.loss else None,
            evals_result=history,
            verbose_eval=False,
        )
        return FittedXGBoost(booster, params, history)


class FittedXGBoost(FittedModel):
    def __init__(self, booster: Any, params: dict[str, Any], history: dict[str, Any]) -> None:
        self._booster = booster
        self.params = params
        self.device = self.all_params()["generic_param"]["device"].partition(":")[0]
        # DART rescales earlier trees, so a prefix is not the model as it stood.
        if params.get("booster", "gbtree") == "gbtree" and not params.get("rate_drop"):
            self.rounds = booster.num_boosted_rounds()
        if history:
            self.validation_losses = np.array([*history["validation"].values()][-1])

    def probabilities(self, features: Features, trees: int | None = None) -> Floats:
        matrix = _matrix(features, self.params["nthread"])
        return by_class(self._booster.predict(matrix, iteration_range=(0, trees or 0)))

    def importances(self, trees: int | None = None) -> Floats | None:
        if self.params.get("booster") == "gblinear":
            return None
        booster = self._booster[:trees] if trees else self._booster
        gains = booster.get_score(importance_type="total_gain")
        return np.array([gains.get(f"f{index}", 0.0) for index in range(booster.num_features())])

    def all_params(self) -> dict[str, Any]:
        return dict(json.loads(self._booster.save_config())["learner"])


def _matrix(features: Features, threads: int, **targets: Any) -> Any:
    import xgboost

    types = ["c" if categorical else "q" for categorical in features.categorical]
    return xgboost.DMatrix(
        features.values, feature_types=types, enable_categorical=True, nthread=threads, **targets
    )
