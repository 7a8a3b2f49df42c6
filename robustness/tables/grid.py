"""Rows of text cells, from a delimited file or a sheet, to named columns."""

import itertools
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from robustness.errors import InputError
from robustness.tables.header import Profile, Row
from robustness.tables.limits import require_size
from robustness.tables.names import distinct_names
from robustness.tables.options import ReadOptions
from robustness.tables.raw import PADDING, Raw
from robustness.tables.remarks import Remarks, counted, quoted
from robustness.tables.row_index import index_candidates

_SAMPLE_ROWS = 400
_SAMPLE_CELLS = 40_000
_MOST_FOOTER_ROWS = 12
_CELLS_PER_BATCH = 400_000


def read_grid(
    rows: Iterable[Row],
    options: ReadOptions,
    wanted: Collection[str],
    remarks: Remarks,
    separator: str | None = None,
) -> Raw:
    """`wanted` holds the column names that the user typed, which point to the header."""
    word = "line" if separator else "row"
    skipped: list[int] = []
    remaining = _filled(rows, skipped)
    if isinstance(options.header_row, int):
        first = options.header_row
        remaining = (row for row in remaining if row[0] >= first)
    sample = [(line, _trimmed(cells)) for line, cells in itertools.islice(remaining, _SAMPLE_ROWS)]
    if not sample:
        raise InputError("there is no table in it" if not options.header_row else _no_row(options))
    widest = max(len(cells) for _, cells in sample)
    require_size(0, widest)
    profile = Profile(sample[: max(50, _SAMPLE_CELLS // widest)])
    header, start = _locate(sample, profile, options, wanted, word, remarks)
    if start >= len(sample):
        raise InputError("there are column names but no data rows")

    body = [cells for _, cells in sample[start:]]
    usual_width = Counter(map(len, body)).most_common(1)[0][0]
    names = [""] * usual_width if header is None else header
    if len(names) == usual_width - 1 and _has_row_names(body, usual_width):
        remarks.warnings.append("The header is one name short, so column_1 was taken as row names.")
        names = ["", *names]

    data = _without_footer(itertools.chain(sample[start:], remaining), profile, word, remarks)
    lines, columns = _gather(_fitted(data, names, header, skipped, word, remarks), len(names))
    distinct = distinct_names(names, remarks)
    used = {
        name: column
        for name, given, column in zip(distinct, names, columns, strict=True)
        if given or pc.not_equal(column, "").true_count
    }
    indexes = index_candidates(distinct, names)
    top = next((line for line, cells in sample[:start] if cells is header), lines[0])
    skipped += [line for line, _ in sample[:start]]
    among = tuple(sorted(line for line in skipped if top < line < lines[-1]))
    return Raw(
        used,
        lines,
        word,
        separator,
        named=header is not None,
        index_candidates=indexes,
        skipped_rows=among,
    )


def _filled(rows: Iterable[Row], empty: list[int]) -> Iterator[Row]:
    for line, cells in rows:
        if "".join(cells).strip(PADDING):
            yield line, cells
        elif len(cells) > 1 or cells == [""]:
            empty.append(line)


def _trimmed(cells: list[str]) -> list[str]:
    return [cell.strip(PADDING) for cell in cells]


def _no_row(options: ReadOptions) -> str:
    return f"--header-row: there is nothing in row {options.header_row}"


def _locate(
    sample: list[Row],
    profile: Profile,
    options: ReadOptions,
    wanted: Collection[str],
    word: str,
    remarks: Remarks,
) -> tuple[list[str] | None, int]:
    """The header's cells, and the place in the sample where the data starts."""
    if options.header_row == "none":
        return None, 0
    if options.header_row:
        if sample[0][0] != options.header_row:
            raise InputError(_no_row(options))
        return sample[0][1], 1
    header, start = profile.find_header(wanted)
    if header is None:
        remarks.warnings.append(
            f"No header was found: the data starts in {word} {sample[start][0]}, and the columns "
            "are called column_1, column_2 and so on. If there is one, give --header-row."
        )
        return None, start
    if header:
        remarks.notes.append(
            f"The column names are in {word} {sample[header][0]}; skipped "
            f"{counted(header, word)} of text above them (--header-row)."
        )
    for line, cells in sample[header + 1 : start]:
        remarks.notes.append(
            f"Skipped {word} {line}, {_excerpt(cells)}, as units or a second header "
            f"(--header-row={sample[header][0]} keeps it)."
        )
    return sample[header][1], start


def _has_row_names(body: list[list[str]], width: int) -> bool:
    """R writes a name for each row, and no name for that column."""
    ends_in_values = any(len(cells) == width and cells[-1] for cells in body)
    firsts = {cells[0] for cells in body}
    return ends_in_values and len(firsts) == len(body) and not any("." in name for name in firsts)


def _excerpt(cells: list[str]) -> str:
    return quoted(" ".join(filter(None, cells)))


def _without_footer(
    rows: Iterable[Row], profile: Profile, word: str, remarks: Remarks
) -> Iterator[Row]:
    last: deque[Row] = deque()
    for row in rows:
        last.append(row)
        if len(last) > _MOST_FOOTER_ROWS:
            yield last.popleft()
    footer: list[Row] = []
    while len(last) > 1 and profile.is_footer(_trimmed(last[-1][1])):
        footer.insert(0, last.pop())
    if footer:
        line, cells = footer[0]
        remarks.notes.append(
            f"Skipped {counted(len(footer), word)} of totals or remarks below the data, from "
            f"{word} {line}: {_excerpt(cells)}."
        )
    yield from last


def _fitted(
    rows: Iterable[Row],
    names: list[str],
    header: list[str] | None,
    skipped: list[int],
    word: str,
    remarks: Remarks,
) -> Iterator[Row]:
    """Rows of the header's width. The lines of the header's copies go to `skipped`."""
    width = len(names)
    named_width = max((place for place, name in enumerate(names, 1) if name), default=width)
    short, repeats = [], 0
    for line, cells in rows:
        if header and header[0] in cells[0] and _trimmed(cells) == header:
            repeats += 1
            skipped.append(line)
            continue
        if len(cells) != width:
            if any(_trimmed(cells[width:])):
                raise InputError(
                    f"{word} {line} has {len(cells)} cells where {width} are expected: "
                    f"{_excerpt(cells)}. Put quotes round a value that holds the separator, or "
                    "give --separator or --header-row."
                )
            if len(cells) < named_width:
                short.append(line)
            cells = cells[:width] + [""] * (width - len(cells))
        yield line, cells
    if repeats:
        remarks.notes.append(f"Skipped {counted(repeats, 'repeat')} of the header among the data.")
    if short:
        remarks.warnings.append(
            f"Found {counted(len(short), word)} with too few cells, first {word} {short[0]}. The "
            "last cells were taken as missing; if a separator was lost, values are out of place."
        )


def _gather(rows: Iterator[Row], width: int) -> tuple[np.ndarray, list[pa.Array]]:
    """Batches keep few cells alive as Python objects, which are ten times the size of the text."""
    lines, count = [], 0
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    while True:
        numbers, flat = [], []
        for line, cells in itertools.islice(rows, max(_CELLS_PER_BATCH // width, 200)):
            numbers.append(line)
            flat.extend(cells)
        if not numbers:
            break
        count += len(numbers)
        require_size(count, width)
        lines.append(np.array(numbers))
        text = pc.utf8_trim(pa.array(flat, pa.large_string()), PADDING)
        for place, column in enumerate(chunks):
            column.append(text.take(np.arange(place, len(flat), width)))
    if not count:
        raise InputError("there are column names but no data rows")
    return np.concatenate(lines), [pa.concat_arrays(chunks.pop(0)) for _ in range(width)]
