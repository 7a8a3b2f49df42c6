"""Which rows can be split fairly: duplicates, and classes too small for every part."""

from dataclasses import replace

import numpy as np
import pandas as pd

from robustness.errors import InputError
from robustness.tables.options import SMALLEST_CLASS, ReadOptions
from robustness.tables.remarks import Remarks, counted, listed, quoted
from robustness.tables.table import Table, is_free_text

MERGED_CLASS = "(small classes)"


class TooLittleData(InputError):
    """The file was read, but it leaves nothing to learn from."""


def select(table: Table, kept: np.ndarray | pd.Series) -> Table:
    if kept.all():
        return table
    return replace(
        table,
        features=table.features[kept],
        labels=table.labels[kept],
        noisy_labels={name: labels[kept] for name, labels in table.noisy_labels.items()},
        ids=None if table.ids is None else table.ids[kept],
        groups=None if table.groups is None else table.groups[kept],
        times=None if table.times is None else table.times[kept],
    )


def drop_duplicates(table: Table, remarks: Remarks) -> Table:
    """Rows whose labels differ are no duplicates: they are the evidence of noise."""
    others = [table.labels, *table.noisy_labels.values(), table.groups, table.times]
    compared = [row_codes(table.features), *(each for each in others if each is not None)]
    repeated = pd.concat(compared, axis=1, ignore_index=True).duplicated()
    if repeated.any():
        remarks.notes.append(f"Left out {counted(repeated.sum(), 'duplicate row')}.")
    return select(table, ~repeated)


def group_duplicates(table: Table, options: ReadOptions, remarks: Remarks) -> Table:
    codes = row_codes(table.features)
    sizes = np.bincount(codes)
    if len(sizes) == len(codes):
        return table
    found = (
        f"Found {counted(len(codes) - len(sizes), 'duplicate row')}, with an earlier row's features"
    )
    if disputed := (
        table.labels.cat.codes != table.labels.cat.codes.groupby(codes).transform("first")
    ).sum():
        found += f" ({disputed:,} with another label)"
    # With few possible rows, equal ones are different cases, and new data will have them too.
    by_nature = len(sizes) < len(codes) / 4 or sizes.max() > max(len(codes) / 10, 3)
    if options.duplicates == "keep":
        outcome = "They were kept, and can land on both sides of a split"
    elif table.groups is not None or table.times is not None:
        outcome = "They were kept, and splits follow the group or time column alone"
    elif by_nature or codes.groupby(table.labels, observed=True).nunique().min() < SMALLEST_CLASS:
        outcome = "Too few rows differ to keep equal ones together, so each is split on its own"
    else:
        outcome = "Equal rows stay on the same side of every split"
        table = replace(table, groups=codes)
    remarks.notes.append(f"{found}. {outcome} (--duplicates).")
    return table


def row_codes(features: pd.DataFrame) -> pd.Series:
    """Equal for equal rows, and independent of the order of rows."""
    hashes = np.zeros(len(features), np.uint64)
    for place, (_, column) in enumerate(features.items(), 1):
        if place % 16 == 0 and len(pd.unique(hashes)) == len(hashes):
            break  # Every row differs already.
        column = column.astype("category") if is_free_text(column) else column
        values = column.cat.codes if column.dtype == "category" else column.fillna(np.inf) + 0.0
        hashes = pd.util.hash_array(hashes * np.uint64(31) + pd.util.hash_array(values.to_numpy()))
    return pd.Series(np.unique(hashes, return_inverse=True)[1], features.index)


def settle_classes(table: Table, options: ReadOptions, remarks: Remarks) -> Table:
    """Leaves only classes that can be split, and gives every label column the same ones."""
    least = f"fewer than {options.min_class_rows} rows"
    if table.groups is not None:
        least += f" or {SMALLEST_CLASS} groups"
    small = _small_classes(table, options)
    if small and options.small_classes == "refuse":
        raise InputError(f"some classes have {least}: {listed(small)}.")
    if len(small) > 1 and options.small_classes == "merge":
        remarks.notes.append(f"Classes with {least} became {MERGED_CLASS!r}: {listed(small)}.")
        noisy = {name: _merged(labels, small) for name, labels in table.noisy_labels.items()}
        table = replace(table, labels=_merged(table.labels, small), noisy_labels=noisy)
        table = replace(table, small_classes=tuple(small))
    warnings: list[str] = []
    # Leaving out rows for one reason can make another class too small.
    while True:
        table = _with_shared_classes(table, warnings)
        small = _small_classes(table, options)
        if len(table.labels.cat.categories) - len(small) < 2:
            raise TooLittleData(
                f"two classes large enough to split are needed, but these have {least}: "
                f"{listed(small)}."
            )
        if not small:
            remarks.warnings.extend(warnings)
            return table
        kept = ~table.labels.isin(small)
        warnings.append(
            f"Left out {counted((~kept).sum(), 'row')} in classes too small to split, with {least}:"
            f" {listed(small)} (--small-classes)."
        )
        table = replace(select(table, kept), small_classes=(*table.small_classes, *small))


def _small_classes(table: Table, options: ReadOptions) -> list[str]:
    small = table.labels.groupby(table.labels, observed=True).size() < options.min_class_rows
    if table.groups is not None:
        small |= table.groups.groupby(table.labels, observed=True).nunique() < SMALLEST_CLASS
    return list(small.index[small])


def _merged(labels: pd.Series, small: list[str]) -> pd.Series:
    classes = dict.fromkeys([*labels.cat.categories, MERGED_CLASS])
    return labels.cat.set_categories(list(classes)).mask(labels.isin(small), MERGED_CLASS)


def _with_shared_classes(table: Table, warnings: list[str]) -> Table:
    for name in table.noisy_labels:
        labels = table.noisy_labels[name]
        known = labels.isin(table.labels.unique())
        if not known.all():
            unknown = f"no class of {quoted(str(table.labels.name))}: "
            unknown += listed(sorted(labels[~known].unique()))
            if known.mean() < 0.5:
                raise InputError(f"most labels in column {quoted(name)} are {unknown}.")
            warnings.append(
                f"Left out {counted((~known).sum(), 'row')} whose {quoted(name)} is {unknown}."
            )
            return _with_shared_classes(select(table, known), warnings)
    labels = table.labels.cat.remove_unused_categories()
    classes = labels.cat.categories
    noisy = {name: each.cat.set_categories(classes) for name, each in table.noisy_labels.items()}
    return replace(table, labels=labels, noisy_labels=noisy)
