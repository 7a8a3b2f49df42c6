"""The noise kinds. Each flips exactly round(rate x n) rows, as coins miss the rate on small data.

A noise kind takes the labels (0 to K-1), the rate and a generator. It may also ask, by naming them
as parameters, for `classes` (K), `X` (the rows' features) and `surrogate` (their probabilities).
"""

import copy
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from robustness.errors import InputError
from robustness.learning.copies import global_seed
from robustness.learning.features import Floats, Labels, Rows

NoiseKind = Callable[..., Labels]

OFFERED_TO_NOISE = ("classes", "X", "surrogate")


def symmetric(labels: Labels, rate: float, rng: Generator, classes: int) -> Labels:
    """Move an exact share of rows to another class, each as likely as the next."""
    rows = _any_rows(len(labels), rate, rng)
    return _relabel(labels, rows, (labels[rows] + rng.integers(1, classes, len(rows))) % classes)


def pair_flip(labels: Labels, rate: float, rng: Generator, classes: int) -> Labels:
    """Move an exact share of rows from class c to class c + 1, wrapping round."""
    rows = _any_rows(len(labels), rate, rng)
    return _relabel(labels, rows, (labels[rows] + 1) % classes)


def instance_dependent(
    labels: Labels, rate: float, rng: Generator, surrogate: Floats, strength: float = 1.0
) -> Labels:
    """Flip rows in proportion to the surrogate's doubt, to its best class other than the true one.

    The doubt is raised to the power `strength`; 0 makes every row as likely as the next.
    """
    if strength < 0:
        raise InputError(f"strength must be 0 or more, not {strength}")
    doubt = np.maximum(1 - surrogate.max(axis=1), 1e-12)
    weights = np.maximum((doubt / doubt.max()) ** strength, 1e-200)
    rows = _rows_in_proportion(weights, round(rate * len(labels)), rng)
    others = surrogate[rows]
    others[np.arange(len(rows)), labels[rows]] = -1
    return _relabel(labels, rows, others.argmax(axis=1))


def class_conditional(
    labels: Labels,
    rate: float,
    rng: Generator,
    classes: int,
    matrix: Sequence[Sequence[float]] | None = None,
    rare_ratio: float = 2.0,
    _training_labels: Labels | None = None,
) -> Labels:
    """Flip by a transition matrix, whose entries off the diagonal are scaled to meet the rate.

    Without a matrix the rarest class in training flips `rare_ratio` times as often as the others.
    """
    if matrix is None:
        counts = np.bincount(
            labels if _training_labels is None else _training_labels, minlength=classes
        )
        moves = np.ones((classes, classes))
        moves[np.where(counts > 0, counts, np.inf).argmin()] = rare_ratio
    elif len(matrix) == classes and all(len(row) == classes for row in matrix):
        moves = np.array(matrix, dtype=float)
    else:
        raise InputError(f"the transition matrix must be {classes} by {classes}, a row per class")
    np.fill_diagonal(moves, 0)
    if (moves < 0).any():
        raise InputError("a transition matrix has no negative entries")
    proneness, count = moves.sum(axis=1), round(rate * len(labels))
    if np.count_nonzero(proneness[labels]) < count:
        raise InputError(f"the classes that the matrix flips hold under {rate:g} of the rows")
    rows = _rows_in_proportion(proneness[labels], count, rng, strata=labels)
    thresholds = np.cumsum(moves, axis=1)[labels[rows]]
    draws = rng.random((len(rows), 1)) * thresholds[:, -1:]
    return _relabel(labels, rows, (thresholds <= draws).sum(axis=1))


def same_matrix(labels: Labels, real: Labels, rng: Generator) -> Labels:
    """Shuffle real noisy labels within each true class: the same confusions, on other rows."""
    noisy = real.copy()
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        noisy[rows] = rng.permutation(real[rows])
    return noisy


def apply_noise(
    kind: NoiseKind,
    labels: Labels,
    rate: float,
    rng: Generator,
    classes: int,
    on_request: Mapping[str, Callable[[], Any]],
    params: Mapping[str, Any],
    seed: int,
) -> Labels:
    """Call a noise kind with what it asks for, and check that labels come back.

    `seed` is for one that draws from the global generators in place of `rng`.
    """
    offered = {"classes": lambda: classes, **on_request}
    wanted = [name for name in inspect.signature(kind).parameters if name in offered]
    with global_seed(seed):
        asked = {name: offered[name]() for name in wanted}
        noisy = np.asarray(kind(labels.copy(), rate, rng, **asked, **copy.deepcopy(params)))
    if noisy.shape != labels.shape or not np.isin(noisy, np.arange(classes)).all():
        raise InputError(f"a noise kind must return one label from 0 to {classes - 1} for each row")
    return noisy.astype(np.int64)


def flip_chances(weights: Floats, count: int) -> Floats:
    """Chances in proportion to the weights that sum to `count`; what exceeds 1 is spread again."""
    descending = np.sort(weights)[::-1]
    from_here_on = np.cumsum(descending[::-1])[::-1][:count]
    # With the k largest capped, the rest share count - k. Take the first k at which none exceeds 1.
    scales = (count - np.arange(count)) / from_here_on
    capped = np.argmax(scales * descending[:count] <= 1 + 1e-12)
    return np.minimum(weights * scales[capped], 1)


def _rows_in_proportion(
    weights: Floats, count: int, rng: Generator, strata: Labels | None = None
) -> Rows:
    """Systematic sampling in random order, which meets both the count and every row's chance."""
    if count == 0:
        return np.empty(0, dtype=np.int64)
    order = rng.permutation(np.flatnonzero(weights))
    if strata is not None:
        order = order[np.argsort(strata[order], kind="stable")]
    edges = np.cumsum(flip_chances(weights[order], count))
    hits = np.searchsorted(edges, rng.random() + np.arange(count), side="right")
    return order[np.minimum(hits, len(order) - 1)]


def _any_rows(rows: int, rate: float, rng: Generator) -> Rows:
    # Drawn first and alike by both uniform kinds, so on two classes they give the same labels.
    return rng.permutation(rows)[: round(rate * rows)]


def _relabel(labels: Labels, rows: Rows, new: Labels) -> Labels:
    noisy = labels.copy()
    noisy[rows] = new
    return noisy
