"""The trainings on one set of labels. This side knows the clean labels; a `Task` does not."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from robustness.ner.data.corpus import Corpus, Sentence, tags_of
from robustness.ner.data.noisy_tags import NoisyTags
from robustness.ner.data.tags import Tags
from robustness.ner.methods.task import Task, checkpoint_path, write_checkpoint
from robustness.ner.metrics import entity_f1
from robustness.ner.model.encoder import Backbone
from robustness.ner.model.tagger import Tagger, decode
from robustness.store.store import FitRecord, Store
from robustness.study.digest import digest
from robustness.study.ner import FineTuning


@dataclass(frozen=True)
class TaggerFit:
    name: str
    #: The predicted tags of the test sentences.
    test: list[Tags]
    #: Entity F1 on the noisy validation labels.
    validation_score: float
    record: FitRecord
    notes: dict[str, Any]


@dataclass(frozen=True)
class BaselineOutputs:
    """What other cells want from the baseline's run. Taking them does not change the run."""

    test_checks_per_epoch: int = 0
    train_by_epoch: bool = False
    checkpoint: bool = False


@dataclass(frozen=True)
class TaggerFits:
    corpus: Corpus
    labels: NoisyTags
    backbone: Backbone
    settings: FineTuning
    seed: int
    threads: int
    store: Store
    #: Names the text, the encoder, the library versions and the device.
    environment: str
    outputs: BaselineOutputs

    @property
    def precision(self) -> str:
        return "bf16" if self.settings.bf16 and self.backbone.has_bf16 else "fp32"

    @cached_property
    def fingerprint(self) -> str:
        settings = self.settings.model_dump() | {"bf16": self.precision}
        run = [self.seed, self.threads, self.corpus.types]
        return digest(self.environment, self.labels.digest, settings, run)

    def task(self) -> Task:
        return Task(
            list(self.labels.train),
            list(self.labels.validation),
            list(self.corpus.types),
            self.settings,
            self.seed,
            self.backbone,
            self.store,
            self.fingerprint,
        )

    def baseline(self) -> TaggerFit:
        outputs = self.outputs
        checks = {"test": outputs.test_checks_per_epoch, "train": int(outputs.train_by_epoch)}
        by_epoch: dict[str, list[NDArray]] = {part: [] for part in checks if checks[part]}

        def read(task: Task, tagger: Tagger, step: int) -> None:
            for part, predictions in by_epoch.items():
                ends = range(1, checks[part] * self.settings.epochs + 1)
                if due := sum(task.step_at(end / checks[part]) == step for end in ends):
                    predictions += [_tag_numbers(tagger, getattr(self.corpus, part))] * due

        def train(task: Task) -> Tagger:
            tagger = task.fit(task.train, after_step=partial(read, task))
            if outputs.checkpoint:
                write_checkpoint(tagger, checkpoint_path(self.store, self.fingerprint))
            return tagger

        # Stores name no check and one check an epoch by False and True.
        wanted = {part: count if count > 1 else bool(count) for part, count in checks.items()}
        return self.once(["baseline", wanted], train, by_epoch)

    def by_epoch(self, baseline: TaggerFit, part: str) -> list[list[Tags]]:
        """The baseline's predictions for `train` or `test` after each epoch, or at each check."""
        sentences, tags = getattr(self.corpus, part), baseline.record.facts["tags"]
        return [decode(row, tags, sentences) for row in baseline.record.arrays[f"{part}_by_epoch"]]

    def once(
        self,
        identity: Any,
        method: Callable[[Task], Tagger],
        by_epoch: dict[str, list[NDArray]] | None = None,
    ) -> TaggerFit:
        """The stored predictions of a method's tagger, which is trained now if there are none."""

        def train() -> FitRecord:
            task, started = self.task(), time.perf_counter()
            with _isolated(self.backbone.device, self.seed, self.threads):
                tagger = method(task)
                if not isinstance(tagger, Tagger):
                    raise TypeError(
                        "a method must return a tagger, such as `task.fit(task.train)`, "
                        f"not {type(tagger).__name__}"
                    )
                arrays = {
                    "test": _tag_numbers(tagger, self.corpus.test),
                    "validation": _tag_numbers(tagger, self.labels.validation),
                }
            arrays |= {f"{part}_by_epoch": np.stack(p) for part, p in (by_epoch or {}).items()}
            seconds = round(time.perf_counter() - started, 1)
            notes = json.loads(json.dumps(task.notes, default=lambda array: array.tolist()))
            return FitRecord({"tags": tagger.tags, "notes": notes, "seconds": seconds}, arrays)

        name = digest(self.fingerprint, identity)
        record = self.store.fit_once(name, train)
        tags, validation = record.facts["tags"], self.labels.validation
        score = entity_f1(
            tags_of(validation), decode(record.arrays["validation"], tags, validation)
        )
        test = decode(record.arrays["test"], tags, self.corpus.test)
        return TaggerFit(name, test, score, record, record.facts["notes"])

    def drop_checkpoint(self) -> None:
        checkpoint_path(self.store, self.fingerprint).unlink(missing_ok=True)


def _tag_numbers(tagger: Tagger, sentences: list[Sentence]) -> NDArray[np.uint16]:
    probabilities = tagger.probabilities(sentences)
    if not np.isfinite(probabilities).all():
        raise FloatingPointError("training diverged: lower the learning rate")
    return probabilities.argmax(1).astype(np.uint16)


@contextmanager
def _isolated(device: torch.device, seed: int, threads: int) -> Iterator[None]:
    """Torch's random state and thread count are global. Hand both back as they were."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(before)
