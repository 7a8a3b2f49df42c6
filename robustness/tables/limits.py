"""The largest tables that are read. Past these, a refusal is kinder than running out of memory."""

from robustness.errors import InputError

MAX_BYTES = 2 * 10**9
MAX_ROWS = 10_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 250_000_000
MAX_CLASSES = 1_000


def require_size(rows: int, columns: int) -> None:
    for count, limit, unit in [
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ]:
        if count > limit:
            raise InputError(
                f"the table has more than {limit:,} {unit}, which is the limit. "
                "Save a part of it and use that."
            )


def require_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"it holds more than {MAX_BYTES / 10**9:g} GB, which is the limit. "
            "Save a part of it and use that."
        )
