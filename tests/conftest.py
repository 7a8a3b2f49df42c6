import os

import pytest
from threadpoolctl import threadpool_limits

from robustness.store.store import Store
from robustness.study.loading import parse_study
from robustness.tabular.track import TabularTrack
from robustness.track import Workspace
from tests.bench_project import BenchProject

# Tests run side by side, and OpenMP threads that wait for a busy core spin for minutes.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
threadpool_limits(1)


@pytest.fixture
def bench(pytester):
    """An empty folder in which the real bench runs, in a process of its own."""
    return BenchProject(pytester)


@pytest.fixture(params=[(), ("-n", "2")], ids=["serial", "xdist"])
def workers(request):
    return request.param


@pytest.fixture
def make_track(tmp_path):
    def make(saved=None, **settings):
        base = {"datasets": ["breast-cancer"], "models": ["lightgbm"], "seeds": [1], "trees": 20}
        base |= {"rates": [0.4], "tuning": {"candidates": 3, "trees": 10}}
        study = parse_study(base | settings, tmp_path / "study.toml")
        return TabularTrack(study, Workspace(Store(tmp_path / "store"), saved_configs=saved or {}))

    return make
