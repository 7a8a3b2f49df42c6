"""The best guess at each label, for every data row of the user's file in its order."""

import numpy as np
import pandas as pd

from robustness.diagnosis.diagnosis import TableDiagnosis
from robustness.diagnosis.evidence import Evidence
from robustness.diagnosis.matching import ROW, id_heading
from robustness.learning.features import Rows
from robustness.tables.rows import MERGED_CLASS


def corrected_labels(diagnosis: TableDiagnosis) -> pd.DataFrame:
    """Only a check changes a row that was left out. Merged classes are no label of the table."""
    noise, table, evidence = diagnosis.noise, diagnosis.table, diagnosis.evidence
    rows = pd.DataFrame({ROW: np.arange(len(evidence.raw.lines))})
    if (heading := id_heading(table)) and table.ids is not None:
        rows[heading] = evidence.cells(str(table.ids.name))
    given = np.array(evidence.cells(str(table.labels.name)), dtype=object)
    corrected, decided_by = given.copy(), np.full(len(given), "", dtype=object)
    best, index = np.array(noise.names, dtype=object)[noise.standing.best], table.labels.index
    changed = (noise.standing.best != noise.labels) & (best != MERGED_CLASS)
    corrected[index[changed]], decided_by[index[changed]] = best[changed], "model"
    for place, name in evidence.rounds[-1].names.items() if evidence.rounds else ():
        row, is_kept = index[place], name in (noise.names[noise.labels[place]], MERGED_CLASS)
        corrected[row] = given[row] if is_kept else name
        decided_by[row] = "" if name == MERGED_CLASS else "check"
    if evidence.sources.options.duplicates == "drop":
        originals = _originals(evidence)
        corrected, decided_by = corrected[originals], decided_by[originals]
    for row, name in evidence.rounds[-1].others.items() if evidence.rounds else ():
        corrected[row], decided_by[row] = name, "check"
    return rows.assign(given=given, corrected=corrected, decided_by=decided_by)


def _originals(evidence: Evidence) -> Rows:
    """For a copy that was left out, the row that stands for it; for any other row, itself."""
    table = evidence.table
    sides = (each.name for each in (table.labels, table.groups, table.times) if each is not None)
    keys = [
        pd.Series(evidence.cells(str(name))) for name in (*table.features, *filter(None, sides))
    ]
    rows = pd.Series(range(len(evidence.raw.lines)))
    originals: Rows = rows.groupby(keys).transform("first").to_numpy(copy=True)
    originals[table.labels.index] = table.labels.index
    return originals
