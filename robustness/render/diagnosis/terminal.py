"""The four answers in 100 columns."""

from collections.abc import Sequence
from pathlib import Path

from robustness.diagnosis.diagnosis import TableDiagnosis
from robustness.render.diagnosis import tables, text
from robustness.render.diagnosis.answers import answers
from robustness.render.diagnosis.snippet import snippet
from robustness.render.formats import terminal
from robustness.render.formats.document import Block, Paragraph, TextTable

_MOST_ROWS = 5
_LONGEST_CELL = 22
_INDENT = "   "


def summary(diagnosis: TableDiagnosis) -> list[str]:
    extent = f"{diagnosis.evidence.sources.table}: {text.extent(diagnosis)}"
    lines = opening_lines(extent, diagnosis.table.notes, diagnosis.table.warnings)
    for question, blocks in answers(diagnosis.noise, diagnosis.keys, _MOST_ROWS).items():
        if question.endswith(text.QUESTIONS[2]) and len(diagnosis.to_check):
            blocks = [*blocks, Paragraph(text.next_checks(len(diagnosis.to_check), "row"))]
        lines += ["", *answer_lines(question, blocks, "on the page")]
    choice: list[Block] = [
        Paragraph(text.choice_answer(diagnosis)),
        tables.recipe_table(diagnosis),
        Paragraph(text.score_note(diagnosis)),
    ]
    lines += ["", *answer_lines(f"4. {text.QUESTIONS[3]}", choice, "on the page")]
    # Not indented or wrapped, so that it can be pasted.
    return [*lines, "", *snippet(diagnosis).split("\n")]


def opening_lines(extent: str, notes: Sequence[str], warnings: Sequence[str]) -> list[str]:
    said = [extent, *(f"Note: {n}" for n in notes), *(f"Warning: {w}" for w in warnings)]
    return [line for sentence in said for line in wrap(sentence)]


def answer_lines(
    question: str, blocks: Sequence[Block], rest: str = "", longest: int = _LONGEST_CELL
) -> list[str]:
    """`rest` says where the rows are that a long table leaves out."""
    opening = blocks[0].text if isinstance(blocks[0], Paragraph) else ""
    lines = wrap(f"{question} {opening}")
    for block in blocks[bool(opening) :]:
        if isinstance(block, Paragraph):
            lines += wrap(f"{'Warning: ' if block.tone else ''}{block.text}", _INDENT)
        elif isinstance(block, TextTable):
            lines += _table(block, rest, longest)
    return lines


def wrap(sentence: str, indent: str = "") -> list[str]:
    return terminal.wrap(sentence, indent, len(_INDENT))


def _table(table: TextTable, rest: str, longest: int) -> list[str]:
    whole = zip(table.columns, *table.rows[:_MOST_ROWS], strict=True)
    columns, *rows = map(list, zip(*(_shortened(each, longest) for each in whole), strict=True))
    lines = terminal.table_lines(TextTable(columns, rows), len(_INDENT) + 2)
    if (more := len(table.rows) - _MOST_ROWS) > 0:
        lines.append(f"{_INDENT}  and {more:,} more {rest}".rstrip())
    return lines


def _shortened(column: Sequence[object], longest: int) -> list[str]:
    """Unless different cells would then look alike."""
    whole = [str(cell) for cell in column]
    short = [terminal.shortened_within(cell, longest) for cell in whole]
    return short if len(set(short)) == len(set(whole)) else whole


def written(folder: Path, files: Sequence[str]) -> list[str]:
    beside = f"{', '.join(files[1:-1])} and {files[-1]}"
    return ["", *wrap(f"Wrote {folder / files[0]}, with {beside} beside it.")]
