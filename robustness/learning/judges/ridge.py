"""Judges that are ridge regressions: smooth, quick for any number of classes, and hard to fool.

The penalty is averaged over its marginal likelihood. Under heavy noise that is far steadier than
choosing it by cross-validation.
"""

import numpy as np
from scipy.linalg import cholesky, eigh, solve, solve_triangular
from scipy.special import softmax
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils.extmath import randomized_svd

from robustness.learning.features import Floats
from robustness.learning.judges.judge import Judge, Lesson
from robustness.learning.judges.views import Matrix, Views

#: In units of a row's squared length.
_PENALTIES = np.logspace(-2.5, 2.7, 22)
_MOST_DIRECTIONS = 1_200


class Ridge:
    def __init__(self, inputs: Matrix, targets: Floats, weights: Floats) -> None:
        root = np.sqrt(weights / weights.mean())[:, None].astype(np.float32)
        self._centre, self._shares = _mean(inputs, weights), np.average(targets, 0, weights)
        inputs = (inputs - self._centre) * root
        targets = (targets - self._shares).astype(np.float32) * root
        spreads, axes = _principal_axes(inputs)
        rotated = inputs @ axes
        along = rotated.T @ targets
        penalties = max(spreads.sum() / len(inputs), 1e-9) * _PENALTIES
        shrinkage = 1 / (spreads[:, None] + penalties)
        left = np.maximum((targets**2).sum() - (along**2).sum(axis=1) @ shrinkage, 1e-6)
        # Centring takes one degree of freedom. If it counted, fitting every row would look best.
        evidence = np.log(shrinkage * penalties).sum(axis=0) - (len(inputs) - 1) * np.log(left)
        shrink = (shrinkage @ softmax(evidence * (targets.shape[1] - 1) / 2)).astype(np.float32)
        along *= shrink[:, None]
        self._slopes = axes @ along
        leverage = np.einsum("ij,ij,j->i", rotated, rotated, shrink)[:, None]
        own = root**2 / len(inputs)
        errors = (targets - rotated @ along) / np.maximum(1 - own - leverage, 1e-3)
        # The classes' shares stay those of all rows, or each row would speak against its own label.
        without = targets / np.maximum(1 - own, 1e-3) - errors
        self.left_one_out = without / root + self._shares

    def __call__(self, inputs: Matrix) -> Floats:
        return np.asarray((inputs - self._centre) @ self._slopes + self._shares)


def _mean(inputs: Matrix, weights: Floats) -> Matrix:
    return np.asarray(weights.astype(np.float32) @ inputs / np.float32(weights.sum()))


def _principal_axes(inputs: Matrix) -> tuple[Floats, Matrix]:
    if inputs.shape[1] > _MOST_DIRECTIONS:
        _, lengths, axes = randomized_svd(inputs, _MOST_DIRECTIONS // 2, n_iter=1, random_state=0)
        return lengths.astype(float) ** 2, axes.T
    spreads, axes = eigh((inputs.T @ inputs).astype(float), driver="evd")
    return spreads.clip(0), axes.astype(np.float32)


class KernelBasis:
    """Nyström's features: rows whose dot products are close to their kernel's value."""

    def __init__(self, points: Matrix, count: int, smooth: bool, seed: int) -> None:
        self._centres = points[np.random.default_rng(seed).permutation(len(points))[:count]]
        self._typical, self._smooth = max(2 * float(points.var(axis=0).sum()), 1e-9), smooth
        among = self._kernel(self._centres).astype(float) + 2e-3 * np.eye(len(self._centres))
        self._whitening = solve_triangular(cholesky(among), np.eye(len(among))).astype(np.float32)

    def __call__(self, points: Matrix) -> Matrix:
        return self._kernel(points) @ self._whitening

    def _kernel(self, points: Matrix) -> Matrix:
        squared = euclidean_distances(points, self._centres, squared=True)
        squared /= self._typical
        return np.asarray(np.exp(-1.5 * squared if self._smooth else -np.sqrt(squared)))


class Linear(Judge):
    def __init__(self, lesson: Lesson) -> None:
        inputs, targets, weights = self.inputs(lesson.views), lesson.one_hot, lesson.weights
        self._ridge = Ridge(inputs, targets, weights)
        self.held_out = vars(self._ridge).pop("left_one_out")
        # Centred rows sum to 0, so a ridge that can fit them all knows the one that it left out.
        for train, rows in lesson.folds(3) if lesson.units is not None or lesson.is_wide else []:
            self.held_out[rows] = Ridge(inputs[train], targets[train], weights[train])(inputs[rows])

    def __call__(self, views: Views) -> Floats:
        return self._ridge(self.inputs(views))

    def inputs(self, views: Views) -> Matrix:
        return views.scaled


class Additive(Linear):
    def inputs(self, views: Views) -> Matrix:
        return views.ramps


class Topics(Linear):
    def inputs(self, views: Views) -> Matrix:
        return views.meanings[0]


class Embeddings(Linear):
    def inputs(self, views: Views) -> Matrix:
        return np.hstack(views.meanings[1:])


class Kernel(Linear):
    """A Gaussian kernel in which every column counts alike."""

    smooth = True

    def __init__(self, lesson: Lesson) -> None:
        self._relevance = self.relevance(lesson)
        # More classes have more borders to follow.
        count = min(int(350 * np.sqrt(lesson.examples.classes - 1)), _MOST_DIRECTIONS)
        points = lesson.views.scaled * self._relevance
        self._basis = KernelBasis(points, count, self.smooth, lesson.seed + self.smooth)
        super().__init__(lesson)

    def relevance(self, lesson: Lesson) -> Matrix:
        return np.ones(1, np.float32)

    def inputs(self, views: Views) -> Matrix:
        return self._basis(views.scaled * self._relevance)


class FocusedKernel(Kernel):
    """An exponential kernel in which a column counts as much as it does in an additive model."""

    smooth = False

    def relevance(self, lesson: Lesson) -> Matrix:
        ramps = lesson.views.ramps - lesson.views.ramps.mean(axis=0)
        of_scaled, of_ramps = lesson.viewer.sources
        if ramps.shape[1] > _MOST_DIRECTIONS or lesson.is_wide:
            return super().relevance(lesson)
        gram = (ramps.T @ ramps).astype(float)
        slopes = solve(gram + 100 * np.eye(len(gram)), ramps.T @ lesson.one_hot.astype(np.float32))
        own = ((gram * (of_ramps[:, None] == of_ramps)) @ slopes * slopes).sum(axis=1)
        effects = np.sqrt(np.bincount(of_ramps, own, of_scaled.max() + 1).clip(0))
        return np.asarray((effects / (effects.mean() or 1) + 0.1)[of_scaled] ** 0.75, np.float32)
