"""The bench inside a job of `robustness submit`, which loads this module with `-p`."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Generator
from pathlib import Path

import pytest

from robustness.errors import StoreWriteError
from robustness.plugin.bench_run import BenchRun
from robustness.plugin.cell_cases import cell_of
from robustness.plugin.state import bench_run, is_worker
from robustness.store.long_table import Absence
from robustness.store.merging import tuning_of
from robustness.store.records import CellRecord
from robustness.store.store import Store
from robustness.store.submission import LAST_JOB, Receipt, Submission
from robustness.study.cell import Cell
from robustness.study.study import Study

_MOST_LOGS_NAMED = 10


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--robustness-job", type=Path, help=argparse.SUPPRESS)


def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    job = config.getoption("--robustness-job")
    run, submission = bench_run(config), Submission(job.parent)
    part = LastJob(run, submission) if job.name == LAST_JOB else ShardJob(run, submission, job.name)
    config.pluginmanager.register(part, "robustness-job")


class ShardJob:
    """Runs its own cells and leaves a receipt for each. It neither checks nor reports."""

    def __init__(self, run: BenchRun, submission: Submission, name: str) -> None:
        self._run = run
        self._submission = submission
        self._name = name

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        own = set(self._submission.jobs[self._name])
        items[:] = [item for item in items if (cell := cell_of(item)) and cell.id in own]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        self._session = session
        try:
            return (yield)
        finally:
            if not is_worker(session.config):
                session.config.pluginmanager.unregister(name="robustness-session")

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        cell = self._run.selected.get(report.nodeid)
        if not cell or is_worker(self._run.config) or (report.passed and report.when != "call"):
            return
        try:
            self._submission.add_receipt(self._name, self._receipt(cell, report))
        except StoreWriteError as error:
            self._session.shouldfail = str(error)

    def _receipt(self, cell: Cell, report: pytest.TestReport) -> Receipt:
        if report.skipped:
            return Receipt(cell.id, "skipped", self._run.store.read_skip(cell.key) or "")
        if report.passed and (record := self._run.track.stored(cell)):
            return Receipt(cell.id, "ok", record.fingerprint)
        return Receipt(cell.id, "failed", self._run.failures.get(cell, "it left no record"))


class LastJob:
    """Checks and reports as any run does, and fails unless every cell is accounted for."""

    def __init__(self, run: BenchRun, submission: Submission) -> None:
        self._submission = submission
        run.settled = settled_outcomes(run.study, run.store, submission, run.track.stored)
        self._total = len(run.settled)
        self._lacking = [
            cell
            for cell, outcome in run.settled.items()
            if not isinstance(outcome, CellRecord) and outcome.status != "skipped"
        ]

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        # No check fails for a cell that no ranking needs, such as a mitigation's.
        if self._lacking:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if not self._lacking:
            return
        job_of = self._submission.job_of
        jobs = list(dict.fromkeys(job_of[cell.id] for cell in self._lacking if cell.id in job_of))
        terminalreporter.section("robustness: INCOMPLETE")
        terminalreporter.line(f"{len(self._lacking):,} of {self._total:,} cells have no result.")
        for job in jobs[:_MOST_LOGS_NAMED]:
            log = self._submission.log(job)
            terminalreporter.line(f"  {job}: see {log}" if log.exists() else f"  {job} never ran")
        if len(jobs) > _MOST_LOGS_NAMED:
            terminalreporter.line(f"  and {len(jobs) - _MOST_LOGS_NAMED} more jobs")
        terminalreporter.line("Finished fits are stored: repeat `robustness submit` to go on.")


def settled_outcomes(
    study: Study, store: Store, submission: Submission, stored: Callable[[Cell], CellRecord | None]
) -> dict[Cell, CellRecord | Absence]:
    """The very records that the jobs vouch for.

    A plain report from the store would fill a killed job's gaps with results of older code, and
    would prefer a CPU's result to the one that a GPU job has just made.
    """
    receipts = {job: submission.receipts(job) for job in submission.jobs}

    def outcome(cell: Cell) -> CellRecord | Absence:
        if (job := submission.job_of.get(cell.id)) is None:
            return Absence("missing", "added to the study after it was submitted")
        if (receipt := receipts[job].get(cell.id)) is None:
            return Absence("missing", f"job {job} did not finish it")
        if receipt.status != "ok":
            return Absence(receipt.status, receipt.detail)
        record = store.read_cell(cell.key, receipt.detail) or stored(cell)  # as of a reference
        if record and record.fingerprint == receipt.detail:
            return record
        return Absence("missing", "the study or the store changed after it ran")

    outcomes = {cell: outcome(cell) for cell in study.cells}
    return outcomes | _tuned_differently(outcomes)


def _tuned_differently(outcomes: dict[Cell, CellRecord | Absence]) -> dict[Cell, Absence]:
    """Jobs read a file of tuned configs as they start, and it may have been rewritten between."""
    cells: dict[str, list[Cell]] = defaultdict(list)
    configs: dict[str, set[str]] = defaultdict(set)
    for cell, outcome in outcomes.items():
        if isinstance(outcome, CellRecord) and (tuning := tuning_of(outcome.details)):
            cells[tuning.key].append(cell)
            configs[tuning.key].add(tuning.params)
    failure = Absence("failed", "the jobs used different tuned configs")
    return {cell: failure for key in cells if len(configs[key]) > 1 for cell in cells[key]}
