"""What the terminal and the pages both say of the leaderboards."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from robustness.analysis.advice import Recommendation, passed_over, recommend
from robustness.analysis.families import Purpose
from robustness.analysis.leaderboard import BoardEntry, Leaderboard, RecipeLead
from robustness.analysis.results import RecipeName
from robustness.analysis.study import Analysis
from robustness.analysis.verdicts import Verdict
from robustness.analysis.wording import counted, listing, p_phrase
from robustness.names import NOISE_CAVEATS
from robustness.render.formats.document import Paragraph, Tone
from robustness.render.formats.numbers import number
from robustness.render.formats.terminal import shortened

_TOLD, _PARTIAL = "*", "~"
_SIGHTS = {
    Purpose.GAIN: "a gain of {} from a mitigation",
    Purpose.MODEL: "a gap of {} between plain models",
    Purpose.OTHER: "a gap of {} between two recipes",
}


def board_title(board: Leaderboard) -> str:
    rates = f" ({', '.join(f'{rate:g}' for rate in board.rates)})" if board.rates else ""
    return f"{board.noise} noise{rates}" + (f" with {listing(board.extra)}" if board.extra else "")


def marked(entry: BoardEntry, width: int = 200) -> str:
    marks = _TOLD * entry.told_the_rate + _PARTIAL * entry.partial
    return shortened(str(entry.recipe), width - len(marks)) + marks


def mark_notes(boards: Sequence[Leaderboard]) -> Iterator[str]:
    entries = [entry for board in boards for entry in board.entries]
    if any(entry.told_the_rate for entry in entries):
        yield f"{_TOLD} Told the true noise rate, so never recommended."
    if any(entry.partial for entry in entries):
        yield f"{_PARTIAL} Ran on fewer cells; its means are adjusted for how hard those were."
    thin = [
        (e, board) for board in boards for e in board.entries if 2 * e.datasets < board.datasets
    ]
    if thin:
        names = dict.fromkeys(f"{e.recipe} ({e.datasets} of {board.datasets})" for e, board in thin)
        yield f"Placed from under half of the datasets, so only roughly: {listing(names, 1)}."


def leading_entries(
    board: Leaderboard, count: int, chosen: RecipeName | None
) -> list[tuple[int, BoardEntry]]:
    """The first few with their places, and then the chosen recipe and the newcomers."""
    return [
        (place, entry)
        for place, entry in enumerate(board.entries, start=1)
        if place <= count or entry.newcomer or entry.recipe == chosen
    ]


def chosen_recipe(board: Leaderboard) -> RecipeName | None:
    """Only a checked recommendation is marked."""
    advice = recommend(board)
    return advice.lead.first if advice and advice.lead.verdict is Verdict.RANKED else None


def answers(boards: Sequence[Leaderboard], score: str) -> list[Paragraph]:
    """What to use under each kind of noise. Checked leads come first, and like answers merge."""
    if not boards:
        return [Paragraph("No noise condition has results to rank.", "neutral")]
    where: dict[tuple[str, Tone], list[str]] = defaultdict(list)
    for board in boards:
        advice = recommend(board)
        text, tone = _advice(advice, score) if advice else _no_advice(board)
        if advice and board.noise in NOISE_CAVEATS:
            text += f" {NOISE_CAVEATS[board.noise]}"
        where[text, tone].append(board_title(board))
    order: list[Tone] = ["good", "warning", "bad", "neutral"]
    return [
        Paragraph(f"Under {listing(where[text, tone], 12)}, {text}", tone)
        for text, tone in sorted(where, key=lambda each: order.index(each[1]))
    ]


def certainty(analysis: Analysis, boards: Sequence[Leaderboard]) -> list[str]:
    """The error rate, how small a gap could be seen, and what the tuning's draw leaves open."""
    sentences = []
    if sight := _sight(boards, of_newcomers=False):
        sentences.append(
            f"All leads together have an error rate of 5%. A typical comparison would find {sight} "
            "four times in five, before the checks; smaller ones may be missed."
        )
    if sight := _sight(boards, of_newcomers=True):
        sentences.append(f"Newcomers' leads have a further 5%, and would show {sight}.")
    if sentences and analysis.results.one_draw:
        sentences.append(
            "Tuning used one draw of candidates throughout. Leads between models allow for the "
            "luck that a draw usually brings. Whether another draw would change a mitigation's "
            "gain, a stated claim or ranking.csv is unchecked."
        )
    return sentences


def doubts(lead: RecipeLead) -> str:
    return "; ".join(map(str, lead.doubts))


def _sight(boards: Sequence[Leaderboard], of_newcomers: bool) -> str:
    found = {}
    for purpose, phrase in _SIGHTS.items():
        gaps = [board.detectable(purpose, of_newcomers) for board in boards]
        if gaps := [gap for gap in gaps if not math.isnan(gap)]:
            found[purpose] = phrase.format(number(median(gaps)))
    planned = [phrase for purpose, phrase in found.items() if purpose is not Purpose.OTHER]
    return " or ".join(planned or found.values())


def _advice(advice: Recommendation, score: str) -> tuple[str, Tone]:
    lead, gap = advice.lead, advice.lead.gap
    text = (
        f"use {lead.first}: it gains {number(gap.mean)} {score} over {lead.second} (95% interval "
        f"{number(gap.low)} to {number(gap.high)}, ahead on {lead.wins} of "
        f"{counted(lead.rows, lead.noun)}, adjusted {p_phrase(lead.p)})"
    )
    level = f" It was not told apart from {listing(advice.level_with, 2)}." * bool(
        advice.level_with
    )
    if lead.verdict is Verdict.RANKED:
        return f"{text}, and every check passed.{level}", "good"
    unchecked = listing(check.name for check in lead.doubts)
    return f"tentatively {text}, but was not checked for {unchecked}.{level}", "warning"


def _no_advice(board: Leaderboard) -> tuple[str, Tone]:
    if board.incomplete:
        return f"the results are INCOMPLETE: {board.incomplete}.", "bad"
    if len(board.entries) == 1 and not board.leads:
        [entry] = board.entries
        return f"only {entry.recipe} ran. It loses {number(entry.degradation)}.", "neutral"
    obstacles = [lead.obstacle for lead in board.leads if lead.obstacle]
    if obstacles and len(obstacles) == len(board.leads):
        outcome, reason = max(obstacles, key=lambda each: each.outcome.gravity)
        tone: Tone = "neutral" if outcome.verdict is Verdict.NOT_CHECKED else "bad"
        return f"nothing was tested: {reason}.", tone
    if poor := passed_over(board):
        return (
            f"no recipe is recommended. {poor.first} has a lead, but on clean labels its model is "
            f"{number(-poor.clean_gap)} behind that of {poor.second}, and under noise only "
            f"{number(poor.gap.mean)} ahead."
        ), "warning"
    stopped = [lead for lead in board.leads if lead.significant and lead.doubts]
    if stopped and not any(lead.verdict is Verdict.RANKED for lead in board.leads):
        lead = min(stopped, key=lambda each: each.p)
        return f"no recipe is recommended. {lead} is {lead.verdict}: {doubts(lead)}.", "warning"
    return "no recipe has a lead that would recommend it.", "neutral"
