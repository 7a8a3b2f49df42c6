import pytest

from tests.bench_project import BenchProject


@pytest.fixture
def bench(pytester):
    """An empty folder in which the real bench runs, in a process of its own."""
    return BenchProject(pytester)


@pytest.fixture(params=[(), ("-n", "2")], ids=["serial", "xdist"])
def workers(request):
    return request.param
