"""Exploratory analyses. They suggest questions, and no verdict rests on them."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from robustness.analysis import statistics
from robustness.analysis.comparison import Comparison
from robustness.analysis.contest import Contest
from robustness.analysis.panel import overlap_of
from robustness.analysis.results import Block, Result, Results
from robustness.analysis.statistics import Estimate
from robustness.study.cell import REAL, Condition

PAIR_FLIP = "asymmetric"


@dataclass(frozen=True)
class Regression:
    """Degradation, averaged over the contenders, on the share of the largest class."""

    condition: Condition
    datasets: int
    slope: Estimate
    r: float
    p: float


@dataclass(frozen=True)
class Imitation:
    """A real label set beside one simulated twin, on the contenders that ran under both."""

    block: Block
    noise: str
    real_rate: float
    simulated_rate: float
    real_damage: dict[str, float]
    simulated_damage: dict[str, float]
    #: Simulated minus real degradation, with its interval over seeds.
    error: Estimate

    @property
    def real_mean(self) -> float:
        return fmean(self.real_damage.values())

    @property
    def swapped(self) -> tuple[int, int]:
        """How many pairs of contenders the simulation orders the other way, out of how many."""
        real, simulated = self.real_damage, self.simulated_damage
        products = [
            statistics.rounded([real[a] - real[b], simulated[a] - simulated[b]]).prod()
            for a, b in itertools.combinations(real, 2)
        ]
        return sum(1 for product in products if product < 0), len(products)


def by_class_count(contests: Iterable[Contest]) -> Iterator[tuple[Condition, str, Comparison]]:
    """Pair-flip on binary and on multiclass datasets, where a study has both."""
    for contest in contests:
        kinds = defaultdict(list)
        for block, classes in _dataset_fact(contest, "classes").items():
            kinds["binary" if classes == 2 else "multiclass"].append(block)
        if contest.condition.noise == PAIR_FLIP and len(kinds) == 2:
            for kind in sorted(kinds):
                if comparison := contest.within("degradation", kinds[kind]):
                    yield contest.condition, kind, comparison


def on_imbalance(contests: Iterable[Contest]) -> Iterator[Regression]:
    """For each noise kind, at the highest rate that has all its results."""
    usable = [each for each in contests if each.condition.rate and each.panel.complete]
    usable.sort(key=lambda each: each.condition.rate or 0)
    for contest in {each.condition.noise: each for each in usable}.values():
        shares = _dataset_fact(contest, "majority")
        sample = contest.panel.sample("degradation", list(shares))
        if sample is None or len(sample.blocks) < 3:
            continue
        x, y = [shares[block] for block in sample.blocks], sample.values.mean(axis=1)
        if np.ptp(x) and np.ptp(statistics.rounded(y)):
            yield Regression(contest.condition, len(x), *statistics.regression(x, y))


def by_block(contest: Contest) -> Iterator[Comparison]:
    """Each block by itself, over its seeds."""
    for block in contest.panel.rows:
        if comparison := contest.within("degradation", [block]):
            yield comparison


def imitations(results: Results) -> Iterator[Imitation]:
    found: dict[Block, dict[str, dict[tuple[str, int], Result]]] = defaultdict(dict)
    for condition in results.study.conditions:
        for result in results.ranked(condition):
            if result.block.label_set and not result.absent and result.twin:
                cells = found[result.block].setdefault(condition.noise, {})
                cells[result.contender, result.cell.seed] = result
    for block, by_noise in found.items():
        real = by_noise.pop(REAL, {})
        for noise, simulated in by_noise.items():
            if imitation := _imitation(block, noise, real, simulated):
                yield imitation


def _imitation(
    block: Block,
    noise: str,
    real: dict[tuple[str, int], Result],
    simulated: dict[tuple[str, int], Result],
) -> Imitation | None:
    shared = dict.fromkeys(key for key in real if key in simulated)
    names = list(dict.fromkeys(name for name, _ in shared))
    seeds = [s for s in {seed: 0 for _, seed in shared} if all((n, s) in shared for n in names)]
    if not seeds:
        return None
    sides = [[[side[name, seed] for name in names] for seed in seeds] for side in (real, simulated)]
    rates = [fmean(each.value("realised_rate") for row in side for each in row) for side in sides]
    damage = np.array([[[each.value("degradation") for each in row] for row in s] for s in sides])
    means = [dict(zip(names, side.mean(axis=0).tolist(), strict=True)) for side in damage]
    error = statistics.estimate((damage[1] - damage[0]).mean(axis=1), overlap_of(sides[0][0][0]))
    return Imitation(block, noise, rates[0], rates[1], means[0], means[1], error)


def _dataset_fact(contest: Contest, name: str) -> dict[Block, float]:
    facts = {block: rows[0][0].detail("dataset") for block, rows in contest.panel.rows.items()}
    return {block: each[name] for block, each in facts.items() if each.get(name) is not None}
