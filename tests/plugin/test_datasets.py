import numpy as np
import pandas as pd
import pytest

from robustness.tables.openml import SERVER_VARIABLE
from tests import openml_stand_in
from tests.bench_project import TINY
from tests.shared_data import DATA, needs_shared_data


@pytest.fixture(autouse=True)
def no_network(monkeypatch, tmp_path):
    monkeypatch.setenv("ROBUSTNESS_CACHE", str(tmp_path / "downloads"))
    with openml_stand_in.refusing() as url:
        monkeypatch.setenv(SERVER_VARIABLE, url)
        yield


def test_without_network_or_folder_the_paper_gives_one_message(bench, workers):
    result = bench.run("--robustness-study=paper", *workers)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    output = result.stdout.str() + result.stderr.str()
    assert output.count("--robustness-data") == 1
    assert "Traceback" not in output


@needs_shared_data
def test_a_download_happens_once_and_equals_the_local_copy(bench, monkeypatch):
    bench.write_study(TINY.replace("breast-cancer", "kr-vs-kp"))
    assert bench.run(f"--robustness-data={DATA}", "--robustness-store=local").ret == 0
    from_folder = (bench.reports / "cells.csv").read_text()
    with openml_stand_in.serving() as openml:
        monkeypatch.setenv(SERVER_VARIABLE, openml.url)
        assert bench.run("-n", "2").ret == 0
    assert sum(path.endswith(".arff") for path in openml.requests) == 1
    assert (bench.reports / "cells.csv").read_text() == from_folder


@needs_shared_data
def test_real_noise_runs_beside_its_twins(bench):
    options = ["--robustness-study=real-noise", f"--robustness-data={DATA}"]
    assert bench.run(*options, "-k", "wilms and lightgbm and seed42").ret == 0
    cells = bench.cells().query("mitigation == 'none'").set_index("noise")
    assert list(cells.index) == ["clean", "real", "same_rate", "same_matrix"]
    noisy = cells.drop("clean")
    assert noisy["rate"].isna().all()
    assert set(noisy["label_set"]) == {"label_noisy"}
    assert noisy["realised_rate"].nunique() == 1
    assert noisy["realised_rate"].iloc[0] == pytest.approx(0.051, abs=0.01)
    assert noisy["degradation"].notna().all()


def test_run_takes_a_table_as_a_spreadsheet_saves_it(bench):
    rng = np.random.default_rng(0)
    size = rng.normal(size=150).round(3)
    table = pd.DataFrame({"id": range(150), "size <b>": size, "other": rng.random(150).round(2)})
    table["verdict"] = np.where(size > 0, "=1+1", "<script>")
    text = "Export of March\n\n" + table.to_csv(sep=";", decimal=",", index=False)
    (bench.path / "a_b & c.csv").write_text(text, encoding="utf-8-sig")

    selection = ["-k", "(lightgbm or xgboost) and rate40 and instance", "-n", "0"]
    result = bench.cli("run", "a_b & c.csv", "--target", "verdict", *selection)

    assert result.ret == 0
    cells = bench.cells()
    assert set(cells["dataset"]) == {"a_b & c"}
    assert cells.query("noise == 'clean'")["score"].min() > 0.9
    assert "a_b &amp; c" in (bench.reports / "report.html").read_text(encoding="utf-8")

    refused = bench.cli("run", "a_b & c.csv", "--target", "verdikt")
    assert refused.ret == 2
    refused.stderr.fnmatch_lines(["*verdict*"])
