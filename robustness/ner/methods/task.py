"""All that a method is given. No clean label and no test label can be reached from here."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import cross_entropy

from robustness.errors import Unsupported
from robustness.ner.data.corpus import Sentence
from robustness.ner.data.tags import inventory
from robustness.ner.model.encoder import Backbone
from robustness.ner.model.journal import Journal, read_tensors, write_tensors
from robustness.ner.model.optimiser import Optimiser
from robustness.ner.model.tagger import Tagger
from robustness.store.store import FitRecord, Store
from robustness.study.digest import digest
from robustness.study.ner import FineTuning


@dataclass
class Task:
    """A method is a function `(task, **params) -> Tagger`."""

    train: list[Sentence]
    #: As noisy as `train`.
    validation: list[Sentence]
    types: list[str]
    settings: FineTuning
    seed: int
    _backbone: Backbone
    _store: Store
    #: Names everything above, and the versions and the device.
    _fingerprint: str
    #: JSON values that a method wants recorded with its result. Counts, never words.
    notes: dict[str, Any] = field(default_factory=dict)
    #: What the fingerprint stands for. A method may change its task, and shares the store.
    _given: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.rng = random.Random(self.seed)
        self._given = self._given or {
            "train": tuple(self.train),
            "types": list(self.types),
            "settings": self.settings,
            "seed": self.seed,
        }

    @property
    def tags(self) -> list[str]:
        """The columns of every array of probabilities."""
        return inventory(self.types, self.settings.scheme)

    def new_tagger(self, seed: int | None = None) -> Tagger:
        """The pretrained encoder under a new head. The seed also starts the dropout masks."""
        torch.manual_seed(self.seed if seed is None else seed)
        return Tagger(self._backbone, self.types, self.settings).train()

    def steps_per_epoch(self, sentences: Sequence[Sentence], size: int | None = None) -> int:
        return math.ceil(len(sentences) / (size or self.settings.batch_size))

    def steps_for(
        self, sentences: Sequence[Sentence], size: int | None = None, epochs: int | None = None
    ) -> int:
        """Those of the study's epochs, or its `min_steps` if that is more."""
        steps = (epochs or self.settings.epochs) * self.steps_per_epoch(sentences, size)
        return max(steps, self.settings.min_steps)

    def step_at(self, epoch: float) -> int:
        """Of the baseline's training. Where `min_steps` lengthens it, all epochs stretch alike."""
        return max(1, round(epoch * self.steps_for(self.train) / self.settings.epochs))

    def optimiser(self, tagger: Tagger, steps: int) -> Optimiser:
        """The baseline's, for a training of this length."""
        linear = self.settings.schedule == "linear"
        return Optimiser(tagger, self.settings.learning_rate, steps if linear else None)

    def batches(
        self,
        sentences: Sequence[Sentence],
        size: int | None = None,
        rng: random.Random | None = None,
    ) -> Iterator[list[Sentence]]:
        """One shuffled epoch. Neighbours that are to share a window stay together."""
        rng, size = rng or self.rng, size or self.settings.batch_size
        ordered = iter(sorted(sentences, key=lambda sentence: sentence.place))
        places = sorted(sentence.place for sentence in sentences)
        shared = self.settings.sentences_per_window
        runs = []
        for neighbours in self._backbone.subwords.runs(places, len(places)):
            group = [next(ordered) for _ in neighbours]
            # A random first cut, so that windows differ from epoch to epoch.
            starts = range(-rng.randrange(shared), len(group), shared)
            runs += [group[max(0, start) : start + shared] for start in starts]
        rng.shuffle(runs)
        shuffled = [sentence for run in runs for sentence in run]
        for start in range(0, len(shuffled), size):
            yield shuffled[start : start + size]

    def endless_batches(
        self,
        sentences: Sequence[Sentence],
        size: int | None = None,
        rng: random.Random | None = None,
    ) -> Iterator[list[Sentence]]:
        while True:
            yield from self.batches(sentences, size, rng)

    def fit(
        self,
        sentences: Sequence[Sentence],
        weights: Sequence[float] | None = None,
        *,
        start: Tagger | None = None,
        epochs: int | None = None,
        after_step: Callable[[Tagger, int], None] | None = None,
        journal: Journal | None = None,
    ) -> Tagger:
        """Train as the baseline does. Sentences that are left out still serve as context.

        Further `epochs` on a tagger to `start` from are taken as they are: it has had its steps.
        """
        if not sentences:
            raise Unsupported("no training sentence is left")
        sentences = [replace(each) for each in sentences]  # so that each copy has its own weight
        weight_of = {} if weights is None else dict(zip(map(id, sentences), weights, strict=True))
        tagger = (start or self.new_tagger()).train()
        torch.manual_seed(self.seed)
        rng = random.Random(self.seed)
        if start and epochs:
            steps = epochs * self.steps_per_epoch(sentences)
        else:
            steps = self.steps_for(sentences, epochs=epochs)
        optimiser = self.optimiser(tagger, steps)
        taken = journal.resume(tagger, optimiser) if journal else 0
        batches = self.endless_batches(sentences, rng=rng)
        for step in range(1, steps + 1):
            batch = next(batches)
            windows = tagger.windows(batch, rng)  # also if passed over, since it moves `rng`
            if step <= taken:
                continue
            losses = cross_entropy(tagger(windows), tagger.targets(batch), reduction="none")
            if weight_of:
                by_word = [weight_of[id(each)] for each in batch for _ in each.words]
                losses = losses * tagger.tensor(np.array(by_word, np.float32))
            optimiser.step(losses.mean())
            if journal:
                journal.note(tagger, optimiser, step, steps)
            if after_step:
                after_step(tagger, step)
        return tagger

    def held_out(
        self, train: Sequence[Sentence], predicted: Sequence[Sentence]
    ) -> NDArray[np.float32]:
        """The probabilities that a fit on `train` gives the words of `predicted`.

        They are stored, so a method of many folds resumes where it was stopped.
        """
        labels = [(sentence.place, sentence.tags) for sentence in train]
        name = digest(self._fingerprint, labels, [sentence.place for sentence in predicted])
        if any(getattr(self, key) != self._given[key] for key in ("types", "settings", "seed")):
            name = digest(name, self.types, self.settings.model_dump(), int(self.seed))

        def run() -> FitRecord:
            return FitRecord({}, {"probabilities": self.fit(train).probabilities(predicted)})

        return self._store.fit_once(name, run).arrays["probabilities"]

    def baseline(self) -> Tagger:
        """A copy of the trained baseline, which is trained only if the store has none."""
        path, task = checkpoint_path(self._store, self._fingerprint), replace(self, **self._given)
        with self._store.lock(f"{self._fingerprint}-checkpoint"):
            tagger = task.new_tagger()
            if (weights := read_tensors(path)) is not None:
                tagger.load_state_dict(weights)
            else:
                write_checkpoint(task.fit(task.train, start=tagger), path)
        torch.manual_seed(self.seed)  # what follows must not depend on which branch ran
        return tagger


def checkpoint_path(store: Store, fingerprint: str) -> Path:
    return store.folder / "checkpoints" / f"{fingerprint}.safetensors"


def write_checkpoint(tagger: Tagger, path: Path) -> None:
    write_tensors(tagger.state_dict(), path)
