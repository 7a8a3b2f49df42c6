"""A small table whose right reading is known, and ways to write it."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd

from robustness.tables.reading import ReadOptions, read_table

ROWS = 30
HEADER = ["amount", "count", "city", "label"]
AMOUNTS = [(-1) ** i * (i * 137 + 0.25) for i in range(ROWS)]
COUNTS = [i * i * 7 % 4001 for i in range(ROWS)]
CITIES = [["Zürich", "New York, NY", "Oslo", "Lima", "Oslo"][i % 5] for i in range(ROWS)]
LABELS = [["good", "bad", "café"][i * i // 7 % 3] for i in range(ROWS)]
BODY = [list(row) for row in zip(AMOUNTS, COUNTS, CITIES, LABELS, strict=True)]
CLEAN = [HEADER, *BODY]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def as_xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book)


def saved(book):
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def with_columns(**columns):
    """The sample as CSV, with columns added or replaced."""
    named = dict(zip(HEADER, [AMOUNTS, COUNTS, CITIES, LABELS], strict=True)) | columns
    return as_csv([list(named), *zip(*named.values(), strict=True)])


def cycle(*values):
    return [values[i % len(values)] for i in range(ROWS)]


def read(folder, content, target="label", noisy_labels=(), **options):
    path = folder / "table"
    if isinstance(content, pd.DataFrame):
        content.to_parquet(path)
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, target, ReadOptions.from_mapping(options), noisy_labels=noisy_labels)


def assert_is_sample(table, names=HEADER[:3]):
    assert list(table.features) == list(names)
    amounts, counts, cities = (table.features[name] for name in names)
    assert amounts.dtype == counts.dtype == np.float64
    assert (list(amounts), list(counts), list(cities)) == (AMOUNTS, COUNTS, CITIES)
    assert list(table.labels) == LABELS
    assert list(table.labels.index) == list(range(ROWS))


def said(table):
    return " ".join([*table.notes, *table.warnings])
