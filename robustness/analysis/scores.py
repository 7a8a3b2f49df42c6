"""One kind of noise as arrays: a row for each recipe, a column for each split and set of labels."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robustness.analysis.design import describe_absent, overlap_of
from robustness.analysis.results import RecipeName, Result, Results
from robustness.analysis.statistics import Floats
from robustness.analysis.verdicts import Obstacle, Outcome
from robustness.analysis.wording import counted, listing

Mask = NDArray[np.bool_]
SEED = "seed"
_FEWEST_ROWS = 3


class Trial(NamedTuple):
    dataset: str
    label_set: str
    rate: float | None
    seed: int


@dataclass(frozen=True, eq=False)
class Pooling:
    """Some trials, averaged into the rows that a test counts as independent.

    Those are datasets, and within one dataset seeds. A corpus's label sets come between, as in
    NoiseBench. A table's do not: they share the luck of a few test rows.
    """

    trials: Mask
    noun: str
    rows: tuple[str, ...]
    #: Rows by the chosen trials.
    weights: Floats
    datasets: int
    overlap: float

    def by_row(self, values: Floats) -> Floats:
        return self.weights @ values[self.trials]

    def mean(self, values: Floats) -> float:
        return float(self.by_row(values).sum()) / len(self.rows)


class ScoreSheet:
    def __init__(self, results: Results, noise: str) -> None:
        self.noise, self._counts_label_sets = noise, results.study.compares == "mitigation"
        conditions = [each for each in results.study.conditions if each.noise == noise]
        arms = _arms([result for each in conditions for result in results.under(each)])
        tuned = {
            recipe: cells
            for (recipe, params), cells in arms.items()
            if params == "tuned" and recipe.mitigation not in results.study.upper_bounds
        }
        self._first = {_trial(each): each for cells in tuned.values() for each in cells}
        self.trials = [Trial(*each) for each in self._first]
        self._columns = {trial: index for index, trial in enumerate(self.trials)}
        #: The cells without a result, which a comparison cannot do without.
        self.absent = {recipe: _absent(cells) for recipe, cells in tuned.items()}
        self.finished = {
            recipe: done
            for recipe, cells in tuned.items()
            if (done := [each for each in cells if not each.absent])
        }
        self.recipes = list(self.finished)
        self._places = {recipe: self._columns_of(done) for recipe, done in self.finished.items()}
        self.score, self.lost = (
            {r: self._row(self._places[r], done, metric) for r, done in self.finished.items()}
            for metric in ("score", "degradation")
        )
        self.done = {recipe: ~np.isnan(row) for recipe, row in self.score.items()}
        self._default_arm = {r: cells for (r, params), cells in arms.items() if params == "default"}
        self._newcomers = results.newcomers
        self._poolings: dict[bytes, Pooling] = {}
        self._seed_variances: dict[tuple[RecipeName, Pooling], tuple[float, float]] = {}

    def clean(self, recipe: RecipeName) -> Floats:
        return self.score[recipe] + self.lost[recipe]

    def extra(self, recipe: RecipeName) -> tuple[str, ...]:
        return self.finished[recipe][0].record.details.extra

    @cached_property
    def common(self) -> Mask:
        """The trials at the rates that all recipes ran. Newcomers have no say, so move nothing."""
        rates = [{each.cell.rate for each in self.finished[recipe]} for recipe in self._settled]
        shared = set.intersection(*rates) if rates else set()
        return np.array([trial.rate in shared or not shared for trial in self.trials], bool)

    @cached_property
    def ground(self) -> Pooling:
        """What the leaderboard's means are over: the common trials of the recipe that has most."""
        covered = (self.done[recipe] & self.common for recipe in self._settled)
        return self.pooling(max(covered, key=np.count_nonzero))

    def at_rate(self, rate: float | None) -> Mask:
        return np.array([trial.rate == rate for trial in self.trials], bool)

    def shared(self, one: RecipeName, other: RecipeName, within: Mask) -> Pooling | None:
        trials = self.done[one] & self.done[other] & within
        return self.pooling(trials) if trials.any() else None

    def on_ground(self, recipe: RecipeName) -> tuple[float, float, Pooling]:
        """Its mean noisy and clean scores, and the trials of its own that they rest on.

        A recipe that lacks part of the ground is moved by how much easier its part was for its
        plain model, or else for the recipes that ran on both. Scores stay between 0 and 1.
        """
        ground, done = self.ground, self.done[recipe]
        own = self.pooling(done & ground.trials if (done & ground.trials).any() else done)
        both = own.trials | ground.trials
        guides = [each for each in self._settled if self.done[each][both].all()]
        guides = [recipe.plain] if recipe.plain in guides else guides
        means = []
        for values in (self.score.__getitem__, self.clean):
            shifts = [ground.mean(values(g)) - own.mean(values(g)) for g in guides if own != ground]
            mean = own.mean(values(recipe))
            means.append(min(max(mean + sum(shifts) / len(shifts), 0.0), 1.0) if shifts else mean)
        return means[0], means[1], own

    def obstacle(self, one: RecipeName, other: RecipeName, shared: Pooling) -> Obstacle | None:
        """Why the two cannot be tested on the trials that they share, if they cannot."""
        if absent := [*self.absent[one], *self.absent[other]]:
            return _lacking(absent)
        if (differ := shared.trials & (self._draws[one] != self._draws[other])).any():
            trials = (self.trials[at] for at in np.flatnonzero(differ))
            where = listing(dict.fromkeys(f"{t.dataset} seed {t.seed}" for t in trials), 3)
            return Obstacle(Outcome.UNPAIRED, f"the splits or noisy labels differ on {where}")
        if len(shared.rows) == 1:
            return Obstacle(Outcome.CANNOT_APPLY, "one dataset and one seed allow no test")
        if shared.noun != SEED and len(shared.rows) < _FEWEST_ROWS:
            rows = counted(len(shared.rows), shared.noun)
            return Obstacle(Outcome.CANNOT_APPLY, f"{rows} are too few for a test")
        return None

    def tuning_advantage(self, one: RecipeName, other: RecipeName) -> float | Obstacle:
        """How much more tuning gave the first. A plain model stands in for its mitigations."""
        sides = [each if each in self._default_arm else each.plain for each in (one, other)]
        if sides[0] == sides[1]:
            return Obstacle(Outcome.NOT_NEEDED, "both have the same parameters")
        if all(side in self._tuning_gains for side in sides):
            if lacking := _lacking([each for s in sides for each in _absent(self._default_arm[s])]):
                return lacking
            advantage = self._tuning_gains[sides[0]] - self._tuning_gains[sides[1]]
            for trials in (~np.isnan(advantage) & self.common, ~np.isnan(advantage)):
                if trials.any():
                    return self.pooling(trials).mean(advantage)
        models = listing(dict.fromkeys([one.model, other.model]))
        return Obstacle(Outcome.CANNOT_APPLY, f"no default-parameter arm ran {models}")

    def seed_deviations(
        self, one: RecipeName, other: RecipeName, shared: Pooling
    ) -> tuple[float, float]:
        """Of the clean score: on one dataset, and of the mean over them. NaN with one seed."""
        for recipe in (one, other):
            if (recipe, shared) not in self._seed_variances:
                self._seed_variances[recipe, shared] = self._variances(recipe, shared)
        (a, b), (c, d) = self._seed_variances[one, shared], self._seed_variances[other, shared]
        return math.sqrt((a + c) / 2), math.sqrt((b + d) / 2)

    def pooling(self, trials: Mask) -> Pooling:
        if (key := trials.tobytes()) not in self._poolings:
            chosen = [self.trials[at] for at in np.flatnonzero(trials)]
            namings = {
                "dataset": [trial.dataset for trial in chosen],
                "label set": [f"{trial.dataset} / {trial.label_set}" for trial in chosen],
                SEED: [f"{trial.dataset} seed {trial.seed}" for trial in chosen],
            }
            if not self._counts_label_sets:
                del namings["label set"]
            noun = next((noun for noun, names in namings.items() if len(set(names)) > 1), SEED)
            rows = tuple(sorted(set(namings[noun])))
            members = np.array(rows)[:, None] == np.array(namings[noun])
            self._poolings[key] = Pooling(
                *(trials, noun, rows, members / members.sum(axis=1, keepdims=True)),
                datasets=len(set(namings["dataset"])),
                overlap=overlap_of(self._first[chosen[0]]) if noun == SEED else 0.0,
            )
        return self._poolings[key]

    @cached_property
    def _settled(self) -> list[RecipeName]:
        """The recipes that were there first, and get only the noisy label."""
        ordinary = [recipe for recipe in self.recipes if not self.extra(recipe)] or self.recipes
        return [recipe for recipe in ordinary if recipe not in self._newcomers] or ordinary

    @cached_property
    def _draws(self) -> dict[RecipeName, NDArray[np.int_]]:
        """Equal numbers mean the same split and the same noisy labels."""
        codes: dict[tuple[str, str], int] = {}
        draws = {recipe: np.full(len(self.trials), -1) for recipe in self.recipes}
        for recipe, done in self.finished.items():
            draws[recipe][self._places[recipe]] = [
                codes.setdefault((each.record.split, each.record.flips), len(codes))
                for each in done
            ]
        return draws

    @cached_property
    def _tuning_gains(self) -> dict[RecipeName, Floats]:
        gains = {}
        for recipe in self._default_arm.keys() & self.score.keys():
            cells = [each for each in self._default_arm[recipe] if _trial(each) in self._columns]
            gains[recipe] = self.score[recipe] - self._row(self._columns_of(cells), cells, "score")
        return gains

    def _variances(self, recipe: RecipeName, shared: Pooling) -> tuple[float, float]:
        by_dataset: dict[str, dict[int, float]] = defaultdict(dict)
        trials, compared = shared.trials, [self.trials[at] for at in np.flatnonzero(shared.trials)]
        if len({trial.seed for trial in compared}) == 1 and recipe.plain in self.done:
            # A method may run on one seed, and its baseline on more.
            recipe, datasets = recipe.plain, {trial.dataset for trial in compared}
            trials = self.done[recipe] & [trial.dataset in datasets for trial in self.trials]
        for trial, score, chosen in zip(self.trials, self.clean(recipe), trials, strict=True):
            if chosen:
                by_dataset[trial.dataset][trial.seed] = score
        seeds = sorted({seed for scores in by_dataset.values() for seed in scores})
        table = np.array([[row.get(seed, np.nan) for seed in seeds] for row in by_dataset.values()])
        table = table[np.isfinite(table).sum(axis=1) > 1]
        if not len(table):
            return math.nan, math.nan
        deviations = np.nan_to_num(table - np.nanmean(table, axis=1, keepdims=True))
        each = float(np.nanvar(table, axis=1, ddof=1).mean())
        # A few seeds tell the mean's own spread badly, so it is at least that of independent ones.
        return each, max(each / len(by_dataset), float(deviations.mean(axis=0).var(ddof=1)))

    def _columns_of(self, cells: Sequence[Result]) -> list[int]:
        return [self._columns[_trial(each)] for each in cells]

    def _row(self, columns: list[int], cells: Sequence[Result], metric: str) -> Floats:
        row = np.full(len(self.trials), np.nan)
        row[columns] = [each.value(metric) for each in cells]
        return row


#: A plain tuple, which is quicker to make and finds the same entries.
_trial: Callable[[Result], Any] = attrgetter(*(f"cell.{name}" for name in Trial._fields))


def _arms(results: Sequence[Result]) -> dict[tuple[RecipeName, str], list[Result]]:
    """Without skipped cells, or the rates of a tuned recipe that were deselected whole."""
    by_rate: dict[tuple[RecipeName, str, float | None], list[Result]] = defaultdict(list)
    for result in results:
        if not result.absent or all(each.status != "skipped" for each in result.absent):
            by_rate[result.recipe, result.cell.params, result.cell.rate].append(result)
    ran = {key[2] for key, cells in by_rate.items() if any(c.status == "ok" for c in cells)}
    arms: dict[tuple[RecipeName, str], list[Result]] = defaultdict(list)
    for (recipe, params, rate), cells in by_rate.items():
        if any(each.status != "deselected" for each in cells) or (
            params != "tuned" and rate in ran
        ):
            arms[recipe, params] += cells
    return arms


def _absent(cells: Sequence[Result]) -> list[Result]:
    return list(dict.fromkeys(each for cell in cells for each in cell.absent))


def _lacking(absent: Sequence[Result]) -> Obstacle | None:
    if broken := [each for each in dict.fromkeys(absent) if each.status != "deselected"]:
        return Obstacle(Outcome.INCOMPLETE, describe_absent(broken))
    return Obstacle(Outcome.DESELECTED, describe_absent(absent)) if absent else None
