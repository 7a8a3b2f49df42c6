"""The store as a cache round each fit of a `Training`, so that none is done twice."""

import contextlib
import functools
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from robustness.errors import Unsupported
from robustness.learning.copies import global_seed_if_alone
from robustness.learning.examples import Fold
from robustness.learning.features import Features, Floats, Labels, array_digest
from robustness.learning.learners.base import TrainingData
from robustness.learning.scoring import outputs_of
from robustness.learning.trainer import Trainer
from robustness.learning.training import Fit, Predictor, Stage, Training
from robustness.store.store import FitRecord, Store
from robustness.study.digest import digest
from robustness.tabular import RECIPE


@dataclass(frozen=True)
class FitNames:
    """Fingerprints the fits of one model."""

    #: Tells this model from others: its name among ours, or its import path.
    identity: list[Any]
    versions: Mapping[str, str]

    def __call__(self, trainer: Trainer, data: TrainingData, *outputs: object) -> str:
        # Which GPU does the work changes nothing.
        settings = vars(trainer.settings) | {"gpu": trainer.settings.gpu is not None}
        model = digest(RECIPE, self.identity, settings, self.versions)
        return digest(model, data.features.digest, array_digest(data.labels, data.weights), outputs)


class StoredFit(Fit):
    """A record holds no model. One is trained again only if it is asked about other rows."""

    def __init__(self, fingerprint: str, record: FitRecord, train: Callable[[], Fit]) -> None:
        self.fingerprint, self.record, self._train = fingerprint, record, train
        self.trees = record.facts["trees"] if record.facts["role"] == "reading" else None

    def probabilities(self, rows: Any) -> Floats:
        return self._train().probabilities(rows)

    def answers(self, features: Features) -> Labels:
        return self._train().answers(features)

    @property
    def losses(self) -> Floats:
        if "train_loss" not in self.record.arrays:
            raise Unsupported("the model gives no probabilities")
        return self.record.arrays["train_loss"].astype(float)

    @property
    def predicted(self) -> Labels:
        return self.record.arrays["train_predicted"].astype(np.int64)


@dataclass(eq=False, kw_only=True)
class StoredTraining(Training):
    test: Features
    store: Store
    names: FitNames
    #: Fingerprints of the fits that were asked for, in order.
    used: list[str] = field(default_factory=list)
    used_folds: bool = False
    #: Names the cell and the mitigation's code, which a loss that it brings is part of.
    code: Mapping[str, str] = field(default_factory=dict)
    #: A list, so that a copy of this training shares it.
    rate_reads: list[float | None] = field(default_factory=list)

    @property
    def rate(self) -> float | None:
        self.rate_reads.append(self.true_rate)
        return self.true_rate

    def stored(self, predictor: Predictor, cell: str) -> tuple[str, FitRecord]:
        """The record of what a mitigation returned. A predictor of its own is named by its cell."""
        if isinstance(predictor, StoredFit):
            return predictor.fingerprint, predictor.record
        name = digest("predictor", cell)
        return name, self.store.fit_once(name, lambda: self._record(lambda: predictor))

    def _fit(self, trainer: Trainer, data: TrainingData) -> StoredFit:
        loss = [repr(data.loss), "from the plain fit's start"] if data.loss else []
        if data.loss and not type(data.loss).__module__.startswith("robustness."):
            # A user's `repr` may leave out what tells two losses apart, so none shares a fit.
            loss = [digest(self.code, len(self.used))]
        name = self._name(trainer, data, "whole", *loss)
        train = functools.cache(lambda: Training._fit(self, trainer, data))
        self.used.append(name)
        return StoredFit(name, self.store.fit_once(name, lambda: self._record(train)), train)

    def _plain(self, stage: Stage) -> StoredFit:
        names = self._stage_names
        self.used.append(names[stage])
        if (record := self.store.read_fit(names[stage])) is None:
            with self.store.lock(names["whole"]):
                record = self.store.read_fit(names[stage]) or self._write_stages()[stage]
        if not record.arrays:
            raise Unsupported("the model gives no staged predictions")
        return StoredFit(names[stage], record, lambda: Training._plain(self, stage))

    def _held_out(self, fold: Fold) -> Floats:
        self.used_folds = True
        train, held_out = map(self.examples.take, fold)

        def record() -> FitRecord:
            start = time.process_time()
            fit = Training._fit(self, self.trainer, TrainingData.of(train))
            facts = self._facts(fit, start) | {"role": "fold"}
            probabilities = fit.probabilities(held_out.features).astype(np.float32)
            return FitRecord(facts, {"probabilities": probabilities})

        name = self.names(self.trainer, TrainingData.of(train), "fold", held_out.features.digest)
        self.used.append(name)
        return self.store.fit_once(name, record).arrays["probabilities"]

    @functools.cached_property
    def _stage_names(self) -> dict[Stage, str]:
        """Only the cells that a mitigation builds on have validation rows, and earlier stages."""
        stages: dict[Stage, list[Any]] = {"whole": []}
        if rows := self.validation:
            watched = [rows.features.digest, array_digest(rows.labels)]
            stages |= {"pilot": [self.pilot_trees], "stop": [self.patience, watched]}
        data = TrainingData.of(self.examples)
        return {each: self._name(self.trainer, data, each, *rest) for each, rest in stages.items()}

    def _write_stages(self) -> dict[Stage, FitRecord]:
        names, records = self._stage_names, {}
        whole = self._record(lambda: Training._plain(self, "whole"))
        origin = {"role": "reading", "read_off": names["whole"], "cpu_seconds": 0.0}
        for stage in [*names][1:]:
            records[stage] = FitRecord(origin)
            with contextlib.suppress(Unsupported):
                fit = Training._plain(self, stage)
                read = self._record(lambda: fit) if fit.trees else whole  # noqa: B023
                records[stage] = FitRecord(read.facts | origin, read.arrays)
        # Written last: once the whole fit is stored, a kill can no longer lose its stages.
        records["whole"] = whole
        for stage, record in records.items():
            if self.store.read_fit(names[stage]) is None:
                self.store.write_fit(names[stage], record)
        return records

    def _name(self, trainer: Trainer, data: TrainingData, *stage: object) -> str:
        scored_on = [self.examples.features.digest, array_digest(self.labels), self.test.digest]
        return self.names(trainer, data, scored_on, stage)

    def _facts(self, fit: Predictor, start: float) -> dict[str, Any]:
        model = fit.model if isinstance(fit, Fit) else None
        device = "cpu" if self.trainer.settings.gpu is None else "cuda"
        return {
            "role": "fit",
            "device": model.device if model else device,
            "params": model.params if model else dict(self.trainer.settings.params),
            "all_params": model.all_params() if model else {},
            "trees": fit.trees or fit.model.rounds if isinstance(fit, Fit) else None,
            "versions": self.names.versions,
            "threads": self.trainer.settings.threads,
            "cpu_seconds": round(time.process_time() - start, 3),
        }

    def _record(self, train: Callable[[], Predictor]) -> FitRecord:
        start = time.process_time()
        facts = self._facts(fit := train(), start)
        as_given = replace(self.examples, labels=self.labels)  # a mitigation may edit its copy
        with global_seed_if_alone(self.seed):
            arrays = dict(outputs_of(fit, as_given, self.test))
        for name in arrays.keys() - {"importances"}:
            arrays[name] = arrays[name].astype(f"{arrays[name].dtype.kind}4")
        return FitRecord(facts, arrays)
