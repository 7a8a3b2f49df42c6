"""A cell's parameters: from a saved run, the study's file or reference, the store, or a search."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

from robustness.learning.learners.base import Learner
from robustness.store.configs import TunedConfig, read_configs
from robustness.store.records import TuningFacts
from robustness.study.cell import Cell
from robustness.study.digest import digest
from robustness.study.tabular import TabularStudy
from robustness.study.tuning import Range
from robustness.tabular import RECIPE
from robustness.tabular.search import Params, Rung, draw_candidates, rungs
from robustness.track import Workspace


class Configs:
    def __init__(
        self,
        study: TabularStudy,
        learners: Mapping[str, Learner],
        workspace: Workspace,
        of_reference: Mapping[str, TunedConfig],
    ) -> None:
        self._learners = learners
        self._study = study
        self._workspace = workspace
        self._of_reference = of_reference
        self._known: dict[str, TunedConfig] = {}
        self._drawn: dict[tuple[str, str], list[Params]] = {}

    def key(self, cell: Cell) -> str:
        return digest(self._study.tuning_key(cell), RECIPE)

    def frozen(self, cell: Cell) -> TunedConfig | None:
        """The cell's config, or None while it still has to be searched for."""
        if cell.params == "default":
            return TunedConfig("", {})
        key = self.key(cell)
        saved = self._workspace.saved_configs.get(self._study.tuning_name(cell))
        if saved and self._could_be_tuned(cell.model, saved.params):
            return TunedConfig(key, saved.params, saved.validation_score)
        if key not in self._known and (found := self._look_up(key, cell)):
            self._known[key] = found
        return self._known.get(key)

    def candidates(self, cell: Cell) -> list[Params]:
        tuning, dataset = self._study.tuning, ""
        if tuning.draw == "per_dataset":
            # Its content and not its name, as in the tuning key.
            dataset = self._study.datasets_by_name[cell.dataset].identity
        if (cell.model, dataset) not in self._drawn:
            self._drawn[cell.model, dataset] = draw_candidates(
                self._spaces[cell.model], tuning.candidates, tuning.seed, dataset
            )
        return self._drawn[cell.model, dataset]

    def rungs(self, cell: Cell) -> list[Rung]:
        return rungs(self._study.tuning.search, len(self.candidates(cell)))

    def trials_done(self, cell: Cell) -> int:
        return self._workspace.store.count_json(f"trials/{self.key(cell)}")

    def facts(self, cell: Cell, config: TunedConfig) -> TuningFacts | None:
        if cell.params == "default":
            return None
        settings = {"candidates", "trees", "search", "per_seed", "labels", "draw"}
        given = self._study.tuning.model_dump(include=settings)
        return TuningFacts(name=self._study.tuning_name(cell), **asdict(config), **given)

    def _could_be_tuned(self, model: str, params: Params) -> bool:
        """False once the study has changed the model or its search space under the same name."""
        space, fixed = self._spaces[model], self.fixed[model]
        return params.keys() - fixed == space.keys() and all(
            dimension.holds(params[name]) for name, dimension in space.items()
        )

    def _look_up(self, key: str, cell: Cell) -> TunedConfig | None:
        if not self.candidates(cell):
            return TunedConfig(key, {})
        given = self._from_file.get(key) or self._of_reference.get(key)
        return given or self._workspace.store.read_config(key)

    @property
    def warnings(self) -> list[str]:
        if self._file is None or self._file.exists():
            return []
        return [f"Warning: there is no {self._file.name} of tuned configs, so none was read."]

    @cached_property
    def _file(self) -> Path | None:
        name = self._study.tuning.configs
        return self._study.file.parent / name if name else None

    @cached_property
    def _from_file(self) -> dict[str, TunedConfig]:
        return read_configs(self._file) if self._file and self._file.exists() else {}

    @cached_property
    def fixed(self) -> dict[str, set[str]]:
        """For each model, the parameters and shared knobs that the study sets, by any name."""
        return {
            model.name: self._learners[model.name].set_by(model.params)
            for model in self._study.models
        }

    @cached_property
    def _spaces(self) -> dict[str, dict[str, Range]]:
        spaces = {}
        for model in self._study.models:
            default = self._learners[model.name].space(self._study.tuning.shared_space)
            space = default if model.space is None else model.space
            fixed = self.fixed[model.name]
            spaces[model.name] = {
                n: Range.model_validate(space[n]) for n in space if n not in fixed
            }
        return spaces
