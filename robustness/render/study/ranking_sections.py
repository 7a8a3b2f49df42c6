"""The paper's rule, condition by condition: rankings, their checks and each dataset's results."""

from collections.abc import Iterator, Mapping, Sequence

from robustness.analysis.comparison import FRIEDMAN, Comparison, Effect
from robustness.analysis.ranking import Ranking, describe_pairs
from robustness.analysis.statistics import ALPHA
from robustness.analysis.study import Analysis
from robustness.analysis.verdicts import Outcome, Verdict
from robustness.render.formats.document import Block, Chapter, Paragraph, Styled, TextTable, Tone
from robustness.render.formats.numbers import interval, number, p_value, signed
from robustness.render.study import charts, verdict_text
from robustness.render.study.rank_diagram import critical_difference
from robustness.render.study.verdict_text import contender_noun

DESCRIPTIVE, EXPLORATORY = "descriptive", "exploratory"

_TONES: dict[str, Tone] = {
    **dict.fromkeys((Verdict.RANKED, Outcome.PASSED), "good"),
    **dict.fromkeys((Verdict.INCOMPLETE, Verdict.NOT_COMPARABLE, Outcome.FAILED), "bad"),
    Verdict.WITHHELD: "warning",
}

Cells = list[str | Styled]


def badge(outcome: str, text: str = "") -> Styled:
    """For a verdict, or the outcome of a check."""
    return Styled(text or outcome, _TONES.get(outcome, "neutral"))


def claims_sections(analysis: Analysis, rankings: Sequence[Ranking]) -> Iterator[Chapter]:
    rows: list[Cells] = [
        [
            *(str(each.hypothesis.claim), badge(each.verdict, verdict_text.claim_status(each))),
            verdict_text.claim_figures(analysis, each),
        ]
        for ranking in rankings
        for each in ranking.claims
    ]
    if rows:
        caption = "The paper's rule tests each claim alone, at 5%."
        yield Chapter("Stated claims", [TextTable(["Claim", "Outcome", "Figures"], rows, caption)])


def rankings_section(analysis: Analysis, rankings: Sequence[Ranking]) -> Chapter:
    score = analysis.study.score_name
    introduction = (
        f"The paper's rule ranks {contender_noun(analysis)}s by the {score} that they lose, in "
        "each condition alone: Friedman, then Nemenyi. Two contenders take Wilcoxon's test, "
        "and a single set of labels the corrected t-test. ranking.csv has its verdicts. Here, one "
        "that does not also pass at this report's error rate reads "
        f'"{verdict_text.NOT_CONFIRMED}".'
    )
    blocks: list[Block] = [Paragraph(introduction), charts.degradation_curves(rankings, score)]
    blocks.append(_tests_table(analysis, rankings))
    if diagrams := list(_rank_diagrams(rankings, score)):
        blocks.append(Chapter("Mean ranks, where Friedman's test rejects", diagrams, folded=True))
    if pairs := {str(r.condition): r.damage for r in rankings if r.damage and r.damage.p < ALPHA}:
        title = "Pairs, where the test on degradation rejects"
        blocks.append(Chapter(title, [pair_table(pairs)], folded=True))
    return Chapter("Rankings by degradation", blocks)


def ranking_table(analysis: Analysis, rankings: Sequence[Ranking]) -> TextTable:
    score, rows = analysis.study.score_name, []
    for ranking in rankings:
        damage, scores = ranking.damage, ranking.scores
        if not damage or not scores:
            continue
        confirmed = analysis.confirmed.get(ranking.condition, [])
        for place, name in enumerate(damage.order):
            loss = damage.sample.estimate(name)
            row: Cells = [
                "" if place else str(ranking.condition),
                name,
                number(loss.mean),
                interval(loss.low, loss.high),
                number(damage.mean_ranks[name], 2),
                number(scores.means[name]),
                number(scores.mean_ranks[name], 2),
                f"{scores.wins[name]}/{len(scores.sample.blocks)}",
                "" if place else p_value(damage.p),
                "" if place else badge(verdict_text.ranking_verdict(analysis, ranking)),
                ", ".join(second for first, second in confirmed if first == name),
            ]
            rows.append(row)
    columns = ["Condition", contender_noun(analysis).capitalize(), "Degradation", "95% interval"]
    columns += ["Mean rank", score, "Mean rank", "Wins", "p", "Verdict", "Confirmed over"]
    caption = (
        f"The observed order. Wins count the datasets or label sets with the highest noisy "
        f"{score}; p is the test on degradation. Only the last column is a conclusion."
    )
    return TextTable(columns, rows, caption)


def checks_sections(analysis: Analysis, rankings: Sequence[Ranking]) -> Iterator[Chapter]:
    score = analysis.study.score_name
    introduction = (
        f"Capacity: whichever loses less also wins or ties on noisy {score}, and loses less with "
        f"default parameters. Noise floor: the two noisy {score} means lie more than twice the "
        "pooled seed deviation of the clean runs apart. Dataset selection: the gap in mean "
        "degradation survives leaving out any one dataset. A positive gap favours the first."
    )
    rows: list[Cells] = []
    for ranking in rankings:
        for about, checks in verdict_text.examined(ranking):
            tested = ", ".join(filter(None, [str(ranking.condition), about]))
            for place, check in enumerate(checks):
                rows.append(
                    ["" if place else tested, check.name, badge(check.outcome), check.reason]
                )
    blocks: list[Block] = [TextTable(["Hypothesis", "Check", "Outcome", "Figures"], rows)]
    if (arm := _default_arm_table(rankings, score)).rows:
        blocks.append(arm)
    if rows:
        yield Chapter("Confound checks of the rankings", [Paragraph(introduction), *blocks])


def per_dataset_tables(analysis: Analysis, rankings: Sequence[Ranking]) -> Iterator[TextTable]:
    for ranking in rankings:
        if not ranking.damage or not ranking.scores:
            continue
        damage, scores = ranking.damage.sample, ranking.scores.sample
        rows: list[Cells] = []
        for block, losses, kept in zip(
            damage.blocks, damage.by_block, scores.by_block, strict=True
        ):
            cells = [f"{number(loss)} ({number(k)})" for loss, k in zip(losses, kept, strict=True)]
            least = [len(losses) > 1 and number(loss) == number(min(losses)) for loss in losses]
            marked = [
                Styled(cell) if bold else cell for cell, bold in zip(cells, least, strict=True)
            ]
            rows.append([str(block), *marked])
        caption = (
            f"Under {ranking.condition}: degradation (and noisy {analysis.study.score_name}), "
            "averaged over seeds. The least degradation is in bold."
        )
        yield TextTable(
            [ranking.experiment.design.block_noun.capitalize(), *damage.columns], rows, caption
        )


def _rank_diagrams(rankings: Sequence[Ranking], score: str) -> Iterator[Block]:
    for ranking in rankings:
        rejected = {
            metric: each
            for metric, each in (("degradation", ranking.damage), (score, ranking.scores))
            if each and each.test == FRIEDMAN and each.p < ALPHA
        }
        if rejected:
            yield critical_difference(ranking.condition, rejected)


def _tests_table(analysis: Analysis, rankings: Sequence[Ranking]) -> TextTable:
    rows: list[Cells] = [
        [
            str(ranking.condition),
            ", ".join(
                f"{name} {number(damage.means[name])} ({number(damage.mean_ranks[name], 2)})"
                for name in damage.order
            ),
            *map(p_value, (damage.p, ranking.p_holm, scores.p)),
            badge(verdict_text.ranking_verdict(analysis, ranking)),
            describe_pairs(analysis.confirmed.get(ranking.condition, [])),
        ]
        for ranking in rankings
        if (damage := ranking.damage) and (scores := ranking.scores)
    ]
    columns = ["Condition", "Observed degradation (mean rank)", "p", "After Holm"]
    columns += [f"p on {analysis.study.score_name}", "Verdict", "Confirmed"]
    caption = "Holm corrects across all of the study's noisy conditions, whether or not they ran."
    return TextTable(columns, rows, caption).without_blanks()


def pair_table(comparisons: Mapping[str, Comparison]) -> TextTable:
    rows = [
        [
            *("" if place else label, f"{pair.first} vs {pair.second}"),
            *effect_cells(pair.effect)[:3],
            *(p_value(comparison.nemenyi_p(pair)), p_value(pair.effect.p_holm)),
        ]
        for label, comparison in comparisons.items()
        for place, pair in enumerate(comparison.pairs)
    ]
    test = "Wilcoxon" if any(len(c.sample.blocks) > 1 for c in comparisons.values()) else "t-test"
    columns = [
        "Condition",
        "Pair",
        "Gap",
        "95% interval",
        "Ahead on",
        "Nemenyi p",
        f"{test} p, Holm",
    ]
    return TextTable(columns, rows)


def effect_cells(effect: Effect) -> list[str]:
    difference = effect.difference
    return [
        *(signed(difference.mean), interval(difference.low, difference.high)),
        *(f"{effect.wins}/{effect.count}", p_value(effect.p), p_value(effect.p_holm)),
    ]


def _default_arm_table(rankings: Sequence[Ranking], score: str) -> TextTable:
    rows = []
    for ranking in rankings:
        arm = ranking.experiment.default_arm(*ranking.experiment.design.planned_columns)
        if (damage := arm.sample("degradation")) and (scores := arm.sample("score")):
            sides = zip(damage.columns, damage.values.mean(0), scores.values.mean(0), strict=True)
            means = (f"{name} {number(lost)} ({number(kept)})" for name, lost, kept in sides)
            rows.append([str(ranking.condition), str(len(damage.blocks)), ", ".join(means)])
    caption = "The default-parameter arm."
    return TextTable(
        ["Condition", "Sets of labels", f"Degradation (and noisy {score})"], rows, caption
    )
