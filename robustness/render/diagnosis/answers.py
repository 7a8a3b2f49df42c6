"""The answers about the labels with their evidence, for the page, the terminal and a notebook."""

from collections.abc import Mapping

import pandas as pd

from robustness.diagnosis.noise import NoiseSummary
from robustness.diagnosis.rates import Certainty
from robustness.render.diagnosis import tables, text
from robustness.render.formats.document import Block, Paragraph, TextTable


def answers(
    noise: NoiseSummary,
    keys: Mapping[str, pd.Index],
    most_suspects: int,
    checks: str = "--rechecked",
    ranking: str = "suspects.csv",
) -> dict[str, list[Block]]:
    """By question. `checks` is what takes the re-checks, and `ranking` where all rows stand."""
    rate: list[Block] = [
        Paragraph(text.rate_answer(noise)),
        Paragraph(" ".join(text.rate_grounds(noise, checks))),
    ]
    if warning := text.near_copies_warning(noise):
        rate.append(Paragraph(warning, "warning"))
    rows: list[Block] = [Paragraph(text.suspects_answer(noise, ranking))]
    if noise.certainty is not Certainty.NO_SIGNAL:
        rate.append(tables.class_table(noise))
        rows += _unless_empty(tables.suspect_table(noise, keys, most_suspects))
    warnings = text.gutting_warning(noise), noise.relabelling_warning
    rows += [Paragraph(warning, "warning") for warning in warnings if warning]
    kind = [Paragraph(text.kind_answer(noise)), *_unless_empty(tables.confusion_table(noise))]
    found = {f"1. {text.QUESTIONS[0]}": rate}
    if noise.rechecks:
        found[text.ROUND_QUESTION] = [Paragraph(text.round_answer(noise.rechecks.last_round))]
    found[f"2. {text.QUESTIONS[1]}"] = kind
    if any(each.accuracy is not None for each in noise.annotators):
        found[text.VOTES_QUESTION] = [tables.annotator_table(noise)]
    return found | {f"3. {text.QUESTIONS[2]}": rows}


def _unless_empty(table: TextTable) -> list[Block]:
    return [table] if table.rows else []
