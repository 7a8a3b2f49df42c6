"""Checking rows on diagnosis.html, in a real browser."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from robustness.diagnosis import diagnosis
from robustness.diagnosis.evidence import Sources, read_evidence
from robustness.learning.examples import MISSING
from robustness.render.diagnosis.review import review_chapter
from robustness.render.formats.document import Document
from robustness.render.formats.html import to_html
from robustness.tables.options import ReadOptions
from tests.diagnosis.samples import blobs, diagnose, press, save

CLASSES = ["</script><b>", '=1+1,"é"', "None"]
NOTE = '<img src=x onerror="document.title=1">\n{{ 7 }} &amp; {row}'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With a table whose first row has no label, and its diagnosis."""
    folder = tmp_path_factory.mktemp("review")
    frame, truth = blobs([30, 30, 30], apart=3)
    frame = frame.assign(
        ticket=[f"-T{row}" for row in range(90)],
        price=[f"{row % 7}.50" for row in range(90)],
        note=[NOTE.replace("{row}", str(row)) for row in range(90)],
        label=["", *np.array(CLASSES)[truth[1:]]],
    )
    frame.to_csv(folder / "t.csv", index=False)
    options = ["--id-column=ticket", "--drop=note", "--to-check=6", f"--report-dir={folder}"]
    diagnose(folder / "t.csv", "--target=label", *options)
    return folder


def evidence_of(folder, *rechecked):
    options = ReadOptions(id_column="ticket", drop=["note"])
    return read_evidence(Sources(folder / "t.csv", "label", options, rechecked))


def write_panel(evidence, path, monkeypatch, rows=6):
    monkeypatch.setattr(diagnosis, "compare_recipes", lambda *_: None)
    chapter = review_chapter(diagnosis.diagnose_table(evidence, 0, rows))
    path.write_text(to_html(Document("", [chapter]), {}), encoding="utf-8")
    return path.as_uri()


def test_rows_are_checked_by_keyboard_and_saved_for_the_next_round(page, folder, tmp_path):
    rows = json.loads((folder / "diagnosis.json").read_bytes())["to_check"]
    table = pd.read_csv(folder / "t.csv", dtype=str, keep_default_na=False)
    page.goto((folder / "diagnosis.html").as_uri())
    press(page, "Enter")  # only brings the panel into view
    assert page.inner_text("#review-count") == "0 answered"
    shown = zip(
        *(page.locator(f"#review {tag}").all_text_contents() for tag in ("dt", "dd")), strict=True
    )
    assert dict(shown) == table.loc[rows[0]].drop("label").to_dict()
    assert page.locator("#review img, #review-classes b").count() == 0

    press(page, "Enter", "1", "ArrowRight", "3")
    page.reload()
    assert page.inner_text("#review-place") == f"5 of 6: row {rows[4]}"
    page.locator("#review").scroll_into_view_if_needed()
    press(
        page, "1", "ArrowLeft", "Backspace", "ArrowLeft", "2", "ArrowRight", "Control+1", "9", "3"
    )
    assert "Press S" in page.inner_text("#review-label")
    saved = save(page, tmp_path)

    assert saved.name == "rechecked-01.csv"
    evidence = evidence_of(folder, saved)
    [checked], names = evidence.rounds, evidence.table.labels.cat.categories
    answers = zip(evidence.table.labels.index, checked.checked, strict=True)
    assert {row: names[code] for row, code in answers if code != MISSING} == {
        rows[0]: table["label"][rows[0]],
        rows[1]: CLASSES[0],
        rows[3]: CLASSES[1],
        rows[5]: CLASSES[2],
    }
    assert evidence.table.warnings == evidence_of(folder).table.warnings
    assert pd.read_csv(saved)["row_content"].str.fullmatch("r[0-9a-f]{12}").all()
    assert '"=' not in saved.read_text(encoding="utf-8-sig")


def test_answers_stay_with_their_table_and_round(page, folder, tmp_path, monkeypatch):
    def answered(evidence, rows=6):
        page.goto(write_panel(evidence, tmp_path / "diagnosis.html", monkeypatch, rows))
        return page.inner_text("#review-count")

    first = evidence_of(folder)
    assert answered(first) == "0 answered"
    press(page, "1", "2", "3")
    assert answered(evidence_of(folder, save(page, tmp_path))) == "0 answered"
    press(page, "1")
    assert save(page, tmp_path).name == "rechecked-02.csv"
    other = replace(first.table, features=first.table.features + 1)
    assert answered(replace(first, table=other)) == "0 answered"
    assert answered(first, rows=2) == "2 answered, and 1 of other rows"
    assert len(pd.read_csv(save(page, tmp_path))) == 3


def test_one_of_many_classes_is_found_by_typing_also_without_storage(page, tmp_path, monkeypatch):
    labels = np.tile([f"s{number}" for number in range(25)], 5)
    pd.DataFrame({"x": np.sin(range(125)), "label": labels}).to_csv(tmp_path / "t.csv", index=False)
    evidence = read_evidence(Sources(tmp_path / "t.csv", "label", ReadOptions()))
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full'); }")
    page.goto(write_panel(evidence, tmp_path / "diagnosis.html", monkeypatch))
    assert page.locator("#review-classes button").count() == 9
    press(page, "/", "S", "2", "Enter", "/", "z", "Enter", "Escape", "/", "1", "7", "Enter", "1")
    assert "Save before you leave" in page.inner_text("#review-status")
    saved = pd.read_csv(save(page, tmp_path))
    assert len(saved) == 3
    assert {"s2", "s17"} <= set(saved["checked"])
    assert (saved["checked"] == saved["given"]).any()
