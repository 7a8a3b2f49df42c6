"""Between rounds, people sort, filter and save their tables and their answers."""

import json

import numpy as np
import pandas as pd
import pytest

from robustness.diagnosis import diagnosis
from robustness.diagnosis.corrected import corrected_labels
from robustness.diagnosis.evidence import Sources, read_evidence
from robustness.render.diagnosis.review import review_chapter
from robustness.tables.reading import ReadOptions

RNG = np.random.default_rng(0)
NAMES = np.array(["None", "login", "shipping"], dtype=object)
CODES = np.arange(150) % 3
#: In order of its labels, which so cannot show that rows have moved.
TABLE = pd.DataFrame(
    {
        "x": (3 * CODES + RNG.normal(size=150)).round(3),
        "price": np.arange(150) % 7 * 1.0,
        "label": NAMES[(CODES + (RNG.random(150) < 0.2)) % 3],
    }
).assign(truth=NAMES[CODES])
TABLE = TABLE.sort_values("label", ignore_index=True)


@pytest.fixture
def diagnosed(tmp_path, monkeypatch):
    monkeypatch.setattr(diagnosis, "compare_recipes", lambda *_: None)

    def run(table, *rechecked, **options):
        table.drop(columns="truth").to_csv(tmp_path / "t.csv", index=False)
        sources = Sources(tmp_path / "t.csv", "label", ReadOptions(**options), rechecked)
        return diagnosis.diagnose_table(read_evidence(sources), 0, 40)

    return run


def answered(found, truth, path):
    """The file that the page saves."""
    page = json.loads(json.dumps(review_chapter(found).blocks[1].data))
    lines = [
        [*row["keys"], page["classes"][row["given"]], truth[row["row"]], 1, *row["trailing"]]
        for row in page["rows"]
    ]
    pd.DataFrame(lines, columns=page["header"]).to_csv(path, index=False)
    return path


NUMBERED = TABLE.assign(Ticket=range(1001, 1151))
CODED = TABLE.assign(ticket_id=[f"T{row}" for row in range(150)])


@pytest.mark.parametrize(
    ("before", "after", "options"),
    [
        (TABLE, TABLE.sort_values(["label", "x"]), {}),
        (TABLE, TABLE.sort_values(["label", "x"]).astype({"price": int}).iloc[:, ::-1], {}),
        (TABLE, TABLE.drop(index=range(0, 150, 9)), {}),
        (NUMBERED, NUMBERED.drop(index=3), {}),
        (CODED, CODED.sort_values(["label", "x"]), {"drop": ["ticket_id"]}),
    ],
    ids=["sorted", "saved again", "filtered", "no longer a counter", "id dropped"],
)
def test_the_pages_answers_find_rows_that_have_moved(diagnosed, tmp_path, before, after, options):
    first = diagnosed(before)
    path = answered(first, before["truth"], tmp_path / "one.csv")
    corrected = corrected_labels(diagnosed(after, path, **options)).set_axis(after.index)
    checked = corrected[corrected["decided_by"] == "check"]
    assert set(checked.index) == set(first.to_check) & set(after.index)
    assert checked["corrected"].equals(after["truth"][checked.index].astype(checked["given"].dtype))


def test_answers_that_can_only_go_by_row_numbers_get_a_warning(diagnosed, tmp_path):
    path = answered(diagnosed(TABLE), TABLE["truth"], tmp_path / "one.csv")
    found = diagnosed(TABLE.assign(x=TABLE["x"] * 2), path)
    assert found.noise.rechecks.rows == 40
    assert "40 re-checked rows are not as the page showed them" in " ".join(found.table.warnings)


def test_answers_that_pandas_has_emptied_get_a_warning(diagnosed, tmp_path):
    path = answered(diagnosed(TABLE), TABLE["truth"], tmp_path / "one.csv")
    (answers := pd.read_csv(path)).to_csv(path, index=False)
    found = diagnosed(TABLE, path)
    assert found.noise.rechecks.rows == answers["checked"].count() < 40
    assert "keep_default_na=False" in " ".join(found.table.warnings)


def test_a_later_round_alone_gets_a_warning(diagnosed, tmp_path):
    path = answered(diagnosed(TABLE), TABLE["truth"], tmp_path / "rechecked-02.csv")
    assert "seem to have been 2 rounds" in " ".join(diagnosed(TABLE, path).table.warnings)


def test_empty_rows_that_would_shift_a_join_get_a_warning(diagnosed):
    spaced = TABLE.reindex([*range(50), -1, *range(50, 150), -2])
    assert (
        "1 empty or header row among the data, from line 52" in diagnosed(spaced).table.warnings[-1]
    )


@pytest.mark.parametrize(("at", "cells"), [(50, list(TABLE)), (0, ["(cm)", "(EUR)", "", ""])])
def test_so_does_a_second_header(diagnosed, at, cells):
    table = pd.concat([TABLE[:at], pd.DataFrame([cells], columns=TABLE.columns), TABLE[at:]])
    assert f"among the data, from line {at + 2}" in diagnosed(table).table.warnings[-1]


@pytest.mark.parametrize("small", ["drop", "merge"])
def test_answers_of_small_classes_reach_the_corrected_labels(diagnosed, tmp_path, small):
    rare = TABLE[:6].assign(x=20 + np.arange(6), label=["legal", "press"] * 3)
    table = pd.concat([TABLE, rare], ignore_index=True)
    (tmp_path / "one.csv").write_text("row,checked\n0,login\n1,Legal\n")
    (tmp_path / "two.csv").write_text("row,checked\n0,press\n")
    found = diagnosed(table, tmp_path / "one.csv", tmp_path / "two.csv", small_classes=small)
    corrected = corrected_labels(found)
    assert corrected.loc[:1, ["corrected", "decided_by"]].to_numpy().tolist() == [
        ["press", "check"],
        ["legal", "check"],
    ]
    assert set(corrected["corrected"]) <= set(table["label"])
    assert found.noise.is_checked[0] == (small == "merge")


@pytest.mark.parametrize(
    "answers",
    [
        "row,checked\n0,login\n150,login\n151,Shipping\n999,None\n",
        "ticket_id,checked\nT0,login\nT150,login\nt151,Shipping\nT999,None\n",
        "row,ticket_id,checked\n0,T0,login\n152,T150,login\n151,,Shipping\n152,T999,None\n",
    ],
)
def test_so_do_answers_for_rows_that_were_left_out(diagnosed, tmp_path, answers):
    odd = CODED[:3].assign(label=["lgoin", "", "press"], ticket_id=["T150", "T151", "T152"])
    (tmp_path / "one.csv").write_text(answers)
    (tmp_path / "two.csv").write_text("row,checked\n1,login\n")
    found = diagnosed(pd.concat([CODED, odd]), tmp_path / "one.csv", tmp_path / "two.csv")
    assert corrected_labels(found).iloc[150:, 2:].to_numpy().tolist() == [
        ["lgoin", "login", "check"],
        ["", "shipping", "check"],
        ["press", "press", ""],
    ]


def test_among_those_the_last_counts_and_a_doubtful_one_does_not(diagnosed, tmp_path):
    odd = CODED[:3].assign(label=["lgoin", "", "press"], ticket_id=["T150", "T151", "T152"])
    rounds = [
        "row,checked\n0,login\n150,None\n151,None\n151,login\n",
        "ticket_id,given,checked\nT0,,login\nT150,lgoin,shipping\nT152,legal,login\n",
        "row,checked\n0,login\n150,login\n",
    ]
    paths = [tmp_path / f"{number}.csv" for number in range(3)]
    for path, text in zip(paths, rounds, strict=True):
        path.write_text(text)
    found = diagnosed(pd.concat([CODED, odd]), *paths)
    assert corrected_labels(found)["corrected"][150:].tolist() == ["login", "", "press"]
    assert "replaces it; the first is row 150" in " ".join(found.table.warnings)


def test_copies_that_were_left_out_are_corrected_alike(diagnosed):
    corrected = corrected_labels(diagnosed(pd.concat([TABLE, TABLE]), duplicates="drop"))
    first, copies = np.split(corrected[["given", "corrected"]].to_numpy(), 2)
    assert (first[:, 0] != first[:, 1]).sum() > 10
    assert np.array_equal(first, copies)


def test_moved_rows_that_are_equal_are_refused(diagnosed, tmp_path):
    table = TABLE.assign(x=TABLE["x"].round())
    path = answered(diagnosed(table), table["truth"], tmp_path / "one.csv")
    assert diagnosed(table, path).noise.rechecks.rows == 40
    with pytest.raises(ValueError, match="rows have moved or changed"):
        diagnosed(table.sort_values(["label", "x"]), path)


def test_a_table_that_holds_the_corrections_is_refused_also_if_rows_moved(diagnosed, tmp_path):
    path = answered(diagnosed(TABLE), TABLE["truth"], tmp_path / "one.csv")
    with pytest.raises(ValueError, match="the table's label is"):
        diagnosed(TABLE.assign(label=TABLE["truth"])[1:], path)
