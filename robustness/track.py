"""What the plugin needs from a track (tables, NER) to plan, schedule and report its cells."""

import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from robustness.exhibits import TrackSection
from robustness.names import TRACKS
from robustness.store.long_table import Row
from robustness.store.records import CellRecord
from robustness.store.saved_run import SavedConfig
from robustness.store.store import Store
from robustness.study.cell import Cell
from robustness.study.study import Study


@dataclass(frozen=True)
class Workspace:
    """Where one process of a run reads, writes and computes."""

    store: Store
    data_dir: Path | None = None
    device: Literal["auto", "cpu", "cuda"] = "cpu"
    gpu_count: int = 0
    gpu_index: int = 0
    #: A saved run's configs, by `Study.tuning_name`. Those that still fit replace tuning.
    saved_configs: Mapping[str, SavedConfig] = field(default_factory=dict)

    def offers_gpu(self, cell: Cell) -> bool:
        """`auto` offers a GPU to the cells marked `gpu`, `cuda` to every cell."""
        wanted = self.device == "cuda" or (self.device == "auto" and "gpu" in cell.markers)
        return wanted and self.gpu_count > 0


@dataclass(frozen=True)
class Work:
    """What running one cell takes."""

    #: Cells of one unit share fits, so they go to one worker, in order.
    unit: str
    #: Shared steps, outermost first (a tuning, a clean twin). The first unit to need one does it,
    #: and the scheduler keeps the others back meanwhile, as long as it has anything else to give.
    needs: tuple[str, ...]
    #: Estimated CPU seconds by fit, tuning apart. Cells that share a fit use the same name for it.
    fits: Mapping[str, float]
    gpu: bool = False
    #: Whether nothing is known of the model's speed.
    is_guess: bool = False


class Track(Protocol):
    def stored(self, cell: Cell) -> CellRecord | None:
        """The cell's record, if it holds for this environment. Loads no data and no learner."""

    def versions(self, cell: Cell) -> dict[str, str]:
        """Of the code that would make the cell's result here."""

    def amended(self, cell: Cell, record: CellRecord) -> CellRecord:
        """The record as a report shows it, with what its release did not know to say."""

    def prepare(self, cells: Sequence[Cell]) -> list[str]:
        """Fetch and check all that these cells need, before any training; raise `InputError`.

        It returns a line for each dataset or file that the run has to do without.
        """

    def work(self, cell: Cell) -> Work:
        """Loads no learner, and downloads nothing."""

    def tuning_left(self, cells: Sequence[Cell]) -> Mapping[str, float]:
        """Estimated CPU seconds by tuning fit that these cells need and the store lacks."""

    def sections(self, table: Sequence[Row]) -> list[TrackSection]:
        """From the long table alone."""


def open_track(study: Study, workspace: Workspace) -> Track:
    track: Track = pkgutil.resolve_name(TRACKS[study.track])(study, workspace)
    return track
