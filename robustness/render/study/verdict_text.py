"""What the terminal and the pages both say of the paper's rule, and of the study as a whole."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from robustness.analysis import setting
from robustness.analysis.design import describe_absent
from robustness.analysis.ranking import Ranking, describe_pairs
from robustness.analysis.results import Result
from robustness.analysis.study import Analysis
from robustness.analysis.verdicts import Assessment, Check, Outcome, Verdict
from robustness.analysis.wording import (
    claimed_pair,
    counted,
    describe_conditions,
    listing,
)
from robustness.study.cell import Condition

NOT_CONFIRMED = "not confirmed"


def contender_noun(analysis: Analysis) -> str:
    return "model" if analysis.study.compares == "model" else "method"


def ranking_verdict(analysis: Analysis, ranking: Ranking) -> str:
    unconfirmed = ranking.verdict is Verdict.RANKED and ranking.condition not in analysis.confirmed
    return NOT_CONFIRMED if unconfirmed else ranking.verdict


def more_robust(analysis: Analysis, conditions: Sequence[Condition]) -> list[str]:
    """A sentence for each set of confirmed pairs."""
    groups: dict[str, list[Condition]] = defaultdict(list)
    for condition, pairs in analysis.confirmed.items():
        if condition in conditions:
            groups[describe_pairs(pairs, "is more robust than")].append(condition)
    return [f"Under {describe_conditions(where)}: {pairs}." for pairs, where in groups.items()]


def failed_claims(rankings: Sequence[Ranking]) -> list[Assessment]:
    return [
        each
        for ranking in rankings
        for each in ranking.claims
        if each.holds is False and each.hypothesis.claim and each.hypothesis.claim.held
    ]


def extent(analysis: Analysis) -> str:
    cells, statuses = analysis.study.cells, Counter(each.status for each in analysis.results.all)
    sizes = [
        counted(len({cell.dataset for cell in cells}), "dataset"),
        counted(len({cell.seed for cell in cells}), "seed"),
        f"{statuses['ok']:,} of {counted(len(cells), 'cell')} finished",
    ]
    if skipped := statuses["skipped"]:
        sizes.append(f"{skipped:,} skipped")
    return ", ".join(sizes)


def examined(ranking: Ranking) -> Iterator[tuple[str, list[Check]]]:
    """The checks that have something to show, after the pairs that they are about."""
    for each in ranking.assessments:
        if claim := each.hypothesis.claim:
            yield f"claim: {describe_pairs([claimed_pair(claim)], 'vs')}", each.distinct_checks
        elif each.pairs:
            yield describe_pairs(each.pairs, "vs"), each.distinct_checks
        elif not ranking.claims and each.deciding[0].outcome is not Outcome.NOT_NEEDED:
            yield "", each.distinct_checks


def claim_figures(analysis: Analysis, assessment: Assessment) -> str:
    claim = assessment.hypothesis.claim
    confirmed = analysis.confirmed.get(assessment.hypothesis.condition, [])
    if claim and assessment.holds and claimed_pair(claim) not in confirmed:
        return f"{assessment.reason}; {NOT_CONFIRMED} at this report's error rate"
    return assessment.reason


def claim_status(assessment: Assessment) -> str:
    claim, holds = assessment.hypothesis.claim, assessment.holds
    status = {
        True: "holds by the paper's rule",
        False: "does not hold",
        None: str(assessment.verdict),
    }[holds]
    if claim and not claim.held:
        status += ", as recorded" if holds is False else " (recorded: not held)"
    return status


def warnings(analysis: Analysis, rankings: Sequence[Ranking]) -> list[str]:
    """What must be read with the verdicts, each said once."""
    results = analysis.results
    shown = [ranking for ranking in rankings if ranking.damage]
    notes = []
    if broken := [each for each in results.all if each.status in ("failed", "missing")]:
        notes.append(describe_absent(broken))
    caveats: dict[str, list[Condition]] = defaultdict(list)
    for ranking in shown:
        for caveat in ranking.caveats:
            caveats[caveat].append(ranking.condition)
    for caveat, where in caveats.items():
        everywhere = len(where) == len(shown)
        notes.append(caveat if everywhere else f"{describe_conditions(where)}: {caveat}")
    notes += dict.fromkeys(_shared_draws(analysis, {ranking.condition for ranking in shown}))
    for condition, shares in setting.missed_rates(results).items():
        found = listing([f"{share:.3f} on {name}" for name, share in shares.items()], 4)
        notes.append(f"{condition} missed its rate: the share really flipped is {found}")
    if stored := setting.from_reference(results):
        notes.append(_origin(stored))
    for library, versions in setting.versions(results.finished).items():
        if len(versions) > 1:
            counts = listing(f"{name} ({counted(n, 'cell')})" for name, n in versions.items())
            notes.append(f"the results mix versions of {library}: {counts}")
    if names := setting.mixed_configs(results):
        notes.append(f"the results mix tuned configs of {listing(names, 3)}; run the study again")
    if models := setting.mixed_devices(results):
        notes.append(
            f"cells of {listing(models)} on one dataset come from a CPU and a GPU, which can "
            "explain small gaps between them"
        )
    for name, facts in setting.datasets(results).items():
        notes += [f"{name}: {warning.rstrip('.')}" for warning in facts.warnings]
    return notes


def _origin(stored: Sequence[Result]) -> str:
    models = listing(dict.fromkeys(result.cell.model for result in stored))
    versions = (f"{name} {' or '.join(found)}" for name, found in setting.versions(stored).items())
    return (
        f"{counted(len(stored), 'cell')} of {models} are stored results of the reference "
        f"{stored[0].record.provenance.reference!r}, made with {listing(versions, 12)}"
    )


def _shared_draws(analysis: Analysis, shown: set[Condition]) -> Iterator[str]:
    for (first, second), blocks in setting.shared_draws(analysis.results).items():
        if {first, second} <= shown:
            names = (first.noise, second.noise) if first.rate == second.rate else (first, second)
            yield (
                f"{listing(names)} noise gave the same labels on {listing(blocks, 4)}, so their "
                "results are not independent evidence"
            )
