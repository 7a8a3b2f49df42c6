"""CSV in which no text becomes a formula."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from robustness.store.files import write_atomically

_FORMULA = re.compile(r"\s*[-+=@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """None and NaN are left empty. Text that starts like a formula gets a leading apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(csv_field, columns))
    writer.writerows(map(csv_field, row) for row in rows)
    write_atomically(path, text.getvalue().encode())


def csv_field(value: object) -> str:
    """Before any quoting."""
    if isinstance(value, float):
        return "" if math.isnan(value) else str(value)
    text = "" if value is None else str(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
