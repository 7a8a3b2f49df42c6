"""The files of a diagnosis."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from robustness.diagnosis.diagnosis import TableDiagnosis
from robustness.diagnosis.matching import ROW, id_heading
from robustness.diagnosis.rates import Rate
from robustness.render.diagnosis.page import diagnosis_document
from robustness.render.diagnosis.snippet import snippet
from robustness.render.diagnosis.text import near_copies_warning
from robustness.render.formats.document import Document
from robustness.render.formats.html import to_html
from robustness.render.formats.pictures import draw
from robustness.render.formats.spreadsheet import write_csv
from robustness.store.files import write_atomically
from robustness.study.plugins import installed_version
from robustness.tables.rows import MERGED_CLASS

FORMAT = 1
FILES = ("diagnosis.html", "diagnosis.json", "suspects.csv", "corrected-labels.csv")
_LIBRARIES = [
    ("pytest-robustness",),
    ("catboost",),
    ("cleanlab",),
    ("lightgbm",),
    ("scikit-learn",),
    ("xgboost", "xgboost-cpu"),
]


def write_diagnosis(diagnosis: TableDiagnosis, folder: Path) -> None:
    write_answers(diagnosis_document(diagnosis), _as_json(diagnosis), folder)
    suspects, corrected = (folder / name for name in FILES[2:])
    for path, rows in ((suspects, _suspects(diagnosis)), (corrected, _corrected(diagnosis))):
        write_csv(path, list(rows), rows.itertuples(index=False, name=None))


def write_answers(document: Document, facts: dict[str, Any], folder: Path) -> None:
    """The page and the JSON file, which a table and a corpus both get."""
    svgs = {figure.name: draw(figure)["svg"] for figure in document.figures}
    write_atomically(folder / FILES[0], to_html(document, svgs).encode(errors="replace"))
    content = json.dumps({"format": FORMAT, "kind": "diagnosis"} | facts, indent=2, allow_nan=False)
    write_atomically(folder / FILES[1], f"{content}\n".encode())


def _suspects(diagnosis: TableDiagnosis) -> pd.DataFrame:
    noise, names = diagnosis.noise, np.array(diagnosis.noise.names, dtype=object)
    columns = {
        "given": names[noise.labels],
        "suggested": names[noise.standing.suggested],
        "score": noise.standing.scores.round(8),
    }
    return pd.DataFrame(diagnosis.keys | columns).iloc[noise.standing.order]


def _corrected(diagnosis: TableDiagnosis) -> pd.DataFrame:
    """Every data row of the user's file in its order, also those that were left out."""
    noise, table, evidence = diagnosis.noise, diagnosis.table, diagnosis.evidence
    rows = pd.DataFrame({ROW: np.arange(len(evidence.raw.lines))})
    if (heading := id_heading(table)) and table.ids is not None:
        rows[heading] = evidence.cells(str(table.ids.name))
    given = np.array(evidence.cells(str(table.labels.name)), dtype=object)
    corrected, decided_by = given.copy(), np.full(len(given), "", dtype=object)
    best, index = np.array(noise.names, dtype=object)[noise.standing.best], table.labels.index
    # The merged classes are no label of the table.
    changed = (noise.standing.best != noise.labels) & (best != MERGED_CLASS)
    corrected[index[changed]], decided_by[index[changed]] = best[changed], "model"
    for place, name in evidence.rounds[-1].names.items() if evidence.rounds else ():
        is_kept = name in (noise.names[noise.labels[place]], MERGED_CLASS)
        corrected[index[place]] = given[index[place]] if is_kept else name
        decided_by[index[place]] = "check" if name != MERGED_CLASS else ""
    if evidence.sources.options.duplicates == "drop":  # a copy goes with the row that was kept
        cells = pd.DataFrame({name: evidence.cells(str(name)) for name in table.features})
        keys = [given, *(column for _, column in cells.items())]
        first = rows[ROW].groupby(keys).transform("first").to_numpy(copy=True)
        first[index] = index
        corrected, decided_by = corrected[first], decided_by[first]
    return rows.assign(given=given, corrected=corrected, decided_by=decided_by)


def _as_json(diagnosis: TableDiagnosis) -> dict[str, Any]:
    noise, choice, table = diagnosis.noise, diagnosis.choice, diagnosis.table
    rechecks = noise.rechecks
    return {
        "table": str(diagnosis.evidence.sources.table),
        "target": str(table.labels.name),
        "rows": len(table.labels),
        "seed": diagnosis.seed,
        **rate_facts(noise.rate),
        "certainty": noise.certainty,
        "disagreement": noise.disagreement,
        "classes": {
            c.name: {"rows": c.rows, **rate_facts(c.rate), "flagged": c.flagged, "gutted": c.gutted}
            for c in noise.classes
        },
        "noise_kind": noise.kind,
        "confusions": [asdict(confusion) for confusion in noise.confusions],
        "flagged": int(noise.standing.flagged.sum()),
        "rechecked": rechecks
        and {
            "rows": rechecks.rows,
            "wrong": rechecks.wrong,
            "before": rate_facts(rechecks.unaided),
        },
        "last_round": rechecks
        and asdict(rechecks.last_round) | {"before": rate_facts(rechecks.last_round.before)},
        "to_check": table.labels.index[diagnosis.to_check].tolist(),
        "annotators": [asdict(annotator) for annotator in noise.annotators],
        "recipe": choice.chosen._asdict(),
        "mitigation_helps": choice.mitigation_helps,
        "candidates": [candidate.as_dict() for candidate in choice.candidates],
        "code": snippet(diagnosis),
        "notes": list(table.notes),
        "warnings": [*table.warnings, *filter(None, [near_copies_warning(noise)])],
        "versions": {names[0]: installed_version(*names) for names in _LIBRARIES},
    }


def rate_facts(rate: Rate | None) -> dict[str, Any]:
    return {"noise_rate": rate and rate.estimate, "noise_range": rate and [rate.low, rate.high]}
