"""The main process's part in a bench run: check the inputs, follow the cells, report."""

import os
from collections import Counter
from collections.abc import Generator

import pytest

from robustness.errors import InputError, StoreWriteError
from robustness.plugin.bench_run import BenchRun
from robustness.plugin.options import REPORT_SECTIONS, report_folder
from robustness.plugin.progress import Ticker, Workload, duration
from robustness.store.files import require_writable
from robustness.study.plugins import code_has_changed, installed_version


class BenchSession:
    def __init__(self, run: BenchRun) -> None:
        self._run = run
        self._config = run.config
        self._planning: bool = run.config.getoption("--robustness-plan")
        self._workload: Workload | None = None
        self._lines: list[str] = []
        self._left_out: list[str] = []
        self._verdict: list[str] = []
        self._started = False

    def pytest_report_header(self) -> str:
        study = self._run.study
        stored = ", all stored: only the checks run" if self._run.only_reports else ""
        return f"robustness: study {study.name}, {len(study.cells):,} cells{stored}"

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        if self._config.getoption("collectonly"):
            return (yield)
        try:
            self._prepare()
        except (InputError, StoreWriteError) as error:
            raise pytest.UsageError(str(error)) from None
        if self._planning:
            session.items.clear()
            return (yield)
        self._started = True
        load, debugging = self._workload, self._config.option.usepdb or self._config.option.trace
        ticker = Ticker(load, self._workers) if load and not debugging else None
        try:
            return (yield)
        finally:
            if ticker:
                ticker.stop()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if (cell := self._run.selected.get(report.nodeid)) is None:
            return
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            reason = crash.message if crash else report.longreprtext
            self._run.failures[cell] = reason.strip().partition("\n")[0]
        if self._workload and report.when != "setup":
            self._workload.finish(cell)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not self._started or not (self._run.selected or self._ran_checks(session)):
            return
        if session.exitstatus == pytest.ExitCode.INTERRUPTED:
            self._lines = ["Stopped early. Finished fits are stored: repeat the command to go on."]
            return
        verdict: list[str] = []
        try:
            self._lines, verdict = self._summary()
            self._lines += self._outdated_code()
            self._lines += ["", self._write_reports()]
        except (InputError, OSError) as error:
            self._lines += ["", f"The reports were not written: {error}"]
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        self._verdict = ["", *verdict]
        # A report alone runs no cell, and no check fails for a cell that it does not need.
        if session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            incomplete = any(row.status == "missing" for row in self._run.table)
            session.exitstatus = pytest.ExitCode.TESTS_FAILED if incomplete else pytest.ExitCode.OK

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._lines:
            terminalreporter.section(f"robustness: {self._run.study.name}")
            for line in [*self._left_out, *self._lines, *_two_xgboosts(), *self._verdict]:
                terminalreporter.line(line)

    @property
    def _workers(self) -> int:
        asked = len(self._config.getoption("tx", None) or [None])
        return min(asked, os.cpu_count() or 1)

    def _prepare(self) -> None:
        run = self._run
        if not self._planning:
            require_writable(report_folder(self._config))
        if run.report_only:
            return
        run.to_run = [cell for cell in run.selected.values() if not run.track.stored(cell)]
        twins = dict.fromkeys(run.study.twin(cell) for cell in run.selected.values())
        absent_twins = [twin for twin in twins if not run.track.stored(twin)]
        if run.to_run or absent_twins:
            if not self._planning:
                require_writable(run.store.folder)
                # First, so that the estimates go by the data and not by what is declared of it.
                self._left_out = run.track.prepare([*absent_twins, *run.to_run])
            self._workload = Workload(run.track, run.to_run, absent_twins)
        if self._planning:
            self._lines = self._plan()

    def _plan(self) -> list[str]:
        selected, to_run, load = len(self._run.selected), len(self._run.to_run), self._workload
        lines = [f"{selected:,} cells: {selected - to_run:,} stored, {to_run:,} to run"]
        if load is None:
            return [*lines, "no fit is needed"]
        workers = f"{self._workers} worker{'s' * (self._workers > 1)}"
        return [
            *lines,
            f"{len(load.fits):,} fits and {len(load.tuning):,} tuning fits are still needed",
            f"roughly {duration(load.seconds)} of CPU time, "
            f"{duration(load.wall_seconds(self._workers))} on {workers}{load.caveat}",
        ]

    def _summary(self) -> tuple[list[str], list[str]]:
        """The figures, and the verdict that ends the run."""
        from robustness.render.study.terminal import summary, verdict

        if elsewhere := sum(row.reason == "in another shard" for row in self._run.table):
            return [], [f"No verdict: {elsewhere:,} cells are in other shards. Merge, then report."]
        sections = {name for name in REPORT_SECTIONS if self._config.getoption(f"--report-{name}")}
        selected = {cell.condition for cell in self._run.selected.values()}
        conditions = [each for each in self._run.study.conditions if each in selected] or None
        analysis = self._run.analysis
        return summary(analysis, sections, conditions), verdict(analysis, conditions)

    def _outdated_code(self) -> list[str]:
        """Only a report alone takes such results."""
        run = self._run
        if not run.report_only:
            return []
        changed = Counter(
            module
            for row in run.table
            if row.status == "ok"
            for module in code_has_changed(row.record.versions, run.track.versions(row.cell))
        )
        return [
            f"Warning: the code of {module} here is not what made {cells:,} of these cells."
            for module, cells in changed.items()
        ]

    def _write_reports(self) -> str:
        from robustness.render.study.reports import write_reports

        run, folder = self._run, report_folder(self._config)
        write_reports(run.analysis, folder, run.track.sections(run.table))
        start = self._config.invocation_params.dir
        shown = folder.relative_to(start) if folder.is_relative_to(start) else folder
        return f"Full report: {shown / 'report.html'}"

    @staticmethod
    def _ran_checks(session: pytest.Session) -> bool:
        return any(item.get_closest_marker("confound") for item in session.items)


def _two_xgboosts() -> list[str]:
    """They overwrite each other's files, so a gate on a bump of one could test the other."""
    full, small = installed_version("xgboost"), installed_version("xgboost-cpu")
    if full == small or "not installed" in (full, small):
        return []
    return [
        f"Warning: xgboost {full} and xgboost-cpu {small} are both installed, and only one runs.",
        "Run `pip uninstall xgboost xgboost-cpu`, then install the one that you want.",
    ]
