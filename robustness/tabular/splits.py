"""60/20/20 splits: stratified, by group, or in time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robustness.errors import InputError
from robustness.tabular.dataset import Dataset
from robustness.tabular.encoding import Features, Labels, Rows, array_digest


class SplitRows(NamedTuple):
    train: Rows
    validation: Rows
    test: Rows


def cut(
    rows: Rows,
    share: float,
    labels: Labels,
    seed: int,
    groups: NDArray[Any] | None = None,
    times: NDArray[Any] | None = None,
) -> tuple[Rows, Rows]:
    """About `share` of the rows, and the rest. The other arrays cover the whole table."""
    from sklearn.model_selection import train_test_split

    if times is not None:
        # Rows of one moment, or of one group, go with its latest row.
        latest = times[rows]
        if groups is not None:
            _, member = np.unique(groups[rows], return_inverse=True)
            by_group = np.full(member.max() + 1, latest.min())
            np.maximum.at(by_group, member, latest)
            latest = by_group[member]
        first = latest < np.sort(latest)[min(round(share * len(rows)), len(rows) - 1)]
    elif groups is not None:
        first = _whole_groups(groups[rows], labels[rows], share, seed)
    else:
        counts = np.bincount(labels[rows])
        smaller_side = min(share, 1 - share) * len(rows)
        can_stratify = counts[counts > 0].min() > 1 and smaller_side >= np.count_nonzero(counts) + 1
        strata = labels[rows] if can_stratify else None
        head, tail = train_test_split(rows, train_size=share, stratify=strata, random_state=seed)
        return head, tail
    if first.all() or not first.any():
        what = "groups" if times is None else "distinct times"
        raise InputError(f"there are too few {what} to split the rows three ways")
    return rows[first], rows[~first]


def split_rows(
    labels: Labels, seed: int, groups: NDArray[Any] | None = None, times: NDArray[Any] | None = None
) -> SplitRows:
    train, rest = cut(np.arange(len(labels)), 0.6, labels, seed, groups, times)
    if len(np.unique(labels[train])) < 2:
        raise InputError(f"with seed {seed}, all training rows belong to one class")
    return SplitRows(train, *cut(rest, 0.5, labels, seed, groups, times))


def _whole_groups(
    groups: NDArray[Any], labels: Labels, share: float, seed: int
) -> NDArray[np.bool_]:
    """Deal shuffled groups so that each class, read from a group's first row, is cut at `share`."""
    _, first_row, member, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    order = np.random.default_rng(seed).permutation(len(sizes))
    position = np.empty(len(sizes))
    for label in np.unique(labels[first_row]):
        alike = order[labels[first_row][order] == label]
        position[alike] = (np.cumsum(sizes[alike]) - sizes[alike] / 2) / sizes[alike].sum()
    order = order[np.argsort(position[order], kind="stable")]
    midpoints = np.cumsum(sizes[order]) - sizes[order] / 2
    count = np.clip(np.searchsorted(midpoints, share * len(groups)), 1, max(len(sizes) - 1, 1))
    return np.isin(member, order[:count])


@dataclass(frozen=True, eq=False)
class Part:
    rows: Rows
    features: Features
    labels: Labels


class Split:
    """One seed's view of a dataset. Nothing is read until a part is asked for."""

    def __init__(self, dataset: Dataset, seed: int) -> None:
        self.dataset = dataset
        self.seed = seed

    @cached_property
    def rows(self) -> SplitRows:
        try:
            return split_rows(self.dataset.labels, self.seed, *self.groups_and_times)
        except InputError as error:
            message = str(error)
            named = f"dataset {self.dataset.entry.name!r}: "
            raise InputError(message if message.startswith(named) else named + message) from None

    @cached_property
    def train(self) -> Part:
        return self._part(self.rows.train)

    @cached_property
    def validation(self) -> Part:
        return self._part(self.rows.validation)

    @cached_property
    def test(self) -> Part:
        return self._part(self.rows.test)

    @cached_property
    def digest(self) -> str:
        parts = (self.train, self.validation, self.test)
        return array_digest(
            *(array for part in parts for array in (part.features.values, part.labels))
        )

    @property
    def groups_and_times(self) -> tuple[NDArray[Any] | None, NDArray[Any] | None]:
        groups, times = self.dataset.table.groups, self.dataset.table.times
        return (
            None if groups is None else groups.to_numpy(),
            None if times is None else times.to_numpy(),
        )

    @property
    def facts(self) -> dict[str, Any]:
        groups, times = self.groups_and_times
        kind = "time" if times is not None else "stratified" if groups is None else "grouped"
        sizes = {"train_rows": len(self.rows.train), "test_rows": len(self.rows.test)}
        facts = {**self.dataset.facts, **sizes, "split": kind}
        if kind == "time":
            facts["warnings"] = [*facts["warnings"], _ONE_SPLIT]
        return facts

    def _part(self, rows: Rows) -> Part:
        return Part(rows, self.dataset.features.take(rows), self.dataset.labels[rows])


_ONE_SPLIT = (
    "All seeds share one time-ordered split, so intervals and tests cover the noise draws and the "
    "models' randomness, not the choice of test rows."
)
