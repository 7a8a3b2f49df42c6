"""Whole recipes ranked by their score under one kind of noise, with each lead and its checks."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median

from robustness.analysis import verdicts
from robustness.analysis.design import describe_absent
from robustness.analysis.families import Matchup, PairTest, Purpose
from robustness.analysis.resampling import ContrastTest
from robustness.analysis.results import RecipeName, Results
from robustness.analysis.scores import SEED, ScoreSheet
from robustness.analysis.statistics import Estimate
from robustness.analysis.verdicts import ALPHA, Check, Obstacle, Outcome, Verdict


@dataclass(frozen=True)
class BoardEntry:
    recipe: RecipeName
    score: float
    #: Of its model, trained on clean labels.
    clean_score: float
    datasets: int
    #: Whether it lacks some of the board's cells, so that its means are estimates of theirs.
    partial: bool
    told_the_rate: bool
    newcomer: bool
    #: Its own mean score on each dataset; within one dataset, on each label set or seed.
    by_row: Mapping[str, float]

    @property
    def degradation(self) -> float:
        return self.clean_score - self.score


@dataclass(frozen=True, eq=False)
class RecipeLead:
    """How far `first` scores above `second` on the cells that both ran, and what that must pass."""

    first: RecipeName
    second: RecipeName
    purpose: Purpose
    gap: Estimate
    #: `first` is ahead on `wins` of `rows`, which are datasets, label sets or seeds.
    wins: int
    rows: int
    noun: str
    #: Adjusted for its family. NaN where `obstacle` says why there was no test.
    p: float
    detectable: float
    obstacle: Obstacle | None
    #: The same lead on clean labels.
    clean_gap: float
    #: Twice the seed deviation of a clean score: on one dataset, and of the mean over them.
    clean_tie: float
    noise_floor: float
    #: Without what tuning gave either side.
    untuned_gap: float
    #: Without the row that favours `first` most.
    least_gap: float
    #: By name. Empty unless the lead is significant.
    checks: Mapping[str, Check] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.first} vs {self.second}"

    @property
    def significant(self) -> bool:
        return self.p < ALPHA

    @property
    def starts_poor(self) -> bool:
        """Whether `first` gives up more on clean labels than it gains under noise."""
        return -self.clean_gap > self.gap.mean and not -self.clean_gap < self.clean_tie

    @cached_property
    def verdict(self) -> Verdict:
        outcomes = [check.outcome for check in self.checks.values()] or [Outcome.NOT_NEEDED]
        gravest = max(outcomes, key=lambda outcome: outcome.gravity)
        return (self.obstacle.outcome if self.obstacle else gravest).verdict

    @property
    def doubts(self) -> list[Check]:
        """The checks that keep a significant lead from being ranked."""
        fine = (Outcome.PASSED, Outcome.NOT_NEEDED)
        return [check for check in self.checks.values() if check.outcome not in fine]


@dataclass(frozen=True)
class Leaderboard:
    noise: str
    #: What its recipes get besides the noisy label, such as votes. Each such kind ranks apart.
    extra: tuple[str, ...]
    #: Those that the means pool.
    rates: list[float]
    datasets: int
    #: Best first. The order is a description; only `better_than` is a conclusion.
    entries: list[BoardEntry]
    #: Every pair that shares a cell. With `extra`, also each recipe against its plain model.
    leads: list[RecipeLead]
    #: Names the failed and missing cells, if there are any.
    incomplete: str

    def better_than(self, recipe: RecipeName) -> list[RecipeName]:
        """Whom it leads significantly and past every check, best first."""
        leads = self._by_first.get(recipe, {})
        places = {entry.recipe: place for place, entry in enumerate(self.entries)}
        beaten = [second for second, lead in leads.items() if lead.verdict is Verdict.RANKED]
        return sorted(beaten, key=lambda second: places.get(second, len(places)))

    def lead(self, first: RecipeName, second: RecipeName) -> RecipeLead | None:
        """None unless `first` is the one ahead."""
        return self._by_first.get(first, {}).get(second)

    def detectable(self, purpose: Purpose, of_newcomers: bool = False) -> float:
        """The true gap that a typical comparison of that kind would find four times in five."""
        new = {entry.recipe for entry in self.entries if entry.newcomer}
        gaps = [
            lead.detectable
            for lead in self.leads
            # Two recipes with equal results show no spread, and so nothing of what could be seen.
            if lead.purpose is purpose and not lead.obstacle and round(lead.detectable, 10)
            if bool({lead.first, lead.second} & new) is of_newcomers
        ]
        return median(gaps) if gaps else math.nan

    @cached_property
    def _by_first(self) -> dict[RecipeName, dict[RecipeName, RecipeLead]]:
        found: dict[RecipeName, dict[RecipeName, RecipeLead]] = {}
        for lead in self.leads:
            found.setdefault(lead.first, {})[lead.second] = lead
        return found


def leaderboards(
    results: Results, sheet: ScoreSheet, tests: Mapping[Matchup, PairTest]
) -> Iterator[Leaderboard]:
    """The recipes that get only the noisy label first, then each kind that gets more."""
    pairs = [test for key, test in tests.items() if key.noise == sheet.noise and not key.condition]
    broken = [e for absent in sheet.absent.values() for e in absent if e.status != "deselected"]
    for extra in sorted({sheet.extra(recipe) for recipe in sheet.recipes}):
        entries = [_entry(results, sheet, r) for r in sheet.recipes if sheet.extra(r) == extra]
        entries.sort(key=lambda entry: (-round(entry.score, 10), entry.recipe))
        trials = zip(sheet.trials, sheet.ground.trials, strict=True)
        yield Leaderboard(
            *(sheet.noise, extra, sorted({t.rate for t, chosen in trials if chosen and t.rate})),
            *(sheet.ground.datasets, entries),
            [
                _lead(results, sheet, test)
                for test in pairs
                if max(sheet.extra(test.first), sheet.extra(test.second)) == extra
            ],
            describe_absent(list(dict.fromkeys(broken))) if broken else "",
        )


def _entry(results: Results, sheet: ScoreSheet, recipe: RecipeName) -> BoardEntry:
    score, clean, own = sheet.on_ground(recipe)
    return BoardEntry(
        *(recipe, score, clean, own.datasets, own is not sheet.ground),
        *(recipe.mitigation in results.told_the_rate, recipe in results.newcomers),
        dict(zip(own.rows, own.by_row(sheet.score[recipe]).tolist(), strict=True)),
    )


def _lead(results: Results, sheet: ScoreSheet, test: PairTest) -> RecipeLead:
    """Its figures are rounded, so that 0.9 - 0.8 ties with 0.8 - 0.7."""
    first, second, purpose, shared, gaps, result = test
    rows, total = len(gaps), float(gaps.sum())
    obstacle = result if isinstance(result, Obstacle) else None
    if isinstance(result, Obstacle):
        result = ContrastTest(Estimate(total / rows), math.nan, math.nan)
    tuning = sheet.tuning_advantage(first, second) if result.p < ALPHA else math.nan
    each_dataset, of_mean = sheet.seed_deviations(first, second, shared)
    least = math.nan if shared.noun == SEED else (total - float(gaps.max())) / (rows - 1)
    lead = RecipeLead(
        *(first, second, purpose),
        gap=Estimate(round(total / rows, 10), result.difference.low, result.difference.high),
        wins=int((gaps > 0).sum()),
        rows=rows,
        noun=shared.noun,
        p=result.p,
        detectable=result.detectable,
        obstacle=obstacle,
        clean_gap=round(shared.mean(sheet.clean(first) - sheet.clean(second)), 10),
        clean_tie=round(2 * each_dataset, 10),
        noise_floor=round(2 * of_mean, 10),
        untuned_gap=math.nan if isinstance(tuning, Obstacle) else round(total / rows - tuning, 10),
        least_gap=round(least, 10),
    )
    if not lead.significant:
        return lead
    names = verdicts.check_names(results.study)
    return replace(lead, checks={c.name: c for c in _checks(lead, tuning) if c.name in names})


def _checks(lead: RecipeLead, tuning: float | Obstacle) -> Iterator[Check]:
    def check(name: str, passes: bool, figures: str) -> Check:
        return Check(name, Outcome.PASSED if passes else Outcome.FAILED, figures)

    gap = f"the gap of {lead.gap.mean:.3f}"
    on_clean = f"{gap} is {lead.clean_gap:+z.3f} on clean labels"
    yield check(verdicts.CAPACITY, not lead.starts_poor, on_clean)
    if isinstance(tuning, Obstacle):
        yield Check(verdicts.DEFAULT_PARAMETERS, *tuning)
    else:
        untuned = f"{gap} is {lead.untuned_gap:+z.3f} without what tuning gave"
        yield check(verdicts.DEFAULT_PARAMETERS, lead.untuned_gap > 0, untuned)
    if math.isnan(lead.noise_floor):
        yield Check(verdicts.NOISE_FLOOR, Outcome.CANNOT_APPLY, verdicts.ONE_SEED)
    else:
        above = lead.gap.mean > lead.noise_floor
        floor = f"{gap} is {'above' if above else 'within'} the floor of {lead.noise_floor:.3f}"
        yield check(verdicts.NOISE_FLOOR, above, floor)
    if math.isnan(lead.least_gap):
        yield Check(verdicts.DATASET_SELECTION, Outcome.CANNOT_APPLY, "there is only one dataset")
    else:
        without = f"{gap} is {lead.least_gap:+z.3f} without its most favourable {lead.noun}"
        yield check(verdicts.DATASET_SELECTION, lead.least_gap > lead.gap.mean / 2, without)
