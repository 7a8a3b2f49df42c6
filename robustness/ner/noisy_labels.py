"""The labels that a cell trains and validates on."""

from functools import cached_property
from typing import Any

import numpy as np

from robustness.ner import simulation
from robustness.ner.corpus import Corpus, Sentence, tags_of
from robustness.ner.metrics import noise_level, noise_statistics
from robustness.ner.tags import Tags
from robustness.study.cell import CLEAN, REAL, Cell
from robustness.study.digest import digest
from robustness.study.ner import CLASS_DEPENDENT


class NoisyLabels:
    """Simulated noise is drawn from the cell's seed, so every encoder and method gets the same."""

    def __init__(self, cell: Cell, corpus: Corpus) -> None:
        self._cell = cell
        self._corpus = corpus

    @property
    def train(self) -> list[Sentence]:
        return self._parts[0]

    @property
    def validation(self) -> list[Sentence]:
        return self._parts[1]

    @cached_property
    def realised_rate(self) -> float:
        """The noise level of the training sentences: 1 - entity F1 against the clean labels."""
        return noise_level(tags_of(self._corpus.train), tags_of(self.train))

    @cached_property
    def digest(self) -> str:
        return digest(tags_of(self.train), tags_of(self.validation))

    @property
    def statistics(self) -> dict[str, Any]:
        return noise_statistics(tags_of(self._corpus.train), tags_of(self.train))

    @cached_property
    def _parts(self) -> tuple[list[Sentence], list[Sentence]]:
        return self._corpus.labelled(self._draw())

    def _draw(self) -> list[Tags]:
        cell, corpus = self._cell, self._corpus
        clean = tags_of([*corpus.train, *corpus.validation])
        if cell.noise == CLEAN:
            return clean
        if cell.noise == REAL:
            return corpus.label_sets[cell.label_set]
        rng = np.random.default_rng([cell.seed, int(digest(cell.noise, cell.label_set), 16)])
        size = len(corpus.train)
        real = corpus.label_sets[cell.label_set][:size] if cell.label_set else []
        if cell.noise == CLASS_DEPENDENT:
            return simulation.class_dependent(clean, real, corpus.types, rng)
        level = cell.rate or noise_level(clean[:size], real)
        return simulation.uniform(clean, level, corpus.types, rng, size)
