"""Carry what the `robustness` fixture measured to the main process, and show it at the end."""

import os
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

import pytest

from robustness.plugin.state import is_worker

if TYPE_CHECKING:
    from robustness.api.evaluation import Evaluation
    from robustness.render.fixture_summary import Call

_UNSENT = pytest.StashKey[list["Call"]]()


class FixtureCalls:
    def __init__(self, config: pytest.Config) -> None:
        self._is_main = not is_worker(config)
        #: By node id, in the order in which each test made them.
        self.calls: dict[str, list[Call]] = {}
        #: Tests and collectors that failed or skipped.
        self.unfinished: set[str] = set()
        #: Tests that do not ask for the fixture.
        self.unrelated: set[str] = set()

    def evaluator(self, item: pytest.Item) -> Callable[..., "Evaluation"]:
        from robustness.api.evaluation import evaluate
        from robustness.errors import InputError

        item.stash.setdefault(_UNSENT, [])

        def measure(*arguments: Any, **keywords: Any) -> "Evaluation":
            __tracebackhide__ = True
            try:
                with _share_of_the_cores(item.config):
                    result = evaluate(*arguments, **keywords)
            except InputError as error:
                raise error.with_traceback(None) from error.__cause__
            item.stash[_UNSENT].append(_as_call(result))
            return result

        return measure

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        if _UNSENT in item.stash or "robustness" in getattr(item, "fixturenames", ()):
            report.robustness_calls, item.stash[_UNSENT] = item.stash.get(_UNSENT, []), []
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        test = report.nodeid
        if report.when == "setup":  # of a test that is run again, only the last try counts
            self.calls.pop(test, None)
            self.unfinished.discard(test)
        if not report.passed:
            self.unfinished.add(test)
            if not hasattr(report, "robustness_calls"):
                self.unrelated.add(test)
        if self._is_main and getattr(report, "robustness_calls", None):
            self.calls.setdefault(test, []).extend(report.robustness_calls)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.unfinished.add(report.nodeid)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self.calls:
            from robustness.render.fixture_summary import summary_lines

            terminalreporter.section("robustness")
            for line in summary_lines(self.calls):
                terminalreporter.line(line)


def _share_of_the_cores(config: pytest.Config) -> AbstractContextManager[None]:
    """Under -n, models that each took every core would slow each other down many times over."""
    from joblib import cpu_count

    from robustness.learning.threads import limited_threads

    if not is_worker(config):
        return nullcontext()
    share = max(cpu_count() // config.workerinput["workercount"], 1)  # type: ignore[attr-defined]
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return limited_threads(min(share, int(asked) or share) if asked.isdecimal() else share)


def _as_call(result: "Evaluation") -> "Call":
    return {
        "model": result.model,
        "condition": f"{result.noise} {result.rate:g}",
        "seeds": len(result.per_seed),
        "clean_score": result.clean_score,
        "score": result.score,
        "degradation": result.degradation,
        "interval": result.interval(),
        "cells": [vars(cell) for cell in result._cells],
        "versions": result._versions,
    }
