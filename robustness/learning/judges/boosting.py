"""LightGBM in folds that all stop at one round, before they start to learn the wrong labels."""

from typing import Any

import lightgbm
import numpy as np

from robustness.learning.features import Floats
from robustness.learning.judges.judge import Judge, Lesson
from robustness.learning.judges.views import Views
from robustness.learning.learners.base import FitSettings
from robustness.learning.learners.estimator import MAX_ONE_HOT_LEVELS
from robustness.learning.learners.lightgbm import LightGBM
from robustness.learning.metrics import by_class

#: It grows a tree for each class in each round, and beyond this adds little to the forest.
MOST_CLASSES = 8
_PARAMS = {
    "learning_rate": 0.15,
    "num_leaves": 16,
    "max_bin": 63,
    "column_share": 0.6,
    "l2": 3,
    "min_leaf_rows": 10,
}
#: For categories with more levels than the other judges see. LightGBM would pass over rare ones.
_MANY_LEVELS = {"cat_smooth": 2, "min_data_per_group": 10}


class Boosting(Judge):
    def __init__(self, lesson: Lesson) -> None:
        views, examples, folds = lesson.views, lesson.examples, lesson.folds(4)
        categories = np.flatnonzero(views.categorical).tolist()
        levels = max((len(np.unique(views.columns[:, each])) for each in categories), default=0)
        params = _PARAMS | (_MANY_LEVELS if levels > MAX_ONE_HOT_LEVELS else {})
        fitted: Any = lightgbm.cv(
            LightGBM().native_params(FitSettings(examples.classes, 0, lesson.seed, params)),
            lightgbm.Dataset(
                views.columns,
                examples.labels,
                weight=lesson.weights,
                categorical_feature=categories,
            ),
            num_boost_round=150,
            folds=folds,
            callbacks=[lightgbm.early_stopping(10, verbose=False)],
            return_cvbooster=True,
        )["cvbooster"]
        self._boosters = [booster.free_dataset() for booster in fitted.boosters]
        self._rounds = fitted.best_iteration
        self.held_out = np.empty((len(examples), examples.classes))
        for booster, (_, rows) in zip(self._boosters, folds, strict=True):
            self.held_out[rows] = self._opinion(booster, views.columns[rows])

    def __call__(self, views: Views) -> Floats:
        return np.mean([self._opinion(each, views.columns) for each in self._boosters], axis=0)

    def _opinion(self, booster: Any, columns: Floats) -> Floats:
        return by_class(booster.predict(columns, num_iteration=self._rounds, num_threads=1))
