"""The noise alone."""

import numbers
import pkgutil
import warnings
from copy import deepcopy
from typing import Any

import numpy as np

from robustness.api.inputs import Classes
from robustness.errors import InputError, suggest
from robustness.learning.examples import Examples
from robustness.learning.features import Floats, Labels
from robustness.names import NOISES
from robustness.tabular.noise import NoiseKind, apply_noise
from robustness.tabular.surrogate import surrogate_for_any

#: Doubt that varies by less than this share of its mean picks rows as good as at random.
_EVEN_DOUBT = 0.05


def corrupt(
    y: Any, noise: str | NoiseKind = "symmetric", rate: float = 0.2, seed: int = 0, X: Any = None
) -> Any:
    """A copy of `y` with exactly round(rate x n) labels flipped, in `y`'s own values and type.

    Args:
        y: The labels, as a list, an array or a pandas object.
        noise: "symmetric", "asymmetric", "instance", "class_conditional", or your own function.
        rate: The share of the labels to flip.
        seed: The same arguments always give the same labels. Sample rows with another seed:
            NumPy's `default_rng(seed).permutation` can start with just the flipped ones.
        X: The rows' features, which instance noise needs.

    >>> corrupt(["cat", "cat", "dog", "dog"], rate=0.25)
    ['cat', 'cat', 'cat', 'dog']
    """
    kind, classes = noise_kind(noise, rate), Classes.of(y)
    return classes.shaped_like(y, draw(kind, classes.examples(X), rate, seed))


def noise_kind(noise: str | NoiseKind, rate: float) -> NoiseKind:
    if not isinstance(rate, numbers.Real) or not 0 <= rate < 1:
        raise InputError(f"rate is a share from 0 to below 1, such as 0.2, not {rate!r}")
    if callable(noise):
        return noise
    if not isinstance(noise, str) or noise not in NOISES:
        raise InputError(f"unknown noise kind {noise!r}. {suggest(str(noise), NOISES)}")
    kind: NoiseKind = pkgutil.resolve_name(NOISES[noise])
    return kind


def draw(kind: NoiseKind, examples: Examples, rate: float, seed: int) -> Labels:
    def surrogate() -> Floats:
        if examples.features.X is None:
            raise InputError("this noise kind depends on the features: pass X")
        found = surrogate_for_any(examples)
        doubt = 1 - found.max(axis=1)
        if doubt.std() < _EVEN_DOUBT * doubt.mean():
            warnings.warn(
                "X does not tell a linear model which rows are hard, so instance noise flips every "
                "row about as often, as symmetric noise does.",
                stacklevel=1,
            )
        return found

    rng, offered = (
        np.random.default_rng(seed),
        {"X": lambda: deepcopy(examples.features.X), "surrogate": surrogate},
    )
    return apply_noise(kind, examples.labels, rate, rng, examples.classes, offered, {}, seed)
