"""The significance test and the confound checks, for the pytest cases and the reports alike."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from robustness.analysis import verdicts
from robustness.analysis.comparison import FRIEDMAN, Comparison
from robustness.analysis.design import BlockDesign
from robustness.analysis.experiment import Experiment
from robustness.analysis.statistics import Floats, rounded
from robustness.analysis.verdicts import (
    ALPHA,
    Assessment,
    Check,
    Hypothesis,
    Lead,
    Obstacle,
    Outcome,
)
from robustness.analysis.wording import claimed_pair, counted, p_phrase
from robustness.study.study import Claim, Study


class _Ruling(NamedTuple):
    outcome: Outcome
    reason: str
    #: How comfortably a pair passes; the least is the one to show.
    margin: float = 0.0


def assess(study: Study, experiment: Experiment, hypothesis: Hypothesis) -> Assessment:
    names, claim = verdicts.check_names(study), hypothesis.claim

    def throughout(outcome: Outcome, reason: str) -> Assessment:
        return Assessment(hypothesis, [], {name: Check(name, outcome, reason) for name in names})

    if obstacle := _left_out(experiment.design, claim) or experiment.design.obstacle:
        return throughout(*obstacle)
    if (damage := experiment.on("degradation")) is None:
        return throughout(Outcome.CANNOT_APPLY, "the study has no clean results to measure from")
    if damage.untested:
        return throughout(Outcome.CANNOT_APPLY, damage.untested)
    if claim:
        pairs, rivals = [claimed_pair(claim)], []
    elif not damage.significant:
        return throughout(Outcome.NOT_NEEDED, _null_result(damage))
    else:
        stated = [claimed_pair(c) for c in study.claims if c.condition == hypothesis.condition]
        found = [(pair.first, pair.second) for pair in damage.significant]
        if not (pairs := [pair for pair in found if pair not in stated]):
            return throughout(Outcome.NOT_NEEDED, "every significant pair is a stated claim")
        leader, *others = damage.order
        rivals = [(leader, other) for other in others if (leader, other) not in found]

    leads = [_lead(experiment, *pair, asserted=pair in pairs) for pair in [*pairs, *rivals]]
    checks = {name: _check(name, experiment, leads) for name in names}
    if not claim:
        checks[names[0]] = replace(checks[names[0]], reason=damage.statement)
    return Assessment(hypothesis, pairs, checks)


def _lead(experiment: Experiment, first: str, second: str, asserted: bool) -> Lead:
    damage, scores = experiment.degradation, experiment.on("score")
    assert scores
    p, threshold = damage.p, damage.critical_difference
    rank_gap = damage.mean_ranks[second] - damage.mean_ranks[first]
    if damage.test != FRIEDMAN:
        p, threshold = damage.pair(first, second).effect.p_holm, 0.0
        rank_gap = damage.order.index(second) - damage.order.index(first)
    arm = experiment.default_arm(first, second)
    untuned = arm.sample("degradation") if len(arm.columns) == 2 else None
    return Lead(
        *(first, second, asserted, p, rank_gap, threshold),
        score_gap=float(rounded(scores.means[first] - scores.means[second])),
        noise_floor=float(rounded(experiment.noise_floor)),
        untuned_gap=float(rounded(untuned.gaps(first, second).mean())) if untuned else math.nan,
        least_gap=float(_gaps_without_each_block(damage, first, second).min()),
    )


def _gaps_without_each_block(damage: Comparison, first: str, second: str) -> Floats:
    gaps, others = damage.sample.gaps(first, second), len(damage.sample.blocks) - 1
    return rounded((gaps.sum() - gaps) / (others or math.nan))


def _left_out(design: BlockDesign, claim: Claim | None) -> Obstacle | None:
    for name in claimed_pair(claim) if claim else ():
        if name not in design.planned_columns:
            reason = design.left_out.get(name, "the study does not run it under this condition")
            return Obstacle(Outcome.CANNOT_APPLY, f"{name} is left out: {reason}")
    return None


def _check(name: str, experiment: Experiment, leads: Sequence[Lead]) -> Check:
    """The gravest outcome over the pairs, with its reasons."""
    covers_rivals = name in (verdicts.CAPACITY, verdicts.DATASET_SELECTION)
    ruled = [(_RULES[name](experiment, x), x) for x in leads if x.asserted or covers_rivals]
    ruled.sort(key=lambda each: (-each[0].outcome.gravity, each[0].margin))
    outcome = ruled[0][0].outcome
    shown = [replace(lead, figures=ruling.reason) for ruling, lead in ruled]
    reasons = list(dict.fromkeys(each.reason for each, _ in ruled if each.outcome is outcome))
    if outcome is Outcome.PASSED and len(reasons) > 1:
        return Check(name, outcome, f"{reasons[0]} (the closest of {len(reasons)} pairs)", shown)
    more = [f"and {len(reasons) - 3} more"] if len(reasons) > 3 else []
    return Check(name, outcome, "; ".join([*reasons[:3], *more]), shown)


def _null_result(damage: Comparison) -> str:
    if damage.all_tie:
        return "every contender has exactly the same degradation"
    first, last = damage.order[0], damage.order[-1]
    statement = damage.statement
    if damage.p < ALPHA:
        statement += ", but Nemenyi separates no pair"
    elif math.isnan(damage.p):
        statement += ", as the gap is the same under every seed"
    return f"{statement}; {first} vs {last}: {damage.pair(first, last).effect.difference}"


def _significance(experiment: Experiment, lead: Lead) -> _Ruling:
    damage = experiment.degradation
    pair = damage.pair(lead.first, lead.second)
    figures = f"{damage.test} {p_phrase(lead.p)}"
    if damage.test == FRIEDMAN:
        figures += (
            f", rank gap {pair.rank_gap:.2f} against a critical difference of "
            f"{lead.critical_difference:.2f}"
        )
    if pair.significant and pair.first == lead.first:
        return _Ruling(Outcome.PASSED, figures)
    fault = "significant the other way" if pair.significant else "not significant"
    effect = f"{pair.first} vs {pair.second}: {pair.effect.difference}"
    return _Ruling(Outcome.FAILED, f"{fault}: {figures}; {effect}")


def _capacity(_: Experiment, lead: Lead) -> _Ruling:
    """A model that loses little only because it starts low is not the one to choose."""
    gap, floor = lead.score_gap, lead.noise_floor
    figures = f"{_versus(lead, gap)} in noisy score"
    if gap >= 0:
        outcome, rest = Outcome.PASSED, ""
    elif math.isnan(floor):
        outcome, rest = Outcome.CANNOT_APPLY, ", and one seed cannot tell if that is a tie"
    elif -gap < floor:
        outcome, rest = Outcome.PASSED, f", a tie within the floor of {floor:.3f}"
    else:
        outcome, rest = Outcome.FAILED, f", beyond the floor of {floor:.3f}"
    return _Ruling(outcome, figures + rest, gap)


def _default_parameters(experiment: Experiment, lead: Lead) -> _Ruling:
    """A lead that only the tuned models show belongs to the tuning."""
    first, second, gap = lead.first, lead.second, lead.untuned_gap
    arm = experiment.default_arm(first, second)
    if len(arm.planned_columns) < 2:
        whom = f"both {first} and {second}" if arm.planned_columns else "this condition"
        return _Ruling(Outcome.CANNOT_APPLY, f"no default-parameter arm runs {whom}")
    if arm.obstacle:
        return _Ruling(*arm.obstacle)
    figures = f"untuned on {counted(len(arm.rows), arm.block_noun)}, {_versus(lead, gap)}"
    return _Ruling(Outcome.PASSED if gap > 0 else Outcome.FAILED, figures, gap)


def _noise_floor(_: Experiment, lead: Lead) -> _Ruling:
    """Tests the size of the gap. Its sign is the capacity check's business."""
    gap, floor = abs(lead.score_gap), lead.noise_floor
    if math.isnan(floor):
        return _Ruling(Outcome.CANNOT_APPLY, verdicts.ONE_SEED)
    digits = 4 if round(gap, 3) == round(floor, 3) else 3
    figures = (
        f"{lead.first} and {lead.second} score {gap:.{digits}f} apart, "
        f"{'above' if gap > floor else 'within'} the floor of {floor:.{digits}f}"
    )
    return _Ruling(Outcome.PASSED if gap > floor else Outcome.FAILED, figures, gap)


def _dataset_selection(experiment: Experiment, lead: Lead) -> _Ruling:
    """The least favourable block to leave out decides."""
    damage, gap = experiment.degradation, lead.least_gap
    if math.isnan(gap):
        return _Ruling(Outcome.CANNOT_APPLY, f"there is only one {experiment.design.block_noun}")
    block = damage.sample.blocks[_gaps_without_each_block(damage, lead.first, lead.second).argmin()]
    # A leader may share the best mean with a contender that it is not said to beat.
    keeps = gap > 0 or (gap == 0 and not lead.asserted)
    figures = f"without {block}, {_versus(lead, gap)}"
    return _Ruling(Outcome.PASSED if keeps else Outcome.FAILED, figures, gap)


def _versus(lead: Lead, gap: float) -> str:
    """A figure, which favours the first if it is positive. Only a verdict may say more."""
    return f"{lead.first} vs {lead.second} is {gap:+z.{3 if abs(gap) >= 0.001 else 4}f}"


_RULES: dict[str, Callable[[Experiment, Lead], _Ruling]] = {
    verdicts.SIGNIFICANCE: _significance,
    verdicts.CAPACITY: _capacity,
    verdicts.DEFAULT_PARAMETERS: _default_parameters,
    verdicts.NOISE_FLOOR: _noise_floor,
    verdicts.DATASET_SELECTION: _dataset_selection,
}
