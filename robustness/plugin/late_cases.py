"""Checks and gates need every result, so they run last; under xdist, on the controller."""

from collections.abc import Callable, Generator

import pytest

from robustness.plugin.state import is_controller, is_worker

_NAME = "robustness-late-cases"


def run_last(config: pytest.Config, is_late: Callable[[pytest.Item], bool]) -> None:
    if not config.pluginmanager.has_plugin(_NAME):
        config.pluginmanager.register(LateCases(), _NAME)
    plugin = config.pluginmanager.get_plugin(_NAME)
    assert isinstance(plugin, LateCases)
    plugin.rules.append(is_late)


class LateCases:
    def __init__(self) -> None:
        self.rules: list[Callable[[pytest.Item], bool]] = []
        self._late: list[pytest.Item] = []
        self._session: pytest.Session | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._late = [item for item in session.items if self._is_late(item)]
        early = [item for item in session.items if not self._is_late(item)]
        session.items[:] = early if is_worker(session.config) else [*early, *self._late]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        if not is_controller(session.config):
            return (yield)
        self._collect_quietly(session)
        result = yield
        session.testscollected = len(session.items)
        for item, following in zip(self._late, [*self._late[1:], None], strict=False):
            if session.shouldfail or session.shouldstop:
                break
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        return result

    def pytest_runtest_logstart(self) -> None:
        # xdist counts the workers' cases, which would put the progress figure off.
        if self._session:
            self._session.testscollected = len(self._session.items)

    def _collect_quietly(self, session: pytest.Session) -> None:
        """The workers announce the collection; the controller's own goes on while they start."""
        option = session.config.option
        verbosity, option.verbose = option.verbose, -1
        try:
            session.perform_collect()
        finally:
            option.verbose = verbosity
        self._session = session

    def _is_late(self, item: pytest.Item) -> bool:
        return any(rule(item) for rule in self.rules)
