"""A diagnosis of data in memory, as text and as HTML."""

from dataclasses import replace

import pandas as pd

from robustness.diagnosis.noise import NoiseSummary
from robustness.render.diagnosis.answers import answers
from robustness.render.diagnosis.terminal import answer_lines
from robustness.render.formats.document import Block, Chapter, TextTable
from robustness.render.formats.html import to_fragment
from robustness.tables.remarks import counted

_MOST_ROWS_IN_TEXT, _MOST_ROWS = 5, 10


def as_text(noise: NoiseSummary, index: pd.Index) -> str:
    found = _answers(noise, index, _MOST_ROWS_IN_TEXT)
    parts = ("\n".join(answer_lines(*answer)) for answer in found.items())
    return "\n\n".join([_title(noise), *parts])


def as_html(noise: NoiseSummary, index: pd.Index) -> str:
    found = _answers(noise, index, _MOST_ROWS)
    chapters = [Chapter(question, [*map(_shortened, each)]) for question, each in found.items()]
    return to_fragment([Chapter(_title(noise), chapters)])


def _title(noise: NoiseSummary) -> str:
    return f"Diagnosis of {counted(len(noise.labels), 'label')} in {len(noise.names)} classes"


def _answers(noise: NoiseSummary, index: pd.Index, most: int) -> dict[str, list[Block]]:
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    keys = {f"index {n}" if len(levels) > 1 else "index": each for n, each in enumerate(levels)}
    return answers(noise, keys, most, "`checked`", "`suspects`")


def _shortened(block: Block) -> Block:
    if not isinstance(block, TextTable) or len(block.rows) <= _MOST_ROWS:
        return block
    caption = f"{block.caption} These are {_MOST_ROWS} of {len(block.rows):,}."
    return replace(block, rows=block.rows[:_MOST_ROWS], caption=caption)
