"""The labels that a cell trains on. A draw depends on the dataset and seed, never on the model."""

import zlib
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from robustness.learning.examples import Examples
from robustness.learning.features import Floats, Labels, array_digest
from robustness.store.store import FitRecord, Store
from robustness.study.cell import CLEAN, REAL, REAL_NOISES, SAME_RATE, Cell
from robustness.study.digest import digest
from robustness.study.plugins import installed_version, load_part
from robustness.study.tabular import TabularStudy
from robustness.tabular import RECIPE, noise
from robustness.tabular.reference import Reference
from robustness.tabular.splits import Split
from robustness.tabular.surrogate import surrogate_probabilities

#: Flipped rows should be this much more doubtful than the rest; an easy dataset cannot reach it.
ACCEPTED_GAP = 0.05

PartName = Literal["train", "validation"]


def generator(seed: int, part: PartName, dataset_rows: int) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(part.encode()), dataset_rows])


class NoisyLabels:
    def __init__(
        self, cell: Cell, split: Split, study: TabularStudy, store: Store, reference: Reference
    ) -> None:
        self._cell = cell
        self._split = split
        self._study = study
        self._store = store
        self._reference = reference

    @cached_property
    def train(self) -> Labels:
        stored = self._reference.noisy_labels(self._cell, self._split)
        return self._draw("train") if stored is None else stored

    @cached_property
    def validation(self) -> Labels:
        """Only early stopping looks at these."""
        return self._draw("validation")

    @property
    def flipped(self) -> NDArray[np.bool_]:
        return self.train != self._split.train.labels

    @property
    def realised_rate(self) -> float:
        return float(self.flipped.mean())

    @property
    def has_exact_rate(self) -> bool:
        """Ours flip an exact share. A user's kind may mean something else by its rate."""
        kind = self._study.noise_by_name.get(self._cell.noise)
        return bool(kind and kind.shipped_name)

    @property
    def digest(self) -> str:
        return array_digest(self.train)

    @property
    def facts(self) -> dict[str, Any]:
        kind = self._study.noise_by_name.get(self._cell.noise)
        if not kind or kind.shipped_name != "instance" or not 0 < self.realised_rate < 1:
            return {"uncertainty_gap": None, "weak_draw": False}
        doubt = 1 - self._surrogate("train").max(axis=1)
        gap = float(doubt[self.flipped].mean() - doubt[~self.flipped].mean())
        return {"uncertainty_gap": gap, "weak_draw": gap < ACCEPTED_GAP}

    def _draw(self, name: PartName) -> Labels:
        cell, dataset = self._cell, self._split.dataset
        part: Examples = getattr(self._split, name)
        if cell.noise == CLEAN:
            return part.labels
        rng = generator(cell.seed, name, len(dataset.examples))
        if cell.noise in REAL_NOISES:
            real = dataset.real_labels(cell.label_set)[getattr(self._split.rows, name)]
            if cell.noise == SAME_RATE:
                rate = float((real != part.labels).mean())
                return noise.symmetric(part.labels, rate, rng, part.classes)
            return real if cell.noise == REAL else noise.same_matrix(part.labels, real, rng)
        assert cell.rate is not None
        kind = self._study.noise_by_name[cell.noise]
        on_request = {
            "X": lambda: part.features.X,
            "surrogate": lambda: self._surrogate(name),
            "_training_labels": lambda: self._split.train.labels,
        }
        function = load_part(kind, self._study.file)
        return noise.apply_noise(
            function, part.labels, cell.rate, rng, part.classes, on_request, kind.params, cell.seed
        )

    def _surrogate(self, name: PartName) -> Floats:
        split, version = self._split, installed_version("scikit-learn")

        def train() -> FitRecord:
            train, validation = surrogate_probabilities(split.train, split.validation.features)
            facts = {"role": "surrogate", "versions": {"scikit-learn": version}}
            return FitRecord(facts, {"train": train, "validation": validation})

        fingerprint = digest("surrogate", RECIPE, split.digest, version)
        return self._store.fit_once(fingerprint, train).arrays[name]
