"""Labelled rows, and every way of dividing them. Each respects their groups and times."""

import zlib
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from robustness.errors import InputError
from robustness.learning.features import Encoding, Features, Floats, Labels, Rows

if TYPE_CHECKING:
    from robustness.tables.table import Table

#: The rows to learn from, and the rows to predict.
Fold = tuple[Rows, Rows]

MISSING = -1
_SPARED_ROWS = 20
#: With this share of a class in one group or period, its other rows may be mere noise.
_LONE_SHARE, _FEWEST_LONE = 0.75, 5


def sampler(seed: int) -> np.random.Generator:
    """A stream of its own: a plain seed would pick just the rows that were flipped with it."""
    return np.random.default_rng([seed, zlib.crc32(b"sample")])


def some_rows(count: int, most: int) -> Rows:
    """The same on every call, and in order. Every n-th row could be of one class alone."""
    return np.sort(sampler(0).permutation(count)[:most])


@dataclass(frozen=True, eq=False)
class Examples:
    features: Features
    #: From 0 to `classes` - 1.
    labels: Labels
    classes: int
    groups: NDArray[Any] | None = None
    times: NDArray[Any] | None = None
    weights: Floats | None = None
    #: The right class where someone looked, and MISSING elsewhere.
    checked: Labels | None = None
    #: A column for each annotator or rule: the class that it gave, or MISSING.
    votes: Labels | None = None

    @classmethod
    def of(cls, table: "Table", embeddings: str | None = None) -> "Examples":
        return cls(
            Features(table.features, Encoding.with_text(table.features, embeddings)),
            table.labels.cat.codes.to_numpy(np.int64),
            len(table.labels.cat.categories),
            *(None if each is None else each.to_numpy() for each in (table.groups, table.times)),
        )

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Rows) -> "Examples":
        optional = (self.groups, self.times, self.weights, self.checked, self.votes)
        taken: list[Any] = [None if each is None else each[rows] for each in optional]
        return Examples(self.features.take(rows), self.labels[rows], self.classes, *taken)

    @property
    def weighed_rows(self) -> Rows:
        """Those with a weight above 0. The others are judged, but teach nothing."""
        return np.arange(len(self)) if self.weights is None else np.flatnonzero(self.weights)

    def corrected(self) -> "Examples":
        """With the checked labels in place of those that were given."""
        if self.checked is None:
            return self
        return replace(self, labels=np.where(self.checked == MISSING, self.labels, self.checked))

    def ungrouped(self) -> "Examples":
        return replace(self, groups=None, times=None)

    def homes(self, units: NDArray[Any]) -> dict[int, Any]:
        """For each class that lies mostly in one of these groups or periods, that one."""
        found = {}
        for label in np.flatnonzero(np.bincount(self.labels) >= _FEWEST_LONE):
            names, counts = np.unique(units[self.labels == label], return_counts=True)
            if counts.max() >= _LONE_SHARE * counts.sum():
                found[int(label)] = names[counts.argmax()]
        return found

    def judgeable(self) -> "Examples":
        """Without the groups or times that would hide a whole class from those who judge it."""
        groups, times = self.groups, self.times
        if groups is not None and (homes := self.homes(groups)):
            own = groups.max() + 1 + np.arange(len(self))
            groups = np.where(np.isin(groups, [*homes.values()]), own, groups)
        if times is not None and self.homes(self.parts(3, 0)):
            times = None
        return replace(self, groups=groups, times=times)

    def cut(self, share: float, seed: int, rows: Rows | None = None) -> Fold:
        """About `share` of the rows, and the rest: stratified, by group, or in time."""
        from sklearn.model_selection import train_test_split

        rows = np.arange(len(self)) if rows is None else rows
        some = self.take(rows)
        if some.times is not None:
            latest = some._moments()
            first = latest < np.sort(latest)[min(round(share * len(rows)), len(rows) - 1)]
        elif some.groups is not None:
            first = some._whole_groups(share, seed)
        else:
            counts = np.unique(some.labels, return_counts=True)[1]
            smaller_side = min(share, 1 - share) * len(rows)
            strata = some.labels if counts.min() > 1 and smaller_side >= len(counts) + 1 else None
            return tuple(
                train_test_split(rows, train_size=share, stratify=strata, random_state=seed)
            )
        if first.all() or not first.any():
            what = "groups" if self.times is None else "distinct times"
            raise InputError(f"there are too few {what} to split the rows")
        return rows[first], rows[~first]

    def folds(self, count: int, seed: int) -> list[Fold]:
        """Every row is predicted once. With times, the last fold holds the latest rows."""
        parts = self.parts(count, seed)
        return [(np.flatnonzero(parts != p), np.flatnonzero(parts == p)) for p in np.unique(parts)]

    def forecasts(self, count: int, seed: int) -> list[Fold]:
        """Like `folds`, but rows with times are predicted from earlier ones only."""
        if self.times is None:
            return self.folds(count, seed)
        parts = self.parts(count + 1, seed)
        later = np.unique(parts)[1:]
        return [(np.flatnonzero(parts < p), np.flatnonzero(parts == p)) for p in later]

    def sample(self, rows: Rows, most: int, seed: int) -> Rows:
        """At most `most` of the rows, in the classes' proportions but sparing small classes."""
        if len(rows) <= most:
            return rows
        rows = sampler(seed).permutation(rows)
        rows = rows[np.argsort(self.labels[rows], kind="stable")]
        labels = self.labels[rows]
        rank = np.arange(len(rows)) - np.searchsorted(labels, labels)
        turn = np.where(rank < _SPARED_ROWS, 0, rank / np.bincount(labels)[labels])
        return np.sort(rows[np.argsort(turn, kind="stable")[:most]])

    def grouping(self) -> tuple[Labels, Rows, Rows]:
        """Each group's label (that of its first row) and size, and each row's group."""
        groups = np.arange(len(self)) if self.groups is None else self.groups
        _, first, member, sizes = np.unique(
            groups, return_index=True, return_inverse=True, return_counts=True
        )
        return self.labels[first], sizes, member

    def _moments(self) -> NDArray[Any]:
        """The rows of one group go with its latest row."""
        assert self.times is not None
        _, sizes, member = self.grouping()
        latest = np.full(len(sizes), self.times.min())
        np.maximum.at(latest, member, self.times)
        return latest[member]

    def _whole_groups(self, share: float, seed: int) -> NDArray[np.bool_]:
        """Deal shuffled groups so that each class is cut at `share`."""
        labels, sizes, member = self.grouping()
        order = np.random.default_rng(seed).permutation(len(sizes))
        position = np.empty(len(sizes))
        for label in np.unique(labels):
            alike = order[labels[order] == label]
            position[alike] = _midpoints(sizes[alike]) / sizes[alike].sum()
        order = order[np.argsort(position[order], kind="stable")]
        count = np.searchsorted(_midpoints(sizes[order]), share * len(self))
        return np.isin(member, order[: np.clip(count, 1, max(len(sizes) - 1, 1))])

    def parts(self, count: int, seed: int) -> Labels:
        """Each row's part. No group or moment is cut, and with times the parts are periods."""
        if self.times is not None:
            _, moment, sizes = np.unique(self._moments(), return_inverse=True, return_counts=True)
            parts = (_midpoints(sizes) * count / len(self)).astype(np.int64)[moment]
        else:
            # Dealt like cards, class by class and largest first, so that the parts come out alike.
            labels, sizes, member = self.grouping()
            shuffled = np.random.default_rng(seed).permutation(len(sizes))
            # Stored fits depend on this order of single rows.
            turn = np.argsort(shuffled) if self.groups is None else shuffled
            parts = (np.argsort(np.lexsort((turn, -sizes, labels))) % count)[member]
        # Within one group or one moment, no row is more apart from the others than the next.
        all_one = not np.ptp(parts) and (self.groups is not None or self.times is not None)
        return self.ungrouped().parts(count, seed) if all_one else parts


def _midpoints(sizes: Rows) -> Floats:
    return np.cumsum(sizes) - sizes / 2


def has_vote(votes: Labels) -> NDArray[np.bool_]:
    return np.asarray((votes != MISSING).any(axis=1))
