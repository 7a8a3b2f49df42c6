from dataclasses import replace
from pathlib import Path

import pytest
from matplotlib.figure import Figure

from robustness.analysis.history import History
from robustness.cli.main import main
from robustness.render.history import history_document, history_lines, version_axis
from robustness.store.saved_run import SavedCell, SavedConfig, SavedRun, write_saved_run


def run_of(version, change, seeds=(1, 2, 3)):
    """LightGBM's noisy score is 0.6 + change + seed / 100, and XGBoost's stays as it is."""
    cells = [
        SavedCell("d", model, noise, rate, seed, mitigation=mitigation, metrics={"score": score})
        for seed in seeds
        for model, noise, rate, mitigation, score in [
            ("lightgbm", "clean", 0.0, "none", 0.9),
            ("lightgbm", "symmetric", 0.2, "none", 0.6 + change + seed / 100),
            ("lightgbm", "symmetric", 0.2, "prune", 0.8),
            ("xgboost", "symmetric", 0.2, "none", 0.7),
        ]
    ]
    return SavedRun(cells, {"lightgbm": version, "xgboost": "3.0", "numpy": "2.0"})


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, change in (("4.5", 0), ("4.6", -0.1), ("4.7", 0.01)):
        write_saved_run(tmp_path / f"{name}.json", run_of(name, change))
    return ["4.5.json", "4.6.json", "4.7.json"]


def test_only_cells_that_all_runs_hold_on_the_same_labels_are_averaged():
    first, second = run_of("4.5", 0, range(1, 6)), run_of("4.6", 0.1, range(1, 5))
    third = replace(run_of("4.7", 0.2, range(1, 6)), configs={"d/m": SavedConfig({"depth": 2}, 1)})
    first.configs["d/m"] = SavedConfig({"depth": 3}, 1)
    second.cells[9] = replace(second.cells[9], flips="others")
    third.cells[13] = replace(third.cells[13], status="failed", metrics={})
    history = History("abc", [first, second, third])
    assert history.courses[1][:5] == ("lightgbm", "none", "tuned", "symmetric", 2)
    assert history.courses[1].scores == pytest.approx([0.615, 0.715, 0.815])
    text = " ".join(" ".join(history_lines(history)).split())
    assert "over the 14 cells common to all 3 runs" in text
    assert "no score for them: 5 cells" in text
    assert "flips differ: 1 cell (d-lightgbm-symmetric-rate20-seed3)" in text
    assert "Not tuned alike in all runs: d/m." in text


def test_each_recipe_is_a_line_over_its_own_librarys_versions():
    history = History("ab", [run_of("4.9", 0), run_of("4.10", 0.1)])
    history_document(history).figures[0].draw(canvas := Figure())
    clean, noisy = canvas.axes
    assert [list(line.get_ydata()) for line in noisy.lines] == [[0.62, 0.72], [0.8, 0.8]]
    assert [tick.get_text() for tick in clean.get_xticklabels()] == ["1: 4.9", "2: 4.10"]
    assert [text.get_text() for text in canvas.legends[0].texts] == ["no mitigation", "prune"]
    assert version_axis(history, "xgboost") == ("run", ["1", "2"])


def test_a_variant_under_another_name_may_depend_on_any_library():
    history = History("ab", [run_of("4.9", 0), run_of("4.10", 0.1)])
    assert version_axis(history, "shallow") == ("run: lightgbm version", ["1: 4.9", "2: 4.10"])


def test_several_runs_are_drawn_and_the_last_is_gated_against_the_first(files, capsys):
    assert main(["compare", *files]) == 0
    words = " ".join(capsys.readouterr().out.split())
    assert "no mitigation symmetric 3 0.620 0.520 0.630" in words
    assert "The same in every run: 3 of 4 means." in words
    assert (
        "Gating run 3 (4.7.json) against run 1 (4.5.json). Versions: lightgbm 4.5 -> 4.7" in words
    )
    assert "2: 4.6" in Path("reports/figures/history-lightgbm.svg").read_text()
    assert Path("reports/history.html").read_text().count("<img") == 2
    assert main(["compare", files[0], *files[:2], "--report-dir=elsewhere"]) == 1
    assert Path("elsewhere/history.md").exists()


def test_two_runs_are_only_gated(files, capsys):
    assert main(["compare", files[0], "--markdown", "gates.md", files[1]]) == 1
    assert capsys.readouterr().out.startswith("Versions: lightgbm 4.5 -> 4.6.\nFAILED")
    assert sorted(path.name for path in Path().iterdir()) == [*files, "gates.md"]


def test_a_bad_run_stops_it_and_runs_with_nothing_in_common_fail(files, capsys):
    assert main(["compare", files[0], "absent.json", files[1]]) == 2
    assert not Path("reports").exists()
    write_saved_run(Path("other.json"), run_of("4.8", 0, seeds=[7, 8]))
    assert main(["compare", *files, "other.json"]) == 1
    assert "so there is no mean" in capsys.readouterr().out
