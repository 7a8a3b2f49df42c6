"""How much one model loses to one kind of noise."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from robustness.analysis.statistics import estimate
from robustness.api.corruption import draw, noise_kind
from robustness.api.inputs import Classes, user_learner
from robustness.errors import InputError, suggest
from robustness.learning.copies import global_seed, parts_of
from robustness.learning.examples import Examples
from robustness.learning.features import Features, Rows, array_digest
from robustness.learning.learners.base import FitSettings
from robustness.learning.mitigations import declaration
from robustness.learning.mitigations.auto import auto
from robustness.learning.scoring import Outputs, outputs_of, score
from robustness.learning.trainer import Trainer
from robustness.learning.training import Training
from robustness.store.saved_run import SavedCell
from robustness.study.cell import CLEAN
from robustness.tabular.noise import NoiseKind

TRAINING_SHARE = 0.8


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Means over the seeds. The score is macro-F1 on held-out rows with their labels untouched.

    `evaluate` returns one, and its docstring has an example.
    """

    model: str
    noise: str
    rate: float
    #: A row for each seed: score, clean_score, degradation, realised_rate and each metric.
    per_seed: pd.DataFrame
    _cells: list[SavedCell] = field(default_factory=list)
    _versions: dict[str, str] = field(default_factory=dict)

    @property
    def score(self) -> float:
        return self.mean("score")

    @property
    def clean_score(self) -> float:
        return self.mean("clean_score")

    @property
    def degradation(self) -> float:
        """The score after training on clean labels, less the score after training on noisy ones."""
        return self.mean("degradation")

    def mean(self, metric: str) -> float:
        """The mean of `metric`, a column of `per_seed`."""
        return float(self._values(metric).mean())

    def interval(self, metric: str = "degradation") -> tuple[float, float]:
        """The 95% interval of `metric`, widened as the seeds' splits overlap. NaN for one seed."""
        found = estimate(self._values(metric), overlap=(1 - TRAINING_SHARE) / TRAINING_SHARE)
        return found.low, found.high

    def __repr__(self) -> str:
        low, high = self.interval()
        spread = "" if np.isnan(low) else f" [{low:.3f}, {high:.3f}]"
        return (
            f"<{self.model} under {self.noise} {self.rate:g}: macro-F1 {self.clean_score:.3f} -> "
            f"{self.score:.3f}, degradation {self.degradation:.3f}{spread}>"
        )

    def _values(self, metric: str) -> pd.Series:
        if metric not in self.per_seed:
            raise InputError(f"unknown metric {metric!r}. {suggest(metric, self.per_seed.columns)}")
        return self.per_seed[metric]


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    noise: str | NoiseKind = "symmetric",
    rate: float = 0.2,
    *,
    seeds: int | Iterable[int] = 5,
    groups: Any = None,
) -> Evaluation:
    """Train copies of `model` on clean and on noisy labels, on one 80/20 split for each seed.

    Args:
        model: A classifier with `fit` and `predict`. Only copies of it are fitted, uncached.
        X: The rows, in any form that the model takes.
        y: Their labels, which are taken to be right.
        noise: A name that `corrupt` takes, or a function of your own.
        rate: The share of the training labels to flip.
        seeds: A count, or the seeds themselves.
        groups: Rows with the same value here stay on one side of each split.

    >>> from sklearn.datasets import load_wine
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> evaluate(DecisionTreeClassifier(), *load_wine(return_X_y=True), rate=0.4).degradation > 0.2
    True
    """
    kind, classes = noise_kind(noise, rate), Classes.of(y)
    learner, examples = user_learner(model, classes), classes.examples(X, groups)
    if X is None:
        raise InputError("X must hold the rows' features, not None")
    # Of built-in types, since they travel between processes and into saved runs.
    name = str.__str__(noise if isinstance(noise, str) else getattr(noise, "__name__", "custom"))
    rate = float(str(rate) if isinstance(rate, np.floating) else rate)
    with _in_our_words(model, "cannot be evaluated"):
        learner.check({})
    cells, rows = [], {}
    for seed in _seed_list(seeds):
        split = examples.cut(TRAINING_SHARE, seed)
        train, test = map(_as_seen_by(model, examples, split[0]).take, split)
        if not np.ptp(train.labels):
            raise InputError(f"with seed {seed}, all training rows belong to one class")
        noisy = replace(train, labels=draw(kind, train, rate, seed))
        trainer, clean = Trainer(learner, FitSettings(examples.classes, 0, seed)), None
        for label, share, given in ((CLEAN, 0.0, train), (name, rate, noisy)):
            flipped = given.labels != train.labels
            with _in_our_words(model, f"failed on the {label} labels of seed {seed}"):
                outputs = _trained_and_asked(Training(trainer, given), test.features)
            values = score(outputs, test.labels, flipped, clean).values
            point = ("", type(model).__name__, label, share, seed)
            parts, flips = array_digest(*split, examples.labels), array_digest(given.labels)
            metrics = {"score": values["macro_f1"], **values}
            cells.append(SavedCell(*point, split=parts, flips=flips, metrics=metrics))
            clean = outputs
        before, after = (cell.value("score") for cell in cells[-2:])
        cells[-1].metrics["degradation"] = before - after
        rows[seed] = cells[-1].metrics | {"clean_score": before, "realised_rate": flipped.mean()}
    per_seed = pd.DataFrame.from_dict(rows, orient="index", dtype=float).rename_axis("seed")
    first = ["score", "clean_score", "degradation", "realised_rate"]
    per_seed = per_seed[[*first, *per_seed.columns.drop(first)]]
    return Evaluation(type(model).__name__, name, rate, per_seed, cells, _versions(model))


def _trained_and_asked(training: Training, test: Features) -> Outputs:
    with global_seed(training.seed):
        return outputs_of(training.fit(), training.examples, test)


@contextmanager
def _in_our_words(model: Any, what: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # a user's model may raise anything
        reason = " ".join([str(error), *getattr(error, "__notes__", [])])
        raise InputError(
            f"{type(model).__name__} {what}: {type(error).__name__}: {reason}"
        ) from error


def _as_seen_by(model: Any, examples: Examples, train: Rows) -> Examples:
    """A model of precomputed kernels or distances takes a column for each training row."""
    from sklearn.utils import _safe_indexing, get_tags, indexable

    if not (isinstance(model, BaseEstimator) and get_tags(model).input_tags.pairwise):
        return examples
    [X] = indexable(examples.features.X)
    if np.shape(X) != (len(examples), len(examples)):
        raise InputError(f"{type(model).__name__} takes a square matrix, not {np.shape(X)}")
    X = np.asarray(X) if isinstance(X, list) else X
    return replace(examples, features=Features(_safe_indexing(X, train, axis=1)))


def _seed_list(seeds: int | Iterable[int]) -> list[int]:
    listed = list(range(seeds)) if isinstance(seeds, Integral) else []
    listed = list(seeds) if isinstance(seeds, Iterable) else listed
    valid = all(
        isinstance(seed, Real) and seed % 1 == 0 and 0 <= int(seed) < 2**31 for seed in listed
    )
    if not listed or not valid or len(set(listed)) < len(listed):
        raise InputError(
            f"seeds is a count from 1, or different whole numbers from 0, not {seeds!r}"
        )
    return [int(seed) for seed in listed]


def _versions(model: Any) -> dict[str, str]:
    kinds = (kind for part in parts_of(model) for kind in type(part).__mro__)
    packages = {kind.__module__.partition(".")[0] for kind in kinds}
    if "robustness" in packages:
        packages.update(declaration(auto).libraries)
    return {
        "scikit-learn" if package == "sklearn" else package: str(version)
        for package in sorted(packages | {"numpy", "sklearn"})
        if (version := getattr(sys.modules.get(package), "__version__", None))
    }
