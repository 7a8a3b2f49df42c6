"""No fault loses a finished fit, and none gives a ranking from partial data in silence."""

import os
import signal
import subprocess
import sys
import time

import pytest

from tests.bench_project import TINY

MODELS = """
import os, pathlib, signal, time
from sklearn.naive_bayes import GaussianNB

class Touchy(GaussianNB):
    '''Logs each fit. On the noisiest labels it does what the file `fault` says.'''

    def fit(self, X, y):
        fault = pathlib.Path("fault")
        if y.mean() > 0.44 and fault.exists():
            exec(fault.read_text())
        super().fit(X, y)
        with open("fits.log", "a") as log:
            log.write(f"{hash((X.sum(), *y))}\\n")
        return self
"""
STUDY = """
datasets = ["breast-cancer"]
models = [{ name = "touchy", import = "models:Touchy" }, "lightgbm"]
noise = ["symmetric"]
rates = [0.05, 0.5, 0.1]
seeds = [1]
trees = 5
tuning = { candidates = 2, trees = 5 }
"""
FAULTY_CELL = "breast-cancer-touchy-symmetric-rate50-seed1"


@pytest.fixture
def with_fault(bench):
    def arrange(code):
        bench.pytester.makepyfile(models=MODELS)
        bench.write_study(STUDY)
        (bench.path / "fault").write_text(code)

    return arrange


def start(bench, *options):
    command = [sys.executable, "-m", "pytest", *bench.arguments(*options)]
    return subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background job ignores Ctrl-C, and so would its children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def logged_fits(bench):
    return (bench.path / "fits.log").read_text().split()


def assert_only_that_cell_failed(bench, result):
    assert result.ret == 1
    statuses = bench.cells().set_index("id")["status"]
    assert statuses.pop(FAULTY_CELL) == "failed"
    assert statuses.tolist() == ["ok"] * 7
    result.stdout.fnmatch_lines(["*INCOMPLETE: 1 cell failed*"])


def test_a_worker_killed_for_memory_fails_one_cell(bench, with_fault):
    with_fault("os.kill(os.getpid(), signal.SIGKILL)")
    result = bench.run("-n", "2")
    assert_only_that_cell_failed(bench, result)
    result.stdout.fnmatch_lines([f"*crashed while running*{FAULTY_CELL}*"])


def test_a_cell_that_hangs_meets_the_time_limit(bench, with_fault):
    with_fault("time.sleep(600)")
    bench.run("-k", f"not {FAULTY_CELL}")
    bench.write_study("time_limit = 1\n" + STUDY)
    result = bench.run()
    assert_only_that_cell_failed(bench, result)
    result.stdout.fnmatch_lines(["*not finished after 1 s*time_limit*"])


def test_a_failure_is_reported_and_never_reused(bench, with_fault, workers):
    with_fault("raise RuntimeError('out of patience')")
    assert_only_that_cell_failed(bench, bench.run(*workers))
    (bench.path / "fault").unlink()
    again = bench.run("--lf", "-v", *workers)
    assert again.ret == 0
    assert [FAULTY_CELL in line for line in again.outlines if "PASSED" in line] == [True]
    assert set(bench.cells()["status"]) == {"ok"}


def test_exit_first_stops_before_the_checks(bench, with_fault, workers):
    with_fault("raise RuntimeError('out of patience')")
    result = bench.run("-x", *workers)
    assert result.ret != 0
    assert result.parseoutcomes()["failed"] == 1
    assert "skipped" not in result.parseoutcomes()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
def test_a_run_stopped_halfway_and_repeated_equals_an_unbroken_one(bench, with_fault, how):
    with_fault("pathlib.Path('halfway').touch(); time.sleep(600)")
    process = start(bench, *(["-n", "2"] if how == signal.SIGKILL else []))
    while not (bench.path / "halfway").exists():
        assert process.poll() is None
        time.sleep(0.05)
    os.killpg(process.pid, how)
    process.communicate(timeout=60)
    finished = bench.fits()
    assert finished

    (bench.path / "fault").unlink()
    assert bench.run().ret == 0
    assert finished.items() < bench.fits().items()
    resumed = (bench.reports / "cells.csv").read_text()
    if how == signal.SIGINT:  # a kill may also catch the other worker between fit and record
        assert len(logged_fits(bench)) == 4
    assert bench.run("--robustness-store=unbroken").ret == 0
    assert (bench.reports / "cells.csv").read_text() == resumed


def test_two_runs_on_one_store_do_each_fit_once(bench, with_fault):
    with_fault("time.sleep(2)")
    runs = [start(bench, f"--robustness-report-dir=reports{index}") for index in range(2)]
    outputs = [process.communicate()[0] for process in runs]
    assert [process.returncode for process in runs] == [0, 0], outputs
    assert len(logged_fits(bench)) == len(set(logged_fits(bench))) == 4


def test_a_full_disk_stops_the_run_and_keeps_what_had_finished(bench, with_fault):
    with_fault("def full(_):\n    raise OSError(28, 'No space left on device')\nos.fsync = full")
    result = bench.run()
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*cannot write*No space left on device*"])
    assert len(bench.records()) == 2
    assert not list(bench.store.folder.rglob("*.tmp"))
    (bench.path / "fault").unlink()
    finished = bench.fits()
    assert bench.run().ret == 0
    assert finished.items() < bench.fits().items()


def test_a_truncated_record_is_named_and_done_again(bench):
    bench.write_study(TINY)
    bench.run()
    expected, fits = (bench.reports / "cells.csv").read_text(), bench.fits()
    damaged = next(bench.store.folder.glob("cells/*.json"))
    damaged.write_bytes(damaged.read_bytes()[:100])
    result = bench.run()
    result.stdout.fnmatch_lines([f"*{damaged.name} is damaged*"])
    assert (bench.reports / "cells.csv").read_text() == expected
    assert bench.fits() == fits
