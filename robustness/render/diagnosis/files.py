"""The files of a diagnosis."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from robustness.diagnosis.corrected import corrected_labels
from robustness.diagnosis.diagnosis import TableDiagnosis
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
    for path, rows in ((suspects, _suspects(diagnosis)), (corrected, corrected_labels(diagnosis))):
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
