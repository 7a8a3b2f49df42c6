"""A table with its re-checks and votes, as the command and `train` read them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from robustness.diagnosis.ballots import Ballots, read_ballots
from robustness.diagnosis.contents import Contents
from robustness.diagnosis.rechecks import Answers, read_rounds
from robustness.errors import InputError
from robustness.learning.examples import Examples
from robustness.learning.features import Rows
from robustness.tables.names import find_columns
from robustness.tables.openml import download_cache
from robustness.tables.raw import Raw, cell_texts
from robustness.tables.reading import ReadOptions, inspect_table
from robustness.tables.remarks import Remarks
from robustness.tables.roles import VOTES
from robustness.tables.table import Table, is_free_text

_OFTEN = 0.1


@dataclass(frozen=True)
class Sources:
    table: str | Path
    target: str | None
    options: ReadOptions
    #: A file for each round, the earliest first.
    rechecked: Sequence[Path] = ()
    votes: Path | None = None
    vote_columns: Sequence[str] = ()
    embeddings: str | None = None
    keep_text: bool = True


@dataclass(frozen=True)
class Evidence:
    sources: Sources
    #: Its notes and warnings include those on the other files.
    table: Table
    raw: Raw
    #: All the checks that were known after each round.
    rounds: list[Answers]
    ballots: Ballots
    #: The table's own columns among them.
    vote_columns: list[str]

    @property
    def text_columns(self) -> list[str]:
        return [str(name) for name, column in self.table.features.items() if is_free_text(column)]

    @property
    def options_without_votes(self) -> ReadOptions:
        """They give the same features without naming the columns of votes as such."""
        options = self.sources.options
        if not self.vote_columns:
            return options
        # Keeping wins over dropping.
        kept = find_columns(options.keep, self.raw.columns, "--keep").difference(self.vote_columns)
        drop = (*options.drop, *self.vote_columns)
        return options.model_copy(update={"keep": tuple(sorted(kept)), "drop": drop})

    def cells(self, column: str, rows: Rows | None = None) -> list[str]:
        """As the file has them: all, or those of these data rows."""
        cells = self.raw.columns[column]
        return cell_texts(cells if rows is None else cells.take(rows))

    def warned(self, sentence: str) -> "Evidence":
        return replace(self, table=replace(self.table, warnings=(*self.table.warnings, sentence)))

    def examples(self) -> Examples:
        votes: Any = np.array([*self.ballots.values()]).T
        return replace(
            Examples.of(self.table, self.sources.embeddings),
            checked=self.rounds[-1].checked if self.rounds else None,
            votes=votes if self.ballots else None,
        )


def read_evidence(sources: Sources) -> Evidence:
    found = inspect_table(
        sources.table,
        sources.target,
        sources.options,
        cache=download_cache(),
        keep_text=sources.keep_text,
        votes=sources.vote_columns,
    )
    table, remarks = found.usable_table(sources.table), Remarks()
    rounds = read_rounds(sources.rechecked, table, remarks, Contents(found.raw, table))
    columns = [name for name, role in found.columns.items() if role == VOTES]
    ballots = read_ballots(found, sources.votes, remarks)
    notes, warnings = (*table.notes, *remarks.notes), (*table.warnings, *remarks.warnings)
    table = replace(table, notes=notes, warnings=warnings)
    evidence = Evidence(sources, table, found.raw, rounds, ballots, columns)
    if sources.options.group_column is None and _are_labelled_one_by_one(table):
        evidence = evidence.warned(
            "Equal rows often differ in their label, so each may have been labelled afresh. Then "
            "give --duplicates keep: kept together, they are all corrected alike, right or wrong."
        )
    if sources.embeddings and not evidence.text_columns:
        raise InputError("embeddings are for free text, and no column was read as such (--text).")
    return evidence


def _are_labelled_one_by_one(table: Table) -> bool:
    """Whether the table's groups, which are its equal rows, hold many copies that disagree."""
    if table.groups is None:
        return False
    codes, copies = table.labels.cat.codes, table.groups.duplicated()
    differs = (codes != codes.groupby(table.groups).transform("first"))[copies]
    return bool(copies.mean() >= _OFTEN and differs.mean() >= _OFTEN)
