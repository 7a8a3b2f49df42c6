"""Random search on one cut of the training rows. Any number of processes can share the trials."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from robustness.store.configs import TunedConfig
from robustness.store.store import Store
from robustness.study.tuning import Tuning
from robustness.tabular.encoding import Features, Labels
from robustness.tabular.learners.base import TrainingData
from robustness.tabular.metrics import macro_scores
from robustness.tabular.search import Params, rungs
from robustness.tabular.splits import Split, cut
from robustness.tabular.trainer import Trainer


@dataclass(frozen=True)
class Search:
    key: str
    #: With the study's fixed parameters, to which each candidate adds its own.
    trainer: Trainer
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
        trainer, data = self._trial(candidate, budget)
        features, labels = self._rows[1]
        fingerprint = trainer.fingerprint(data, "trial", features.digest, labels.tolist())
        name = f"trials/{self.key}/{fingerprint}"
        with self.store.lock(fingerprint, wait) as held:
            if not held:
                return None
            if (trial := self.store.read_json(name)) is None:
                start = time.process_time()
                model = trainer.fit(data)
                probabilities = model.probabilities(features)
                predicted = (
                    model.predict(features) if probabilities is None else probabilities.argmax(1)
                )
                trial = {
                    "params": candidate,
                    "budget": budget,
                    "macro_f1": macro_scores(labels, predicted)["macro_f1"],
                    "versions": trainer.learner.versions(),
                    "cpu_seconds": round(time.process_time() - start, 3),
                }
                self.store.write_json(name, trial)
            return float(trial["macro_f1"])

    def _trial(self, candidate: Params, budget: float) -> tuple[Trainer, TrainingData]:
        params, data = {**candidate, **self.trainer.settings.params}, self._rows[0]
        trainer = self.trainer.varied(params=params, trees=self.settings.trees)
        if budget == 1:
            return trainer, data
        if trainer.learner.boosts and "learning_rate" in params:
            # Fewer, longer steps. With the rate unchanged, every slow learner would be dropped.
            faster = params | {"learning_rate": min(params["learning_rate"] / budget, 0.5)}
            trees = max(round(self.settings.trees * budget), 1)
            return trainer.varied(params=faster, trees=trees), data
        everyone = np.arange(len(data.labels))
        some, _ = cut(
            everyone, max(budget, min(200 / len(everyone), 0.9)), data.labels, self.split.seed
        )
        return trainer, replace(data, features=data.features.take(some), labels=data.labels[some])

    @cached_property
    def _rows(self) -> tuple[TrainingData, tuple[Features, Labels]]:
        """At most `max_rows` training rows, cut 75/25 in the way that the dataset is split."""
        train, seed = self.split.train, self.split.seed
        labels = self.train_labels()
        layout = [
            None if each is None else each[train.rows] for each in self.split.groups_and_times
        ]
        rows = np.arange(len(labels))
        if len(rows) > self.settings.max_rows:
            rows, _ = cut(rows, self.settings.max_rows / len(rows), labels, seed)
        fitting, scoring = cut(rows, 0.75, labels, seed, *layout)
        return (
            TrainingData(train.features.take(fitting), labels[fitting]),
            (train.features.take(scoring), labels[scoring]),
        )
