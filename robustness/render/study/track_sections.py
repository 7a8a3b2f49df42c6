"""The tables and plots that a track hands over, as chapters of the report."""

from collections.abc import Iterator, Sequence

from robustness.exhibits import Entry, TrackSection
from robustness.render.formats.document import Block, Chapter, Paragraph, TextTable
from robustness.render.formats.numbers import number
from robustness.render.study import charts


def track_chapters(sections: Sequence[TrackSection]) -> Iterator[Chapter]:
    for index, section in enumerate(sections, start=1):
        chapters: list[Block] = [Paragraph(section.introduction)]
        for each in section.exhibits:
            rows = [[*map(_text, row)] for row in each.rows]
            blocks: list[Block] = [TextTable(each.columns, rows, each.caption)]
            if each.plots:
                name = "-".join([*each.title.lower().split(), str(index)])
                blocks.insert(0, charts.track_plots(name, each.plots, each.plots_caption))
            chapters.append(Chapter(each.title, blocks, folded=each.folded))
        yield Chapter(section.title, chapters, "descriptive")


def _text(entry: Entry) -> str:
    if isinstance(entry, tuple):
        return "".join(map(_text, entry))
    return entry if isinstance(entry, str) else number(entry)
