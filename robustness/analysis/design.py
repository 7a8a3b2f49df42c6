"""Results lined up for a paired comparison, with all that stands in its way."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from robustness.analysis.results import BlockId, Result
from robustness.analysis.statistics import Estimate, Floats, estimate
from robustness.analysis.verdicts import Obstacle, Outcome
from robustness.analysis.wording import counted, listing

#: Test rows over training rows in a 60/20/20 split, for records that do not give their own.
_USUAL_OVERLAP = 1 / 3


@dataclass(frozen=True)
class Sample:
    """One metric. Rows are blocks with their seeds averaged or, on one block, its seeds."""

    columns: list[str]
    blocks: list[BlockId]
    values: Floats
    #: Test rows over training rows where the rows are seeds; 0 where they are blocks.
    overlap: float = 0.0

    def column(self, name: str) -> Floats:
        return self.values[:, self.columns.index(name)]

    def gaps(self, first: str, second: str) -> Floats:
        """How much lower the first is, row by row."""
        return self.column(second) - self.column(first)

    def estimate(self, name: str) -> Estimate:
        return estimate(self.column(name), self.overlap)

    @property
    def by_block(self) -> Floats:
        return self.values.mean(axis=0, keepdims=True) if len(self.blocks) == 1 else self.values


class BlockDesign:
    """Holds the (block, seed) pairs on which every column that has any result has one."""

    def __init__(
        self, results: Iterable[Result], column: Callable[[Result], str] = attrgetter("contender")
    ) -> None:
        by_column: dict[str, list[Result]] = defaultdict(list)
        for result in results:
            by_column[column(result)].append(result)
        #: Columns whose every cell was skipped, with the reason.
        self.left_out = {
            name: group[0].reason
            for name, group in by_column.items()
            if all(result.status == "skipped" for result in group)
        }
        self.planned_columns = [name for name in by_column if name not in self.left_out]
        units: dict[tuple[BlockId, int], dict[str, Result]] = defaultdict(dict)
        for name in self.planned_columns:
            for result in by_column[name]:
                if all(each.status != "skipped" for each in result.absent):
                    units[result.block, result.cell.seed][name] = result
        whole = {key: unit for key, unit in units.items() if len(unit) == len(self.planned_columns)}
        self.planned_blocks = list(dict.fromkeys(block for block, _ in whole))
        every_block = {each.block for group in by_column.values() for each in group}
        #: Blocks that some column does not run on.
        self.dropped = sorted(every_block - set(self.planned_blocks))

        needed = [result for unit in whole.values() for result in unit.values()]
        absent = list(dict.fromkeys(each for result in needed for each in result.absent))
        self.broken = [each for each in absent if each.status != "deselected"]
        self.deselected = [each for each in absent if each.status == "deselected"]

        present = {column(result) for result in needed if not result.absent}
        self.columns = [name for name in self.planned_columns if name in present]
        #: Where columns saw different splits or labels.
        self.unpaired: list[str] = []
        #: For each block, seeds by columns.
        self.rows: dict[BlockId, list[list[Result]]] = {}
        for (block, seed), unit in whole.items():
            row = [unit[name] for name in self.columns]
            if not row or any(result.absent for result in row):
                continue
            if len({(result.record.split, result.record.flips) for result in row}) > 1:
                self.unpaired.append(f"{block} seed {seed}")
            else:
                self.rows.setdefault(block, []).append(row)

    @property
    def complete(self) -> bool:
        return bool(self.rows) and not (self.broken or self.deselected or self.unpaired)

    @property
    def results(self) -> list[Result]:
        return [result for rows in self.rows.values() for row in rows for result in row]

    @property
    def block_noun(self) -> str:
        if any(block.encoder for block in self.planned_blocks):
            return "block"
        return "label set" if any(block.label_set for block in self.planned_blocks) else "dataset"

    @property
    def obstacle(self) -> Obstacle | None:
        """Why the design is not complete, naming the cells."""
        if self.broken:
            return Obstacle(Outcome.INCOMPLETE, describe_absent(self.broken))
        if self.unpaired:
            where = listing(self.unpaired, 3)
            return Obstacle(Outcome.UNPAIRED, f"the splits or noisy labels differ on {where}")
        if self.deselected:
            return Obstacle(Outcome.DESELECTED, describe_absent(self.deselected))
        if not self.rows:
            return Obstacle(Outcome.CANNOT_APPLY, "there is no dataset on which all of them run")
        return None

    def sample(self, metric: str, blocks: Sequence[BlockId] | None = None) -> Sample | None:
        """Columns that never have the metric are left out, then seeds on which another lacks it."""
        tables = {
            block: np.array([[result.value(metric) for result in row] for row in self.rows[block]])
            for block in (self.rows if blocks is None else blocks)
        }
        if not tables:
            return None
        defined = ~np.isnan(np.vstack(list(tables.values()))).all(axis=0)
        tables = {block: table[:, defined] for block, table in tables.items()}
        tables = {block: table[~np.isnan(table).any(axis=1)] for block, table in tables.items()}
        tables = {block: table for block, table in tables.items() if table.size}
        columns = [name for name, kept in zip(self.columns, defined, strict=True) if kept]
        if not tables:
            return None
        if len(tables) > 1:
            means = np.array([table.mean(axis=0) for table in tables.values()])
            return Sample(columns, list(tables), means)
        [(block, table)] = tables.items()
        return Sample(columns, [block], table, overlap_of(self.rows[block][0][0]))


def overlap_of(result: Result) -> float:
    facts = result.record.details.dataset
    return facts.test_rows / facts.train_rows if facts.train_rows else _USUAL_OVERLAP


def describe_absent(results: Sequence[Result]) -> str:
    states = " or ".join(sorted({result.status for result in results}))
    ids = listing((result.cell.id for result in results), 3)
    return f"{counted(len(results), 'cell')} {states}: {ids}"
