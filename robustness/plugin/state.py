"""What the parts of the plugin share, through the config's stash."""

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from robustness.plugin.bench_run import BenchRun
    from robustness.plugin.fixture_calls import FixtureCalls

BENCH_RUN: "pytest.StashKey[BenchRun]" = pytest.StashKey()
FIXTURE_CALLS: "pytest.StashKey[FixtureCalls]" = pytest.StashKey()


def bench_run(config: pytest.Config) -> "BenchRun":
    return config.stash[BENCH_RUN]


def is_worker(config: pytest.Config) -> bool:
    return hasattr(config, "workerinput")


def is_controller(config: pytest.Config) -> bool:
    """Whether this process hands its cases to xdist workers."""
    return config.pluginmanager.has_plugin("dsession")
