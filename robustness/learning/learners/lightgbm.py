import contextlib
import io
import re
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from robustness.learning.features import Features, Floats
from robustness.learning.learners.base import (
    KNOBS,
    METRIC_NAMES,
    FitSettings,
    FittedModel,
    Learner,
    TrainingData,
    leaves,
)
from robustness.learning.losses import margins_to_probabilities
from robustness.learning.metrics import by_class

_OF_ITS_OWN_LOSS = {
    *("objective", "sigmoid", "scale_pos_weight", "is_unbalance", "unbalance", "unbalanced_sets"),
    *("pos_bagging_fraction", "neg_bagging_fraction"),
}


class LightGBM(Learner):
    libraries: ClassVar = {"lightgbm": ("lightgbm",)}
    takes_loss = True
    tree_counts: ClassVar = {
        *("num_iterations", "num_iteration", "n_iter", "num_tree", "num_trees", "num_round"),
        *("num_rounds", "nrounds", "num_boost_round", "n_estimators", "max_iter"),
    }
    spellings: ClassVar = {
        "learning_rate": ["learning_rate", "eta", "shrinkage_rate"],
        "depth": ["max_depth"],
        "min_leaf_rows": ["min_data_in_leaf", "min_child_samples", "min_data", "min_samples_leaf"],
        "row_share": ["bagging_fraction", "subsample", "sub_row", "bagging"],
        "column_share": ["feature_fraction", "colsample_bytree", "sub_feature"],
        "l2": ["lambda_l2", "reg_lambda", "lambda", "l2_regularization"],
    }

    def check(self, params: Mapping[str, Any], columns: int = 2, classes: int = 2) -> None:
        log, heard = io.StringIO(), {"verbosity": 0} if params.keys() - KNOBS else {}
        with contextlib.redirect_stdout(log):
            super().check({**params, **heard}, columns, classes)
        if ignored := re.search(
            r"Unknown parameter: .*|\w+ is set.* will be ignored", log.getvalue()
        ):
            raise ValueError(ignored[0])

    def native_params(self, settings: FitSettings) -> dict[str, Any]:
        multiclass = {"objective": "multiclass", "num_class": settings.classes}
        params = {name: each for name, each in settings.params.items() if name not in METRIC_NAMES}
        given = self.set_by(params)
        # Without a frequency, a share of rows is ignored.
        needs_frequency = "row_share" in given and "subsample_freq" not in given
        return {
            **({"bagging_freq": 1} if needs_frequency else {}),
            **({"objective": "binary"} if settings.classes == 2 else multiclass),
            "num_threads": settings.threads,
            "seed": settings.seed,
            # Otherwise a timing run picks the histogram layout, and sums come out in another order.
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
            **self.translate(params, **leaves(params, "num_leaves")),
        }

    def fit(self, data: TrainingData, settings: FitSettings) -> FittedModel:
        import lightgbm

        params = self.native_params(settings)
        data.refuse_with_loss(settings.params, _OF_ITS_OWN_LOSS)
        train = lightgbm.Dataset(
            data.features.values,
            data.labels,
            weight=data.weights,
            categorical_feature=np.flatnonzero(data.features.categorical).tolist(),
            params=params,
        )
        start = None
        # It fails on a custom objective if no column can be split, when no loss would matter.
        if data.loss and any(map(train.construct().feature_num_bin, range(train.num_feature()))):
            params["objective"], start = "custom", _start(data, settings)
            train.set_init_score(np.squeeze(np.tile(start, (len(data.labels), 1))))
        watched = []
        if held := data.validation:
            watched = [train.create_valid(held.features.values, held.labels, held.weights)]
        history: dict[str, Any] = {}
        step = data.objective(settings.classes / (settings.classes - 1))
        booster = lightgbm.train(
            params | {"objective": step} if start is not None else params,
            train,
            settings.trees,
            valid_sets=watched,
            callbacks=[lightgbm.record_evaluation(history)],
            # Saves writing the model out as text and parsing it again.
            keep_training_booster=True,
        )
        return FittedLightGBM(booster, params, history, start)


def _start(data: TrainingData, settings: FitSettings) -> Floats:
    """The margins that LightGBM starts from under its own loss. Under another it starts from 0."""
    counts = np.bincount(data.labels, data.weights, settings.classes)
    margins = np.log(np.maximum(counts / counts.sum(), 1e-15))
    margins *= settings.params.get("boost_from_average", True)
    return np.diff(margins) if settings.classes == 2 else margins


class FittedLightGBM(FittedModel):
    def __init__(
        self, booster: Any, params: dict[str, Any], history: dict[str, Any], start: Floats | None
    ) -> None:
        self._booster, self._start = booster, start
        self.params = params
        # DART rescales earlier trees, so a prefix is not the model as it stood.
        if "dart" not in params.values():
            self.rounds = booster.current_iteration()
        if history:
            self.validation_losses = np.array([*history["valid_0"].values()][-1])

    def probabilities(self, features: Features, trees: int | None = None) -> Floats:
        threads = self.params["num_threads"]
        outputs = self._booster.predict(features.values, num_iteration=trees, num_threads=threads)
        if self._start is None:
            return by_class(outputs)
        return margins_to_probabilities(outputs + self._start)

    def importances(self, trees: int | None = None) -> Floats:
        return np.asarray(self._booster.feature_importance("gain", iteration=trees), dtype=float)
