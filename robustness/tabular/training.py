"""What a mitigation works with: the noisy training rows, and fits that are never done twice."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from robustness.errors import Unsupported
from robustness.store.store import FitRecord, Store
from robustness.tabular.encoding import Features, Floats, Labels, array_digest
from robustness.tabular.learners.base import FittedModel, TrainingData
from robustness.tabular.losses import GeneralisedCrossEntropy
from robustness.tabular.metrics import row_losses
from robustness.tabular.trainer import Trainer


@dataclass(frozen=True)
class Fit:
    fingerprint: str
    record: FitRecord

    @property
    def losses(self) -> Floats:
        """Each training row's log-loss against its noisy label."""
        if "train_loss" not in self.record.arrays:
            raise Unsupported("the model gives no probabilities")
        return self.record.arrays["train_loss"].astype(float)

    @property
    def predicted(self) -> Labels:
        """The class predicted for each training row."""
        return self.record.arrays["train_predicted"].astype(np.int64)


@dataclass(frozen=True)
class Readings:
    """What can be read off the plain fit at earlier rounds."""

    validation: tuple[Features, Labels]
    pilot_trees: int = 100
    patience: int = 50


def best_round(losses: Floats, patience: int) -> int:
    """How many rounds early stopping keeps: the best before `patience` rounds bring no gain."""
    best = 0
    for current, loss in enumerate(losses):
        if loss < losses[best]:
            best = current
        elif current - best >= patience:
            break
    return best + 1


class Training:
    """A mitigation takes one of these and returns one of its fits, which is then scored.

    `X`, `labels`, `classes`, `rate`, `seed` and the methods are its public face.
    """

    def __init__(
        self,
        trainer: Trainer,
        features: Features,
        labels: Labels,
        test: Features,
        store: Store,
        *,
        rate: float | None = None,
        readings: Readings | None = None,
    ) -> None:
        self.labels = labels.copy()
        self.labels.flags.writeable = False
        self.classes = trainer.settings.classes
        #: The true noise rate, which only a benchmark knows.
        self.rate = rate
        self.seed = trainer.settings.seed
        #: Fingerprints of the fits that were asked for, in order.
        self.used: list[str] = []
        self._trainer = trainer
        self._data = TrainingData(features, self.labels)
        self._test = test
        self._store = store
        self._readings = readings

    @property
    def X(self) -> pd.DataFrame:
        return self._data.features.frame

    def fit(
        self,
        *,
        labels: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        keep: ArrayLike | None = None,
        loss: GeneralisedCrossEntropy | None = None,
    ) -> Fit:
        """Train in full: on other `labels`, with row `weights`, or on the rows marked in `keep`.

        XGBoost and LightGBM can also take another `loss`.
        """
        if labels is None and weights is None and keep is None and loss is None:
            return self._read_off_plain_fit("whole")
        if loss and not self._trainer.learner.takes_loss:
            raise Unsupported("only XGBoost and LightGBM take another loss")
        data = replace(self._changed(labels, weights, keep), loss=loss)
        fingerprint = self._fingerprint(data, "whole", *([repr(loss)] if loss else []))
        self.used.append(fingerprint)
        return Fit(
            fingerprint, self._store.fit_once(fingerprint, lambda: self._record(*self._train(data)))
        )

    def pilot(self) -> Fit:
        """The plain fit after its first `pilot_trees` rounds; all of it if it has no rounds."""
        return self._read_off_plain_fit("pilot")

    def early_stopped(self) -> Fit:
        """The plain fit at the round where log-loss on the noisy validation labels was best."""
        fit = self._read_off_plain_fit("early stop")
        if not fit.record.arrays:
            raise Unsupported("the model gives no staged predictions")
        return fit

    def out_of_fold(self, folds: int = 5) -> Floats:
        """Class probabilities for each training row, from fits that did not see the row."""
        order = np.random.default_rng(self.seed).permutation(len(self.labels))
        order = order[np.argsort(self.labels[order], kind="stable")]
        probabilities = np.empty((len(order), self.classes))
        for fold in range(folds):
            held_out = np.sort(order[fold::folds])
            probabilities[held_out] = self._held_out_probabilities(held_out)
        return probabilities

    def _held_out_probabilities(self, rows: NDArray[np.int64]) -> Floats:
        data = self._changed(None, None, ~np.isin(np.arange(len(self.labels)), rows))
        features = self._data.features.take(rows)

        def train() -> FitRecord:
            model, seconds = self._train(data)
            probabilities = model.probabilities(features)
            if probabilities is None:
                raise Unsupported("the model gives no probabilities")
            facts = self._facts(model, seconds) | {"role": "fold"}
            return FitRecord(facts, {"probabilities": probabilities.astype(np.float32)})

        self.used.append(self._trainer.fingerprint(data, "fold", features.digest))
        return self._store.fit_once(self.used[-1], train).arrays["probabilities"]

    def _read_off_plain_fit(self, reading: str) -> Fit:
        names = {"whole": self._fingerprint(self._data, "whole")}
        if readings := self._readings:
            watched = [readings.validation[0].digest, array_digest(readings.validation[1])]
            names["pilot"] = self._fingerprint(self._data, "pilot", readings.pilot_trees)
            names["early stop"] = self._fingerprint(self._data, "stop", readings.patience, watched)
        if reading not in names:
            raise Unsupported(f"the {reading} needs validation rows")
        self.used.append(names[reading])
        if (record := self._store.read_fit(names[reading])) is None:
            with self._store.lock(names["whole"]):
                record = self._store.read_fit(names[reading]) or self._plain_fit(names)[reading]
        return Fit(names[reading], record)

    def _plain_fit(self, names: dict[str, str]) -> dict[str, FitRecord]:
        readings = self._readings
        model, seconds = self._train(
            replace(self._data, validation=readings.validation if readings else None)
        )
        whole = self._record(model, seconds)
        records = {}
        if readings:
            origin = {"role": "reading", "read_off": names["whole"], "cpu_seconds": 0.0}
            records["pilot"] = FitRecord(whole.facts | origin, whole.arrays)
            records["early stop"] = FitRecord(origin)
            if model.rounds and model.validation_losses is not None:
                stop = best_round(model.validation_losses, readings.patience)
                for name, trees in (("pilot", readings.pilot_trees), ("early stop", stop)):
                    read = self._record(model, 0.0, trees) if trees < model.rounds else whole
                    records[name] = FitRecord(read.facts | origin, read.arrays)
        # Written last: once the whole fit is stored, a kill can no longer lose its readings.
        records["whole"] = whole
        for name, record in records.items():
            if self._store.read_fit(names[name]) is None:
                self._store.write_fit(names[name], record)
        return records

    def _changed(
        self, labels: ArrayLike | None, weights: ArrayLike | None, keep: ArrayLike | None
    ) -> TrainingData:
        for name, values in (("labels", labels), ("weights", weights), ("keep", keep)):
            if values is not None and np.shape(values) != self.labels.shape:
                raise ValueError(f"`{name}` needs one value for each of {len(self.labels)} rows")
        rows = np.arange(len(self.labels)) if keep is None else np.flatnonzero(keep)
        return TrainingData(
            self._data.features if keep is None else self._data.features.take(rows),
            np.asarray(self.labels if labels is None else labels, dtype=np.int64)[rows],
            None if weights is None else np.asarray(weights, dtype=float)[rows],
        )

    def _fingerprint(self, data: TrainingData, *reading: object) -> str:
        scored_on = [self._data.features.digest, array_digest(self.labels), self._test.digest]
        return self._trainer.fingerprint(data, scored_on, reading)

    def _train(self, data: TrainingData) -> tuple[FittedModel, float]:
        start = time.process_time()
        return self._trainer.fit(data), time.process_time() - start

    def _facts(self, model: FittedModel, seconds: float) -> dict[str, Any]:
        return {
            "role": "fit",
            "device": model.device,
            "params": model.params,
            "all_params": model.all_params(),
            "versions": self._trainer.learner.versions(),
            "threads": self._trainer.settings.threads,
            "cpu_seconds": round(seconds, 3),
        }

    def _record(self, model: FittedModel, seconds: float, trees: int | None = None) -> FitRecord:
        arrays: dict[str, NDArray[Any]] = {"train_label": self.labels.astype(np.int32)}
        for part, features in (("train", self._data.features), ("test", self._test)):
            probabilities = model.probabilities(features, trees)
            predicted = (
                model.predict(features) if probabilities is None else probabilities.argmax(1)
            )
            arrays[f"{part}_predicted"] = predicted.astype(np.int32)
            if probabilities is not None and part == "train":
                arrays["train_loss"] = row_losses(probabilities, self.labels).astype(np.float32)
            elif probabilities is not None:
                arrays["test_confidence"] = probabilities.max(axis=1).astype(np.float32)
        if (importances := model.importances(trees)) is not None:
            arrays["importances"] = importances
        return FitRecord(self._facts(model, seconds) | {"trees": trees or model.rounds}, arrays)
