"""Random search on one cut of the training rows. Any number of processes can share the trials."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from robustness.learning.examples import Examples
from robustness.learning.features import Labels
from robustness.learning.learners.base import TrainingData
from robustness.learning.metrics import macro_scores
from robustness.learning.trainer import Trainer
from robustness.store.configs import TunedConfig
from robustness.store.store import Store
from robustness.study.tuning import Tuning
from robustness.tabular.fits import FitNames
from robustness.tabular.search import Params, rungs
from robustness.tabular.splits import Split


@dataclass(frozen=True)
class Search:
    key: str
    #: With the study's fixed parameters, to which each candidate adds its own.
    trainer: Trainer
    names: FitNames
    candidates: list[Params]
    settings: Tuning
    split: Split
    train_labels: Callable[[], Labels]
    store: Store

    def best(self) -> TunedConfig:
        """Of candidates with equal scores, the one drawn first wins."""
        standing, scores = list(range(len(self.candidates))), {}
        for rung in rungs(self.settings.search, len(standing)):
            scores = self._scores(standing[: rung.candidates], rung.budget)
            standing = sorted(scores, key=lambda index: (-scores[index], index))
        return TunedConfig(self.key, self.candidates[standing[0]], scores[standing[0]])

    def _scores(self, indices: list[int], budget: float) -> dict[int, float]:
        scores: dict[int, float] = {}
        # Leave a trial that another process has begun until nothing else is left to do.
        for wait in (False, True):
            for index in indices:
                if index not in scores:
                    score = self._score(self.candidates[index], budget, wait)
                    scores |= {} if score is None else {index: score}
        return scores

    def _score(self, candidate: Params, budget: float, wait: bool) -> float | None:
        trainer, examples = self._trial(candidate, budget)
        data, features, labels = (
            TrainingData.of(examples),
            self._rows[1].features,
            self._rows[1].labels,
        )
        fingerprint = self.names(trainer, data, "trial", features.digest, labels.tolist())
        name = f"trials/{self.key}/{fingerprint}"
        with self.store.lock(fingerprint, wait) as held:
            if not held:
                return None
            if (trial := self.store.read_json(name)) is None:
                start = time.process_time()
                predicted = trainer.fit(data).predict(features)
                trial = {
                    "params": candidate,
                    "budget": budget,
                    "macro_f1": macro_scores(labels, predicted)["macro_f1"],
                    "versions": self.names.versions,
                    "cpu_seconds": round(time.process_time() - start, 3),
                }
                self.store.write_json(name, trial)
            return float(trial["macro_f1"])

    def _trial(self, candidate: Params, budget: float) -> tuple[Trainer, Examples]:
        trainer = self.trainer.varied(trees=self.settings.trees).with_params(candidate)
        params, data = trainer.settings.params, self._rows[0]
        if budget == 1:
            return trainer, data
        if trainer.learner.boosts and "learning_rate" in params:
            # Fewer, longer steps. With the rate unchanged, every slow learner would be dropped.
            faster = {**params, "learning_rate": min(params["learning_rate"] / budget, 0.5)}
            trees = max(round(trainer.settings.trees * budget), 1)
            return trainer.varied(params=faster, trees=trees), data
        share = max(budget, min(200 / len(data), 0.9))
        return trainer, data.take(data.ungrouped().cut(share, self.split.seed)[0])

    @cached_property
    def _rows(self) -> list[Examples]:
        """At most `max_rows` training rows, cut 75/25 in the way that the dataset is split."""
        train, seed = replace(self.split.train, labels=self.train_labels()), self.split.seed
        if len(train) > self.settings.max_rows:
            train = train.take(train.ungrouped().cut(self.settings.max_rows / len(train), seed)[0])
        return [train.take(rows) for rows in train.cut(0.75, seed)]
