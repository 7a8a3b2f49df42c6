"""The part of the page where a person checks rows. Its behaviour is in the template's script."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from robustness.diagnosis.contents import CONTENT, Contents
from robustness.diagnosis.diagnosis import TableDiagnosis
from robustness.diagnosis.rechecks import CHECKED, FORMAT, FORMAT_COLUMN
from robustness.render.formats.document import Chapter, Paragraph, Widget
from robustness.render.formats.spreadsheet import csv_field

_MOST_COLUMNS, _LONGEST_CELL = 300, 20_000


def review_chapter(diagnosis: TableDiagnosis) -> Chapter:
    noise, evidence, places = diagnosis.noise, diagnosis.evidence, diagnosis.to_check
    keys, target = diagnosis.keys, str(diagnosis.table.labels.name)
    others = [name for name in evidence.raw.columns if name != target]
    shown = sorted(others, key=lambda name: name not in evidence.text_columns)[:_MOST_COLUMNS]
    numbers = diagnosis.table.labels.index[places].to_numpy()
    cells = zip(*(evidence.cells(name, numbers) for name in shown), strict=True)
    contents = Contents(evidence.raw, diagnosis.table).of(places)
    rows = [
        {
            "row": int(number),
            "given": int(noise.labels[place]),
            "likeliest": _likeliest(int(noise.labels[place]), chances),
            "cells": [
                cell if len(cell) <= _LONGEST_CELL else f"{cell[:_LONGEST_CELL]}…" for cell in own
            ],
            "keys": [csv_field(key[place]) for key in keys.values()],
            "trailing": [content],
        }
        for place, number, chances, own, content in zip(
            places, numbers, diagnosis.chances, cells, contents, strict=True
        )
    ]
    data = {
        "identity": _identity(diagnosis),
        "classes": noise.names,
        "classFields": [csv_field(name) for name in noise.names],
        "columns": shown,
        "hidden": len(others) - len(shown),
        "rows": rows,
    }
    return checking_chapter("row", list(keys), len(evidence.rounds), data)


def checking_chapter(
    unit: Literal["row", "sentence"], keys: Sequence[str], rounds: int, data: Mapping[str, Any]
) -> Chapter:
    """`keys` head the file's first columns, and `data` is what the unit's own script reads."""
    file_name = f"rechecked-{rounds + 1:02}.csv"
    trailing = [CONTENT] if unit == "row" else []
    header = [csv_field(name) for name in (*keys, "given", CHECKED, FORMAT_COLUMN, *trailing)]
    data = {**data, "unit": unit, "format": FORMAT, "fileName": file_name, "header": header}
    earlier = ", after the files of the earlier rounds" if rounds else ""
    how = (
        f"These {unit}s would teach most, so many of their labels will be right. Skip a {unit} if "
        f"you cannot tell. Then save, and run the command again with --rechecked {file_name}"
        f"{earlier}."
    )
    return Chapter(f"Check the next {unit}s", [Paragraph(how), Widget("review.html", data)])


def _likeliest(given: int, chances: np.ndarray) -> list[int]:
    return list(dict.fromkeys([given, *np.argsort(-chances, kind="stable")[:9].tolist()]))


def _identity(diagnosis: TableDiagnosis) -> str:
    """Names the rows and the round, so that a browser keeps the answers of each apart."""
    table, noise = diagnosis.table, diagnosis.noise
    digest = hashlib.sha256(json.dumps([noise.names, list(diagnosis.keys)]).encode())
    for part in (
        table.features,
        table.labels,
        pd.DataFrame(diagnosis.keys),
        pd.Series(noise.checked),
    ):
        digest.update(pd.util.hash_pandas_object(part).to_numpy().tobytes())
    return digest.hexdigest()[:20]
