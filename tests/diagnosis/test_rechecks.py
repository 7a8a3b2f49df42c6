"""Reading the file of re-checked rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from robustness.diagnosis.rechecks import read_rechecks, read_rounds
from robustness.errors import InputError
from robustness.learning.examples import MISSING
from robustness.tables.reading import ReadOptions, read_table
from robustness.tables.remarks import Remarks
from tests.diagnosis.samples import CLASSES


@pytest.fixture
def read(table, tmp_path):
    def read(content, encoding="utf-8"):
        (tmp_path / "checked.csv").write_bytes(content.encode(encoding))
        checked = read_rechecks(tmp_path / "checked.csv", table, remarks := Remarks()).checked
        rows = zip(table.labels.index, checked, strict=True)
        return {row: CLASSES[code] for row, code in rows if code != MISSING}, remarks.warnings

    return read


@pytest.mark.parametrize(
    "content",
    [
        "row,checked\n0,None\n3,01\n4,true\n5,=1+1\n6,\n",
        "Ticket,label\n000,None\n003,01\n004,true\n005,=1+1\n",
        "row,label,checked\n0,01,None\n3,01,01\n4,true,true\n5,01,=1+1\n",
        "row,Ticket,checked\n2,000,None\n5,003,01\n6,004,true\n7,005,=1+1\n",  # a sheet's numbers
        "row,label,guess\n0,None,01\n3,01,01\n4,true,01\n5,=1+1,01\n",
        # As a spreadsheet saves it again: no leading zeros, and its own spelling of true.
        "\ufeffticket;Checked\r\n0;None\r\n3;1\r\n4;TRUE\r\n5;'=1+1\r\n",
        "Second look\n\nrow,given,checked\n0,01,None\n3,None,01\n\n4,true,true\n5,01,=1+1\n",
    ],
)
def test_rows_are_matched_by_number_or_id(read, content):
    assert read(content) == ({0: "None", 3: "01", 4: "true", 5: "=1+1"}, [])


def test_a_row_that_was_not_diagnosed_is_reported(read):
    checked, [warning] = read("row,checked\n0,01\n2,01\n")
    assert checked == {0: "01"}
    assert "Left out 1 re-check" in warning


def test_labels_that_all_proved_right_are_checks_beside_our_own_columns(read):
    assert read("row,label,suggested,round\n0,01,None,1\n3,None,01,1\n") == (
        {0: "01", 3: "None"},
        [],
    )


def test_a_whole_table_that_was_edited_in_place_is_warned_of(read, table):
    edited = table.labels.mask(table.labels.index == 0, "None").rename_axis("row")
    assert "Every row counts as checked" in read(edited.to_csv())[1][0]


def test_a_list_of_corrections_alone_is_warned_of(read):
    lines = [f"{row},{'None' if row in (0, 5, 9) else '01'}\n" for row in (0, 1, *range(3, 13))]
    assert "Every re-checked label was wrong" in read("row,checked\n" + "".join(lines))[1][0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("row,given\n0,01\n1,01\n", "add a column named 'checked'"),
        ("name,checked\nx,01\ny,01\n", "a column named 'row' or 'Ticket'"),
        ("row,checked\n0,01\n1,Nome\n", "line 3: 'Nome' is not a class.*None"),
        ("row,checked\n0,01\n-1,01\n", "'-1' is not a row number"),
        ("row,checked\n0,01\n0,None\n", "listed before, with another label"),
        ("row,given,checked\n0,None,01\n", "the table's label is '01', not 'None'"),
        ("row,checked,robustness_format\n0,01,2\n", "has format 2.*Upgrade"),
        ("row,label,Second look\n0,01,None\n1,=1+1,\n", "only repeats.*'Second look'.*'checked'"),
        ("row,label,corrected\n0,01,None\n1,=1+1,=1+1\n", "only repeats.*'corrected'"),
        # A tick that is spelt like a class, beside labels that were put right in place.
        ("row,label,checked\n0,01,true\n1,None,true\n", "line 3: 'None' in 'label'.*not a tick"),
        ("row,Ticket,checked\n0,X0,01\n1,X1,01\n", "nothing in 'row', 'Ticket' names a row"),
        ("row,checked\n0,\n1,\n", "no row of the table has a re-checked label"),
    ],
)
def test_a_file_that_cannot_be_matched_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_rounds_add_up_and_a_later_answer_corrects_an_earlier_one(table, tmp_path):
    paths = [tmp_path / "first.csv", tmp_path / "second.csv"]
    paths[0].write_text("row,checked\n0,01\n3,01\n4,true\n")
    paths[1].write_text("row,checked\n1,true\n3,None\n4,true\n")
    remarks = Remarks()
    first, second = (each.checked for each in read_rounds(paths, table, remarks))
    assert first[:5].tolist() == [0, MISSING, 0, 3, MISSING]
    assert second[:5].tolist() == [0, 3, 2, 3, MISSING]
    [warning] = remarks.warnings
    assert "second.csv: The answer for 1 row differs" in warning
    assert "row 3" in warning


@pytest.mark.parametrize(
    "line",
    [
        "4,099,true,01",  # since deleted, so that another row has its number
        "2,004,true,01",  # unlabelled, with the id of a labelled row
    ],
)
def test_a_check_never_lands_on_a_row_that_it_is_not_about(read, line):
    checked, [warning] = read(f"row,Ticket,given,checked\n0,000,01,01\n{line}\n")
    assert checked == {0: "01"}
    assert "Left out 1 re-check" in warning


@pytest.mark.parametrize("saved", ["1.23457E+17", "1,235E+17", "123456789012345000", ""])
def test_a_long_id_that_a_spreadsheet_rounded_leaves_the_row_number(table, tmp_path, saved):
    ids = table.ids.radd("123456789012345")
    (path := tmp_path / "checked.csv").write_text(f"row;Ticket;checked\n3;{saved};01\n")
    assert np.flatnonzero(read_rechecks(path, replace(table, ids=ids), Remarks()).checked == 0) == [
        2
    ]


def test_ids_that_are_named_row_are_not_taken_for_row_numbers(table, tmp_path):
    ids = pd.Series(table.ids.index + 1, table.ids.index, name="Row").astype(str)

    def first_checked(content):
        (path := tmp_path / "checked.csv").write_text(content)
        return (read_rechecks(path, replace(table, ids=ids), Remarks()).checked != MISSING).argmax()

    with pytest.raises(InputError, match="could hold the table's ids"):
        first_checked("Row,checked\n1,01\n")
    assert first_checked("Row (id),checked\n1,01\n") == 0
    assert first_checked("row,Row (id),checked\n1,,01\n") == 1


def test_ticks_that_are_spelt_like_a_class_are_warned_of(read):
    lines = [f"{row},true\n" for row in (0, 1, *range(3, 12))]
    assert "not a tick" in read("row,checked\n" + "".join(lines))[1][0]


@pytest.mark.parametrize(("small", "kept"), [("drop", [0]), ("merge", [0, 2])])
def test_a_check_may_name_a_class_that_is_too_small(tmp_path, small, kept):
    labels = [*"ab" * 10, *"ccc", *"ddd"]
    pd.DataFrame({"x": np.arange(26) / 7, "label": labels}).to_csv(tmp_path / "t.csv", index=False)
    table = read_table(tmp_path / "t.csv", "label", ReadOptions(small_classes=small))
    (path := tmp_path / "checked.csv").write_text("row,checked\n1,a\n2,c\n")
    checked = read_rechecks(path, table, remarks := Remarks()).checked
    assert checked[checked != MISSING].tolist() == kept
    assert ["too small" in warning for warning in remarks.warnings] == [True] * (small == "drop")
