"""Votes from a table's own columns, or from a file in wide or long form."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from robustness.diagnosis.matching import NO_CLASS, ROW, Sheet, class_names, id_heading
from robustness.errors import InputError
from robustness.learning.examples import MISSING
from robustness.learning.features import Labels, Rows
from robustness.learning.voices import follows
from robustness.learning.votes import UNLESS_SUSPECTS, UNRELATED, holds_votes, seem_unrelated
from robustness.tables.limits import require_size
from robustness.tables.names import words
from robustness.tables.options import ReadOptions
from robustness.tables.raw import Raw
from robustness.tables.reading import Inspection
from robustness.tables.remarks import Remarks, counted, listed
from robustness.tables.roles import VOTES
from robustness.tables.sources import read_file
from robustness.tables.table import Table

#: What a long file may call its columns. The first may also end in "id" or "name".
_VOTERS = ("annotator", "worker", "rater", "labeler", "labeller", "coder", "voter", "rule")
_VOTES = ("label", "vote", "answer")
#: How libraries for labelling rules write that a rule did not fire.
_ABSTAINS = ("-1", "-1.0", "ABSTAIN", "abstain")

#: For each annotator, the class that it gave to each of the table's rows, or MISSING.
Ballots = dict[str, NDArray[np.int16]]


def read_ballots(found: Inspection, file: Path | None, remarks: Remarks) -> Ballots:
    """Those in the table's own columns of votes, then those in `file`."""
    columns = [name for name, role in found.columns.items() if role == VOTES]
    ballots = column_votes(found.raw, columns, found.table, remarks) if columns else {}
    filed = read_votes(file, found.table, found.raw, remarks) if file else {}
    if twice := [name for name in filed if name in ballots]:
        raise InputError(f"the table and {file} both have votes of {listed(twice)}.")
    if copied := _among_features(filed, Sheet(found.raw, found.table)):
        remarks.warnings.append(
            f"The table's features and the votes both hold {listed(copied)}. If new rows will lack "
            "these, drop them from the table, or the model fails there. If they are no annotators, "
            "take them out of the votes."
        )
    return ballots | filed


def _among_features(ballots: Ballots, source: Sheet) -> list[str]:
    features, rows = source.table.features, source.table.labels.index
    return [
        column
        for name, votes in ballots.items()
        if (column := source.column(name)) and column in features
        if holds_votes(source.codes(column, _ABSTAINS)[rows], votes)
    ]


def column_votes(raw: Raw, names: Sequence[str], table: Table, remarks: Remarks) -> Ballots:
    """`raw` is the table's own file."""
    try:
        return _wide(Sheet(raw, table), names, _in_order(raw, table), remarks)
    except InputError as error:
        raise InputError(f"the table's columns of votes: {error}") from None


def read_votes(path: Path, table: Table, source: Raw, remarks: Remarks) -> Ballots:
    """`source` is the table's own file, with the rows that were left out."""
    own, wanted = Remarks(name_options=False), [ROW, *filter(None, [id_heading(table)]), *_VOTERS]
    try:
        sheet = Sheet(read_file(path, ReadOptions(), wanted, own), table)
        ballots = _from_file(sheet, source, own)
        _doubt_unrelated(sheet, ballots, own)
    except InputError as error:
        raise InputError(f"the votes in {path}: {error}") from None
    remarks.add(own, path.name)
    return ballots


def _from_file(sheet: Sheet, source: Raw, remarks: Remarks) -> Ballots:
    raw, target, file_rows = sheet.raw, str(sheet.table.labels.name), len(source.lines)
    others = [name for name in raw.columns if name not in sheet.keys]
    voter = next(filter(_names_voters, others), None)
    rest = [name for name in others if name != voter]
    vote = sheet.column(*_VOTES, target) or (rest[0] if len(rest) == 1 else None)
    lines = np.arange(len(raw.lines))
    rows = sheet.rows(lines, file_rows) if sheet.keys else _in_order(raw, sheet.table)
    is_long = voter and vote and _is_long(sheet, voter, vote, rows)
    if sheet.keys:
        sheet.require_a_match(rows)
        if (absent := rows == MISSING).any():
            remarks.warnings.append(
                f"Left out {counted(absent.sum(), 'line')} about rows that are not among those "
                f"diagnosed; the first is {raw.where(int(absent.argmax()))}."
            )
    elif len(raw.lines) == file_rows and not is_long:
        sheet.require_order_of(source, remarks)
        remarks.notes.append("Its lines were matched to the table's rows in order.")
    else:
        raise InputError(
            f"{sheet.wanted_keys} must say which row each line is about. The columns are "
            f"{listed(raw.columns)}. Only a file with a column for each annotator and votes on all "
            f"{file_rows:,} rows can do without."
        )
    if voter and vote and is_long:
        return _long(sheet, voter, _vote_column(sheet, voter, vote, rows), rows, remarks)
    if (again := pd.Index(rows).duplicated() & (rows != MISSING)).any():
        raise InputError(
            f"{raw.where(int(again.argmax()))}: this row was listed before. If each line is one "
            "vote, name the columns 'annotator' and 'label'."
        )
    if voter and vote:
        remarks.warnings.append(
            f"{listed([voter])} follows the labels, so it was read as votes. If it names who "
            f"voted, rename {listed([vote])} to 'vote'."
        )
    # The table's own label counts already, and a saved index is no annotator.
    unwanted = {sheet.column(target), *raw.index_candidates}
    return _wide(sheet, [name for name in others if name not in unwanted], rows, remarks)


def _is_long(sheet: Sheet, voter: str, vote: str, rows: Rows) -> bool:
    """Where no column is named for the votes, one called `rule` may hold that source's own."""
    is_named = len(words(voter)) > 1 or sheet.column(*_VOTES, str(sheet.table.labels.name))
    found = rows != MISSING
    if is_named or pd.Index(rows[found]).has_duplicates:
        return True
    names, votes = (sheet.codes(each, _ABSTAINS).clip(MISSING)[found] for each in (voter, vote))
    labels = sheet.table.labels.cat.codes.to_numpy()[rows[found]]
    # Names follow no label, unless each rule is named after the class that it gives.
    return bool((names == votes).all() or not follows(names[:, None], labels).any())


def _doubt_unrelated(sheet: Sheet, ballots: Ballots, remarks: Remarks) -> None:
    labels = sheet.table.labels.cat.codes.to_numpy()
    if not seem_unrelated(np.column_stack([*ballots.values()]), labels):
        return
    if not sheet.keys:
        raise InputError(
            f"taken in the table's order, they {UNRELATED}. So {sheet.wanted_keys} must say which "
            "row each line is about."
        )
    remarks.warnings.append(
        f"The votes {UNRELATED}. Is the right row named in {listed(sheet.keys)}? {UNLESS_SUSPECTS}"
    )


def _vote_column(sheet: Sheet, voter: str, first: str, rows: Rows) -> str:
    """A long file that was joined to the table holds its label too, under a likely name."""
    others = [name for name in sheet.added_labels(_ABSTAINS) if name not in (voter, first)]
    named = [name for name in others if name.casefold() in _VOTES]
    is_copy = sheet.repeats_labels(sheet.codes(first, _ABSTAINS), rows)
    if is_copy and len(named) == 1:
        return named[0]
    if rivals := others if is_copy else named:
        raise InputError(
            f"the votes could be in any of {listed([first, *rivals])}. Keep only theirs, beside "
            f"{listed([*sheet.keys, voter])}."
        )
    return first


def _names_voters(column: str) -> bool:
    first, *rest = words(column) or [""]
    return first in _VOTERS and rest in ([], ["id"], ["name"])


def _in_order(raw: Raw, table: Table) -> Rows:
    return np.asarray(table.labels.index.get_indexer(np.arange(len(raw.lines))))


def _wide(sheet: Sheet, names: Sequence[str], rows: Rows, remarks: Remarks) -> Ballots:
    codes = {
        name: np.where(rows == MISSING, MISSING, sheet.codes(name, _ABSTAINS)) for name in names
    }
    foreign = [name for name in names if (codes[name] == NO_CLASS).sum() > (codes[name] >= 0).sum()]
    voters = {name: codes[name] for name in names if name not in foreign}
    _require_classes(sheet, voters, remarks)
    if foreign:
        remarks.warnings.append(
            f"Left out columns that mostly hold no class of the table: {listed(foreign)}."
        )
    ballots = {name: np.full(len(sheet.table.labels), MISSING, np.int16) for name in voters}
    for name, votes in voters.items():
        ballots[name][rows[votes >= 0]] = votes[votes >= 0]
    return dict(ballots)


def _long(sheet: Sheet, voter: str, vote: str, rows: Rows, remarks: Remarks) -> Ballots:
    votes = np.where(rows == MISSING, MISSING, sheet.codes(vote, _ABSTAINS))
    _require_classes(sheet, {vote: votes}, remarks)
    lines = np.flatnonzero(votes >= 0)
    voters, names = pd.factorize(np.array(sheet.texts(voter), dtype=object)[lines])
    if "" in names:
        line = lines[names[voters] == ""][0]
        raise InputError(f"{sheet.raw.where(line)}: this vote has nothing in {listed([voter])}.")
    require_size(len(sheet.table.labels), len(names))
    cast = pd.DataFrame({"voter": voters, "row": rows[lines], "vote": votes[lines]}, lines)
    last = cast.drop_duplicates(["voter", "row"], keep="last")
    ballots = np.full((len(names), len(sheet.table.labels)), MISSING, np.int16)
    ballots[last["voter"], last["row"]] = last["vote"]
    if len(revised := lines[ballots[voters, rows[lines]] != votes[lines]]):
        remarks.warnings.append(
            f"Left out {counted(len(revised), 'vote')} that the same annotator changed on a later "
            f"line; the first is {sheet.raw.where(revised[0])}."
        )
    # Sorted, so that the order of the lines changes nothing.
    return {str(names[at]): ballots[at] for at in np.argsort(names)}


def _require_classes(sheet: Sheet, columns: dict[str, Labels], remarks: Remarks) -> None:
    strange = [
        text
        for name, codes in columns.items()
        if (codes < MISSING).any()
        for text in np.array(sheet.texts(name), dtype=object)[codes < MISSING]
    ]
    if sum((codes >= 0).sum() for codes in columns.values()) <= len(strange):
        raise InputError(
            f"votes must be the table's labels, which are {listed(class_names(sheet.table))}, and "
            "here few or none are."
        )
    if strange:
        remarks.warnings.append(
            f"Left out {counted(len(strange), 'vote')} for what is no class of the table: "
            f"{listed(dict.fromkeys(strange))}."
        )
