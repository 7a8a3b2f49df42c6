import os

import pytest
from threadpoolctl import threadpool_limits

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
