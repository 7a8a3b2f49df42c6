import warnings
from typing import Any

import numpy as np

from robustness.errors import Unsupported
from robustness.learning.features import Floats, Labels, Rows
from robustness.learning.mitigations import mitigation
from robustness.learning.mitigations.prune import without_absent
from robustness.learning.training import Fit, Training


@mitigation(version=1, libraries=["cleanlab"], cost=5)
def clean_learning(training: Training) -> Fit:
    """cleanlab's `CleanLearning` with its defaults (Northcutt, Jiang and Chuang, 2021).

    Unlike `prune` it spares ten rows of each class, and weights each class up for what it lost.
    It gets the shared five folds as `pred_probs`, since its own would split groups and periods.
    That leaves it nothing to draw at random, so its seed, which is a global one, stays unset.
    """
    from cleanlab.classification import CleanLearning

    if not np.ptp(training.labels):
        return training.fit()
    labels, probabilities = without_absent(training.labels, training.out_of_fold())
    model = _ByRowNumber(training)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "May not flag all label issues|When X and pred_probs")
        cleaner = CleanLearning(model, find_label_issues_kwargs={"n_jobs": 1})
        cleaner.fit(np.arange(len(labels)), labels, pred_probs=probabilities)
    return model.fitted


class _ByRowNumber:
    """The training's model as a classifier whose X is row numbers, so that its fit is cached."""

    def __init__(self, training: Training) -> None:
        self._training = training

    def fit(self, rows: Rows, labels: Labels, sample_weight: Floats) -> None:
        weights = np.zeros(len(self._training.labels))
        weights[rows] = sample_weight
        try:
            self.fitted = self._training.fit(keep=weights > 0, weights=weights)
        except Unsupported:  # as cleanlab treats a model without `sample_weight`
            self.fitted = self._training.fit(keep=weights > 0)

    def predict_proba(self, rows: Rows) -> Floats:
        return self.fitted.probabilities(self._training.examples.features.take(rows))

    def predict(self, rows: Rows) -> Any:
        return self.predict_proba(rows).argmax(axis=1)
