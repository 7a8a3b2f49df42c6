"""`--robustness-save` and `--robustness-compare`, in the bench and in anyone's test suite."""

import re
from collections.abc import Generator
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from robustness.analysis.gates import (
    RunComparison,
    Status,
    checked_margins,
    gate_ids,
    lone_gates,
    named,
)
from robustness.analysis.wording import listing
from robustness.errors import InputError, StoreWriteError
from robustness.plugin.late_cases import run_last
from robustness.plugin.options import path_option, report_folder
from robustness.plugin.snapshot import snapshot
from robustness.plugin.state import is_worker
from robustness.store.files import require_writable, write_atomically
from robustness.store.saved_run import SavedCell, SavedRun, read_saved_run, write_saved_run
from robustness.study.markers import STANDARD_MARKERS

_SELECTING_OPTIONS = ("keyword", "markexpr", "lf", "stepwise", "deselect", "--robustness-shard")
_IDLE_OPTIONS = (
    *("collectonly", "setuponly", "showfixtures", "show_fixtures_per_test", "--robustness-plan"),
)
_WITHOUT_FAILURE = (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
_MARKER_LINE = f"regression: {STANDARD_MARKERS['regression']}"


def activate(config: pytest.Config) -> None:
    config.addinivalue_line("markers", _MARKER_LINE)
    if not is_worker(config):
        try:
            config.pluginmanager.register(Baselines(config), "robustness-baselines")
        except InputError as error:
            raise pytest.UsageError(str(error)) from None


class GateCase(pytest.Item):
    def __init__(self, *, baselines: "Baselines", gate: str, **node: Any) -> None:
        super().__init__(**node)
        self._baselines = baselines
        self._gate = gate
        self.add_marker("regression")

    def runtest(self) -> None:
        gate = self._baselines.comparison.gates[self._gate]
        if gate.status is Status.FAILED:
            pytest.fail(gate.reason, pytrace=False)
        if gate.status is Status.NOT_TESTED:
            pytest.skip(gate.reason)

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, self.name


class Baselines:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._save_to = path_option(config, "--robustness-save")
        self._compare_with = path_option(config, "--robustness-compare")
        self._baseline: SavedRun | None = None
        self._lines: list[str] = []
        self._gates_deselected = False
        self._interrupted = False
        if self._save_to:
            require_writable(self._save_to.parent)
            if self._save_to.is_dir():
                raise InputError(f"--robustness-save: {self._save_to} is a folder; name a file")
        if self._compare_with:
            self._baseline = read_saved_run(self._compare_with)
            given = config.getoption("--robustness-compare-fail") or []
            self._margins = checked_margins(self._baseline, given)
            run_last(config, lambda item: isinstance(item, GateCase))

    @cached_property
    def comparison(self) -> RunComparison:
        assert self._baseline
        return RunComparison(self._baseline, self._current, self._margins)

    @cached_property
    def _current(self) -> SavedRun:
        return snapshot(self._config, self._baseline)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None]:
        # A slice such as `-k german` must not switch the gates off; only naming them selects them.
        tests, gates = list(items), self._gate_cases(session)
        items += gates if self._gates_are_named(tests) else []
        yield
        kept = set(items)
        if self._gates_are_named(tests):  # asked again, as the suite's hooks may have added markers
            self._gates_deselected = kept.isdisjoint(gates)
        else:
            items += [gate for gate in gates if gate not in kept]

    def pytest_keyboard_interrupt(self) -> None:
        """Also called for `pytest.exit`, which may ask for any exit code."""
        self._interrupted = True

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        idle = any(self._config.getoption(name, None) for name in _IDLE_OPTIONS)
        if idle or session.exitstatus == pytest.ExitCode.USAGE_ERROR:
            return
        if self._interrupted or self._cut_short(session):
            self._lines = ["The run stopped early, so nothing was compared or saved."]
            session.exitstatus = session.exitstatus or pytest.ExitCode.INTERRUPTED
            return
        try:
            if self._baseline:
                self._report_comparison(session)
            if self._save_to:
                self._save(session)
        except StoreWriteError as error:
            self._lines.append(str(error))
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._lines:
            against = f"against {self._compare_with.name}" if self._compare_with else "saved run"
            terminalreporter.section(f"robustness: {against}")
            for line in self._lines:
                terminalreporter.line(line)

    def _cut_short(self, session: pytest.Session) -> bool:
        """`-x` at a gate or check is no loss: all cells had run by then."""
        return bool(session.shouldfail or session.shouldstop) and "comparison" not in vars(self)

    def _gates_are_named(self, tests: list[pytest.Item]) -> bool:
        """Whether `-m` names the gates' marker. A suite that has its own means its own tests."""
        declared = set(self._config.getini("markers")) - {_MARKER_LINE}
        return (
            "regression" in re.split(r"[\s()]+", self._config.getoption("markexpr"))
            and not any(re.match(r"regression\s*(:|\(|$)", line) for line in declared)
            and not any(test.get_closest_marker("regression") for test in tests)
        )

    def _gate_cases(self, session: pytest.Session) -> list[pytest.Item]:
        return [
            GateCase.from_parent(
                session,
                name=(name := f"test_gate[{gate.replace('::', '.')}]"),
                nodeid=f"regression::{name}",
                baselines=self,
                gate=gate,
            )
            for gate in (gate_ids(self._baseline, self._margins) if self._baseline else [])
        ]

    def _report_comparison(self, session: pytest.Session) -> None:
        from robustness.render.gates import markdown, terminal_lines

        if self._gates_deselected:
            self._lines.append("The gates were deselected, so nothing was compared.")
            return
        # A plugin may have dropped or skipped the gate's case, or expected it to fail.
        if self.comparison.failed and session.exitstatus in _WITHOUT_FAILURE:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        self._lines += terminal_lines(self.comparison)
        summary = report_folder(self._config) / "regression.md"
        write_atomically(summary, markdown(self.comparison).encode())

    def _save(self, session: pytest.Session) -> None:
        assert self._save_to
        finished = sum(cell.status == "ok" for cell in self._current.cells)
        if not finished:
            self._lines.append("Not saved: no cell ran, and no test called the robustness fixture.")
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
        elif self._save_to == self._compare_with and self.comparison.failed:
            self._lines.append(
                f"Not saved: a gate failed, so {self._save_to.name} stays as it was."
            )
        elif dropped := self._cells_a_slice_would_drop():
            self._lines.append(
                f"Not saved: {self._save_to.name} holds {named(dropped)} that this run left out. "
                "Save to another file, or delete it first."
            )
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
        else:
            write_saved_run(self._save_to, self._current)
            absent = len(self._current.cells) - finished
            lacking = f", and {absent:,} without a result" if absent else ""
            self._lines.append(f"Saved {finished:,} cells{lacking}: {self._save_to}")
            if lone := lone_gates(self._current):
                self._lines.append(
                    f"A gate on one cell can never fail: {listing(lone, 3)}. Give several seeds "
                    "to one call or study."
                )

    def _cells_a_slice_would_drop(self) -> list[SavedCell]:
        """Later gates would pass without them. A whole run may drop what was really removed."""
        assert self._save_to
        try:
            earlier = read_saved_run(self._save_to)
        except InputError:
            return []
        here = {saved.cell for saved in self._current.cells}
        absent = [saved for saved in earlier.cells if saved.cell not in here]
        sliced = any(self._config.getoption(name, None) for name in _SELECTING_OPTIONS)
        if sliced or self._save_to == self._compare_with or "::" in " ".join(self._config.args):
            return absent
        return [saved for saved in absent if self._is_in_a_file_left_out(saved.model)]

    def _is_in_a_file_left_out(self, test: str) -> bool:
        config, (name, is_test, _) = self._config, test.partition("::")
        if not (is_test and (file := (config.rootpath / name).resolve()).is_file()):
            return False
        named = config.args if config.args_source is pytest.Config.ArgsSource.ARGS else []
        given, ignored, patterns = (
            [(config.invocation_params.dir / path).resolve() for path in paths or []]
            for paths in (named, config.getoption("ignore"), config.getoption("ignore_glob"))
        )
        if any(map(file.is_relative_to, ignored)) or any(
            fnmatch(str(file), str(p)) for p in patterns
        ):
            return True
        # With --pyargs they name modules, and no path.
        return (
            bool(given)
            and all(map(Path.exists, given))
            and not any(map(file.is_relative_to, given))
        )
