"""How the results came about: datasets, the matched start, tuning and provenance."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from robustness.analysis import setting
from robustness.analysis.study import Analysis
from robustness.analysis.wording import counted, listing
from robustness.render.formats.document import Block, Bullets, Chapter, Paragraph, TextTable
from robustness.render.formats.numbers import UNDEFINED, number
from robustness.store.records import TuningFacts

_DATASET_COLUMNS = {
    "rows": "Rows",
    "features": "Features",
    "classes": "Classes",
    "majority": "Majority share",
    "train_rows": "Train",
    "test_rows": "Test",
    "split": "Split",
}


def setting_sections(analysis: Analysis) -> Iterator[Chapter]:
    builders = {
        "Matched start and tuning": _start_and_tuning,
        "Datasets and noise": _datasets,
        "Cells without a result": _absences,
        "Provenance": _provenance,
    }
    for title, build in builders.items():
        if blocks := list(build(analysis)):
            yield Chapter(title, blocks)


def _tunes_on_real_labels(analysis: Analysis) -> bool:
    return getattr(getattr(analysis.study, "tuning", None), "labels", None) == "real"


def _start_and_tuning(analysis: Analysis) -> Iterator[Block]:
    starts = setting.starts(analysis.results) if analysis.study.compares == "model" else []
    sides = {
        "validation": [start.validation for start in starts],
        "test": [start.test for start in starts],
    }
    for side, scores in sides.items():
        if not (names := list(dict.fromkeys(name for row in scores for name in row))):
            continue
        rows = [
            [start.dataset, *(number(row.get(name)) for name in names), number(setting.spread(row))]
            for start, row in zip(starts, scores, strict=True)
        ]
        caption = f"Clean {side} {analysis.study.score_name}."
        if side == "validation" and _tunes_on_real_labels(analysis):
            caption = f"Validation {analysis.study.score_name} against the noisy labels."
        if not math.isnan(spread := setting.mean_spread(scores)):
            caption += f" The best and the worst model are {number(spread)} apart on average."
        yield TextTable(["Dataset", *names, "Spread"], rows, caption)
    if setting.tuning_saw_test_rows(analysis.results):
        yield Paragraph(
            "One tuning serves every seed, so rows that it saw are test rows under other seeds. "
            "That holds for all models alike, and may flatter absolute scores. "
            "Set per_seed = true under [tuning] to avoid it."
        )
    if tunings := setting.tunings(analysis.results):
        if any(tuning.search == "halving" for _, tuning in tunings):
            yield Paragraph("Tuning used successive halving, which can miss the best candidate.")
        if any(tuning.labels == "real" for _, tuning in tunings):
            yield Paragraph("Tuning saw the real noisy labels, also for clean fits and twins.")
        if any(tuning.labels == "noisy" for _, tuning in tunings):
            yield Paragraph("Tuning was done on each condition's noisy labels.")
        rows = [
            [name, *map(_text, (each.validation_score, each.candidates, each.trees, _used(each)))]
            for name, each in tunings
        ]
        table = TextTable(["Tuning", "Validation score", "Candidates", "Trees", "Parameters"], rows)
        yield Chapter("Tuned parameters", [table], folded=True)


def _datasets(analysis: Analysis) -> Iterator[Block]:
    datasets = setting.datasets(analysis.results)
    given = {key for facts in datasets.values() for key in facts.model_fields_set}
    if keys := [key for key in _DATASET_COLUMNS if key in given]:
        rows = [[name, *(_text(getattr(of, key)) for key in keys)] for name, of in datasets.items()]
        yield TextTable(["Dataset", *(_DATASET_COLUMNS[key] for key in keys)], rows)
    remarks = [
        f"{name}: {text}"
        for name, facts in datasets.items()
        for text in (*facts.warnings, *facts.notes)
    ]
    if remarks:
        yield Bullets(remarks)
    if weak := setting.weak_draws(analysis.results):
        rows = [
            [name, str(condition), ", ".join(map(str, gaps)), ", ".join(map(number, gaps.values()))]
            for (name, condition), gaps in weak.items()
        ]
        caption = (
            "Weak draws. The flipped rows were hardly more doubtful than the rest, so these "
            "results say little about noise that depends on the instance."
        )
        yield TextTable(["Dataset", "Condition", "Seeds", "Uncertainty gaps"], rows, caption)


def _absences(analysis: Analysis) -> Iterator[Block]:
    groups: dict[tuple[str, str], list[str]] = {}
    for result in analysis.results.all:
        if result.status != "ok":
            groups.setdefault((result.status, result.reason), []).append(result.cell.id)
    if groups:
        rows = [[*key, f"{len(ids):,}", listing(ids, 4)] for key, ids in groups.items()]
        yield TextTable(["Status", "Reason", "Cells", "Which"], rows)
    if undefined := setting.undefined_metrics(analysis.results):
        rows = [[*key, f"{count:,}"] for key, count in undefined.items()]
        yield TextTable(
            ["Metric", "Recipe", "Reason", "Cells"], rows, "Metrics that are undefined."
        )


def _provenance(analysis: Analysis) -> Iterator[Block]:
    study, facts = analysis.study, setting.provenance(analysis.results)
    rows = [["study", study.name], ["seeds", ", ".join(map(str, study.seeds))]]
    rows.append(["threads per fit", str(study.threads)])
    if trees := getattr(study, "trees", None):
        rows.append(["trees", str(trees)])
    if times := facts.pop("time", None):
        rows.append(["recorded (UTC)", f"{min(times)[:16]} to {max(times)[:16]}".replace("T", " ")])
    for name, values in (setting.versions(analysis.results.finished) | facts).items():
        rows.append([name, _values(values)])
    yield TextTable(["Item", "Value"], rows)
    text = "cells.csv has a row for each cell, and names its fit records in the store."
    if setting.from_reference(analysis.results):
        text += " The fit records of the reference's cells do not ship."
    yield Paragraph(text)


def _values(cells: Counter[str]) -> str:
    if len(cells) == 1:
        return next(iter(cells))
    return listing(f"{value} ({counted(count, 'cell')})" for value, count in cells.most_common())


def _used(tuning: TuningFacts) -> dict[str, object]:
    return {name: value for name, value in tuning.params.items() if name not in tuning.unused}


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(
            f"{key} = {each:.3g}" if isinstance(each, float) else f"{key} = {each}"
            for key, each in value.items()
        )
    if isinstance(value, float):
        return number(value)
    if value is None:
        return UNDEFINED
    return f"{value:,}" if isinstance(value, int) else str(value)
