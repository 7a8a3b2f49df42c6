"""Data, code and configs that change during a run, or between the runs that fill a store."""

import json

import pandas as pd
import pytest
from sklearn.datasets import load_iris

import robustness
from robustness.errors import InputError
from robustness.tabular.dataset import LoadedDataset

MODEL = "from sklearn.naive_bayes import GaussianNB\nclass Bayes(GaussianNB): pass\n"
STUDY = """
datasets = [{ name = "iris", file = "iris.csv", target = "target" }]
models = [{ name = "bayes", import = "mine:Bayes" }]
noise = ["symmetric"]
rates = [0.2]
seeds = [1, 2]
"""


@pytest.fixture
def study(bench):
    load_iris(as_frame=True).frame.to_csv(bench.path / "iris.csv", index=False)
    (bench.path / "mine.py").write_text(MODEL)
    return bench.write_study(STUDY)


def shift_labels(path):
    table = pd.read_csv(path)
    table.assign(target=table["target"].shift(25, fill_value=2)).to_csv(path, index=False)


def test_a_table_that_changes_once_it_is_named_is_not_read(bench, study):
    shift_labels(bench.path / "iris.csv")
    with pytest.raises(InputError, match=r"iris\.csv has changed since this run began"):
        LoadedDataset(study.datasets[0], study.file, None).table  # noqa: B018


def test_code_that_changes_once_it_is_named_is_not_run(bench, study, workers):
    (bench.path / "editor.py").write_text(
        "import pathlib, pytest\n"
        "from robustness.plugin.state import bench_run\n"
        "@pytest.hookimpl(trylast=True)\n"
        "def pytest_collection_finish(session):\n"
        "    run = bench_run(session.config)\n"
        "    run.track.stored(run.study.cells[0])\n"
        "    with pathlib.Path('mine.py').open('a') as file:\n"
        "        file.write('Bayes.edited = True\\n')\n"
    )
    result = bench.run("-p", "editor", *workers)
    assert result.ret != 0
    assert "code of mine has changed since this run began" in f"{result.stdout}{result.stderr}"
    assert bench.records() == []


def test_a_report_alone_says_that_the_code_has_changed(bench, study):
    assert bench.run().ret == 0
    bench.run("--robustness-report-only").stdout.no_fnmatch_line("*is not what made*")
    (bench.path / "mine.py").write_text(f"{MODEL}Bayes.edited = True\n")
    result = bench.run("--robustness-report-only")
    result.stdout.fnmatch_lines(["Warning: the code of mine here is not what made 4 of these*"])


def test_a_store_of_two_versions_of_a_table_warns_when_loaded(bench, study):
    bench.run()
    shift_labels(bench.path / "iris.csv")
    bench.run()
    with pytest.warns(UserWarning, match="8 cells whose ids repeat"):
        assert len(robustness.load(bench.store.folder)) == 8


def test_a_report_says_that_its_cells_mix_tuned_configs(bench, study):
    tuning = 'tuning = { candidates = 2, trees = 5, configs = "configs.json" }\ntrees = 5\n'
    bench.write_study(
        STUDY.replace('{ name = "bayes", import = "mine:Bayes" }', '"lightgbm"') + tuning
    )
    bench.run().stdout.fnmatch_lines(["Warning: there is no configs.json of tuned configs*"])
    assert bench.cli("tune", "study.toml").ret == 0
    bench.run("--robustness-report-only").stdout.no_fnmatch_line("*mix tuned configs*")
    file = json.loads((bench.path / "configs.json").read_text())
    (bench.path / "configs.json").write_text(json.dumps(file).replace('"l2": ', '"l2": 1'))
    bench.run("-k", "seed1")
    result = bench.run("--robustness-report-only")
    result.stdout.fnmatch_lines(["*mix tuned configs of iris/lightgbm*"])
