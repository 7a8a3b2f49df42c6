"""The same table, saved in the ways that people and their programs save it."""

import csv
import gzip
import io
import unicodedata
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from robustness.errors import InputError
from robustness.tables import limits
from robustness.tables.reading import inspect_table, read_table
from tests.tables.samples import (
    BODY,
    CLEAN,
    HEADER,
    LABELS,
    ROWS,
    as_csv,
    as_xlsx,
    assert_is_sample,
    cycle,
    read,
    said,
    saved,
    with_columns,
)

TEXT = as_csv(CLEAN)
LAYOUTS = {
    "clean": CLEAN,
    "title": [["Sales in 2024"], [], *CLEAN],
    "padded title": [["Sales", "", "", ""], ["", "", "", ""], *CLEAN],
    "title cut by the separator": [["Sales of a", "b", "c", "d", "e"], *CLEAN],
    "export details": [["Source:", "CRM"], ["Rows:", 30], *CLEAN],
    "group names": [["Money", "", "Place", "Outcome"], *CLEAN],
    "units": [HEADER, ["EUR", "-", "", ""], *BODY],
    "blank rows": [HEADER, [], *BODY[:3], [" "], ["", "", "", ""], *BODY[3:], [], []],
    "totals": [*CLEAN, ["Total", 999, "", 30]],
    "remarks below": [*CLEAN, [], ["Source: us", 2024], ["(30 rows)"]],
    "joined files": [*CLEAN[:9], HEADER, *CLEAN[9:]],
    "offset": [[], *(["", *row] for row in CLEAN)],
    "trailing separator": [[*row, ""] for row in CLEAN],
    "trailing separator under the header": [HEADER, *([*row, ""] for row in BODY)],
    "padding": [[f" {cell}\xa0" for cell in row] for row in CLEAN],
    "decomposed accents": [[unicodedata.normalize("NFD", str(c)) for c in row] for row in CLEAN],
}
SAVINGS = {
    "semicolons": as_csv(CLEAN, delimiter=";"),
    "tabs": as_csv(CLEAN, delimiter="\t"),
    "pipes": as_csv(CLEAN, delimiter="|"),
    "spaces": as_csv(CLEAN, delimiter=" "),
    "all quoted": as_csv(CLEAN, quoting=csv.QUOTE_ALL),
    "space before a quote": TEXT.replace(',"', ', "'),
    "windows": TEXT.replace("\n", "\r\n"),
    "old mac": TEXT.replace("\n", "\r"),
    "no last line end": TEXT.strip(),
    "separator hint": "sep=;\n" + as_csv(CLEAN, delimiter=";"),
    "code fence": f"```csv\n{TEXT}```\n",
    "byte-order mark": as_csv(CLEAN, quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "utf-16": as_csv(CLEAN, delimiter="\t").encode("utf-16"),
    "row names from R": as_csv([HEADER, *([f"r{i}", *row] for i, row in enumerate(BODY))]),
    "index from pandas": pd.DataFrame(BODY, columns=HEADER).to_csv(),
    "parquet": pd.DataFrame(BODY, columns=HEADER),
    "notes sheet first": as_xlsx(notes=[["Read me"]], data=CLEAN),
}


@pytest.mark.parametrize("write", [as_csv, lambda rows: as_xlsx(data=rows)], ids=["csv", "xlsx"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(tmp_path, layout, write):
    table = read(tmp_path, write(LAYOUTS[layout]))
    assert_is_sample(table)
    untargeted = inspect_table(tmp_path / "table", None)
    assert (list(untargeted.columns), untargeted.file_rows) == (HEADER, ROWS)


@pytest.mark.parametrize("saving", SAVINGS)
def test_savings(tmp_path, saving):
    assert_is_sample(read(tmp_path, SAVINGS[saving]))


def test_compressed_text(tmp_path):
    path = tmp_path / "table.csv.gz"
    path.write_bytes(gzip.compress(TEXT.encode()))
    assert_is_sample(read_table(path, "label"))


def test_a_guessed_encoding_is_reported_and_can_be_given(tmp_path):
    assert "--encoding" in said(read(tmp_path, TEXT.encode("cp1252")))
    assert_is_sample(read(tmp_path, TEXT.encode("cp1252"), encoding="cp1252"))
    with pytest.raises(InputError, match="--encoding"):
        read(tmp_path, TEXT.encode("cp1252"), encoding="utf-8")


def test_utf8_full_of_symbols_is_still_utf8(tmp_path):
    labels = cycle("✅€№", "❌§§")
    assert list(read(tmp_path, with_columns(label=labels)).labels) == labels


@pytest.mark.parametrize("separator", ",;\t")
def test_no_header(tmp_path, separator):
    table = read(tmp_path, as_csv([["A title"], *BODY], delimiter=separator), "column_4")
    assert_is_sample(table, ["column_1", "column_2", "column_3"])
    with pytest.raises(InputError, match="No header was found"):
        read(tmp_path, as_csv(BODY), "label")


@pytest.mark.parametrize("header", ["0 1 2 3", "2019 2020 city y", "1st 2nd city y"])
def test_names_that_look_like_data(tmp_path, header):
    (tmp_path / "table").write_text(as_csv([header.split(), *BODY]), encoding="utf-8")
    assert list(inspect_table(tmp_path / "table", None).columns) == header.split()


def test_a_target_named_after_one_of_its_classes(tmp_path):
    rows = [["text", "spam"], *([f"w{i}", label] for i, label in enumerate(cycle("spam", "ham")))]
    assert len(read(tmp_path, as_csv(rows), "spam", keep="text").labels) == ROWS


@pytest.mark.parametrize(
    "row", [["?", "?", "Rome", "good"], ["", "", "", "bad"], ["Total", 1, "Oslo", "bad"]]
)
def test_odd_first_and_last_rows_are_data(tmp_path, row):
    assert len(read(tmp_path, as_csv([HEADER, row, *BODY, row])).labels) == ROWS + 2


def test_the_header_row_can_be_given(tmp_path):
    assert_is_sample(read(tmp_path, as_csv([[1, 2, "Oslo", "good"], [], *CLEAN]), header_row=3))
    table = read(tmp_path, TEXT, "column_4", header_row="none")
    assert list(table.labels.index) == list(range(1, ROWS + 1))


def test_duplicate_blank_and_odd_names(tmp_path):
    table = read(tmp_path, as_csv([["x", "x", "", "x_2"], *BODY]), "x_2")
    assert_is_sample(table, ["x", "x_3", "column_3"])
    table = read(tmp_path, as_csv([["<script>", "=1+1", "a_b &\nc", "Label "], *BODY]))
    assert_is_sample(table, ["<script>", "=1+1", "a_b & c"])


def test_a_short_row_is_reported_by_line(tmp_path):
    table = read(tmp_path, as_csv([*CLEAN[:4], [1, "Oslo", "good"], *CLEAN[4:]]))
    assert "too few cells, first line 5" in said(table)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("\n \n", "no table"),
        (as_csv([HEADER]), "no data rows"),
        (as_csv([["label"], *([label] for label in LABELS)]), "only one column"),
        (as_csv([*CLEAN[:4], [1, 5, 2, "Oslo", "good"], *CLEAN[4:]]), "line 5 has 5 cells where 4"),
        (TEXT.replace("Oslo", '"Oslo', 1), "quote opens in line 4"),
        ('[{"label": "a"}]', "JSON"),
        (b"PAR1 cut short", "cannot be read"),
        (as_xlsx(data=CLEAN)[:900], "not a workbook"),
        (b"\xd0\xcf\x11\xe0 and no more", "not a workbook"),
        ("@relation r\n@attribute label {a}\n@data\nb\n", "not valid ARFF"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_broken_file_names_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


def test_no_such_file(tmp_path):
    for path in [tmp_path / "absent.csv", tmp_path]:
        with pytest.raises(InputError, match="cannot be read"):
            read_table(path, "label")


def test_sheets(tmp_path):
    book = as_xlsx(small=CLEAN[:-1], prices=[[1, 2, 3, 4]] * 99, data=CLEAN)
    assert "Read sheet 'data'" in said(read(tmp_path, book))
    for sheet in ["small", 1]:
        assert len(read(tmp_path, book, sheet=sheet).labels) == ROWS - 1
    with pytest.raises(InputError, match="Did you mean 'data'"):
        read(tmp_path, book, sheet="dta")


def test_a_label_merged_over_rows_labels_them_all(tmp_path):
    book = openpyxl.Workbook()
    for row in [HEADER, *([*row[:3], "ab"[i // 15]] for i, row in enumerate(BODY))]:
        book.active.append(row)
    book.active.merge_cells("D2:D16")
    assert list(read(tmp_path, saved(book)).labels) == ["a"] * 15 + ["b"] * 15


def test_an_opendocument_sheet(tmp_path):
    cell = '<table:table-cell office:value-type="string" office:string-value="{}"/>'
    rows = (f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in CLEAN)
    sheet = f'<table:table table:name="data">{"".join(rows)}</table:table>'
    with zipfile.ZipFile(content := io.BytesIO(), "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f"<office:spreadsheet>{sheet}</office:spreadsheet>")
    assert_is_sample(read(tmp_path, content.getvalue()))


def test_a_stray_cell_far_away_is_refused_before_loading(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZZ20000"] = "label", "stray"
    with pytest.raises(InputError, match="250,000,000 cells"):
        read(tmp_path, saved(book))


@pytest.mark.parametrize("saving", ["tabs", "parquet", "notes sheet first"])
@pytest.mark.parametrize(
    ("limit", "value"), [("ROWS", 20), ("COLUMNS", 3), ("CELLS", 99), ("BYTES", 99)]
)
def test_limits(tmp_path, monkeypatch, saving, limit, value):
    monkeypatch.setattr(limits, f"MAX_{limit}", value)
    with pytest.raises(InputError, match="which is the limit"):
        read(tmp_path, SAVINGS[saving])


@settings(
    max_examples=80,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    st.lists(
        st.lists(
            st.sampled_from(
                ["", "1", "2,5", "a", "label", "?", '"', "1/2/24", "Total", "(3)", "4 kg", ";"]
            ),
            max_size=4,
        ),
        max_size=14,
    )
)
def test_any_text_is_read_or_refused(tmp_path, rows):
    path = tmp_path / "table"
    path.write_text("\n".join(map(",".join, rows * 3)))
    for target in [None, "label"]:
        try:
            inspection = inspect_table(path, target)
        except InputError:
            continue
        assert inspection.table.features.index.equals(inspection.table.labels.index)
