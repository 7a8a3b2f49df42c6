"""The committed NER results: they rebuild their reports, and they hold none of the text."""

import json
import re
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from robustness.names import METHODS, UPPER_BOUNDS
from robustness.ner.costs import baseline_seconds
from robustness.ner.data.noisebench import load_english
from robustness.ner.preflight import check_method
from robustness.store.reference import pack_path, read_pack
from robustness.store.store import Store
from robustness.store.stored_rows import rows_of_store
from robustness.study.inheritance import references
from robustness.study.loading import load_study
from tests.ner import toy
from tests.shared_data import DATA, needs_shared_data

ROOT = Path(__file__).resolve().parents[2]
REFERENCE = ROOT / "reports" / "reference"
STUDIES = ["ner-wikigold", "ner-wikigold-memorisation", "noisebench-minilm", "noisebench-methods"]


def strings_in(value):
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return {text for each in value for text in strings_in(each)}
    return {value} if isinstance(value, str) else set()


def words_in(texts):
    """Digests and version numbers aside."""
    runs = (run for text in texts for run in re.findall(r"[^\W_]+", text))
    return {run for run in runs if run.isalpha() and not re.fullmatch(r"[a-f]{10,}", run)}


def words_of_records(study):
    files = [path for path in (REFERENCE / study / "store").rglob("*") if path.is_file()]
    assert {(path.parent.name, path.suffix) for path in files} == {("cells", ".json")}
    return words_in(strings_in([json.loads(path.read_bytes()) for path in files]))


@pytest.mark.parametrize("study", STUDIES)
def test_the_store_alone_rebuilds_the_committed_tables(bench, study):
    folder = REFERENCE / study
    before = sorted(folder.rglob("*"))
    result = bench.run(
        f"--robustness-study={study}",
        f"--robustness-store={folder / 'store'}",
        "--robustness-report-only",
    )
    assert result.ret == 0
    assert set(bench.cells()["status"]) == {"ok"}
    for name in ("cells.csv", "ranking.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(bench.reports / name), pd.read_csv(folder / name))
    assert sorted(folder.rglob("*")) == before


def test_the_time_estimate_is_near_what_the_stored_fits_took_in_fp32():
    ratios = []
    for study in map(load_study, STUDIES[:3]):  # these ran on the CPU that the estimate is for
        cells = {cell.key: cell for cell in study.cells}
        for path in (REFERENCE / study.name / "store" / "cells").iterdir():
            record = json.loads(path.read_bytes())["record"]
            cell, details = cells[record["key"]], record["details"]
            if details["precision"] == "fp32" and cell.mitigation == "none":
                ratios.append(baseline_seconds(study, cell) / details["seconds"])
    assert len(ratios) == 12
    assert 0.8 < min(ratios) <= max(ratios) < 1.6


def test_the_report_says_when_cells_differ_in_precision(bench):
    store = REFERENCE / "ner-wikigold" / "store"
    bench.run(
        "--robustness-study=ner-wikigold", f"--robustness-store={store}", "--robustness-report-only"
    )
    texts = [path.read_text() for path in store.rglob("*.json")]
    bf16, fp32 = (sum(f'"{name}"' in text for text in texts) for name in ("bf16", "fp32"))
    row = f"| precision | bf16 ({bf16} cells) and fp32 ({fp32} cells) |"
    assert row in (bench.reports / "report.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("study", STUDIES)
def test_every_word_of_a_record_is_one_of_the_programs_own(study):
    sources = [*(ROOT / "robustness").rglob("*.py"), ROOT / "bench" / "studies" / f"{study}.toml"]
    own = words_in(path.read_text(encoding="utf-8") for path in sources)
    assert words_of_records(study) - own - {"PER", "LOC", "ORG", "MISC", "Linux"} == set()


@needs_shared_data
def test_no_record_holds_a_word_of_a_reuters_name():
    corpus = load_english(DATA)
    sentences = [*corpus.train, *corpus.validation, *corpus.test]
    names = words_in(each.string(mention) for each in sentences for mention in each.mentions)
    # Lower-case words of names, such as "of" and "the", are also those of any English text.
    capitalised = {word for word in names if word[0].isupper()}
    assert len(capitalised) > 4000
    for name in (each for each in references() if load_study(each).track == "ner"):
        assert words_of_records(name) & capitalised == set()
        pack = read_pack(pack_path(references()[name], "noisebench"))
        shipped = words_in(strings_in([each.to_json() for each in pack.records.values()]))
        assert "minilm" in shipped
        assert shipped & capitalised == set()
        assert not pack.moves


@pytest.mark.parametrize("name", ["noisebench-minilm", "noisebench-methods"])
def test_what_ships_is_the_committed_store(name):
    folder = references()[name]
    stored = {row.cell.key: row.record for row in rows_of_store(Store(folder / "store"))}
    assert read_pack(pack_path(folder, "noisebench")).records == stored
    assert stored.keys() == {cell.key for cell in load_study(name).cells}


def test_with_a_reference_only_the_users_method_is_left_to_train(tmp_path):
    def left(text):
        track = toy.open_track(tmp_path, f'reference = "noisebench-minilm"\n{text}')
        origins = {r.provenance.reference for r in map(track.stored, track.study.cells) if r}
        assert origins <= {"noisebench-minilm"}
        return track.study, [cell for cell in track.study.cells if not track.stored(cell)]

    assert left("")[1] == []
    (tmp_path / "mine.py").write_text("def same(task):\n    return task.fit(task.train)\n")
    _, cells = left('methods = [{ name = "mine", import = "mine:same" }]')
    assert [(cell.mitigation, cell.noise) for cell in cells] == [("mine", "real")] * 6
    study, cells = left("training.epochs = 3")
    assert cells == study.cells
    assert (study.training.epochs, study.training.learning_rate) == (3, 3e-4)


@toy.needs_torch
def test_beside_the_stored_methods_only_a_new_one_or_new_seeds_are_trained(tmp_path):
    def left(text):
        track = toy.open_track(tmp_path, f'reference = "noisebench-methods"\n{text}')
        return Counter(cell.mitigation for cell in track.study.cells if not track.stored(cell))

    (tmp_path / "mine.py").write_text("def same(task):\n    return task.fit(task.train)\n")
    mine = 'methods = [{ name = "mine", import = "mine:same" }]'
    assert left(mine) == {"mine": 9}
    assert left(f"{mine}\nmethod_seeds = [100]") == {"mine": 3}
    assert left("seeds = [100, 500, 13, 7]\nmethod_seeds = [100]") == {"none": 4}
    study = load_study("noisebench-methods")
    assert study.methods_by_name.keys() == METHODS.keys() | UPPER_BOUNDS.keys()
    for method in study.methods:
        check_method(method, study)
