"""Facts about how the results came about: datasets, tuning, draws and versions."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from robustness.analysis.results import BlockId, Result, Results
from robustness.store.records import DatasetFacts, TuningFacts
from robustness.study.cell import CLEAN, Condition


@dataclass(frozen=True)
class CleanScores:
    """How each model does on one dataset before any noise."""

    dataset: str
    validation: dict[str, float]
    test: dict[str, float]


def datasets(results: Results) -> dict[str, DatasetFacts]:
    """What the records say of each dataset. Notes and warnings are gathered over all its cells."""
    by_name: dict[str, list[DatasetFacts]] = defaultdict(list)
    for result in results.finished:
        by_name[result.cell.dataset].append(result.record.details.dataset)

    def gathered(cells: list[DatasetFacts]) -> DatasetFacts:
        notes = dict.fromkeys(text for each in cells for text in each.notes)
        warnings = dict.fromkeys(text for each in cells for text in each.warnings)
        return cells[0].model_copy(update={"notes": [*notes], "warnings": [*warnings]})

    return {name: gathered(cells) for name, cells in by_name.items()}


def tunings(results: Results) -> list[tuple[str, TuningFacts]]:
    """Under today's names: a record outlasts the renaming of its model or dataset."""
    found = {
        (results.study.tuning_name(result.cell), tuning.key): tuning
        for result in results.finished
        if (tuning := result.record.details.tuning)
    }
    return [(name, tuning) for (name, _), tuning in found.items()]


def starts(results: Results) -> list[CleanScores]:
    clean: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in results.ranked(Condition(CLEAN, 0.0)):
        if result.status == "ok":
            clean[str(result.block)][result.contender].append(result)
    found = []
    for dataset, by_model in clean.items():
        validation, test = {}, {}
        for model, group in by_model.items():
            test[model] = fmean(result.value("score") for result in group)
            tuned = (result.record.details.tuning for result in group)
            scores = [tuning and tuning.validation_score for tuning in tuned]
            if None not in scores:
                validation[model] = fmean(score or 0.0 for score in scores)
        found.append(CleanScores(dataset, validation, test))
    return found


def spread(scores: dict[str, float]) -> float:
    return max(scores.values()) - min(scores.values()) if len(scores) > 1 else math.nan


def mean_spread(rows: list[dict[str, float]]) -> float:
    spreads = [spread(scores) for scores in rows if len(scores) > 1]
    return fmean(spreads) if spreads else math.nan


def tuning_saw_test_rows(results: Results) -> bool:
    """A tuning on one seed's training rows has seen rows that other seeds test on."""
    tuned_on = getattr(getattr(results.study, "tuning", None), "seed", None)
    # Methods are compared on a corpus, whose test set no seed changes.
    return results.study.compares == "model" and any(
        tuning.validation_score is not None
        and not tuning.per_seed
        and result.record.details.dataset.split != "time"
        for result in results.finished
        if result.cell.seed != tuned_on and (tuning := result.record.details.tuning)
    )


def shared_draws(results: Results) -> dict[tuple[Condition, Condition], list[BlockId]]:
    """Where two conditions trained on the same labels, and so are one piece of evidence."""
    by_labels: dict[tuple[BlockId, int, str], dict[Condition, None]] = defaultdict(dict)
    for condition in results.study.conditions:
        for result in results.ranked(condition):
            if result.record.flips:
                by_labels[result.block, result.cell.seed, result.record.flips][condition] = None
    shared: dict[tuple[Condition, Condition], dict[BlockId, None]] = defaultdict(dict)
    for (block, _, _), conditions in by_labels.items():
        for couple in itertools.combinations(conditions, 2):
            shared[couple][block] = None
    return {couple: list(blocks) for couple, blocks in shared.items()}


def weak_draws(results: Results) -> dict[tuple[str, Condition], dict[int, float | None]]:
    """The uncertainty gap by seed, where flipped rows were hardly more doubtful than the rest."""
    weak: dict[tuple[str, Condition], dict[int, float | None]] = defaultdict(dict)
    for result in results.finished:
        cell, details = result.cell, result.record.details
        if details.weak_draw:
            weak[cell.dataset, cell.condition][cell.seed] = details.uncertainty_gap
    return dict(weak)


def missed_rates(results: Results) -> dict[Condition, dict[str, float]]:
    """The share really flipped by dataset, where it is more than 0.02 from the rate asked for."""
    realised: dict[tuple[Condition, str], list[float]] = defaultdict(list)
    for result in results.finished:
        if (cell := result.cell).rate:
            realised[cell.condition, cell.dataset].append(result.record.realised_rate)
    missed: dict[Condition, dict[str, float]] = defaultdict(dict)
    for (condition, dataset), shares in realised.items():
        if abs(fmean(shares) - (condition.rate or 0)) > 0.02:
            missed[condition][dataset] = fmean(shares)
    return dict(missed)


def undefined_metrics(results: Results) -> Counter[tuple[str, str, str]]:
    """Noisy cells by (metric, recipe, reason)."""
    return Counter(
        (metric, str(result.recipe), reason)
        for result in results.finished
        if result.cell.noise != CLEAN
        for metric, reason in result.record.details.undefined.items()
    )


def versions(finished: Iterable[Result]) -> dict[str, Counter[str]]:
    """Cells by library and version."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for result in finished:
        for library, version in result.record.versions.items():
            found[library][version] += 1
    return dict(sorted(found.items()))


def mixed_devices(results: Results) -> list[str]:
    """The models whose cells on one dataset come from a CPU and a GPU."""
    found: dict[tuple[str, str], set[str]] = defaultdict(set)
    for result in results.finished:
        found[result.cell.model, result.cell.dataset].add(result.record.device)
    return list(
        dict.fromkeys(model for (model, _), used in found.items() if {"cpu", "cuda"} <= used)
    )


def mixed_configs(results: Results) -> list[str]:
    """The tunings whose cells differ in their parameters, as after a file of them was rewritten."""
    last = {tuning.key: tuning.params for _, tuning in tunings(results)}
    found = (
        results.study.tuning_name(result.cell)
        for result in results.finished
        if (tuning := result.record.details.tuning) and tuning.params != last[tuning.key]
    )
    return list(dict.fromkeys(found))


def from_reference(results: Results) -> list[Result]:
    return [each for each in results.finished if each.record.provenance.reference]


def provenance(results: Results) -> dict[str, Counter[str]]:
    """Cells by fact and value."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for result in results.finished:
        record = result.record
        hardware = {"device": record.device, "precision": record.details.precision}
        for fact, value in (hardware | record.provenance.model_dump(by_alias=True)).items():
            if value and fact != "reference":
                found[fact][str(value)] += 1
    for cells in found.values():
        if lacking := len(results.finished) - cells.total():
            cells["unknown"] = lacking
    return dict(found)
