"""A NER study bound to a workspace. Torch is imported only to check or to train."""

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robustness.exhibits import TrackSection
from robustness.ner import RECIPE
from robustness.ner.costs import baseline_seconds, relative_cost
from robustness.ner.data.corpus import Corpus
from robustness.ner.data.loading import load_corpus
from robustness.ner.data.noisebench import TEXT_FILES, find_text
from robustness.ner.data.noisy_tags import NoisyTags
from robustness.ner.preflight import check_method, require_extra
from robustness.ner.report import report_sections
from robustness.store.configs import TunedConfig
from robustness.store.long_table import Row
from robustness.store.records import CellRecord
from robustness.store.reference import pack_path, read_pack
from robustness.store.saved_run import TEST_TAGS
from robustness.study.cell import NO_MITIGATION, Cell
from robustness.study.digest import digest, file_digest
from robustness.study.inheritance import references
from robustness.study.ner import Encoder, Method, NerStudy, folder_digest
from robustness.study.plugins import code_versions, installed_version
from robustness.track import Work, Workspace

if TYPE_CHECKING:
    from robustness.ner.fits import TaggerFits
    from robustness.ner.model.encoder import Backbone

_START_FROM_BASELINE = ("msr", "extra_clean_data")
#: Beside `TEST_TAGS`. A further type changes the tagger's head, and leaves its scores comparable.
SCORED_BY = "(test tags and types)"
#: Raise it when a task behaves otherwise in a way that only users' own methods can meet.
_OWN_METHODS = {"task (method)": "2"}


class NerTrack:
    def __init__(self, study: NerStudy, workspace: Workspace) -> None:
        self.study = study
        self.workspace = workspace
        # A worker goes through the grid corpus by corpus, so small caches are enough.
        self.corpus = functools.lru_cache(maxsize=2)(self._load_corpus)
        self._backbone = functools.lru_cache(maxsize=1)(self._load_backbone)
        self._labels = functools.lru_cache(maxsize=2)(self._new_labels)
        self._folder_digest = functools.cache(folder_digest)
        self._file_digest = functools.cache(file_digest)
        self._on_same_labels: dict[Cell, list[Cell]] = defaultdict(list)
        for cell in study.cells:
            self._on_same_labels[_baseline_of(cell)].append(cell)

    def stored(self, cell: Cell) -> CellRecord | None:
        if record := self._of_reference.get(cell.key):
            return record
        if (config := self._frozen_config(cell)) is None:
            return None
        return self.workspace.store.read_cell(cell.key, self.fingerprint(cell, config))

    def amended(self, cell: Cell, record: CellRecord) -> CellRecord:
        """A record outlasts the renaming of its corpus."""
        ends = (TEST_TAGS, SCORED_BY)
        names = {k: f"{cell.dataset} {end}" for k in record.versions for end in ends if end in k}
        return replace(record, versions={names.get(k, k): v for k, v in record.versions.items()})

    def prepare(self, cells: Sequence[Cell]) -> list[str]:
        if not cells:
            return []
        require_extra(needs_cuda=any(map(self.on_gpu, cells)))
        from robustness.ner.model.encoder import Backbone
        from robustness.ner.model.tagger import Tagger

        for name in dict.fromkeys(cell.mitigation for cell in cells):
            if name != NO_MITIGATION:
                check_method(self.study.methods_by_name[name], self.study)
        texts = [self.corpus(name).text for name in dict.fromkeys(cell.dataset for cell in cells)]
        for name in dict.fromkeys(cell.model for cell in cells):
            encoder = self.study.encoders_by_name[name]
            backbone = Backbone(
                self._source(encoder), texts[0][:1], "cpu", encoder.pretrained, encoder.revision
            )
            if self.study.training.packed:
                Tagger(backbone, [], self.study.training)  # it tries whether the encoder can pack
        return []

    def work(self, cell: Cell) -> Work:
        unit, twin = _baseline_of(cell).id, cell.clean_twin.id
        seconds = baseline_seconds(self.study, cell)
        fits = {}
        method = self.study.methods_by_name.get(cell.mitigation)
        if not method or method.shipped_name in (*_START_FROM_BASELINE, "oracle_stopping"):
            fits[unit] = seconds
        if method and (cost := relative_cost(method, self.study, cell)):
            fits[cell.id] = seconds * cost
        needs = (twin,) if self._frozen_config(cell) else (self._config_key(cell), twin)
        return Work(unit, needs, fits, self.on_gpu(cell))

    def tuning_left(self, cells: Sequence[Cell]) -> Mapping[str, float]:
        return {
            f"{self.study.tuning_name(cell)}/{number}": baseline_seconds(self.study, cell)
            for cell in cells
            if not self._frozen_config(cell)
            for number in range(len(self.study.tuning.candidates))
        }

    def sections(self, table: Sequence[Row]) -> list[TrackSection]:
        return report_sections(table, self.study.upper_bounds)

    def noisy_labels(self, cell: Cell) -> NoisyTags:
        return self._labels(replace(_baseline_of(cell), model=""))

    def tuned_config(self, cell: Cell) -> TunedConfig:
        """The rate and batch size that do best on the cell's own noisy validation labels."""
        if config := self._frozen_config(cell):
            return config
        source = replace(cell, seed=self.study.tuning.seed)
        labels, candidates = self.noisy_labels(source), self.study.tuning.candidates
        trials = [self.fits(source, labels, candidate) for candidate in candidates]
        scores = [trial.baseline().validation_score for trial in trials]
        best = scores.index(max(scores))
        for trial in trials[:best] + trials[best + 1 :]:
            trial.drop_checkpoint()
        config = TunedConfig(self._config_key(cell), candidates[best], scores[best])
        self.workspace.store.write_config(config)
        return config

    def fits(self, cell: Cell, labels: NoisyTags, tuned: Mapping[str, Any]) -> "TaggerFits":
        from robustness.ner.fits import BaselineOutputs, TaggerFits

        corpus = self.corpus(cell.dataset)
        device = f"cuda:{self.workspace.gpu_index}" if self.on_gpu(cell) else "cpu"
        backbone = self._backbone(cell.dataset, cell.model, device)
        encoder = self.study.encoders_by_name[cell.model].identity
        versions = list(self.versions(_baseline_of(cell)).values())
        return TaggerFits(
            corpus,
            labels,
            backbone,
            self.study.training_for(cell).model_copy(update=tuned),
            cell.seed,
            self.study.threads,
            self.workspace.store,
            digest(RECIPE, corpus.text_digest, encoder, versions, self.on_gpu(cell)),
            BaselineOutputs(
                test_checks_per_epoch=self._test_checks_per_epoch(cell),
                train_by_epoch=self.study.curves,
                checkpoint=not all(map(self.stored, self.checkpoint_users(cell))),
            ),
        )

    def checkpoint_users(self, cell: Cell) -> list[Cell]:
        """The cells on these labels that may start from the baseline's weights."""
        methods = self.study.methods_by_name
        return [
            each
            for each in self._on_same_labels.get(_baseline_of(cell), [])
            if each.mitigation in methods
            and methods[each.mitigation].shipped_name in (None, *_START_FROM_BASELINE)
        ]

    def on_gpu(self, cell: Cell) -> bool:
        return self.workspace.offers_gpu(cell) and not installed_version("torch").endswith("+cpu")

    def versions(self, cell: Cell) -> dict[str, str]:
        """Of all code but ours that can change the cell's result, and of the encoder's weights."""
        libraries = ("torch", "transformers", "tokenizers", "numpy")
        versions = {name: installed_version(name) for name in libraries}
        versions[f"{cell.model} (weights)"] = self._weights(self.study.encoders_by_name[cell.model])
        if method := self.study.methods_by_name.get(cell.mitigation):
            versions |= self.libraries(method) | code_versions(method, self.study.file)
        return versions

    @staticmethod
    def libraries(method: Method) -> dict[str, str]:
        if method.import_path:
            return _OWN_METHODS
        if method.shipped_name in ("l2r", "msr"):
            return {"stopping (method)": "2"}
        uses_cleanlab = method.shipped_name == "confident_learning"
        return {"cleanlab": installed_version("cleanlab")} if uses_cleanlab else {}

    def fingerprint(self, cell: Cell, config: TunedConfig) -> str:
        licensed = cell.dataset in TEXT_FILES
        files = find_text(cell.dataset, self.workspace.data_dir) if licensed else []
        text = [path and self._file_digest(path) for path in files]
        versions = list(self.versions(cell).values())  # not their names: an encoder's is a label
        return digest(RECIPE, cell.key, config.params, text, versions, self.on_gpu(cell))

    @functools.cached_property
    def _of_reference(self) -> dict[str, CellRecord]:
        """By cell key, whatever is installed here."""
        if (name := self.study.reference) is None:
            return {}
        paths = (pack_path(references()[name], corpus) for corpus in self.study.corpora_by_name)
        return {
            key: each.of_reference(name)
            for path in paths
            for key, each in read_pack(path).records.items()
        }

    def _test_checks_per_epoch(self, cell: Cell) -> int:
        siblings = self._on_same_labels.get(_baseline_of(cell), [])
        if all(each.mitigation != "oracle_stopping" for each in siblings):
            return 0
        checks = self.study.methods_by_name["oracle_stopping"].params.get("checks_per_epoch")
        return checks if isinstance(checks, int) else 1

    def _config_key(self, cell: Cell) -> str:
        return digest(self.study.tuning_key(cell), RECIPE)

    def _frozen_config(self, cell: Cell) -> TunedConfig | None:
        candidates = self.study.tuning.candidates
        if len(candidates) == 1:
            return TunedConfig("", candidates[0])
        key = self._config_key(cell)
        saved = self.workspace.saved_configs.get(self.study.tuning_name(cell))
        if saved and saved.params in candidates:
            return TunedConfig(key, saved.params, saved.validation_score)
        return self.workspace.store.read_config(key)

    def _local_folder(self, encoder: Encoder) -> Path | None:
        """A copy under `encoders` in the data folder comes before the Hub."""
        data_dir = self.workspace.data_dir
        if data_dir and not encoder.folder and (data_dir / "encoders" / encoder.source).is_dir():
            return data_dir / "encoders" / encoder.source
        return encoder.folder

    def _source(self, encoder: Encoder) -> str:
        return str(self._local_folder(encoder) or encoder.source)

    def _weights(self, encoder: Encoder) -> str:
        """A folder's content, or the Hub commit that the cache holds."""
        if folder := self._local_folder(encoder):
            return self._folder_digest(folder)[:10]
        try:
            from huggingface_hub import try_to_load_from_cache

            cached = try_to_load_from_cache(
                encoder.source, "config.json", revision=encoder.revision
            )
        except (ImportError, ValueError):
            cached = None
        return Path(cached).parent.name[:10] if isinstance(cached, str) else "not downloaded"

    def _load_corpus(self, name: str) -> Corpus:
        return load_corpus(self.study.corpora_by_name[name], self.workspace.data_dir)

    def _load_backbone(self, corpus: str, name: str, device: str) -> "Backbone":
        from robustness.ner.model.encoder import Backbone

        encoder, text = self.study.encoders_by_name[name], self.corpus(corpus).text
        return Backbone(self._source(encoder), text, device, encoder.pretrained, encoder.revision)

    def _new_labels(self, cell: Cell) -> NoisyTags:
        return NoisyTags(cell, functools.partial(self.corpus, cell.dataset))


def _baseline_of(cell: Cell) -> Cell:
    return replace(cell, mitigation=NO_MITIGATION)
