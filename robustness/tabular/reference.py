"""What a study takes from its reference in place of training: records, configs and flips."""

from functools import cached_property

from robustness.learning.features import Labels
from robustness.store.configs import TunedConfig, read_configs
from robustness.store.records import CellRecord
from robustness.store.reference import CONFIGS, Pack, pack_path, read_pack
from robustness.study.cell import NO_MITIGATION, Cell
from robustness.study.digest import digest
from robustness.study.inheritance import references
from robustness.study.tabular import TabularStudy
from robustness.tabular.splits import Split
from robustness.tabular.versions import has_current_methods


def draw_name(study: TabularStudy, cell: Cell, split_digest: str) -> str:
    return digest(split_digest, cell.seed, study.noise_identity(cell))


class Reference:
    """Empty for a study that names none."""

    def __init__(self, study: TabularStudy) -> None:
        self._study = study
        self._folder = references()[study.reference] if study.reference else None

    @cached_property
    def records(self) -> dict[Cell, CellRecord]:
        """A clean twin and its plain cells come whole or not at all, so no loss spans versions.

        A mitigation that is new, or corrected since, is trained alone.
        """
        if not self._packs:
            return {}
        found = {
            cell: self._packs[cell.dataset].records.get(cell.key) for cell in self._study.cells
        }
        plain = (cell for cell in found if cell.mitigation == NO_MITIGATION)
        lacking = {cell.clean_twin for cell in plain if found[cell] is None}
        return {
            cell: record.of_reference(self._study.reference)
            for cell, record in found.items()
            if record and cell.clean_twin not in lacking
            if has_current_methods(self._study, cell, record)
        }

    @cached_property
    def configs(self) -> dict[str, TunedConfig]:
        return read_configs(self._folder / CONFIGS) if self._folder else {}

    def noisy_labels(self, cell: Cell, split: Split) -> Labels | None:
        """Instance noise as it was drawn: its surrogate can end elsewhere on another CPU."""
        if not self._packs:
            return None
        moves = self._packs[cell.dataset].moves.get(draw_name(self._study, cell, split.digest))
        return None if moves is None else (split.train.labels + moves) % split.train.classes

    @cached_property
    def _packs(self) -> dict[str, Pack]:
        if (folder := self._folder) is None:
            return {}
        return {name: read_pack(pack_path(folder, name)) for name in self._study.datasets_by_name}
