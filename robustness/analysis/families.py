"""Every comparison from which a report may draw a direction, and how they share its error rate.

The plan follows from the study alone. Newcomers' comparisons are a second family, so that the
stored recipes' tests come out the same with and without them.
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import NamedTuple

import numpy as np

from robustness.analysis.resampling import Contrast, ContrastTest, max_t
from robustness.analysis.results import RecipeName, Results
from robustness.analysis.scores import Pooling, ScoreSheet
from robustness.analysis.statistics import Floats, rounded
from robustness.analysis.verdicts import Obstacle, Outcome
from robustness.study.cell import Condition

#: How far a draw of tuning candidates is allowed to move a model's score, as a standard deviation:
#: on all datasets alike, and on a single one. See docs/protocol.md#the-tuning-draw.
TUNING_LUCK, _LUCK_ON_ONE_DATASET = 0.01, 0.03


class Purpose(Enum):
    """What a comparison is for, with the share of the error rate that all of its kind divide."""

    GAIN = 0.5  # a recipe that could be recommended, against its own plain model
    MODEL = 0.25  # two plain models
    OTHER = 0.15  # any other two recipes
    RANKING = 0.1  # two contenders' degradation at one rate, for the paper's rule


class Matchup(NamedTuple):
    """Two recipes under a kind of noise: on score over its rates, or on degradation at one."""

    noise: str
    recipes: frozenset[RecipeName]
    condition: Condition | None = None


class PairTest(NamedTuple):
    #: Ahead on average.
    first: RecipeName
    second: RecipeName
    purpose: Purpose
    shared: Pooling
    #: How much better the first is, row by row.
    gaps: Floats
    result: ContrastTest | Obstacle


def run_families(results: Results, sheets: Iterable[ScoreSheet]) -> dict[Matchup, PairTest]:
    tests = {matchup: test for sheet in sheets for matchup, test in _planned(results, sheet)}
    for is_new in (False, True):
        family = [
            (matchup, test)
            for matchup, test in tests.items()
            if test.result is _TO_TEST and bool(matchup.recipes & results.newcomers) is is_new
        ]
        sizes = Counter(test.purpose for _, test in family)
        contrasts = [
            Contrast(
                *(test.gaps, test.shared.rows, test.purpose.value / sizes[test.purpose]),
                *(test.shared.overlap, _luck(results, matchup, test)),
            )
            for matchup, test in family
        ]
        for (matchup, test), result in zip(family, max_t(contrasts), strict=True):
            tests[matchup] = test._replace(result=result)
    return tests


_TO_TEST = Obstacle(Outcome.NOT_NEEDED, "")


def _planned(results: Results, sheet: ScoreSheet) -> Iterator[tuple[Matchup, PairTest]]:
    study, everywhere = results.study, np.ones(len(sheet.trials), bool)
    rates = {c: sheet.at_rate(c.rate) for c in study.conditions if c.noise == sheet.noise}
    for one, other in itertools.combinations(sorted(sheet.recipes), 2):
        pair, is_gain = frozenset((one, other)), one.plain == other or other.plain == one
        if sheet.extra(one) != sheet.extra(other) and not is_gain:
            continue
        are_plain = one == one.plain and other == other.plain
        purpose = Purpose.MODEL if are_plain else Purpose.OTHER
        if is_gain and not {one.mitigation, other.mitigation} & results.told_the_rate:
            purpose = Purpose.GAIN
        if shared := sheet.shared(one, other, sheet.common) or sheet.shared(one, other, everywhere):
            yield Matchup(sheet.noise, pair), _paired(sheet, one, other, purpose, shared)
        if are_plain if study.compares == "model" else one.model == other.model:
            for condition, trials in rates.items():
                if shared := sheet.shared(one, other, trials):
                    test = _paired(sheet, one, other, Purpose.RANKING, shared)
                    yield Matchup(sheet.noise, pair, condition), test


def _paired(
    sheet: ScoreSheet, one: RecipeName, other: RecipeName, purpose: Purpose, shared: Pooling
) -> PairTest:
    if purpose is Purpose.RANKING:
        gaps = rounded(shared.by_row(sheet.lost[other] - sheet.lost[one]))
    else:
        gaps = rounded(shared.by_row(sheet.score[one] - sheet.score[other]))
    if gaps.sum() < 0:
        one, other, gaps = other, one, -gaps
    obstacle = sheet.obstacle(one, other, shared)
    if not obstacle and shared.datasets == 1 and gaps.any() and not np.ptp(gaps):
        obstacle = Obstacle(Outcome.CANNOT_APPLY, f"the {shared.noun}s give no estimate of spread")
    return PairTest(one, other, purpose, shared, gaps, obstacle or _TO_TEST)


def _luck(results: Results, matchup: Matchup, test: PairTest) -> dict[str, float]:
    """What the spread between rows cannot show. It cancels between one model's recipes."""
    if test.first.model == test.second.model:
        return {}
    alone = test.shared.datasets == 1
    lucky = results.draws if alone else results.one_draw
    sd = _LUCK_ON_ONE_DATASET if alone else TUNING_LUCK
    sides = {test.first.model: sd, test.second.model: -sd}
    return {f"{model} {matchup.noise}": sides[model] for model in sides if model in lucky}
