"""What the plugin needs from a track (tables, NER) to plan, schedule and report its cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from robustness.store.records import CellRecord
from robustness.store.store import Store
from robustness.study.cell import Cell


@dataclass(frozen=True)
class Workspace:
    """Where one process of a run reads, writes and computes."""

    store: Store
    data_dir: Path | None = None
    device: Literal["auto", "cpu", "cuda"] = "cpu"
    gpu_count: int = 0
    gpu_index: int = 0
    #: A saved run's configs, by `Study.tuning_name`. Those that still fit replace tuning.
    saved_configs: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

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


class Track(Protocol):
    def stored(self, cell: Cell) -> CellRecord | None:
        """The cell's record, if it holds for this environment. Loads no data and no learner."""

    def prepare(self, cells: Sequence[Cell]) -> None:
        """Fetch and check all that these cells need, before any training; raise `InputError`."""

    def work(self, cell: Cell) -> Work:
        """Loads no data and no learner."""

    def tuning_left(self, cells: Sequence[Cell]) -> Mapping[str, float]:
        """Estimated CPU seconds by tuning fit that these cells need and the store lacks."""
