"""Candidates for tuning, and the rounds in which they are tried."""

import math
import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from robustness.study.tuning import Range

Params = dict[str, Any]


class Rung(NamedTuple):
    #: How many of the best candidates so far are tried, and with what share of a full fit.
    candidates: int
    budget: float


def draw_candidates(
    space: Mapping[str, Range], count: int, seed: int, dataset: str = ""
) -> list[Params]:
    """Each dimension has its own generator, so every model that has it gets the same values.

    With a `dataset`, the draw is that dataset's alone.
    """
    columns = {}
    for name, dimension in space.items():
        rng = np.random.default_rng([seed, zlib.crc32(f"{dataset}{name}".encode())])
        columns[name] = _draw(dimension, count, rng)
    candidates: list[Params] = []
    for values in zip(*columns.values(), strict=True):
        if (candidate := dict(zip(columns, values, strict=True))) not in candidates:
            candidates.append(candidate)
    return candidates


def rungs(search: str, candidates: int) -> list[Rung]:
    if search == "halving" and candidates > 4:
        survivors = math.ceil(candidates / 4)
        return [Rung(candidates, 0.1), Rung(survivors, 0.3), Rung(math.ceil(survivors / 3), 1.0)]
    return [Rung(candidates, 1.0)] if candidates else []


def _draw(dimension: Range, count: int, rng: np.random.Generator) -> list[Any]:
    shares = rng.random(count)
    if dimension.choices is not None:
        return [dimension.choices[int(share * len(dimension.choices))] for share in shares]
    assert dimension.low is not None
    assert dimension.high is not None
    whole = dimension.is_whole
    low, high = dimension.low, dimension.high + whole
    values = low * (high / low) ** shares if dimension.log else low + (high - low) * shares
    return [int(value // 1) if whole else float(f"{value:.4g}") for value in values]
