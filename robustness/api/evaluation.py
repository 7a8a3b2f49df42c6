"""How much one model loses to one kind of noise."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from robustness.analysis.statistics import estimate
from robustness.api.corruption import draw, noise_kind
from robustness.api.inputs import Classes, require_same_rows, take
from robustness.api.user_model import Trained, library_versions, require_classifier, train
from robustness.errors import InputError, suggest
from robustness.store.saved_run import SavedCell
from robustness.study.cell import CLEAN
from robustness.tabular import metrics
from robustness.tabular.encoding import Labels, Rows, array_digest
from robustness.tabular.noise import NoiseKind
from robustness.tabular.splits import cut

TRAINING_SHARE = 0.8


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Means over the seeds. The score is macro-F1 on held-out rows with their labels untouched."""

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
        return float(self._values(metric).mean())

    def interval(self, metric: str = "degradation") -> tuple[float, float]:
        """The mean's 95% interval, widened because the seeds' splits overlap. NaN for one seed."""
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

    `seeds` is a count or the seeds themselves. Rows with the same value in `groups` stay on one
    side of each split. Nothing is cached, and `model` itself is never fitted.
    """
    require_classifier(model)
    kind, classes = noise_kind(noise, rate), Classes.of(y)
    require_same_rows("X", X, len(classes.codes))
    if groups is not None:
        require_same_rows("groups", groups, len(classes.codes))
        groups = pd.factorize(pd.Series(groups), use_na_sentinel=False)[0]
    name = noise if isinstance(noise, str) else getattr(noise, "__name__", "custom")
    cells, rows = [], {}
    for seed in _seed_list(seeds):
        everyone = np.arange(len(classes.codes))
        trial = _Trial(
            model, X, classes, seed, *cut(everyone, TRAINING_SHARE, classes.codes, seed, groups)
        )
        labels = draw(kind, trial.truth, len(classes.values), rate, seed, take(X, trial.train_rows))
        clean_fit = trial.train(trial.truth)
        clean = trial.cell(CLEAN, 0.0, trial.truth, clean_fit, None)
        noisy = trial.cell(name, float(rate), labels, trial.train(labels), clean_fit)
        noisy.metrics["degradation"] = clean.value("score") - noisy.value("score")
        cells += [clean, noisy]
        extras = {
            "clean_score": clean.value("score"),
            "realised_rate": (labels != trial.truth).mean(),
        }
        rows[seed] = noisy.metrics | extras
    per_seed = pd.DataFrame.from_dict(rows, orient="index", dtype=float).rename_axis("seed")
    first = ["score", "clean_score", "degradation", "realised_rate"]
    per_seed = per_seed[[*first, *per_seed.columns.drop(first)]]
    return Evaluation(type(model).__name__, name, rate, per_seed, cells, library_versions(model))


def _seed_list(seeds: int | Iterable[int]) -> list[int]:
    listed = list(seeds if isinstance(seeds, Iterable) else range(seeds))
    if not listed or len(set(listed)) < len(listed) or not all(0 <= s < 2**31 for s in listed):
        raise InputError(
            f"seeds is a count from 1, or different whole numbers from 0, not {seeds!r}"
        )
    return [int(seed) for seed in listed]


@dataclass(frozen=True)
class _Trial:
    """One seed's split."""

    model: Any
    X: Any
    classes: Classes
    seed: int
    train_rows: Rows
    test_rows: Rows

    @property
    def truth(self) -> Labels:
        return self.classes.codes[self.train_rows]

    def train(self, labels: Labels) -> Trained:
        return train(self.model, take(self.X, self.train_rows), labels, self.classes, self.seed)

    def cell(
        self, noise: str, rate: float, labels: Labels, fit: Trained, clean_fit: Trained | None
    ) -> SavedCell:
        truth, test = self.classes.codes[self.test_rows], take(self.X, self.test_rows)
        values: dict[str, float | None] = {**metrics.macro_scores(truth, fit.predict(test))}
        values |= dict.fromkeys(("ece", "mislabel_auprc", "importance_stability"))
        if (on_test := fit.probabilities(test)) is not None:
            values["ece"] = metrics.calibration_error(truth, on_test.argmax(1), on_test.max(1))
        if clean_fit:
            if (on_train := fit.probabilities(take(self.X, self.train_rows))) is not None:
                losses = metrics.row_losses(on_train, labels)
                values["mislabel_auprc"] = metrics.mislabel_auprc(labels != self.truth, losses)
            before, after = clean_fit.importances, fit.importances
            if before is not None and after is not None and before.shape == after.shape:
                values["importance_stability"] = metrics.importance_stability(before, after)
        return SavedCell(
            dataset="",
            model=type(self.model).__name__,
            noise=noise,
            rate=rate,
            seed=self.seed,
            split=array_digest(self.train_rows, self.test_rows, self.classes.codes),
            flips=array_digest(labels),
            metrics={"score": values["macro_f1"], **values},
        )
