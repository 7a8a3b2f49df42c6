"""What an earlier release stored is used again. `write_files.py` says how the archives were made.

A fingerprint holds the libraries' versions, so these runs are shown the metadata of the versions
that wrote the files, whichever are installed. A test with another version shows that this works.
"""

import json
import os
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from tests.ner.toy import needs_torch

#: The rows or weights of these mitigations' last fit come from arithmetic that may vary by machine.
INEXACT = ("prune", "reweight_estimated")
#: Their methods have been corrected since, so they, and no others, are trained again.
CORRECTED = ("robust_loss", "l2r", "msr")
#: The cells of a user's mitigation are made again too, from their stored fits.
REMADE = (*CORRECTED, "drop_disputed")


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.zip")), ids=lambda path: path.stem)
def unpack(request, bench, tmp_path, monkeypatch):
    """Puts one track's files into the bench's folder."""

    def unpacked(track, **other_versions):
        with zipfile.ZipFile(request.param) as archive:
            archive.extractall(tmp_path)
        shutil.copytree(tmp_path / track, bench.path, dirs_exist_ok=True)
        versions = json.loads((tmp_path / "versions.json").read_text()) | other_versions
        for name, version in {"xgboost": versions["xgboost-cpu"], **versions}.items():
            folder = tmp_path / "metadata" / f"{name.replace('-', '_')}-{version}.dist-info"
            folder.mkdir(parents=True)
            (folder / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "metadata"), prepend=os.pathsep)

    return unpacked


def assert_same_cells(bench):
    then = pd.read_csv(bench.path / "cells.csv")
    assert set(then["status"]) == {"ok"}
    now, then = (
        each[~each["mitigation"].isin(REMADE)].reset_index(drop=True)
        for each in (bench.cells(), then)
    )
    pd.testing.assert_frame_equal(now[then.columns], then)


@pytest.mark.parametrize("track", ["tabular", "ner"])
def test_a_store_gives_the_same_cells_and_passes_its_saved_runs_gates(unpack, bench, track):
    unpack(track)
    (bench.path / "tuned.json").unlink(missing_ok=True)
    fits, records = bench.fits(), bench.records()
    result = bench.run("--robustness-compare=run.json", "-v", "-k", f"not ({' or '.join(REMADE)})")
    assert result.ret == 0
    result.stdout.fnmatch_lines(["*test_gate*PASSED*"])
    assert (bench.fits(), bench.records()) == (fits, records)
    assert_same_cells(bench)


@pytest.mark.parametrize("track", ["tabular", pytest.param("ner", marks=needs_torch)])
def test_stored_fits_and_trials_serve_cells_that_have_to_be_made_again(unpack, bench, track):
    unpack(track)
    (bench.path / "tuned.json").unlink(missing_ok=True)
    fits, then = bench.fits(), bench.records()
    for name in ("cells", "configs"):
        shutil.rmtree(bench.store.folder / name)
    assert bench.run().ret == 0
    now = bench.records()
    anew = {f"{each['fits'][-1]}.npz" for each in now if each["point"]["mitigation"] in CORRECTED}
    assert not anew & fits.keys()
    then, now = (
        [r for r in each if r["point"]["mitigation"] not in CORRECTED] for each in (then, now)
    )
    inexact = {f"{each['fits'][-1]}.npz" for each in now if each["point"]["mitigation"] in INEXACT}
    assert {name for name, _ in bench.fits().items() - fits.items()} <= inexact | anew
    for old, new in zip(then, now, strict=True):
        assert (new["fingerprint"] != old["fingerprint"]) is (old["point"]["mitigation"] in REMADE)
        if old["point"]["mitigation"] not in INEXACT:
            assert old["metrics"] == pytest.approx({n: new["metrics"][n] for n in old["metrics"]})


@pytest.mark.parametrize(("kept", "tuning_fits"), [("tuned.json", 0), ("run.json", 0), (None, 12)])
def test_tuned_configs_and_a_saved_run_each_spare_the_tuning(unpack, bench, kept, tuning_fits):
    unpack("tabular")
    shutil.rmtree(bench.store.folder)
    if kept != "tuned.json":
        (bench.path / "tuned.json").unlink()
    saved_run = ["--robustness-compare=run.json"] if kept == "run.json" else []
    result = bench.run("--robustness-plan", *saved_run)
    result.stdout.fnmatch_lines(["34 cells: 0 stored*", f"* and {tuning_fits} tuning fits *"])


def test_another_version_of_one_library_leaves_only_its_cells_to_run(unpack, bench):
    unpack("tabular", lightgbm="1.0")
    (bench.path / "tuned.json").unlink()
    its_own = pd.read_csv(bench.path / "cells.csv")["model"].eq("lightgbm").sum()
    result = bench.run("--robustness-plan")
    result.stdout.fnmatch_lines([f"34 cells: * stored, {its_own} to run", "* and 0 tuning fits *"])


def test_a_pin_that_the_other_xgboost_has_overwritten_is_named(unpack, bench):
    unpack("tabular", xgboost="9.9")
    result = bench.run("--robustness-plan")
    result.stdout.fnmatch_lines(["Warning: xgboost 9.9 and xgboost-cpu * are both installed*"])
