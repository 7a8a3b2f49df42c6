import functools
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np

from robustness.learning.features import Features, Floats
from robustness.learning.learners.base import FitSettings, FittedModel, Learner, TrainingData
from robustness.learning.metrics import widened


class CatBoost(Learner):
    libraries: ClassVar = {"catboost": ("catboost",)}
    gpu_version = 2
    tree_counts = ("iterations", "n_estimators", "num_boost_round", "num_trees")
    spellings: ClassVar = {
        "learning_rate": ["learning_rate", "eta"],
        "depth": ["depth", "max_depth"],
        "min_leaf_rows": ["min_data_in_leaf", "min_child_samples"],
        "row_share": ["subsample"],
        "column_share": ["rsm", "colsample_bylevel"],
        "l2": ["l2_leaf_reg", "reg_lambda"],
    }

    def counts_rows(self, params: Mapping[str, Any], features: Features) -> bool:
        return bool(features.categorical.any())

    def can_use_gpu(self) -> bool:
        return _gpu_count() > 0

    def unused(self, params: Mapping[str, Any], gpu_protocol: bool) -> set[str]:
        """Symmetric trees accept a leaf size and ignore it; a GPU refuses column sampling."""
        is_symmetric = params.get("grow_policy", "SymmetricTree") == "SymmetricTree"
        dropped = {"min_leaf_rows": is_symmetric, "column_share": gpu_protocol}
        return {knob for knob in params if dropped.get(knob)}

    def cautions(self, params: Mapping[str, Any]) -> Iterator[str]:
        yield from super().cautions(params)
        for name in sorted(params.keys() & {"early_stopping_rounds", "od_wait", "od_pval"}):
            yield f"`{name}` has no effect, unlike the mitigation `early_stop`"

    def check_for_gpu(self, params: Mapping[str, Any]) -> None:
        for name in params.keys() & self.spellings["column_share"]:
            raise ValueError(
                f"CatBoost cannot sample columns on a GPU. Leave out `{name}`, or give "
                "--robustness-device=cpu."
            )

    def native_params(self, settings: FitSettings) -> dict[str, Any]:
        unused = self.unused(settings.params, settings.gpu_protocol or settings.gpu is not None)
        params = {name: value for name, value in settings.params.items() if name not in unused}
        binary = settings.classes == 2
        samples_rows = "row_share" in self.set_by(settings.params)
        return {
            **({} if settings.gpu is None else _on_gpu(settings)),
            **({"bootstrap_type": "Bernoulli"} if samples_rows else {}),
            "loss_function": "Logloss" if binary else "MultiClass",
            "iterations": settings.trees,
            # These three defaults move with the tree count or the device. They are pinned to what
            # 500 trees get on a CPU, so that a short fit is the start of a long one.
            "boosting_type": "Plain",
            "max_ctr_complexity": 4,
            "leaf_estimation_iterations": 10 if binary else 1,
            "random_seed": settings.seed,
            "thread_count": settings.threads,
            "logging_level": "Silent",
            "allow_writing_files": False,
            **self.translate(params),
        }

    def fit(self, data: TrainingData, settings: FitSettings) -> FittedModel:
        import catboost

        params, threads = self.native_params(settings), settings.threads
        model = catboost.CatBoostClassifier(**params)
        model.fit(_pool(data.features, threads, label=data.labels, weight=data.weights))
        fitted = FittedCatBoost(model, params, settings.classes)
        if data.validation:
            # Scored afterwards: an `eval_set` would change the automatic learning rate.
            watched = _pool(data.validation.features, threads)
            fitted.validation_losses = data.validation_losses(
                widened(stage, model.classes_, settings.classes)
                for stage in model.staged_predict_proba(watched, thread_count=threads)
            )
        return fitted


class FittedCatBoost(FittedModel):
    def __init__(self, model: Any, params: dict[str, Any], classes: int) -> None:
        self._model = model
        self._classes = classes
        self._threads = params["thread_count"]
        self.params = params
        used = self.all_params()
        self.device = "cuda" if used["task_type"] == "GPU" else "cpu"
        # Shrinking rescales earlier trees, so a prefix is not the model as it stood.
        if not used.get("model_shrink_rate"):
            self.rounds = model.tree_count_

    def probabilities(self, features: Features, trees: int | None = None) -> Floats:
        pool = _pool(features, self._threads)
        found = self._model.predict_proba(pool, ntree_end=trees or 0, thread_count=self._threads)
        return widened(found, self._model.classes_, self._classes)

    def importances(self, trees: int | None = None) -> Floats:
        """CatBoost has no gain; this is its own default, the change in predictions."""
        model = self._model
        if trees:
            model = model.copy()
            model.shrink(trees)
        return np.asarray(
            model.get_feature_importance(type="PredictionValuesChange", thread_count=self._threads)
        )

    def all_params(self) -> dict[str, Any]:
        return dict(self._model.get_all_params())


def _on_gpu(settings: FitSettings) -> dict[str, Any]:
    """With a CPU's defaults, where a GPU has others."""
    return {
        "task_type": "GPU",
        "devices": str(settings.gpu),
        "max_bin" if "max_bin" in settings.params else "border_count": 254,
        "bootstrap_type": "MVS" if settings.classes == 2 else "Bayesian",
    }


@functools.cache
def _gpu_count() -> int:
    from catboost.utils import get_gpu_device_count

    return int(get_gpu_device_count())


def _pool(features: Features, threads: int, **targets: Any) -> Any:
    import catboost
    import pandas as pd

    # CatBoost refuses NaN in a category, so missing gets a code of its own.
    columns = {
        f"f{index}": np.nan_to_num(column, nan=-1).astype(np.int32) if categorical else column
        for index, (column, categorical) in enumerate(
            zip(features.values.T, features.categorical, strict=True)
        )
    }
    categories = np.flatnonzero(features.categorical).tolist()
    return catboost.Pool(
        pd.DataFrame(columns), cat_features=categories, thread_count=threads, **targets
    )
