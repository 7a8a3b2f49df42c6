"""Files of rows that someone looked at again, one for each round."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from robustness.diagnosis.contents import CONTENT, Contents
from robustness.diagnosis.doubts import doubt_of_checks
from robustness.diagnosis.matching import LEFT_OUT, NO_CLASS, ROW, Sheet, class_names
from robustness.errors import InputError, suggest
from robustness.learning.examples import MISSING
from robustness.learning.features import Labels, Rows
from robustness.tables.options import ReadOptions
from robustness.tables.remarks import Remarks, counted, listed, quoted
from robustness.tables.sources import read_file
from robustness.tables.table import Table

CHECKED = "checked"
#: The page saves its format's number in this column. A user's own file needs none.
FORMAT_COLUMN, FORMAT = "robustness_format", 1


@dataclass(frozen=True)
class Answers:
    #: Each row's re-checked class, or MISSING, also where that class was left out.
    checked: Labels
    #: By a row's place, its answer as the table spells it, also for a class too small to be kept.
    names: dict[int, str]
    #: The same by their number for rows that were not diagnosed, such as those without a label.
    others: dict[int, str]


def read_rounds(
    paths: Sequence[Path], table: Table, remarks: Remarks, contents: Contents | None = None
) -> list[Answers]:
    """All that was known after each round. A later answer for a row corrects the earlier one."""
    rounds, known = [], Answers(np.full(len(table.labels), MISSING), {}, {})
    for path in paths:
        new = read_rechecks(path, table, remarks, contents)
        revised = table.labels.index[_revised(known.names, new.names)].tolist()
        if revised := revised + _revised(known.others, new.others):
            remarks.warnings.append(
                f"In {path.name}: The answer for {counted(len(revised), 'row')} differs from an "
                f"earlier file's, and replaces it; the first is row {min(revised)}."
            )
        checked, answered = known.checked.copy(), list(new.names)
        checked[answered] = new.checked[answered]
        known = Answers(checked, known.names | new.names, known.others | new.others)
        rounds.append(known)
    numbers = [int(m[1]) for path in paths if (m := re.fullmatch(r"rechecked-(\d\d)", path.stem))]
    if max(numbers, default=0) > len(paths):
        remarks.warnings.append(
            f"There seem to have been {max(numbers)} rounds, and --rechecked names "
            f"{counted(len(paths), 'file')}. Only the files that are named count."
        )
    return rounds


def _revised(old: dict[int, str], new: dict[int, str]) -> list[int]:
    return [row for row, name in new.items() if old.get(row, name) != name]


def read_rechecks(
    path: Path, table: Table, remarks: Remarks, contents: Contents | None = None
) -> Answers:
    """By the table's `contents`, the page's answers find rows that have moved and have no id."""
    own = Remarks(name_options=False)
    try:
        answers = _matched(
            Sheet(read_file(path, ReadOptions(), [CHECKED], own), table), contents, own
        )
    except InputError as error:
        raise InputError(f"--rechecked {path}: {error}") from None
    remarks.add(own, path.name)
    return answers


def _matched(sheet: Sheet, contents: Contents | None, remarks: Remarks) -> Answers:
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
    answers, texts = _answers(sheet, column, remarks), sheet.texts(column)
    lines, checked = np.flatnonzero(answers != MISSING), np.full(len(labels), MISSING)
    rows, spelt = sheet.rows(lines), {}
    if contents and (digests := sheet.column(CONTENT)) and sheet.keys == [sheet.column(ROW)]:
        rows = contents.located(rows, np.array(sheet.texts(digests))[lines].tolist(), remarks)
    is_copy = column != sheet.column(CHECKED) and sheet.repeats_labels(answers[lines], rows)
    if is_copy and (added := sheet.added_labels()):
        raise InputError(
            f"{quoted(column)} only repeats the table's labels, and there are classes in "
            f"{listed(added)} too. Name the column with the right labels {CHECKED!r}."
        )
    given = sheet.texts(name) if (name := sheet.column("given")) else None
    own = sheet.codes(name) if (name := sheet.column(target)) else answers
    for line, row in zip(lines[rows != MISSING], rows[rows != MISSING], strict=True):
        if given and given[line] and not sheet.may_be(given[line], labels[row]):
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
        checked[row], spelt[int(row)] = answers[line], sheet.class_named(texts[line])
    sheet.require_a_match(rows)
    if not spelt:
        raise InputError("no row of the table has a re-checked label here.")
    absent = lines[rows == MISSING]
    others = _of_rows_left_out(sheet, absent, texts, contents)
    if len(absent):
        remarks.warnings.append(
            f"Left out {counted(len(absent), 're-check')} of rows that are not among those "
            f"diagnosed; the first is {where(absent[0])}."
            + f" The corrected labels still take {len(others):,}."
            * bool(others)
        )
    checked[checked == LEFT_OUT] = MISSING
    if doubt := doubt_of_checks(checked, labels):
        remarks.warnings.append(doubt)
    return Answers(checked, spelt, others)


def _of_rows_left_out(
    sheet: Sheet, lines: Rows, texts: list[str], contents: Contents | None
) -> dict[int, str]:
    """But for a row that has two answers. The page's files list no row that was left out."""
    answers = defaultdict(set)
    if contents and len(lines) and not sheet.column(CONTENT):
        for line, row in sheet.left_out_rows(lines, contents.raw):
            answers[row].add(sheet.class_named(texts[line]))
    return {row: names.pop() for row, names in answers.items() if len(names) == 1}


def _answers(sheet: Sheet, column: str, remarks: Remarks) -> Labels:
    answers, where = sheet.codes(column), sheet.raw.where
    if (answers == NO_CLASS).any():
        text = sheet.texts(column)[line := int((answers == NO_CLASS).argmax())]
        hint = suggest(text, class_names(sheet.table))
        raise InputError(
            f"{where(line)}: {quoted(text)} is not a class. {hint} If no row has it yet, delete "
            "the line."
        )
    if (small := answers == LEFT_OUT).any():
        remarks.warnings.append(
            f"No model learns from {counted(small.sum(), 're-check')} with a class too small to "
            f"split (--small-classes); the first is {where(int(small.argmax()))}."
        )
    if sheet.column(FORMAT_COLUMN) and (empty := answers == MISSING).any():
        remarks.warnings.append(
            f"The page saves no empty answer, and this file has {empty.sum():,}. pandas empties "
            "classes such as 'None' and 'NA', unless it reads with keep_default_na=False."
        )
    return answers


def require_known_format(cells: Sequence[str]) -> None:
    for text in set(cells):
        if text.isdecimal() and int(text) > FORMAT:
            raise InputError(
                f"it has format {text}, and this pytest-robustness reads up to {FORMAT}. Upgrade "
                "pytest-robustness."
            )
