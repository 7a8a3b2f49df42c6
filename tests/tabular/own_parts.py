"""Users' models, mitigations and noise, for the studies of `test_own_parts.py`."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import GaussianNB

from robustness.learning.losses import TargetLoss


def cautious():
    return FixedThresholdClassifier(GaussianNB(var_smoothing=0.1), threshold=0.8)


def weighing_class_1():
    return LogisticRegression(class_weight={0: 1, 1: 1000, 2: 1, 3: 1}, max_iter=1000)


def without_class_1(training):
    return training.fit(keep=training.labels != 1)


@dataclass(frozen=True, repr=False)
class Softened(TargetLoss):
    doubt: float

    def targets(self, probabilities, labels):
        return (1 - self.doubt) * np.eye(2)[labels] + self.doubt / 2

    def __repr__(self):
        return "Softened(...)"  # as NumPy shortens a long array


def softened(training, doubts):
    return [training.fit(loss=Softened(doubt)) for doubt in doubts][-1]


def in_place(training):
    training.examples.labels[:50] = 0
    return training.fit(labels=training.examples.labels)


def copied(training):
    return training.fit(labels=np.r_[[0] * 50, training.labels[50:]])


def refit_when_stopped(training):
    return training.fit(trees=training.early_stopped().trees)


def guessing(training):
    return SimpleNamespace(probabilities=lambda rows: np.random.dirichlet([1, 1], len(rows)))


def coin_flips(labels, rate, rng):
    return labels ^ (np.random.random(len(labels)) < rate)


def numpy_params(training):
    return training.fit(
        params={"feature_contri": list(np.ones(30, np.float32)), "max_bin": np.int64(9)}
    )
