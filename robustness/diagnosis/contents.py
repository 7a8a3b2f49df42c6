"""A short digest of a row's cells, by which an answer finds its row in a table that has changed."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from robustness.diagnosis.matching import loosely
from robustness.learning.examples import MISSING
from robustness.learning.features import Rows
from robustness.tables.raw import Raw, as_text, is_plain

CONTENT = "row_content"
_BATCH_ROWS = 10_000


def contents(raw: Raw, rows: Rows) -> list[str]:
    """Mostly the same after a spreadsheet has saved the table, or its columns were reordered."""
    plain = (raw.columns[name] for name in sorted(raw.columns) if is_plain(raw.columns[name]))
    columns = [as_text(column.take(rows)).fill_null("").to_pylist() for column in plain]
    return [_digest(cells) for cells in zip(*columns, strict=True)]


def located(raw: Raw, index: Rows, places: Rows, saved: Sequence[str]) -> Rows:
    """For each saved digest a place in `index` whose row has it, or MISSING. `places` are tried."""
    pairs = zip(contents(raw, index[places]), saved, strict=True)
    found = np.where([now == then for now, then in pairs], places, MISSING)
    if not (lost := [at for at in np.flatnonzero(found == MISSING) if saved[at]]):
        return found
    wanted, taken, free = {saved[at] for at in lost}, set(found), defaultdict(list)
    for start in range(0, len(index), _BATCH_ROWS):
        for place, digest in enumerate(contents(raw, index[start : start + _BATCH_ROWS]), start):
            if digest in wanted and place not in taken:
                free[digest].append(place)
    for at in lost:
        found[at] = free[saved[at]].pop(0) if free[saved[at]] else MISSING
    return found


def _digest(cells: Sequence[str]) -> str:
    texts = (each if isinstance(each, str) else f"{each:.12g}" for each in map(loosely, cells))
    # The letter keeps a spreadsheet from reading it as a number.
    return "r" + hashlib.sha256("\0".join(texts).encode()).hexdigest()[:12]
