"""The significance test and the confound checks, for the pytest cases and the reports alike."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from robustness.analysis import verdicts
from robustness.analysis.comparison import FRIEDMAN, Comparison
from robustness.analysis.contest import Contest
from robustness.analysis.panel import Panel
from robustness.analysis.statistics import ALPHA, rounded
from robustness.analysis.verdicts import SIGNIFICANCE, Check, Judgement, Outcome, Subject
from robustness.analysis.wording import claimed_pair, counted, p_phrase
from robustness.study.study import Claim, Study

Couple = tuple[str, str]


class Finding(NamedTuple):
    outcome: Outcome
    reason: str
    #: How comfortably a pair passes; the least is the one to show.
    margin: float = 0.0


@dataclass(frozen=True)
class _Case:
    contest: Contest
    damage: Comparison
    scores: Comparison
    #: The pairs that would be asserted.
    pairs: list[Couple]
    #: The leader against each contender that it is not asserted to beat.
    rivals: list[Couple]

    def score_gap(self, first: str, second: str) -> float:
        return float(rounded(self.scores.means[first] - self.scores.means[second]))


def judge(study: Study, contest: Contest, subject: Subject) -> Judgement:
    names, claim = verdicts.check_names(study), subject.claim

    def throughout(finding: Finding) -> Judgement:
        return Judgement(subject, [], {name: Check(name, *finding[:2]) for name in names})

    if obstacle := _obstacle(contest.panel, claim):
        return throughout(obstacle)
    damage, scores = contest.on("degradation"), contest.on("score")
    if damage is None or scores is None:
        return throughout(
            Finding(Outcome.CANNOT_APPLY, "the study has no clean results to measure from")
        )
    if damage.untested:
        return throughout(Finding(Outcome.CANNOT_APPLY, damage.untested))

    rivals: list[Couple] = []
    if claim:
        pairs = [claimed_pair(claim)]
        significance = _claim_is_significant(damage, claim)
    elif not damage.significant:
        return throughout(Finding(Outcome.NOT_NEEDED, _null_result(damage)))
    else:
        claims = [each for each in study.claims if each.condition == subject.condition]
        stated = [claimed_pair(each) for each in claims]
        found = [(pair.first, pair.second) for pair in damage.significant]
        if not (pairs := [pair for pair in found if pair not in stated]):
            return throughout(
                Finding(Outcome.NOT_NEEDED, "every significant pair is a stated claim")
            )
        leader, *others = damage.order
        rivals = [(leader, other) for other in others if (leader, other) not in found]
        significance = Finding(Outcome.PASSED, damage.statement)

    case = _Case(contest, damage, scores, pairs, rivals)
    checks = {SIGNIFICANCE: Check(SIGNIFICANCE, *significance[:2])}
    checks |= {name: _summed_up(name, _CHECKS[name](case)) for name in names[1:]}
    return Judgement(subject, pairs, checks)


def _obstacle(panel: Panel, claim: Claim | None = None) -> Finding | None:
    for name in claimed_pair(claim) if claim else ():
        if name not in panel.planned_columns:
            reason = panel.left_out.get(name, "the study does not run it under this condition")
            return Finding(Outcome.CANNOT_APPLY, f"{name} is left out: {reason}")
    if panel.broken:
        return Finding(Outcome.INCOMPLETE, panel.gap)
    if panel.unpaired:
        return Finding(Outcome.UNPAIRED, panel.gap)
    if panel.deselected:
        return Finding(Outcome.DESELECTED, panel.gap)
    return None if panel.complete else Finding(Outcome.CANNOT_APPLY, panel.gap)


def _summed_up(name: str, findings: Iterable[Finding]) -> Check:
    """The gravest outcome over the pairs, with its reasons."""
    ordered = sorted(findings, key=lambda each: (-each.outcome.gravity, each.margin))
    outcome = ordered[0].outcome
    reasons = list(dict.fromkeys(each.reason for each in ordered if each.outcome is outcome))
    if outcome is Outcome.PASSED and len(reasons) > 1:
        return Check(name, outcome, f"{reasons[0]} (the closest of {len(reasons)} pairs)")
    more = [f"and {len(reasons) - 3} more"] if len(reasons) > 3 else []
    return Check(name, outcome, "; ".join([*reasons[:3], *more]))


def _null_result(damage: Comparison) -> str:
    if damage.all_tie:
        return "every contender has exactly the same degradation"
    first, last = damage.order[0], damage.order[-1]
    statement = damage.statement
    if damage.p < ALPHA:
        statement += ", but Nemenyi separates no pair"
    elif math.isnan(damage.p):
        statement += ", as the gap is the same under every seed"
    return (
        f"{statement}; {first}'s lead over {last} is {damage.pair(first, last).effect.difference}"
    )


def _claim_is_significant(damage: Comparison, claim: Claim) -> Finding:
    pair = damage.pair(*claimed_pair(claim))
    if damage.test != FRIEDMAN:
        figures = f"{damage.test} {p_phrase(pair.effect.p_holm)}"
    else:
        figures = (
            f"{damage.statement}, rank gap {pair.rank_gap:.2f} against a critical difference of "
            f"{damage.critical_difference:.2f}"
        )
    lead = f"{pair.first}'s lead over {pair.second} is {pair.effect.difference}"
    if not pair.significant:
        return Finding(Outcome.FAILED, f"not significant: {figures}; {lead}")
    if (pair.first, pair.second) != claimed_pair(claim):
        return Finding(Outcome.FAILED, f"significant the other way: {figures}; {lead}")
    return Finding(Outcome.PASSED, figures)


def _capacity(case: _Case) -> Iterable[Finding]:
    """A model that loses little only because it starts low is not the one to choose."""
    floor = case.contest.noise_floor
    for first, second in [*case.pairs, *case.rivals]:
        gap = case.score_gap(first, second)
        figures = f"{first} scores {abs(gap):.3f} {'below' if gap < 0 else 'above'} {second}"
        if gap >= 0:
            outcome, rest = Outcome.PASSED, " under noise"
        elif math.isnan(floor):
            outcome, rest = Outcome.CANNOT_APPLY, ", and one seed cannot tell if that is a tie"
        elif -gap < rounded(floor):
            outcome, rest = Outcome.PASSED, f", a tie within the floor of {floor:.3f}"
        else:
            outcome, rest = Outcome.FAILED, f" under noise, beyond the floor of {floor:.3f}"
        yield Finding(outcome, figures + rest, gap)


def _default_parameters(case: _Case) -> Iterable[Finding]:
    """A lead that only the tuned models show belongs to the tuning."""
    for first, second in case.pairs:
        arm = case.contest.default_arm(first, second)
        sample = arm.sample("degradation")
        if len(arm.planned_columns) < 2:
            whom = f"both {first} and {second}" if arm.planned_columns else "this condition"
            yield Finding(Outcome.CANNOT_APPLY, f"no default-parameter arm runs {whom}")
        elif obstacle := _obstacle(arm):
            yield obstacle
        elif sample:
            lead = float(rounded((sample.column(second) - sample.column(first)).mean()))
            where = counted(len(sample.blocks), arm.block_noun)
            figures = f"untuned on {where}, {_loses(first, lead, second)}"
            yield Finding(Outcome.PASSED if lead > 0 else Outcome.FAILED, figures, lead)


def _noise_floor(case: _Case) -> Iterable[Finding]:
    """Judges the size of the gap. Its sign is the capacity check's business."""
    floor = case.contest.noise_floor
    if math.isnan(floor):
        yield Finding(Outcome.CANNOT_APPLY, "one seed gives no estimate of seed noise")
        return
    for first, second in case.pairs:
        gap = abs(case.score_gap(first, second))
        clears = gap > rounded(floor)
        digits = 4 if round(gap, 3) == round(floor, 3) else 3
        figures = (
            f"{first} and {second} score {gap:.{digits}f} apart, "
            f"{'above' if clears else 'within'} the floor of {floor:.{digits}f}"
        )
        yield Finding(Outcome.PASSED if clears else Outcome.FAILED, figures, gap)


def _dataset_selection(case: _Case) -> Iterable[Finding]:
    """The least favourable block to leave out decides."""
    sample = case.damage.sample
    if len(sample.blocks) == 1:
        yield Finding(Outcome.CANNOT_APPLY, f"there is only one {case.contest.panel.block_noun}")
        return
    for first, second in [*case.pairs, *case.rivals]:
        leads = sample.column(second) - sample.column(first)
        without = rounded((leads.sum() - leads) / (len(leads) - 1))
        block, lead = sample.blocks[int(without.argmin())], float(without.min())
        # A leader may share the best mean with a contender that it is not said to beat.
        keeps = lead > 0 or (lead == 0 and (first, second) in case.rivals)
        figures = f"without {block}, {_loses(first, lead, second, 'still ')}"
        yield Finding(Outcome.PASSED if keeps else Outcome.FAILED, figures, lead)


def _loses(first: str, lead: float, second: str, still: str = "") -> str:
    if lead == 0:
        return f"{first} loses as much as {second}"
    amount = f"{abs(lead):.{3 if abs(lead) >= 0.001 else 4}f}"
    loses = f"{still}loses {amount} less" if lead > 0 else f"loses {amount} more"
    return f"{first} {loses} than {second}"


_CHECKS: dict[str, Callable[[_Case], Iterable[Finding]]] = {
    verdicts.CAPACITY: _capacity,
    verdicts.DEFAULT_PARAMETERS: _default_parameters,
    verdicts.NOISE_FLOOR: _noise_floor,
    verdicts.DATASET_SELECTION: _dataset_selection,
}
