"""The summary that ends a run, in 100 columns: the leaderboards, and last what to use."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from robustness.analysis.equivalence import equivalences
from robustness.analysis.leaderboard import Leaderboard
from robustness.analysis.ranking import Ranking
from robustness.analysis.study import Analysis
from robustness.analysis.verdicts import Check, Outcome, Verdict
from robustness.analysis.wording import counted, describe_conditions, listing, p_phrase
from robustness.render.formats.numbers import number
from robustness.render.formats.terminal import WIDTH, grouped_lines, shortened, table_lines, wrap
from robustness.render.study import board_sections, board_text, ranking_sections, verdict_text
from robustness.study.cell import Condition

_PLACES_SHOWN = 5
#: What the figures leave of a line for a recipe and for those that it leads.
_NAMES_WIDTH = 61


def summary(
    analysis: Analysis, sections: set[str], conditions: Sequence[Condition] | None = None
) -> list[str]:
    """`sections` may hold "ranking", "confounds" and "recommendations"."""
    boards = _boards(analysis, conditions)
    rankings = [analysis.rankings[each] for each in conditions or analysis.study.conditions]
    evaluated = [ranking for ranking in rankings if ranking.damage]
    lines = wrap(f"Study {analysis.study.name}: {verdict_text.extent(analysis)}.")
    lines += _leaderboards(analysis, boards, whole="ranking" in sections)
    if "ranking" in sections and evaluated:
        lines += _heading("Ranking by degradation, each condition tested alone")
        lines += [line for ranking in evaluated for line in _ranking(analysis, ranking)]
    if "confounds" in sections and evaluated:
        lines += _heading("Confound checks")
        lines += [line for board in boards for line in _lead_checks(board)]
        lines += [line for ranking in evaluated for line in _ranking_checks(analysis, ranking)]
    if "recommendations" in sections:
        lines += _heading("Recommendations: the comparisons behind them")
        lines += [line for board in boards for line in _comparisons(board)]
    lines += ["", *_remarks(analysis, rankings)]
    return lines + [
        line for sentence in board_text.certainty(analysis, boards) for line in wrap(sentence)
    ]


def verdict(analysis: Analysis, conditions: Sequence[Condition] | None = None) -> list[str]:
    """Checked leads come last, where a terminal leaves the reader."""
    answers = board_text.answers(_boards(analysis, conditions), analysis.study.score_name)
    answers.sort(key=lambda answer: answer.tone == "good")
    return [line for answer in answers for line in wrap(answer.text, "Verdict: ")]


def _boards(analysis: Analysis, conditions: Sequence[Condition] | None) -> list[Leaderboard]:
    kinds = {condition.noise for condition in conditions or analysis.study.conditions}
    return [board for board in analysis.leaderboards if board.noise in kinds]


def _leaderboards(analysis: Analysis, boards: Sequence[Leaderboard], whole: bool) -> list[str]:
    groups, as_shown = {}, []
    longest = max((len(board_text.marked(e)) for each in boards for e in each.entries), default=0)
    name_width = min(max(longest, 8), _NAMES_WIDTH - 20)
    for board in boards:
        count = len(board.entries) if whole else _PLACES_SHOWN
        shown = board_text.leading_entries(board, count, board_text.chosen_recipe(board))
        as_shown.append(replace(board, entries=[entry for _, entry in shown]))
        title = board_text.board_title(board)
        if len(shown) < len(board.entries):
            title += f": {len(shown)} of {len(board.entries)} recipes"
        groups[title] = [
            [
                *(str(place), board_text.marked(entry, name_width)),
                *map(number, (entry.score, entry.clean_score, entry.degradation)),
                _first_of(board.better_than(entry.recipe), _NAMES_WIDTH - name_width),
            ]
            for place, entry in shown
        ]
    if not groups:
        return []
    columns = ["#", "Recipe", analysis.study.score_name, "Clean", "Lost", "Checked lead over"]
    notes = (line for note in board_text.mark_notes(as_shown) for line in wrap(note))
    return ["", *grouped_lines(columns, groups), *notes]


def _first_of(recipes: Sequence[object], width: int) -> str:
    more = f" +{len(recipes) - 1}" * (len(recipes) > 1)
    return shortened(str(recipes[0]), width - len(more)) + more if recipes else ""


def _remarks(analysis: Analysis, rankings: Sequence[Ranking]) -> Iterator[str]:
    conditions = [ranking.condition for ranking in rankings]
    evaluated = [ranking for ranking in rankings if ranking.damage]
    if tally := Counter(verdict_text.ranking_verdict(analysis, each) for each in evaluated):
        counts = ", ".join(f"{count} {verdict}" for verdict, count in tally.most_common())
        text = " ".join([f"{counts}.", *verdict_text.more_robust(analysis, conditions)])
        yield from wrap(text, f"By degradation, {counted(len(evaluated), 'condition')}: ", 2)
    groups: dict[str, list[Condition]] = defaultdict(list)
    for ranking in rankings:
        if not ranking.damage:
            groups[f"No results ({ranking.verdict}): "].append(ranking.condition)
        elif ranking.verdict is Verdict.WITHHELD and not ranking.deciding.hypothesis.claim:
            failed = listing(check.name for check in ranking.deciding.deciding)
            groups[f"Withheld for {failed}: "].append(ranking.condition)
    for label, where in groups.items():
        yield from wrap(describe_conditions(where), label, 2)
    tested = [each for each in equivalences(analysis) if each.condition in conditions]
    for shown, outcome in ((True, "shown"), (False, "not shown")):
        if where := [each.condition for each in tested if each.shown is shown]:
            label = f"Equivalence within {analysis.study.equivalence_margin:g}: "
            yield from wrap(f"{outcome} under {describe_conditions(where)}", label, 2)
    for assessment in (each for ranking in evaluated for each in ranking.claims):
        claim, status = assessment.hypothesis.claim, verdict_text.claim_status(assessment)
        if claim and (claim.held or assessment.holds is not False):
            status += f": {verdict_text.claim_figures(analysis, assessment)}"
        yield from wrap(f'"{claim}" {status}', "Claim: ")
    for note in verdict_text.warnings(analysis, rankings):
        yield from wrap(note, "Note: ")


def _ranking(analysis: Analysis, ranking: Ranking) -> Iterator[str]:
    damage, scores = ranking.damage, ranking.scores
    if not damage or not scores:
        return
    yield ""
    yield from wrap(f"{ranking.condition}: {verdict_text.ranking_verdict(analysis, ranking)}")
    if damage.test:
        holm = f"{p_phrase(ranking.p_holm)} after Holm across conditions"
        on_score = f"on {analysis.study.score_name}, {p_phrase(scores.p)}"
        yield from wrap(f"{damage.statement} ({holm}); {on_score}", "  ")
    else:
        yield from wrap(ranking.reason, "  ")
    order = ranking_sections.ranking_table(analysis, [ranking])
    yield from table_lines(order.only(1, 2, 4, 5, 6), first_width=40)
    if damage.test:
        pairs = ranking_sections.pair_table({"": damage})
        yield from table_lines(pairs.only(1, 2, 3, 5, 6), first_width=30)


def _lead_checks(board: Leaderboard) -> Iterator[str]:
    if significant := [lead for lead in board.leads if lead.significant]:
        yield ""
        yield from wrap(f"Leaderboard of {board_text.board_title(board)}")
        table = board_sections.leads_table(significant)
        yield from table_lines(table.only(0, 1, 6, 7, 8, 9, 5), first_width=30)
        for lead in significant:
            yield from wrap(board_text.doubts(lead), f"  {lead}: ", 4) if lead.doubts else ()


def _ranking_checks(analysis: Analysis, ranking: Ranking) -> Iterator[str]:
    yield ""
    yield from wrap(f"{ranking.condition}: {verdict_text.ranking_verdict(analysis, ranking)}")
    for about, checks in verdict_text.examined(ranking):
        yield from wrap(about, " ")
        yield from (line for check in checks for line in _check(check))


def _check(check: Check) -> list[str]:
    outcome = check.outcome.upper() if check.outcome is Outcome.FAILED else check.outcome
    return wrap(check.reason, f"  {check.name:<20}{outcome:<17}")


def _comparisons(board: Leaderboard) -> Iterator[str]:
    if leads := board_sections.planned_leads(board) or board.leads:
        yield ""
        yield from wrap(board_text.board_title(board))
        table = board_sections.leads_table(leads)
        yield from table_lines(table.only(0, 1, 2, 4, 5), first_width=42)


def _heading(title: str) -> list[str]:
    return ["", f"-- {title} ".ljust(WIDTH, "-")]
