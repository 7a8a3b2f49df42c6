"""Which recipe of a leaderboard to use. Advice rests on one of its leads, never on its order."""

from collections.abc import Collection
from dataclasses import dataclass

from robustness.analysis.leaderboard import Leaderboard, RecipeLead
from robustness.analysis.results import RecipeName
from robustness.analysis.verdicts import Verdict


@dataclass(frozen=True)
class Recommendation:
    #: Its `first` is the recipe to use. It is tentative unless its verdict is "ranked".
    lead: RecipeLead
    #: The recipes that it was not shown to beat, but for those told the rate; best first.
    level_with: list[RecipeName]


def recommend(board: Leaderboard) -> Recommendation | None:
    """The best-scoring recipe that nothing beats, and that has a lead to show for itself.

    A mitigation must lead its own plain model or the best one, and score above that. Otherwise
    the best plain model is taken, if it leads anything but a newcomer: adding a weak model must
    not make advice. A recipe that is told the true rate is passed over, and so is one that starts
    poor.
    """
    if board.incomplete:
        return None
    untold, leads = _without_the_told(board)
    poor = {lead.first for lead in leads if lead.starts_poor}
    order = [recipe for recipe in untold if recipe not in poor]
    standing = list(filter(_stands, leads))
    beaten = {lead.second for lead in standing if lead.first not in poor}
    plain = next((recipe for recipe in order if recipe == recipe.plain), None)
    candidates = order[: order.index(plain) + 1] if plain else order
    newcomers = {entry.recipe for entry in board.entries if entry.newcomer}
    established = [recipe for recipe in order if recipe not in newcomers]
    if board.extra:
        # Its recipes differ in what they are given. The weakest can have the steadiest lead.
        candidates = order[:1]
    for verdict in _STANDING:
        for recipe in (each for each in candidates if each not in beaten):
            rivals = established if recipe == plain else [recipe.plain, plain]
            if lead := _first_lead(board, recipe, rivals, verdict):
                behind = {each.second for each in standing if each.first == recipe}
                return Recommendation(lead, [r for r in untold if r not in {recipe, *behind}])
    return None


def passed_over(board: Leaderboard) -> RecipeLead | None:
    """Where the best recipe with a lead that stands starts poor, the comparison that shows it."""
    untold, leads = _without_the_told(board)
    leaders = {lead.first for lead in leads if _stands(lead)}
    best = next((recipe for recipe in untold if recipe in leaders), None)
    return next((lead for lead in leads if lead.first == best and lead.starts_poor), None)


_STANDING = (Verdict.RANKED, Verdict.NOT_CHECKED)


def _stands(lead: RecipeLead) -> bool:
    return lead.significant and lead.verdict in _STANDING


def _without_the_told(board: Leaderboard) -> tuple[list[RecipeName], list[RecipeLead]]:
    """The recipes that are not told the true rate, best first, and the leads among them."""
    told = {entry.recipe for entry in board.entries if entry.told_the_rate}
    untold = [entry.recipe for entry in board.entries if entry.recipe not in told]
    return untold, [lead for lead in board.leads if not {lead.first, lead.second} & told]


def _first_lead(
    board: Leaderboard, recipe: RecipeName, rivals: Collection[RecipeName | None], verdict: Verdict
) -> RecipeLead | None:
    leads = (board.lead(recipe, rival) for rival in rivals if rival)
    return next((e for e in leads if e and e.significant and e.verdict is verdict), None)
