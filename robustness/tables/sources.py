"""Opens a file by what it holds, whatever its extension."""

import io
import itertools
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from robustness.errors import InputError
from robustness.tables.arff import parse_arff
from robustness.tables.delimited import read_delimited
from robustness.tables.limits import require_bytes, require_size
from robustness.tables.names import distinct_names
from robustness.tables.options import ReadOptions
from robustness.tables.raw import Raw, cleaned
from robustness.tables.remarks import Remarks
from robustness.tables.row_index import index_candidates
from robustness.tables.workbook import read_workbook

_FORMATS = "Save it as CSV, TSV, Excel, Parquet or ARFF."


def read_file(path: Path, options: ReadOptions, wanted: Collection[str], remarks: Remarks) -> Raw:
    try:
        require_bytes(path.stat().st_size)
        with path.open("rb") as file:
            magic = file.read(4)
        if magic == b"PAR1":
            return _read_parquet(path, remarks)
        if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            return read_workbook(path, options, wanted, remarks)
        return _read_text(_unpacked(path), options, wanted, remarks)
    except UnicodeError as error:
        raise InputError(f"not readable as text ({error}). Give another --encoding.") from None
    except (OSError, pa.ArrowException) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot be read: {reason}") from None


def from_frame(frame: pd.DataFrame, remarks: Remarks) -> Raw:
    return _from_arrow(pa.Table.from_pandas(frame, preserve_index=False), remarks)


def _unpacked(path: Path) -> bytes:
    content = io.BytesIO()
    with pa.input_stream(path, compression="detect") as stream:
        while block := stream.read(2**24):
            content.write(block)
            require_bytes(content.tell())
    return content.getvalue()


def _read_text(
    content: bytes, options: ReadOptions, wanted: Collection[str], remarks: Remarks
) -> Raw:
    if not content:
        raise InputError("the file is empty")
    require_size(content.count(b"\n") - 1, 1)
    stream = decode(content, options.encoding, remarks)
    head = list(itertools.islice(stream, 2000))
    if any("\x01" in line and "\x02" in line for line in head):
        raise InputError(f"this is not a text file. {_FORMATS}")
    first = next((line.strip() for line in head if line.strip() and line[0] != "%"), "")
    lines = itertools.chain(head, stream)
    if first.lower().startswith("@relation"):
        return from_frame(parse_arff(lines), remarks)
    if re.match(r'(?i)\[?\s*\{\s*("|$)|\[$|<(\?xml|!doctype|html|table)', first):
        raise InputError(f"this is JSON, XML or HTML. {_FORMATS}")
    return read_delimited(lines, options, wanted, remarks)


def decode(content: bytes, encoding: str | None, remarks: Remarks) -> Iterator[str]:
    """The lines of a text file."""
    if encoding is None:
        # Best first, except that valid UTF-8 wins however many symbols and emoji it has.
        matches = charset_normalizer.from_bytes(content, threshold=1)
        guess = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
        if guess is None:
            raise InputError(f"not a table, or in an unusual encoding (--encoding). {_FORMATS}")
        encoding = guess.encoding
        if not encoding.startswith(("ascii", "utf")):
            remarks.warn(
                f"The file is not UTF-8 and was read as {encoding}, which is a guess.",
                "If letters look wrong, give --encoding, such as cp1252.",
            )
    stream = io.TextIOWrapper(io.BytesIO(content), encoding)
    head = [line.removeprefix("\ufeff") for line in itertools.islice(stream, 2000)]
    return itertools.chain(head, stream)


def _read_parquet(path: Path, remarks: Remarks) -> Raw:
    with pq.ParquetFile(path) as file:
        require_size(file.metadata.num_rows, len(file.schema_arrow))
        table = file.read(use_threads=False)
    # Parquet gives levels back only for text, so pandas' own record says what was categorical.
    described = (table.schema.pandas_metadata or {}).get("columns", [])
    declared = {each["field_name"] for each in described if each["pandas_type"] == "categorical"}
    for place, field in enumerate(table.schema):
        encoded = pa.types.is_dictionary(field.type)
        if encoded != (field.name in declared):
            # Other writers list levels as they come, and class order must not follow row order.
            values = table[place].cast(field.type.value_type) if encoded else table[place]
            levels = pc.unique(values).drop_null().sort()
            codes = pc.index_in(values, levels).combine_chunks()
            table = table.set_column(
                place, field.name, pa.DictionaryArray.from_arrays(codes, levels)
            )
    raw = _from_arrow(table, remarks)
    return replace(raw, index_candidates=index_candidates(list(raw.columns), table.column_names))


def _from_arrow(table: pa.Table, remarks: Remarks) -> Raw:
    if not table.num_rows:
        raise InputError("there are column names but no data rows")
    names = distinct_names(table.column_names, remarks)
    columns = dict(zip(names, map(cleaned, table.columns), strict=True))
    return Raw(columns, np.arange(1, table.num_rows + 1), declared=True)
