"""Extra trees, each node shrunk towards its parent as far as the labels call for.

The shrinkage is that of Agarwal, Tan, Ronen, Singh and Yu (2022). One deep forest then serves
clean labels and very noisy ones.
"""

import math
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn import config_context
from sklearn.tree import ExtraTreeClassifier

from robustness.learning.features import Floats, Rows
from robustness.learning.judges.judge import Judge, Lesson
from robustness.learning.judges.views import Matrix, Views

#: A split among so many rows keeps half of its effect.
_STRENGTHS = np.array([0, 3, 10, 30, 100, 300.0])
_TREES, _ROWS_A_TREE, _TRIAL_ROWS = 50, 4_000, 3_000


class Forest(Judge):
    def __init__(self, lesson: Lesson) -> None:
        inputs, labels = np.ascontiguousarray(lesson.views.scaled), lesson.examples.labels
        rng, self._shares = np.random.default_rng(lesson.seed), lesson.shares
        # With more classes, a tree needs more rows to see each.
        most = _ROWS_A_TREE if len(self._shares) < 10 else 2 * _ROWS_A_TREE
        self._trees, unseen = [], []
        for seed in rng.integers(2**31, size=_TREES):
            seen, others = _bag(lesson, most, rng)
            tree = ExtraTreeClassifier(max_features=0.4, min_samples_split=5, random_state=seed)
            with config_context(skip_parameter_validation=True):
                tree.fit(inputs[seen], labels[seen], lesson.weights[seen], check_input=False)
            self._trees.append(tree)
            unseen.append((others, tree.tree_.apply(inputs[others])))
        blend = self._blend(lesson, unseen)
        self._values = [self._shrunk(tree, blend[:, None])[:, 0] for tree in self._trees]
        self._trees = [tree.tree_ for tree in self._trees]
        self.held_out = _out_of_bag(self._values, unseen, len(labels)) + self._shares

    def __call__(self, views: Views) -> Floats:
        inputs = np.ascontiguousarray(views.scaled)
        pairs = zip(self._trees, self._values, strict=True)
        return sum(values[tree.apply(inputs)] for tree, values in pairs) / _TREES + self._shares

    def _blend(self, lesson: Lesson, unseen: list[tuple[Rows, Rows]]) -> Floats:
        """A weight for each strength, by its squared error on some rows out of bag."""
        step = math.ceil(len(lesson.examples) / _TRIAL_ROWS)
        targets = (lesson.one_hot - self._shares)[::step]
        some = [(rows[rows % step == 0] // step, at[rows % step == 0]) for rows, at in unseen]
        values = (self._shrunk(tree, np.eye(len(_STRENGTHS))) for tree in self._trees)
        errors = ((_out_of_bag(values, some, len(targets)) - targets[:, None]) ** 2).sum((0, 2))
        trust = len(targets) * np.sqrt(len(self._shares) - 1) / 4
        return np.asarray(softmax(-trust * np.log(errors + 1e-9)))

    def _shrunk(self, model: Any, blends: Floats) -> Matrix:
        """Nodes by blends of the strengths by classes: how far each node lies from the root."""
        tree = model.tree_
        values = np.zeros((tree.node_count, len(self._shares)), np.float32)
        values[:, model.classes_] = tree.value[:, 0]
        parents = np.zeros(tree.node_count, dtype=np.int64)
        splits = np.flatnonzero(tree.children_left >= 0)
        parents[tree.children_left[splits]] = parents[tree.children_right[splits]] = splits
        rows = tree.n_node_samples[parents, None]
        kept = (rows / (rows + _STRENGTHS) @ blends).astype(np.float32)
        steps = (values - values[parents])[:, None] * kept[:, :, None]
        while parents.any():  # sums each path in steps that double
            steps += steps[parents]
            parents = parents[parents]
        return steps


def _bag(lesson: Lesson, most: int, rng: np.random.Generator) -> tuple[Rows, Rows]:
    """The rows that one tree learns from, and those that it may judge."""
    order = rng.permutation(len(lesson.examples))
    if (units := lesson.units) is None:
        count = min(int(0.63 * len(order)), most)
        return order[:count], order[count:]
    inside = (rng.permutation(units.max() + 1) < int(0.63 * (units.max() + 1)))[units[order]]
    return order[inside][:most], order[~inside]


def _out_of_bag(values: Any, unseen: list[tuple[Rows, Rows]], count: int) -> Floats:
    total, trees = None, np.zeros(count)
    for by_node, (rows, leaves) in zip(values, unseen, strict=True):
        if total is None:
            total = np.zeros((count, *by_node.shape[1:]), np.float32)
        total[rows] += by_node[leaves]
        trees[rows] += 1
    assert total is not None
    return np.asarray((total.T / trees.clip(1)).T)
