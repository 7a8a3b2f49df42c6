"""The four answers about one table."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from threadpoolctl import threadpool_limits

from robustness.diagnosis.choice import Choice, compare_recipes, mitigations_to_try
from robustness.diagnosis.doubts import UNRELATED
from robustness.diagnosis.evidence import Evidence
from robustness.diagnosis.matching import ROW, class_names, id_heading
from robustness.diagnosis.noise import NoiseSummary, describe_noise
from robustness.learning.cure import model_labels
from robustness.learning.features import Floats, Rows
from robustness.learning.limits import require_few_enough
from robustness.learning.progress import Progress, silent
from robustness.learning.recipes import default_trainer
from robustness.learning.training import Training
from robustness.tables.remarks import counted
from robustness.tables.table import Table


@dataclass(frozen=True)
class TableDiagnosis:
    evidence: Evidence
    seed: int
    noise: NoiseSummary
    #: The rows to check next, by their place in the table, and each one's chance of each class.
    to_check: Rows
    chances: Floats
    choice: Choice

    @property
    def table(self) -> Table:
        return self.evidence.table

    @property
    def keys(self) -> dict[str, pd.Index]:
        """The columns by which our files name each row."""
        heading = id_heading(self.table)
        by_id = {heading: pd.Index(self.table.ids)} if heading else {}
        return {ROW: self.table.labels.index, **by_id}


def diagnose_table(
    evidence: Evidence,
    seed: int,
    to_check: int,
    mitigations: Sequence[str] = (),
    progress: Progress = silent,
) -> TableDiagnosis:
    """`mitigations` are the user's."""
    names, mitigations = class_names(evidence.table), mitigations_to_try(mitigations)
    require_few_enough(len(evidence.table.labels), len(names))
    earlier = evidence.rounds[-2].checked if len(evidence.rounds) > 1 else None
    with threadpool_limits(1):
        examples = evidence.examples()
        model = model_labels(Training(default_trainer(examples, seed), examples), progress)
        noise = describe_noise(model, names, seed, list(evidence.ballots), earlier)
        rows = model.to_check(to_check)
        choice = compare_recipes(model, mitigations, seed, progress)
    if model.checks_seem_unrelated:
        evidence = evidence.warned(UNRELATED)
    if evidence.table.ids is None and (skipped := evidence.raw.skipped_rows):
        evidence = evidence.warned(
            f"`row` does not count the {counted(len(skipped), 'empty or header row')} among the "
            f"data, from {evidence.raw.line_word} {skipped[0]}, but pandas and a spreadsheet do. "
            "Delete them before you join corrected-labels.csv to the table."
        )
    return TableDiagnosis(evidence, seed, noise, rows, model.posterior[rows], choice)
