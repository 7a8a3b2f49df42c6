"""The entry point. It loads in every pytest run, so it imports next to nothing until asked."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import pytest

from robustness.plugin.fixture_calls import FixtureCalls
from robustness.plugin.options import BENCH_ONLY, add_options
from robustness.plugin.state import BENCH_RUN, FIXTURE_CALLS

if TYPE_CHECKING:
    from robustness.api.evaluation import Evaluation


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)


def pytest_configure(config: pytest.Config) -> None:
    config.stash[FIXTURE_CALLS] = FixtureCalls(config)
    config.pluginmanager.register(config.stash[FIXTURE_CALLS], "robustness-fixture-calls")
    if config.getoption("--robustness-save") or config.getoption("--robustness-compare"):
        from robustness.plugin.baselines import activate

        activate(config)
    elif config.getoption("--robustness-compare-fail"):
        raise pytest.UsageError("--robustness-compare-fail needs --robustness-compare=FILE")


def pytest_sessionstart(session: pytest.Session) -> None:
    if BENCH_RUN not in session.config.stash:
        for option in filter(session.config.getoption, BENCH_ONLY):
            raise pytest.UsageError(
                f"{option} is for a study's cells, and none are among these tests. "
                "Give it to `robustness run` instead."
            )


@pytest.fixture
def robustness(request: pytest.FixtureRequest) -> Callable[..., "Evaluation"]:
    """Measure what label noise costs a model: `robustness(model, X, y, noise=..., rate=...)`.

    It takes the arguments of `robustness.evaluate`. Results appear in the summary, in saved runs
    and in regression gates.
    """
    return request.config.stash[FIXTURE_CALLS].evaluator(request.node)
