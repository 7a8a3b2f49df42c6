"""The report folder of a study."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from robustness.analysis.ranking import Ranking
from robustness.analysis.study import Analysis
from robustness.analysis.wording import counted, describe_conditions
from robustness.exhibits import TrackSection
from robustness.render.formats.document import Block, Bullets, Chapter, Document, Paragraph
from robustness.render.formats.latex import to_latex
from robustness.render.formats.pages import write_pages
from robustness.render.study import (
    board_text,
    effect_sections,
    exports,
    ranking_sections,
    verdict_text,
)
from robustness.render.study.board_chart import leaderboard_dots
from robustness.render.study.board_sections import leaderboard_section
from robustness.render.study.setting_sections import setting_sections
from robustness.render.study.track_sections import track_chapters
from robustness.store.files import write_atomically


def write_reports(analysis: Analysis, folder: Path, own: Sequence[TrackSection] = ()) -> None:
    """`own` is what the track adds."""
    write_pages(report(analysis, own), folder, "report")
    exports.write_tables(analysis, folder)
    rankings = _evaluated(analysis)
    for name, tables in {
        "ranking.tex": [ranking_sections.ranking_table(analysis, rankings)],
        "per_dataset.tex": list(ranking_sections.per_dataset_tables(analysis, rankings)),
    }.items():
        write_atomically(folder / name, to_latex(tables).encode())


def report(analysis: Analysis, own: Sequence[TrackSection] = ()) -> Document:
    """What to use and how sure that is, and then all the rest, folded."""
    study = analysis.study
    blocks = [Chapter("Recommendations", list(_first_screen(analysis)))]
    blocks += (replace(chapter, folded=True) for chapter in _details(analysis, own))
    subtitle = f"{verdict_text.extent(analysis)}. {study.description}".strip()
    return Document(f"Robustness to label noise: {study.name}", blocks, subtitle)


def _evaluated(analysis: Analysis) -> list[Ranking]:
    return [ranking for ranking in analysis.rankings.values() if ranking.damage]


def _first_screen(analysis: Analysis) -> Iterator[Block]:
    boards, score = analysis.leaderboards, analysis.study.score_name
    rankings = list(analysis.rankings.values())
    yield from board_text.answers(boards, score)
    if failed := verdict_text.failed_claims(rankings):
        yield Paragraph(f"{counted(len(failed), 'stated claim')} did not hold.", "warning")
    if sentences := board_text.certainty(analysis, boards):
        yield Paragraph(" ".join(sentences))
    if boards:
        yield leaderboard_dots(boards, score)
    lines = verdict_text.more_robust(analysis, analysis.study.conditions)
    if absent := [ranking.condition for ranking in rankings if not ranking.damage]:
        lines.append(f"Without results, and so not evaluated: {describe_conditions(absent)}.")
    if lines := [*lines, *(f"Note: {note}." for note in verdict_text.warnings(analysis, rankings))]:
        yield Bullets(lines)


def _details(analysis: Analysis, own: Sequence[TrackSection]) -> Iterator[Chapter]:
    rankings = _evaluated(analysis)
    if analysis.leaderboards:
        yield leaderboard_section(analysis)
    yield from ranking_sections.claims_sections(analysis, list(analysis.rankings.values()))
    if rankings:
        yield ranking_sections.rankings_section(analysis, rankings)
    yield from ranking_sections.checks_sections(analysis, rankings)
    yield from effect_sections.equivalence_sections(analysis)
    yield from effect_sections.mitigation_sections(analysis)
    yield from effect_sections.simulation_sections(analysis)
    yield from track_chapters(own)
    yield from effect_sections.diagnostic_sections(rankings)
    yield from effect_sections.exploratory_sections(rankings)
    yield from setting_sections(analysis)
