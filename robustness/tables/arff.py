"""ARFF text to a typed frame."""

import itertools
import re
from collections.abc import Iterable, Iterator

import arff
import numpy as np
import pandas as pd

from robustness.errors import InputError
from robustness.tables.limits import require_size

_CELLS_PER_BATCH = 500_000
_ATTRIBUTE = r"""^(\s*@attribute)\s+('[^']*'|"[^"]*"|\S+)\s+"""


def parse_arff(lines: Iterable[str]) -> pd.DataFrame:
    """Numbers become float64, and the rest categories of text, in their declared order."""
    try:
        document = arff.load(_as_liac_wants(lines), encode_nominal=True, return_type=arff.DENSE_GEN)
        kinds = dict(document["attributes"])
        parts: dict[str, list[np.ndarray]] = {name: [] for name in kinds}
        rows = 0
        while batch := list(itertools.islice(document["data"], _CELLS_PER_BATCH // len(kinds) + 1)):
            rows += len(batch)
            require_size(rows, len(kinds))
            for (name, kind), values in zip(kinds.items(), zip(*batch, strict=True), strict=True):
                parts[name].append(np.array(values, object if kind == "STRING" else float))
        if not rows:
            raise InputError("there are no rows after @data")
        columns = {name: _column(np.concatenate(parts.pop(name)), kinds[name]) for name in kinds}
    except InputError:
        raise
    except (arff.ArffException, ValueError, ZeroDivisionError) as error:
        raise InputError(f"not valid ARFF: {error}") from None
    return pd.DataFrame(columns)


def _column(values: np.ndarray, kind: str | list[str]) -> np.ndarray | pd.Categorical:
    if isinstance(kind, list):
        return pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), kind)
    return pd.Categorical(values) if kind == "STRING" else values


def _as_liac_wants(lines: Iterable[str]) -> Iterator[str]:
    """liac-arff refuses dates and tabs in the header, and cuts 1.5 to 1 in an `integer` column."""
    remaining = iter(lines)
    for line in remaining:
        line = re.sub(_ATTRIBUTE + r"date\b.*", r"\1 \2 string", line.strip(), flags=re.I)
        line = re.sub(_ATTRIBUTE + r"(integer|real)\b.*", r"\1 \2 numeric", line, flags=re.I)
        yield re.sub(r"^(@\w+)\s+", r"\1 ", line)
        if line.lower().startswith("@data"):
            break
    yield from remaining
