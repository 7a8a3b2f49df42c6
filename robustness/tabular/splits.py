"""60/20/20 splits: stratified, by group, or in time."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from robustness.errors import InputError
from robustness.learning.examples import Examples
from robustness.learning.features import Rows, array_digest
from robustness.store.records import DatasetFacts

if TYPE_CHECKING:
    from robustness.tabular.dataset import LoadedDataset


class SplitRows(NamedTuple):
    train: Rows
    validation: Rows
    test: Rows


def split_rows(examples: Examples, seed: int) -> SplitRows:
    train, rest = examples.cut(0.6, seed)
    if len(np.unique(examples.labels[train])) < 2:
        raise InputError(f"with seed {seed}, all training rows belong to one class")
    return SplitRows(train, *examples.cut(0.5, seed, rest))


class Split:
    """One seed's view of a dataset. Nothing is read until a part is asked for.

    A `blind` one is stratified by the first real label set, so that no true label shapes it.
    """

    def __init__(self, dataset: "LoadedDataset", seed: int, blind: bool = False) -> None:
        self.dataset = dataset
        self.seed = seed
        self._blind = blind

    @cached_property
    def rows(self) -> SplitRows:
        examples = self.dataset.examples
        if self._blind:
            given = self.dataset.real_labels(self.dataset.entry.label_sets[0])
            examples = replace(examples, labels=given)
        try:
            return split_rows(examples, self.seed)
        except InputError as error:
            raise InputError(f"dataset {self.dataset.entry.name!r}: {error}") from None

    @cached_property
    def train(self) -> Examples:
        return self._encoded.take(self.rows.train)

    @cached_property
    def validation(self) -> Examples:
        return self._encoded.take(self.rows.validation)

    @cached_property
    def test(self) -> Examples:
        return self._encoded.take(self.rows.test)

    @property
    def _encoded(self) -> Examples:
        return self.dataset.encoded_from(self.rows.train)

    @cached_property
    def digest(self) -> str:
        # Not of a text's topics, whose last digits differ between CPUs.
        parts = map(self.dataset.examples.take, self.rows)
        return array_digest(
            *(array for part in parts for array in (part.features.values, part.labels))
        )

    @property
    def facts(self) -> DatasetFacts:
        table, examples = self.dataset.table, self.dataset.examples
        timed, grouped = examples.times is not None, examples.groups is not None
        return DatasetFacts(
            rows=len(examples),
            features=table.features.shape[1],
            classes=examples.classes,
            majority=float(np.bincount(examples.labels).max() / len(examples)),
            notes=list(table.notes),
            warnings=[*table.warnings, *([_ONE_SPLIT] if timed else []), *self._untaught()],
            train_rows=len(self.rows.train),
            test_rows=len(self.rows.test),
            split="time" if timed else "grouped" if grouped else "stratified",
        )

    def _untaught(self) -> Iterator[str]:
        from robustness.tables.remarks import listed  # stored results need no reader of tables

        labels = self.dataset.table.labels
        taught, _, tested = (set(labels.iloc[rows].unique()) for rows in self.rows)
        if unseen := tested - taught:
            yield (
                f"The test rows hold {listed(sorted(map(str, unseen)))}, which no training row "
                "has. That lowers every model's score."
            )


_ONE_SPLIT = (
    "All seeds share one time-ordered split, so intervals and tests cover the noise draws and the "
    "models' randomness, not the choice of test rows."
)
