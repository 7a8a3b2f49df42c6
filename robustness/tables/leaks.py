"""Warns of single columns that give the label away."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa

from robustness.tables.names import words
from robustness.tables.remarks import Remarks, listed
from robustness.tables.table import Table, is_free_text

_SAMPLE = 20_000
_LABEL_WORDS = re.compile("label|class$|target|truth|gold|annotat|rater|pred(ict|$)|noisy")
_ANY_COLUMN_MAY_HOLD = re.compile(r"(?i)[-+\d.]+|.|yes|no|true|false|low|medium|high|none|other")


def warn_of_leaks(table: Table, left_out: Mapping[str, pa.Array], remarks: Remarks) -> None:
    """`left_out` holds the text of id and free-text columns, by the file's data rows."""
    # No plain seed, whose order would list the rows that `corrupt` flips with it first.
    rows = np.random.default_rng([0, 1]).permutation(len(table.labels))[:_SAMPLE]
    labels = table.labels.iloc[rows]
    predictors, copies = [], []
    few = labels.iloc[:500]
    for name, column in table.features.items():
        if is_free_text(column):
            if _spells_out(column[few.index].fillna("").tolist(), few):
                predictors.append(str(name))
        elif _predicts(sample := column.iloc[rows], labels):
            predictors.append(str(name))
        elif _is_another_labelling(sample, labels):
            copies.append(str(name))
    how = " with --drop" if remarks.name_options else ""
    advice = f"If that is not known when you predict, leave it out{how}."
    if predictors:
        remarks.warnings.append(
            f"One column alone gives the label away, or nearly: {listed(predictors)}. {advice}"
        )
    if copies:
        remarks.warnings.append(
            f"Another version of the label, which gives it away in part, seems to be in "
            f"{listed(copies)}. {advice}"
        )
    cells = {name: text.take(few.index.to_numpy()).to_pylist() for name, text in left_out.items()}
    if spelt := [name for name in cells if _spells_out(cells[name], few)]:
        remarks.warnings.append(
            f"The text of {listed(spelt)} gives the label away. It is not used here; keep it out "
            "of your own features too."
        )


def _predicts(column: pd.Series, labels: pd.Series) -> bool:
    """Whether, with the rows sorted by the column, the label changes far less than by chance."""
    categorical = column.dtype == "category"
    values = (column.cat.codes if categorical else column).to_numpy()
    order = np.argsort(values, kind="stable")
    codes = labels.cat.codes.to_numpy()[order]
    changed = codes[1:] != codes[:-1]
    shares = np.bincount(codes) / len(codes)
    if categorical:
        changed = changed[np.diff(values[order]) == 0]
    unavoidable = 0 if categorical else np.count_nonzero(shares) - 1
    by_chance = len(changed) * (1 - shares @ shares)
    enough = by_chance >= 8 and 2 * len(changed) > len(codes)
    return bool(enough and changed.sum() - unavoidable <= 0.1 * by_chance)


def _is_another_labelling(column: pd.Series, labels: pd.Series) -> bool:
    """Whether the column holds the classes' names, and agrees with the label beyond chance."""
    classes = list(labels.cat.categories)
    named_so = any(_LABEL_WORDS.match(word) for word in words(str(column.name)))
    named_so |= set(words(str(labels.name))) < set(words(str(column.name)))
    if not named_so and all(map(_ANY_COLUMN_MAY_HOLD.fullmatch, classes)):
        return False
    codes, values = pd.factorize(column)
    if not 0 < len(values) <= 2 * len(classes):
        return False
    places = {_spelling(label): place for place, label in enumerate(classes)}
    theirs = np.array([places.get(_spelling(value), -1) for value in values])[codes[codes >= 0]]
    ours = labels.cat.codes.to_numpy()[codes >= 0]
    shares = np.bincount(ours, minlength=len(classes)) / len(ours)
    chance = np.where(theirs >= 0, shares[theirs], 0).mean()
    beyond_chance = np.mean(theirs == ours) - chance > 0.25 * (1 - chance)
    return bool(beyond_chance and np.mean(theirs >= 0) > 0.9)


def _spelling(label: object) -> str:
    return str(label).removesuffix(".0").casefold()


def _spells_out(texts: list[str | None], labels: pd.Series) -> bool:
    cells = [(cell or "").casefold() for cell in texts]
    names = [label.casefold() for label in labels]
    own = np.mean([name in cell for name, cell in zip(names, cells, strict=True)])
    anothers = [
        name in cell
        for name, cell, its in zip(names[1:], cells, names, strict=False)
        if name != its
    ]
    return bool(anothers and own - np.mean(anothers) > 0.5)
