import io
import json
import sys
from collections import Counter

import pytest

from robustness.cli.main import main
from tests.tables.samples import LABELS, ROWS, cycle, with_columns


@pytest.fixture
def inspect(tmp_path, capsys):
    def run(text, *options):
        path = tmp_path / "table.txt"
        path.write_text(text, encoding="utf-8")
        status = main(["inspect", str(path), *options])
        return status, "".join(capsys.readouterr())

    return run


def test_json(inspect):
    status, output = inspect(with_columns(id=range(ROWS)), "--target", "label", "--json")
    reading = json.loads(output)
    assert (status, reading["rows"], reading["classes"]) == (0, ROWS, Counter(LABELS))
    kinds = {"amount": "numeric", "count": "numeric", "city": "categorical", "id": "dropped"}
    assert (reading["columns"], reading["dropped"]) == (kinds, {"id": "id"})


def test_the_target_is_optional(inspect):
    reading = json.loads(inspect(with_columns(), "--json", "--drop", "city")[1])
    assert reading["classes"] == {}
    assert (reading["columns"]["label"], reading["columns"]["city"]) == ("categorical", "dropped")
    assert "Give --target" in inspect(with_columns())[1]


def test_the_page_fits_and_passes_no_control_codes_on(inspect):
    text = with_columns(**{"x" * 90: cycle("\x1b[31mred", "y" * 200)}, label=cycle("01", "1", ""))
    status, output = inspect(text, "--target", "label")
    first, *rest = output.splitlines()
    assert (status, first.split(": ")[1]) == (0, "20 rows of 30, 4 features, 2 classes in 'label'")
    assert ["01", "10", "50.0%"] in [line.split() for line in rest]
    assert max(map(len, rest)) <= 100
    assert "\x1b" not in output


def test_a_column_kept_as_text(inspect):
    shown = inspect(with_columns(), "--text", "city")[1]
    assert ["city", "text", "Zürich"] in [line.split() for line in shown.splitlines()]


def test_a_terminal_without_accents(inspect, monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    monkeypatch.setattr(sys, "stdout", terminal)
    inspect(with_columns(), "--target", "label")
    assert rb"caf\xe9" in terminal.buffer.getvalue()


def test_a_table_too_small_to_train_on_is_still_shown(inspect):
    reading = json.loads(inspect("x,y\n1,a\n2,b\n", "--target", "y", "--json")[1])
    assert reading["classes"] == {"a": 1, "b": 1}
    assert reading["warnings"][0].startswith("Nothing can be trained")


def test_bad_input_exits_with_2(inspect):
    status, output = inspect(with_columns(), "--target", "lable")
    assert status == 2
    assert "Did you mean 'label'" in output


def test_a_corpus_is_recognised(inspect):
    reading = json.loads(inspect("Oslo B-LOC\nis O\n\nHi O\n", "--json")[1])
    assert (reading["sentences"], reading["tokens"], reading["mentions"]) == (2, 3, 1)


def test_a_corpus_is_found_under_the_home_folder(tmp_path, monkeypatch, capsys):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / "c.conll").write_text("Oslo B-LOC\nis O\n\nHi O\n")
    assert main(["inspect", "~/c.conll", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["mentions"] == 1
