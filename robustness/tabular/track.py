"""A tabular study bound to a workspace: what the fixtures and the plugin work through."""

import contextlib
import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from robustness.errors import InputError
from robustness.exhibits import TrackSection
from robustness.learning.learners.base import FitSettings, Learner
from robustness.learning.learners.estimator import UserLearner
from robustness.learning.mitigations import Declaration, declaration, find_mitigation
from robustness.learning.threads import limited_threads
from robustness.learning.trainer import Trainer
from robustness.store.configs import TunedConfig
from robustness.store.long_table import Row
from robustness.store.records import CellRecord
from robustness.study.cell import NO_MITIGATION, REAL, Cell
from robustness.study.digest import digest
from robustness.study.plugins import (
    code_versions,
    imports_us,
    installed_version,
    load_part,
)
from robustness.study.schema import Part
from robustness.study.tabular import Model, TabularStudy
from robustness.tabular import RECIPE
from robustness.tabular.configs import Configs
from robustness.tabular.fits import FitNames
from robustness.tabular.noisy_labels import NoisyLabels
from robustness.tabular.preflight import preflight
from robustness.tabular.reference import Reference
from robustness.tabular.search import Params
from robustness.tabular.splits import Split
from robustness.tabular.study_costs import Costs
from robustness.tabular.tuning import Search
from robustness.tabular.versions import (
    OWN_MITIGATIONS,
    OWN_NOISE,
    WHOLE_GROUPS,
    fit_versions,
    has_current_methods,
    method_versions,
)
from robustness.track import Work, Workspace

if TYPE_CHECKING:
    from robustness.tabular.dataset import LoadedDataset


class TabularTrack:
    def __init__(self, study: TabularStudy, workspace: Workspace) -> None:
        self.study = study
        self.workspace = workspace
        self._reference = Reference(study)
        self.learners = {model.name: self._learner(model) for model in study.models}
        self.configs = Configs(study, self.learners, workspace, self._reference.configs)
        # A run asks for each record four times: to plan, to run, as a twin and to report.
        self._read: dict[Cell, CellRecord] = {}
        # A worker goes through the grid dataset by dataset, so small caches are enough.
        self.dataset = functools.lru_cache(maxsize=2)(self._dataset)
        self._split = functools.lru_cache(maxsize=2)(self._new_split)
        self.costs = Costs(study, self.configs, lambda name: self.dataset(name).shape)
        self._absences: dict[str, str] = {}

    def split(self, cell: Cell) -> Split:
        return self._split(cell.dataset, cell.seed)

    def noisy_labels(self, cell: Cell, split: Split) -> NoisyLabels:
        return NoisyLabels(cell, split, self.study, self.workspace.store, self._reference)

    def tuned_config(self, cell: Cell) -> TunedConfig:
        if config := self.configs.frozen(cell):
            return config
        split = self._split(cell.dataset, self.study.tuning_seed(cell))
        source = replace(self.study.tuned_on(cell), seed=split.seed)
        search = Search(
            self.configs.key(cell),
            self.trainer(cell, {}).varied(seed=split.seed),
            self.fit_names(cell),
            self.configs.candidates(cell),
            self.study.tuning,
            split,
            lambda: self.noisy_labels(source, split).train,
            self.workspace.store,
        )
        with limited_threads(self.study.threads):
            config = search.best()
        self.workspace.store.write_config(config)
        return config

    def trainer(self, cell: Cell, tuned: Params) -> Trainer:
        model = self.study.models_by_name[cell.model]
        fixed = self.configs.fixed[cell.model]
        searched = {name: tuned[name] for name in tuned if name not in fixed}
        settings = FitSettings(
            classes=self.dataset(cell.dataset).examples.classes,
            trees=self.study.trees,
            seed=(cell.seed + 1_000_003 * self.study.model_seed) % 2**31,
            threads=self.study.threads,
            gpu=self.workspace.gpu_index if self.on_gpu(cell) else None,
            gpu_protocol="gpu" in cell.markers,
        )
        trainer = Trainer(self.learners[cell.model], settings)
        return trainer.with_params(searched).with_params(model.params)

    def fit_names(self, cell: Cell) -> FitNames:
        model, libraries = (
            self.study.models_by_name[cell.model],
            self.learners[cell.model].libraries,
        )
        versions = {name: installed_version(*names) for name, names in libraries.items()}
        if (version := self.learners[cell.model].gpu_version) > 1 and self.on_gpu(cell):
            versions["GPU settings (method)"] = str(version)
        identity = [model.import_path or model.shipped_name, model.version, model.input]
        if model.input == "frame":
            # It also reads the names and texts that the digest of the encoded rows leaves out.
            identity.append(self.study.datasets_by_name[cell.dataset].identity)
        return FitNames(
            identity,
            versions | fit_versions(model, self.learners[cell.model]) | self.code_versions(model),
        )

    def code_versions(self, part: Part) -> dict[str, str]:
        """A plug-in that imports us may train a `RobustClassifier`, which is the method `auto`."""
        versions = dict(code_versions(part, self.study.file))
        if imports_us(part, self.study.file):
            ours = declaration(find_mitigation("auto"))
            versions |= {name: installed_version(name) for name in ours.libraries}
            versions["auto (method)"] = str(ours.version)
        return versions

    def declared(self, cell: Cell) -> Declaration:
        """What the cell's mitigation says of itself. This imports it."""
        return declaration(
            load_part(self.study.mitigations_by_name[cell.mitigation], self.study.file)
        )

    def on_gpu(self, cell: Cell) -> bool:
        return self.workspace.offers_gpu(cell) and self.learners[cell.model].can_use_gpu()

    def versions(self, cell: Cell) -> dict[str, str]:
        """Of all code but ours that can change the cell's result."""
        versions = dict(self.fit_names(cell).versions)
        versions |= {name: installed_version(name) for name in ("numpy", "scikit-learn")}
        if noise := self.study.noise_by_name.get(cell.noise):
            versions |= code_versions(noise, self.study.file)
            versions |= OWN_NOISE if noise.import_path else {}
        if mitigation := self.study.mitigations_by_name.get(cell.mitigation):
            # Its stored results still open where a user's mitigation cannot be imported.
            with contextlib.suppress(InputError):
                libraries = self.declared(cell).libraries
                versions |= {name: installed_version(name) for name in libraries}
            versions |= self.code_versions(mitigation)
            versions |= OWN_MITIGATIONS if mitigation.import_path else {}
        return versions | method_versions(self.study, cell)

    def fingerprint(self, cell: Cell, config: TunedConfig, methods: Mapping[str, str] = {}) -> str:
        versions = {**self.versions(cell), **methods}
        parts = RECIPE, cell.key, config.params, versions, self.on_gpu(cell)
        return digest(*parts, *self._row_indexes(cell.dataset))

    def has_mitigations(self, cell: Cell, classes: int) -> bool:
        """Whether a mitigation builds on the plain fit of these labels, be it selected or not."""
        return self._draw(cell, classes) in self._mitigated_draws(cell.dataset, classes)

    def stored(self, cell: Cell) -> CellRecord | None:
        if record := self._reference.records.get(cell) or self._read.get(cell):
            return record
        if (config := self.configs.frozen(cell)) is None:
            return None
        for methods in [{}] if cell.mitigation == NO_MITIGATION else [WHOLE_GROUPS, {}]:
            record = self.workspace.store.read_cell(
                cell.key, self.fingerprint(cell, config, methods)
            )
            if record and not self.outdated(cell, record):
                return self._read.setdefault(cell, record)
        return None

    def outdated(self, cell: Cell, record: CellRecord) -> bool:
        """Whether the record comes from a method of ours that has been corrected since."""
        if not has_current_methods(self.study, cell, record):
            return True
        if (
            cell.mitigation not in self.study.mitigations_by_name
            or record.details.dataset.split == "stratified"
            or WHOLE_GROUPS.items() <= record.versions.items()
            or record.provenance.reference  # its fits are in no store, and none has the old folds
        ):
            return False
        fits = map(self.workspace.store.read_fit, record.fits[:-1])
        return any(fit is None or fit.facts["role"] == "fold" for fit in fits)

    def amended(self, cell: Cell, record: CellRecord) -> CellRecord:
        changes: dict[str, object] = {}
        if tuning := record.details.tuning:
            params = tuning.params | self.study.models_by_name[cell.model].params
            gpu_protocol = "gpu" in cell.markers or record.device == "cuda"
            unused = self.learners[cell.model].unused(params, gpu_protocol)
            unused = (unused | self.configs.fixed[cell.model]) & tuning.params.keys()
            changes["tuning"] = tuning.model_copy(update={"unused": sorted(unused)})
        if self.outdated(cell, record):
            changes["dataset"] = record.details.dataset.warned(
                f"The results of {cell.mitigation} were stored before its method was corrected. "
                "Run the study again to replace them."
            )
        return replace(record, details=record.details.model_copy(update=changes))

    def prepare(self, cells: Sequence[Cell]) -> list[str]:
        cautions = preflight(self, cells)
        self._split.cache_clear()
        self.dataset.cache_clear()
        if self._absences and {cell.dataset for cell in cells} <= self._absences.keys():
            raise InputError("\n".join(self._absences.values()))
        return [*self._absences.values(), *self.configs.warnings, *cautions]

    def work(self, cell: Cell) -> Work:
        entry = self.study.datasets_by_name[cell.dataset]
        config = self.configs.frozen(cell)
        seconds = self.costs.fit(cell, config)
        unit, twin = (self._draw(each, entry.classes) for each in (cell, cell.clean_twin))
        fits = {unit: seconds}
        if cell.mitigation != NO_MITIGATION:
            extra = self.declared(cell).cost
            fits |= {f"{unit}/{cell.mitigation}/{index}": seconds for index in range(extra)}
        is_guess = bool(self.study.models_by_name[cell.model].import_path)
        needs = (twin,) if config else (self.configs.key(cell), twin)
        return Work(unit, needs, fits, self.on_gpu(cell), is_guess)

    def tuning_left(self, cells: Sequence[Cell]) -> Mapping[str, float]:
        return self.costs.tuning_left(cells)

    def sections(self, table: Sequence[Row]) -> list[TrackSection]:
        return []

    def _draw(self, cell: Cell, classes: int | None) -> str:
        """Names a cell's plain fit. On two classes pair-flip is symmetric noise, so they share."""
        kind = self.study.noise_by_name.get(cell.noise)
        uniform = classes == 2 and kind and kind.shipped_name in ("symmetric", "asymmetric")
        noise = "symmetric" if uniform and self.study.tuning.labels != "noisy" else cell.noise
        point = (cell.dataset, cell.model, cell.params, cell.seed, noise, cell.rate, cell.label_set)
        return "/".join(map(str, point))

    @functools.cache  # noqa: B019 (a track lives as long as its process)
    def _mitigated_draws(self, dataset: str, classes: int) -> set[str]:
        cells = (c for c in self.study.cells if c.dataset == dataset)
        return {self._draw(c, classes) for c in cells if c.mitigation != NO_MITIGATION}

    def _learner(self, model: Model) -> Learner:
        load = functools.partial(load_part, model, self.study.file)
        if not model.import_path:
            return load()()
        return UserLearner(load, encodes=model.input != "frame", linear=model.input == "linear")

    @functools.cache  # noqa: B019 (a track lives as long as its process)
    def _row_indexes(self, dataset: str) -> list[str]:
        """A declared checksum names the features themselves, so then the file may be absent."""
        entry = self.study.datasets_by_name[dataset]
        folders = self.study.file.parent, self.workspace.data_dir
        if entry.checksum and entry.file and not entry.published and entry.locate(*folders):
            _ = self.dataset(dataset).table  # which refuses other data
        if entry.checksum or not entry.file or entry.curated:
            return []
        return self.dataset(dataset).row_indexes

    def _dataset(self, name: str) -> "LoadedDataset":
        # With it come pandas and all the readers of tables, which stored results do not need.
        from robustness.tabular.dataset import LoadedDataset

        entry = self.study.datasets_by_name[name]
        return LoadedDataset(entry, self.study.file, self.workspace.data_dir, self._absences)

    def _new_split(self, dataset: str, seed: int) -> Split:
        return Split(self.dataset(dataset), seed, blind=self.study.tuning.labels == REAL)
