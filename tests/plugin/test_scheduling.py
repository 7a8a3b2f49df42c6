import itertools
import json
import os
import re

import pytest

from robustness.plugin.progress import Workload, duration
from robustness.plugin.shards import split_study
from robustness.plugin.work_queue import WorkQueue, units_of
from robustness.store.configs import TunedConfig
from robustness.store.store import Store
from robustness.study.loading import load_study
from robustness.tabular.track import TabularTrack
from robustness.track import Work, Workspace
from tests.bench_project import TINY

#: Lets XGBoost believe in a GPU, and logs who ran which case when.
SPY = """
import json, os, time, pytest
from robustness.learning.learners.xgboost import XGBoost

XGBoost.can_use_gpu = lambda self: True

@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    start = time.time()
    time.sleep(0.05)
    result = yield
    with open("cases.log", "a") as log:
        worker = os.environ.get("PYTEST_XDIST_WORKER", "controller")
        print(json.dumps([item.name, worker, start, time.time()]), file=log)
    return result
"""


def queue_of(**blocks):
    """Each block has a tuning, a clean twin and two noisy fits of the given cost."""
    return WorkQueue(
        units_of(
            {
                f"{name}{fit}": Work(
                    f"{name}{fit}", (name, f"{name}0"), {f"{name}{fit}": cost}, gpu
                )
                for name, (cost, gpu) in blocks.items()
                for fit in range(3)
            }
        )
    )


def test_long_blocks_go_first_and_nobody_waits_while_other_work_is_free():
    queue = queue_of(short=(1, False), long=(9, False))
    first, second = queue.take(False), queue.take(False)
    assert first.cases + second.cases == ["long0", "short0"]
    queue.case_finished(second)
    assert queue.take(False).cases == ["short1"]
    queue.case_finished(first)
    assert queue.take(False).cases == ["long1"]


def test_an_otherwise_idle_worker_joins_a_tuning():
    queue = queue_of(only=(1, False))
    assert [queue.take(False).cases for _ in range(3)] == [["only0"], ["only1"], ["only2"]]
    assert not queue


def test_gpu_work_goes_only_to_the_worker_with_the_gpu():
    queue = queue_of(cpu=(9, False), gpu=(1, True))
    assert queue.take(True).cases == ["gpu0"]
    assert [queue.take(False).gpu for _ in range(3)] == [False] * 3
    assert queue.take(False) is None


@pytest.mark.skipif(os.name != "posix", reason="the stand-in for nvidia-smi is a shell script")
def test_gpu_cells_run_one_at_a_time_and_checks_run_last(bench, monkeypatch):
    smi = bench.path / "bin" / "nvidia-smi"
    smi.parent.mkdir()
    smi.write_text("#!/bin/sh\necho 'GPU 0: Stand-in'\n")
    smi.chmod(0o755)
    monkeypatch.setenv("PATH", str(smi.parent), prepend=os.pathsep)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "GPU-stand-in")  # which hides any real one
    bench.pytester.makepyfile(spy=SPY, test_other="def test_one(): pass\ndef test_two(): pass")
    bench.write_study(TINY.replace('["breast-cancer"]', '[{ name = "kc1", gpu = true }]'))

    result = bench.run("test_other.py", "-n", "2", "-p", "spy")

    assert (result.ret, result.parseoutcomes()["passed"]) == (0, 8)
    log = [json.loads(line) for line in (bench.path / "cases.log").read_text().splitlines()]
    on_gpu = [entry for entry in log if "xgboost" in entry[0]]
    assert [worker for _, worker, *_ in on_gpu] == ["gw0"] * 3
    assert all(a[3] <= b[2] for a, b in itertools.pairwise(on_gpu))
    assert "gw1" in {worker for name, worker, *_ in log if "lightgbm" in name}
    records = [record for record in bench.records() if record["point"]["model"] == "xgboost"]
    # It was asked for the GPU and, having none, trained on the CPU: the record says so.
    assert {r["details"]["effective_params"]["device"] for r in records} == {"cuda:0"}
    assert {record["device"] for record in records} == {"cpu"}


def test_shards_cover_the_paper_once_and_never_share_a_tuning():
    study = load_study("paper")
    shards = split_study(study, 3)
    assert sum(map(len, shards)) == len(set().union(*shards)) == 2529
    tunings = [{study.tuning_name(c) for c in shard if c.params == "tuned"} for shard in shards]
    assert sum(map(len, tunings)) == 45
    assert all(cell.clean_twin in shard for shard in shards for cell in shard)


def test_the_plan_counts_shared_fits_once_and_progress_includes_tuning(tmp_path):
    study = load_study("paper")
    cells = [cell for cell in study.cells if cell.dataset == "sick" and cell.model == "xgboost"]
    load = Workload(TabularTrack(study, Workspace(Store(tmp_path))), cells, [])
    # For each of 3 seeds: clean, 4 uniform, 4 instance and 2 reweighted fits.
    assert (len(cells), len(load.fits), len(load.tuning)) == (51, 33, 20)
    load.finish(cells[0])
    spent = next(iter(load.fits.values()))
    left = duration(100 * (load.seconds - spent) / spent)
    assert load.status(100, 1) == f"1 of 51 cells, 0 of 20 tuning fits, about {left} left"


def test_the_time_left_follows_the_tuned_depth(tmp_path):
    study = load_study("paper")
    cells = [cell for cell in study.cells if (cell.dataset, cell.model) == ("segment", "catboost")]
    left = {}
    for depth in (4, 10):
        track = TabularTrack(study, Workspace(Store(tmp_path / str(depth))))
        load = Workload(track, cells, [])
        track.workspace.store.write_config(
            TunedConfig(track.configs.key(cells[0]), {"depth": depth})
        )
        hours, minutes = re.search(r"(?:(\d+) h )?(\d+) min left", load.status(1000, 1)).groups(0)
        left[depth] = 60 * int(hours) + int(minutes)
    assert left[10] > 4 * left[4]
