"""A NER study through pytest, from the study file to the report."""

import pytest

from robustness.ner.report import report_sections
from robustness.ner.seed_means import mean_score, over_seeds
from robustness.store.long_table import Absence, long_table
from robustness.store.records import Details
from robustness.study.cell import Cell
from tests.analysis.made_up import record
from tests.bench_project import needs_gpu
from tests.ner import toy


def test_a_study_runs_and_is_reported(bench, encoder):
    toy.write_corpus(bench.path)
    top = 'curves = true\nrates = [0.3]\nmethods = ["oracle_subset", "coregularisation"]'
    noise = '["real", "class_dependent", "uniform"]'
    bench.write_study(toy.study_text(encoder, top, "epochs = 3", noise))
    result = bench.run("-m", "ner and not confound")
    assert result.parseoutcomes()["passed"] == 7
    assert result.ret == 0
    cells = bench.cells().set_index(["noise", "label_set", "mitigation"])
    real = cells.loc["real", "planted", "none"]
    assert real["entity_f1"] == real["score"] > 0.9
    assert cells.loc["uniform", "planted", "none"]["realised_rate"] == pytest.approx(
        real["realised_rate"], abs=0.01
    )
    report = (bench.reports / "report.md").read_text(encoding="utf-8")
    for title in ("Methods by label set", "Upper bounds by label set", "Memorisation"):
        assert title in report
    methods = report.partition("Methods by label set")[2].partition("Upper bounds by")[0]
    assert "coregularisation" in methods
    assert "oracle" not in methods


def test_a_saved_run_passes_itself_and_fails_a_tagger_that_learns_nothing(bench, encoder):
    def run(rate, *options):
        text = toy.study_text(encoder, training=f"epochs = 3\nlearning_rate = {rate}")
        bench.write_study(text.replace("seeds = [1]", "seeds = [1, 2, 3]"))
        return bench.run("-m", "not confound", *options)

    toy.write_corpus(bench.path)
    compare = ("--robustness-compare=saved.json", "--robustness-compare-fail=entity_f1:0.05")
    assert run(0.01, "--robustness-save=saved.json").ret == 0
    same = run(0.01, *compare)
    same.assert_outcomes(passed=6 + 3)
    worse = run(1e-7, *compare)
    worse.assert_outcomes(passed=6 + 1, failed=2)
    worse.stdout.fnmatch_lines(["*tiny, real: entity_f1 went from 0.9* to 0.* over 3 cells*"])
    test = bench.path / "test.conll"
    test.write_text(test.read_text().replace("-PER", "-LOC"))
    retagged = run(0.01, *compare)
    retagged.stdout.fnmatch_lines(["*toy (test tags and types)*"])
    retagged.stdout.fnmatch_lines(["*not comparable: *differ in 6 cells*"])
    retagged.stdout.no_fnmatch_line("*entity_f1 went from*")


@needs_gpu
@pytest.mark.parametrize("training", ["", "bf16 = true\npacked = true", "bf16 = true\ncontext = 8"])
def test_every_method_tags_on_a_gpu_as_on_the_cpu(bench, encoder, training):
    methods = """methods = [
        "oracle_subset", "oracle_stopping", "extra_clean_data", "confident_learning",
        { name = "l2r", params = { check_every = 1 } },
        { name = "crossweigh", params = { rounds = 1, folds = 3 } },
        { name = "coregularisation", params = { alpha = 2 } },
        { name = "bond", params = { threshold = 0.0 } },
        { name = "msr", params = { steps = 150, student_rate = 0.01, threshold = 0.0 } },
    ]"""
    toy.write_corpus(bench.path)
    bench.write_study(toy.study_text(encoder, methods, f"epochs = 15\n{training}"))
    cpu, gpu = map(bench.scores_on, ("cpu", "cuda"))
    assert len(gpu) == 11
    # L2R follows a few noisy validation words, and misses one of the three types on the CPU too.
    assert gpu.pop(("toy", "real", "l2r")) > 0.5
    assert gpu == pytest.approx({cell: cpu[cell] for cell in gpu}, abs=0.1)


def test_seeds_are_averaged_and_curves_summarised():
    cells = [Cell("ner", "d", "m", "real", None, seed, "x") for seed in range(3)]
    curves = [
        {"clean": [0.6, 0.8, 0.7], "noisy": [0.5, 0.7, 0.9]},
        {"clean": [0.8, 0.8, 0.7], "noisy": [0.5, 0.8, 1.0]},
    ]
    outcomes = {
        cell: record(cell, score, details=Details(curves=each))
        for cell, score, each in zip(cells, (0.5, 0.7), curves, strict=False)
    }
    table = long_table(cells, outcomes | {cells[2]: Absence("failed")})
    assert mean_score([*over_seeds(table), None]) is None
    (section,) = report_sections(table, frozenset())
    rows = {each.title: each.rows for each in section.exhibits}
    assert rows["The baseline by label set"] == [["x", 0.0, "0.600 ±0.100"]]
    assert rows["Memorisation"] == [["x", "+0.200", "2", pytest.approx(0.95), pytest.approx(0.7)]]
