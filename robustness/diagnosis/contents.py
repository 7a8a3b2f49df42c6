"""A short digest of a row's cells, by which an answer finds its row in a table that has changed."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from robustness.diagnosis.matching import loosely
from robustness.errors import InputError
from robustness.learning.examples import MISSING
from robustness.learning.features import Rows
from robustness.tables.raw import Raw, cell_texts, is_plain
from robustness.tables.remarks import Remarks, counted
from robustness.tables.table import Table

CONTENT = "row_content"
_BATCH_ROWS = 10_000


class Contents:
    """They leave the label out, and mostly outlast a spreadsheet or another order of columns."""

    def __init__(self, raw: Raw, table: Table) -> None:
        self.raw = raw
        columns = (raw.columns[name] for name in sorted(raw.columns) if name != table.labels.name)
        self._columns, self._index = list(filter(is_plain, columns)), table.labels.index.to_numpy()

    def of(self, places: Rows) -> list[str]:
        rows = self._index[places]
        cells = (cell_texts(column.take(rows)) for column in self._columns)
        return [_digest(row) for row in zip(*cells, strict=True)]

    def located(self, places: Rows, saved: Sequence[str], remarks: Remarks) -> Rows:
        """Where the rows with these digests are now, or MISSING. They were at `places`."""
        now = np.where(places == MISSING, "", self.of(places))
        changed = [at for at, digest in enumerate(saved) if digest and digest != now[at]]
        if not changed:
            return places
        if not any(saved[at] in self._places for at in changed):
            remarks.warnings.append(
                f"The cells of {counted(len(changed), 're-checked row')} are not as the page "
                "showed them. They go by their row numbers, which is wrong if rows were sorted, "
                "added or removed."
            )
            return places
        found = [self._places.get(digest, [MISSING]) for digest in saved]
        if not all(saved) or any(len(each) > 1 for each in found):
            raise InputError(
                "rows have moved or changed since the page was made, and not all can be found "
                "again by their cells. Give the table as it was before the re-check."
            )
        return np.ravel(found)

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places, everyone = defaultdict(list), np.arange(len(self._index))
        for start in range(0, len(everyone), _BATCH_ROWS):
            for place, digest in enumerate(self.of(everyone[start : start + _BATCH_ROWS]), start):
                places[digest].append(place)
        return dict(places)


def _digest(cells: Sequence[str]) -> str:
    texts = (each if isinstance(each, str) else f"{each:.12g}" for each in map(loosely, cells))
    # The letter keeps a spreadsheet from reading it as a number.
    return "r" + hashlib.sha256("\0".join(texts).encode()).hexdigest()[:12]
