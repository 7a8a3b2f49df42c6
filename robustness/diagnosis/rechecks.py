"""Files of rows that someone looked at again, one for each round."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from robustness.diagnosis.doubts import doubt_of_checks
from robustness.diagnosis.matching import LEFT_OUT, NO_CLASS, Sheet, class_names
from robustness.errors import InputError, suggest
from robustness.learning.examples import MISSING
from robustness.learning.features import Labels
from robustness.tables.options import ReadOptions
from robustness.tables.remarks import Remarks, counted, listed, quoted
from robustness.tables.sources import read_file
from robustness.tables.table import Table

CHECKED = "checked"
#: The page saves its format's number in this column. A user's own file needs none.
FORMAT_COLUMN, FORMAT = "robustness_format", 1


def read_rounds(paths: Sequence[Path], table: Table, remarks: Remarks) -> list[Labels]:
    """All that was known after each round. A later answer for a row corrects the earlier one."""
    rounds, known = [], np.full(len(table.labels), MISSING)
    for path in paths:
        answers = read_rechecks(path, table, remarks)
        revised = (answers != MISSING) & (known != MISSING) & (answers != known)
        if revised.any():
            first = table.labels.index[revised][0]
            remarks.warnings.append(
                f"In {path.name}: The answer for {counted(revised.sum(), 'row')} differs from an "
                f"earlier file's, and replaces it; the first is row {first}."
            )
        rounds.append(known := np.where(answers == MISSING, known, answers))
    return rounds


def read_rechecks(path: Path, table: Table, remarks: Remarks) -> Labels:
    """Each row's re-checked class, or MISSING."""
    own = Remarks()
    try:
        checked = _matched(Sheet(read_file(path, ReadOptions(), [CHECKED], own), table), own)
    except InputError as error:
        raise InputError(f"--rechecked {path}: {error}") from None
    remarks.add(own, path.name)
    return checked


def _matched(sheet: Sheet, remarks: Remarks) -> Labels:
    names, where = class_names(sheet.table), sheet.raw.where
    labels = sheet.table.labels.cat.codes.to_numpy()
    require_known_format(sheet.texts(name) if (name := sheet.column(FORMAT_COLUMN)) else [])
    if not (column := sheet.column(CHECKED, target := str(sheet.table.labels.name))):
        raise InputError(
            f"add a column named {CHECKED!r} with the right label of each row that you checked. "
            f"The columns are {listed(sheet.raw.columns)}."
        )
    if not sheet.keys:
        raise InputError(f"{sheet.wanted_keys} must say which rows were checked.")
    answers = sheet.codes(column)
    if (answers == NO_CLASS).any():
        text = sheet.texts(column)[line := int((answers == NO_CLASS).argmax())]
        raise InputError(f"{where(line)}: {quoted(text)} is not a class. {suggest(text, names)}")
    if (small := answers == LEFT_OUT).any():
        remarks.warnings.append(
            f"Left out {counted(small.sum(), 're-check')} with a class too small to split "
            f"(--small-classes); the first is {where(int(small.argmax()))}."
        )
    lines = np.flatnonzero(answers >= 0)
    rows, checked = sheet.rows(lines), np.full(len(labels), MISSING)
    is_copy = column != sheet.column(CHECKED) and sheet.repeats_labels(answers[lines], rows)
    if is_copy and (added := sheet.added_labels()):
        raise InputError(
            f"{quoted(column)} only repeats the table's labels, and there are classes in "
            f"{listed(added)} too. Name the column with the right labels {CHECKED!r}."
        )
    given = sheet.texts(name) if (name := sheet.column("given")) else None
    own = sheet.codes(name) if (name := sheet.column(target)) else answers
    for line, row in zip(lines[rows != MISSING], rows[rows != MISSING], strict=True):
        if given and not sheet.may_be(given[line], labels[row]):
            raise InputError(
                f"{where(line)}: the table's label is {quoted(names[labels[row]])}, not "
                f"{quoted(given[line])}. Give the table as it was before the re-check."
            )
        if own[line] >= 0 and own[line] not in (labels[row], answers[line]):
            raise InputError(
                f"{where(line)}: {quoted(names[own[line]])} in {quoted(target)} is neither the "
                f"table's label nor the one in {CHECKED!r}. That column holds the right label, not "
                "a tick, and rows count from 0."
            )
        if checked[row] not in (MISSING, answers[line]):
            raise InputError(f"{where(line)}: this row was listed before, with another label.")
        checked[row] = answers[line]
    known = checked != MISSING
    sheet.require_a_match(rows)
    if not known.any():
        raise InputError("no row of the table has a re-checked label here.")
    if len(absent := lines[rows == MISSING]):
        remarks.warnings.append(
            f"Left out {counted(len(absent), 're-check')} of rows that are not among those "
            f"diagnosed; the first is {where(absent[0])}."
        )
    if doubt := doubt_of_checks(checked, labels):
        remarks.warnings.append(doubt)
    return checked


def require_known_format(cells: Sequence[str]) -> None:
    for text in set(cells):
        if text.isdecimal() and int(text) > FORMAT:
            raise InputError(
                f"it has format {text}, and this pytest-robustness reads up to {FORMAT}. Upgrade "
                "pytest-robustness."
            )
