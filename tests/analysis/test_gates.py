from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from robustness.analysis.gates import RunComparison, Status, checked_margins, gate_ids
from robustness.analysis.paired_change import PairedChange
from robustness.errors import InputError
from robustness.render.gates import markdown, terminal_lines
from robustness.store.saved_run import (
    SavedCell,
    SavedClaim,
    SavedConfig,
    SavedRun,
    read_saved_run,
    write_saved_run,
)

MARGIN = {"score": 0.02}
GATE = "m-symmetric-rate40-score"


def run(changes, metric="score", model="m", **fields):
    """`changes` has a row for each dataset and a column for each seed."""
    cells = [
        SavedCell(f"d{dataset}", model, "symmetric", 0.4, seed, metrics={metric: 0.7 + change})
        for (dataset, seed), change in np.ndenumerate(np.array(changes, dtype=float))
    ]
    return SavedRun(cells, **fields)


def compare(changes, metric="score"):
    return RunComparison(run(np.zeros_like(changes), metric), run(changes, metric), {metric: 0.02})


WOBBLE = np.tile([-0.004, 0.001, 0.003], (4, 1))


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        (WOBBLE * 0, Status.IDENTICAL),
        (WOBBLE - 0.03, Status.FAILED),
        (WOBBLE - 0.015, Status.PASSED),
        (WOBBLE + 0.2, Status.PASSED),
        (WOBBLE * 40 - 0.03, Status.PASSED),
        (WOBBLE - np.array([[0.2], [0], [0], [0]]), Status.FAILED),
        (-0.6 * (np.arange(12) == 0).reshape(4, 3), Status.PASSED),
        ([[-0.5]], Status.NOT_TESTED),
    ],
    ids=["same", "drop", "within margin", "gain", "chance", "one dataset", "outlier", "one cell"],
)
def test_a_gate_needs_both_the_margin_and_the_test(changes, status):
    assert compare(changes).gates[GATE].status is status


@pytest.mark.parametrize(
    ("metric", "worse"), [("ece", 1), ("degradation", 1), ("macro_recall", -1)]
)
def test_each_metric_is_gated_in_its_own_direction(metric, worse):
    assert compare(WOBBLE + 0.05 * worse, metric).failed
    assert not compare(WOBBLE - 0.05 * worse, metric).failed


def test_one_dataset_gives_the_paired_t_test_and_two_give_welchs():
    one, two = [0.01, 0.05, 0.03, 0.02], [0.0, 0.09, 0.01, -0.02]
    expected = stats.ttest_1samp(one, 0, alternative="greater").pvalue
    assert PairedChange.of([one]).p == pytest.approx(expected)
    welch = stats.ttest_ind(one, np.negative(two), equal_var=False, alternative="greater")
    assert PairedChange.of([one, two]).p == pytest.approx(welch.pvalue)


def test_the_number_of_gates_is_corrected_for():
    changes = [[-0.02, -0.04, -0.06]]  # p = 0.037 alone
    assert compare(changes).failed
    others = run([[0, 0.001, 0]], model="other").cells
    before, after = (SavedRun(run(each).cells + others) for each in ([[0, 0, 0]], changes))
    assert not RunComparison(before, after, MARGIN).failed


def test_the_printed_detectable_drop_is_caught_four_times_in_five():
    rng, shape = np.random.default_rng(0), (8, 3)
    printed = np.median(
        [compare(rng.normal(0, 0.06, shape)).gates[GATE].detectable for _ in range(50)]
    )
    caught = [bool(compare(rng.normal(-printed, 0.06, shape)).failed) for _ in range(200)]
    assert np.mean(caught) == pytest.approx(0.8, abs=0.1)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda cells: [replace(cells[0], split="x"), *cells[1:]], "not comparable"),
        (lambda cells: [replace(cells[0], flips="x"), *cells[1:]], "not comparable"),
        (lambda cells: [replace(cells[0], status="failed"), *cells[1:]], "no result any more"),
        (lambda cells: [], "nothing could be compared"),
        (lambda cells: cells[:1], "nothing could be compared"),
        (lambda cells: [replace(cell, metrics={}) for cell in cells], "no longer measured"),
    ],
)
def test_what_cannot_be_compared_fails(spoil, reason):
    comparison = RunComparison(run(WOBBLE * 0), SavedRun(spoil(run(WOBBLE).cells)), MARGIN)
    [failure] = comparison.failed
    assert reason in failure.reason
    assert reason in " ".join(terminal_lines(comparison))


def test_added_and_deselected_cells_are_named():
    cells = run(WOBBLE).cells
    comparison = RunComparison(SavedRun(cells[1:]), SavedRun(cells[:-1]), MARGIN)
    assert not comparison.failed
    text = markdown(comparison)
    assert "Added, so not compared: 1 cell (d0-m-symmetric-rate40-seed0)" in text
    assert "1 cell (d3-m-symmetric-rate40-seed2)" in text


@pytest.mark.parametrize(
    ("holds", "status"), [(True, Status.PASSED), (False, Status.FAILED), (None, Status.NOT_TESTED)]
)
def test_a_claim_that_held_must_go_on_holding(holds, status):
    before = run(WOBBLE, claims={"a": SavedClaim(True, ""), "b": SavedClaim(False, "")})
    after = run(WOBBLE, claims={"a": SavedClaim(holds, "why")})
    gates = RunComparison(before, after, MARGIN).gates
    assert list(gates) == gate_ids(before, MARGIN) == ["comparable", GATE, "a"]
    assert gates["a"].status is status


def test_a_run_is_identical_to_its_own_file(tmp_path):
    current = run(np.random.default_rng(0).random((3, 3)) / 10, versions={"lightgbm": "4.6.0"})
    write_saved_run(tmp_path / "run.json", current)
    assert RunComparison(read_saved_run(tmp_path / "run.json"), current, MARGIN).identical


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "Upgrade pytest-robustness"),
        ('"kind": "saved results",', "", "not a file of saved results"),
        ('"cells": [', '"cells": [\n<<<<<<< HEAD', "not valid JSON"),
        ('["d0",', "[", "cell 1 does not fit its columns"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(tmp_path, old, new, message):
    path = tmp_path / "run.json"
    write_saved_run(path, run(WOBBLE))
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read_saved_run(path)


def test_a_misspelt_metric_gets_the_nearest_name():
    with pytest.raises(InputError, match="Did you mean 'macro_f1'"):
        checked_margins(run(WOBBLE, "macro_f1"), [("macro-F1", 0.02)])


@pytest.mark.parametrize(
    ("changes", "headline"),
    [
        (WOBBLE * 40 - 0.03, "UNSURE"),
        (WOBBLE - 0.015, "No regression detected"),
        (WOBBLE - 0.03, "FAILED"),
    ],
)
def test_a_drop_that_chance_could_explain_is_not_called_no_regression(changes, headline):
    assert any(line.startswith(headline) for line in terminal_lines(compare(changes)))


def test_a_config_that_was_tuned_anew_is_named():
    before, after = (run(WOBBLE, configs={"d0/m": SavedConfig({"depth": d}, None)}) for d in (4, 9))
    assert "Tuned differently from the baseline: d0/m" in markdown(
        RunComparison(before, after, MARGIN)
    )
    assert "Tuned differently" not in markdown(RunComparison(before, before, MARGIN))


def test_a_break_on_one_of_many_datasets_is_named_though_the_mean_passes():
    changes = np.tile(WOBBLE, (4, 1))
    changes[5] -= 0.1
    changes[7, 0] -= 0.4  # one seed alone
    text = " ".join(" ".join(terminal_lines(compare(changes))).split())
    assert "No regression detected in the means" in text
    assert "On d5 alone, the score of m (symmetric 0.4) worsened by 0.100" in text
    assert "alone" not in " ".join(terminal_lines(compare(WOBBLE)))
