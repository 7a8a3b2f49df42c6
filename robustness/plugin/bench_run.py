"""One run of a study: its settings, which cells were asked for, and what became of them."""

from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from robustness.errors import InputError
from robustness.plugin.gpus import count_gpus
from robustness.plugin.options import path_option, store_folder
from robustness.plugin.state import is_worker
from robustness.store.long_table import Absence, Row, long_table
from robustness.store.records import CellRecord
from robustness.store.saved_run import read_saved_run
from robustness.store.store import Store
from robustness.study.cell import Cell
from robustness.study.loading import load_study
from robustness.track import Track, Workspace, open_track

if TYPE_CHECKING:
    from robustness.analysis.study import Analysis

_SELECTING = ("-k", "-m", "--deselect", "--ignore", "--ignore-glob", "--lf", "--robustness-shard")


class BenchRun:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.bench = Path(str(files("robustness.bench"))).resolve()
        #: What pytest is to collect.
        self.paths = [(config.invocation_params.dir / each).resolve() for each in config.args]
        data_dir = path_option(config, "--robustness-data")
        if data_dir and not data_dir.is_dir():
            raise InputError(f"--robustness-data: there is no folder {data_dir}")
        name = config.getoption("--robustness-study") or "quick"
        self.study = load_study(name, config.invocation_params.dir, data_dir)
        self.store = Store(store_folder(config))
        self.report_only: bool = config.getoption("--robustness-report-only")
        #: Whether a report is asked for and every cell is stored, so that only the checks run.
        self.only_reports = False
        baseline = path_option(config, "--robustness-compare")
        self._saved_configs = read_saved_run(baseline).configs if baseline else {}
        self.gpu_count = self._count_gpus()
        #: The cells asked for, by node id, or by their own id if no case was collected.
        self.selected: dict[str, Cell] = {}
        #: Those of them that the store lacked when the run began.
        self.to_run: list[Cell] = []
        self.failures: dict[Cell, str] = {}
        #: The `user_properties` of the case that is running.
        self.case_properties: list[tuple[str, object]] = []
        self.other_shards: set[Cell] = set()
        #: Outcomes that the jobs of a submission have reported. They come before the store.
        self.settled: dict[Cell, CellRecord | Absence] = {}

    @property
    def runs_no_cell(self) -> bool:
        return self.report_only or self.only_reports

    @property
    def needs_cases(self) -> bool:
        """With none to run, the cases serve only to select cells, and they are slow to collect."""
        selects = any(self.config.getoption(option, None) for option in _SELECTING)
        return not self.runs_no_cell or selects or self.paths != [self.bench]

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace(
            self.store,
            path_option(self.config, "--robustness-data"),
            self.config.getoption("--robustness-device"),
            self.gpu_count,
            getattr(self.config, "workerinput", {}).get("robustness_gpu") or 0,
            self._saved_configs,
        )

    @cached_property
    def track(self) -> Track:
        return open_track(self.study, self.workspace)

    @cached_property
    def table(self) -> list[Row]:
        """Ask only once the cells have run: the answer is kept."""
        asked = set(self.selected.values())
        outcomes = {cell: self._outcome(cell, cell in asked) for cell in self.study.cells}
        return long_table(self.study.cells, outcomes)

    @cached_property
    def analysis(self) -> "Analysis":
        from robustness.analysis.study import Analysis

        return Analysis(self.study, self.table)

    def _outcome(self, cell: Cell, asked: bool) -> CellRecord | Absence:
        found = self.settled.get(cell)
        if found is None and cell in self.failures:
            return Absence("failed", self.failures[cell])
        if found := found or self.track.stored(cell) or self._from_any_environment(cell):
            return found if isinstance(found, Absence) else self.track.amended(cell, found)
        if reason := self.store.read_skip(cell.key):
            return Absence("skipped", reason)
        if asked:
            return Absence("missing", "not in the store" if self.report_only else "did not finish")
        return Absence("deselected", "in another shard" if cell in self.other_shards else "")

    def _from_any_environment(self, cell: Cell) -> CellRecord | None:
        """A report alone needs no particular versions, so it takes the newest record."""
        if not self.report_only:
            return None
        found = (self.store.read_cell(cell.key, each) for each in self._stored.get(cell.key, []))
        return max(filter(None, found), key=lambda r: r.provenance.time, default=None)

    @cached_property
    def _stored(self) -> dict[str, list[str]]:
        return self.store.cell_fingerprints()

    def _count_gpus(self) -> int:
        device = self.config.getoption("--robustness-device")
        if is_worker(self.config):
            return int(self.config.workerinput.get("robustness_gpu_count", 0))  # type: ignore[attr-defined]
        wanted = device == "cuda" or any("gpu" in cell.traits for cell in self.study.cells)
        count = count_gpus() if wanted and device != "cpu" and not self.report_only else 0
        if device == "cuda" and not count and not self.report_only:
            raise InputError("--robustness-device=cuda: nvidia-smi lists no GPU on this machine")
        return count
