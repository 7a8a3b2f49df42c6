"""Saved runs of a study, compared on a machine that has nothing else."""

import json
from importlib.metadata import version

from tests.bench_project import TINY

STUDY = TINY.replace("seeds = [1]", "seeds = [1, 2, 3]").replace("[0.2, 0.4]", "[0.4]")


def test_a_fresh_machine_does_not_tune_and_fixed_parameters_win(bench, workers):
    bench.write_study(STUDY)
    assert bench.run("--robustness-save=base.json", "--robustness-store=first").ret == 0

    weak = '[{ name = "lightgbm", params = { learning_rate = 0.0001 } }, "xgboost"]'
    bench.write_study(STUDY.replace('["lightgbm", "xgboost"]', weak))
    options = ["--robustness-compare=base.json", "--robustness-save=new.json"]
    result = bench.run(*options, "--robustness-compare-fail=macro_f1:0.02", *workers)

    assert result.ret == 1
    assert not (bench.store.folder / "trials").exists()
    failed = [line for line in result.outlines if line.startswith("FAILED ") and "::" in line]
    assert failed
    assert all("regression::test_gate[lightgbm-" in line for line in failed)
    result.stdout.fnmatch_lines(["Identical at every gate: xgboost."])

    files = bench.cli("compare", "base.json", "new.json", "--markdown=summary.md")
    assert files.ret == 1
    assert "lightgbm" in (bench.path / "summary.md").read_text()
    assert bench.cli("compare", "base.json", "base.json").ret == 0


def test_a_bump_refits_that_library_alone_and_is_named(bench):
    bench.write_study(STUDY)
    bench.run("--robustness-save=base.json")
    before = bench.fits()
    # Found first on the path, as the metadata of a newly installed release would be.
    newer = bench.path / "lightgbm-99.0.dist-info"
    newer.mkdir()
    (newer / "METADATA").write_text("Metadata-Version: 2.1\nName: lightgbm\nVersion: 99.0\n")

    result = bench.run("--robustness-compare=base.json")

    assert result.ret == 0
    bump = f"Versions: lightgbm {version('lightgbm')} -> 99.0."
    result.stdout.fnmatch_lines([bump, "Results are identical in all 12 cells."])
    refitted = [name.removesuffix(".npz") for name, _ in bench.fits().items() - before.items()]
    versions = [bench.store.read_fit(name).facts["versions"] for name in refitted]
    assert versions == [{"lightgbm": "99.0"}] * 6

    saved = json.loads((bench.path / "base.json").read_text())
    saved["cells"][1][saved["columns"].index("flips")] = "another"
    (bench.path / "base.json").write_text(json.dumps(saved))
    result = bench.run("--robustness-compare=base.json")
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*not comparable: the splits, flips * differ in 1 cell*"])
