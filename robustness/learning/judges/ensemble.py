"""The judges that suit the features, fitted together."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from robustness.learning.examples import Examples
from robustness.learning.features import Features, Floats
from robustness.learning.judges import boosting, forest, ridge, words
from robustness.learning.judges.judge import Judge, Lesson, Uninformed
from robustness.learning.judges.views import Viewer, Views
from robustness.learning.progress import Progress, silent

#: Judges learn from no more rows than this, so time grows only with the rows that they judge.
MOST_ROWS = 30_000
_BATCH_ROWS = 10_000

#: Judges by rows by classes.
Opinions = NDArray[np.float32]


class Ensemble:
    def __init__(self, viewer: Viewer, judges: list[Judge], classes: int) -> None:
        self.viewer, self._judges, self._classes = viewer, judges, classes

    def __len__(self) -> int:
        return len(self._judges)

    def __call__(self, features: Features, progress: Progress = silent, jobs: int = 1) -> Opinions:
        opinions = np.empty((len(self._judges), len(features), self._classes), np.float32)

        def judge_batch(start: int) -> None:
            rows = np.arange(start, min(start + _BATCH_ROWS, len(features)))
            views = self.viewer(features.take(rows))
            for index, judge in enumerate(self._judges):
                opinions[index, rows] = _as_chances(judge(views))

        starts = range(0, len(features) if self._judges else 0, _BATCH_ROWS)
        with ThreadPoolExecutor(jobs) as pool:
            for done, _ in enumerate(pool.map(judge_batch, starts), start=1):
                progress("Judging the other rows", done, len(starts))
        return opinions


def judge_rows(
    examples: Examples,
    seed: int,
    progress: Progress = silent,
    jobs: int = 1,
    *,
    train: bool = True,
) -> tuple[Ensemble, Opinions]:
    """The fitted judges, and their opinions of each row without it, its group or its time."""
    everyone = np.arange(len(examples))
    sample = examples.sample(examples.weighed_rows, MOST_ROWS, seed)
    some = examples.take(sample).judgeable()
    viewer = Viewer(some.features)
    lesson = Lesson(some, viewer, viewer(some.features), seed)
    kinds, judges = _suited(lesson.views, examples.classes) if train else [], []
    with ThreadPoolExecutor(jobs) as pool:
        for judge in pool.map(lambda kind: kind(lesson), kinds):
            judges.append(judge)
            progress("Training the judges", len(judges), len(kinds))
    ensemble = Ensemble(viewer, judges, examples.classes)
    opinions = np.empty((len(judges), len(examples), examples.classes), np.float32)
    for index, judge in enumerate(judges):
        opinions[index, sample] = _as_chances(judge.held_out)
    if len(rest := np.setdiff1d(everyone, sample, assume_unique=True)):
        opinions[:, rest] = ensemble(examples.features.take(rest), progress, jobs)
    return ensemble, opinions


def _suited(views: Views, classes: int) -> list[type[Judge]]:
    """The slowest first, for the threads' sake."""
    kinds: list[type[Judge]] = []
    if views.ramps.shape[1] and np.ptp(views.scaled, axis=0).any():
        kinds += [boosting.Boosting] if classes <= boosting.MOST_CLASSES else []
        kinds += [forest.Forest, ridge.FocusedKernel, ridge.Kernel, ridge.Additive, ridge.Linear]
    if views.words is not None:
        kinds += [ridge.Topics, words.Centroids]
        kinds += [words.ComplementBayes] if views.words.min() >= 0 else []
    kinds += [ridge.Embeddings] if len(views.meanings) > 1 else []
    return kinds or [Uninformed]


def _as_chances(opinion: Floats) -> Floats:
    chances = opinion.clip(1e-6, 1)
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))
