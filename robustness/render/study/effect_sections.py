"""Mitigations, equivalence, the other metrics, simulated noise, and exploratory analyses."""

from collections.abc import Iterator, Sequence

from robustness.analysis import exploration
from robustness.analysis.equivalence import equivalences
from robustness.analysis.mitigations import Gain
from robustness.analysis.ranking import Ranking
from robustness.analysis.study import Analysis
from robustness.analysis.wording import listing
from robustness.render.formats.document import Block, Chapter, Paragraph, TextTable
from robustness.render.formats.numbers import UNDEFINED, interval, number, p_value, percent, signed
from robustness.render.study import charts
from robustness.render.study.ranking_sections import DESCRIPTIVE, EXPLORATORY, effect_cells
from robustness.render.study.verdict_text import contender_noun

_DIAGNOSTICS = {
    "ece": "Calibration error, from 0.",
    "mislabel_auprc": "Mislabel AUPRC, against the true flips. Chance is the noise rate.",
    "importance_stability": "Importance stability: Spearman's rho with the clean fit.",
}
_UNADJUSTED = (
    "The tests are Wilcoxon's (the corrected t-test on a single set of labels), outside the "
    "report's error rate, so no conclusion rests on them."
)
_EFFECT_COLUMNS = ("95% interval", "Ahead on", "p", "After Holm")


def mitigation_sections(analysis: Analysis) -> Iterator[Chapter]:
    score = analysis.study.score_name
    if usable := [gain for gain in analysis.gains if not gain.upper_bound]:
        text = (
            "Each is paired with the same model, split and noisy labels without it, rate by rate. "
            f"{_UNADJUSTED} Holm corrects within a condition."
        )
        if informed := analysis.results.told_the_rate & {gain.mitigation for gain in usable}:
            text += f" {listing(sorted(informed))} is told the true noise rate, which users lack."
        blocks: list[Block] = [Paragraph(text), charts.mitigation_bars(usable, score)]
        title = "Mitigations" if analysis.study.compares == "model" else "Gains over the baseline"
        yield Chapter(title, [*blocks, _gains(usable, score)], DESCRIPTIVE)
    if bounds := [gain for gain in analysis.gains if gain.upper_bound]:
        text = "These use clean labels on purpose. They are never ranked or recommended."
        yield Chapter("Upper bounds", [Paragraph(text), _gains(bounds, score)], DESCRIPTIVE)


def equivalence_sections(analysis: Analysis) -> Iterator[Chapter]:
    rows = []
    for each in equivalences(analysis):
        worst = max(each.pairs, key=lambda pair: (not pair.shown, pair.p))
        rows.append(
            [
                *(str(each.condition), f"{worst.first} vs {worst.second}", signed(worst.lead.mean)),
                *(interval(worst.lead.low, worst.lead.high), p_value(worst.p)),
                "within the margin" if each.shown else "not shown",
            ]
        )
    if rows:
        text = (
            f"Two one-sided t-tests of whether all mean degradations lie within "
            f"{analysis.study.equivalence_margin:g} of each other. Single datasets may differ by "
            'more, and "not shown" is no evidence of a difference.'
        )
        columns = ["Condition", "Least certain pair", "Gap", "90% interval", "p", "Result"]
        yield Chapter("Equivalence", [Paragraph(text), TextTable(columns, rows)])


def simulation_sections(analysis: Analysis) -> Iterator[Chapter]:
    rows = []
    for each in exploration.simulation_gaps(analysis.results):
        swapped, pairs = each.swapped
        real, simulated = each.real_damage, each.simulated_damage
        orders = [", ".join(sorted(side, key=side.__getitem__)) for side in (real, simulated)]
        rows.append(
            [
                *(str(each.block), each.noise),
                f"{number(each.real_rate)} / {number(each.simulated_rate)}",
                *(number(each.real_mean), number(each.real_mean + each.error.mean)),
                *(signed(each.error.mean), interval(each.error.low, each.error.high)),
                *(orders if pairs else [UNDEFINED] * 2),
                f"{swapped}/{pairs}" if pairs else UNDEFINED,
            ]
        )
    if not rows:
        return
    score = analysis.study.score_name
    text = (
        f"Damage is the {score} lost, averaged over the {contender_noun(analysis)}s "
        "that ran under both. A negative error means that the simulation looks easier than the "
        "real noise is. Orders are as observed, least damaged first, and are not tested."
    )
    columns = ["Label set", "Simulation", "Rate, real / simulated", "Real damage"]
    columns += ["Simulated damage", "Error", "95% interval", "Real order", "Simulated order"]
    table = TextTable([*columns, "Pairs swapped"], rows)
    yield Chapter("Real against simulated noise", [Paragraph(text), table], EXPLORATORY)


def diagnostic_sections(rankings: Sequence[Ranking]) -> Iterator[Chapter]:
    tables: list[Block] = []
    for metric, caption in _DIAGNOSTICS.items():
        found = {str(each.condition): c for each in rankings if (c := each.experiment.on(metric))}
        names = list(dict.fromkeys(name for each in found.values() for name in each.means))
        rows = [
            [
                *(at, *(number(each.means.get(name)) for name in names)),
                p_value(min((pair.effect.p_holm for pair in each.pairs), default=None)),
            ]
            for at, each in found.items()
        ]
        if rows:
            tables.append(TextTable(["Condition", *names, "Least p"], rows, caption))
    if tables:
        text = f"Means, and the least p over pairs after Holm. {_UNADJUSTED}"
        yield Chapter("Other metrics", [Paragraph(text), *tables], EXPLORATORY)


def exploratory_sections(rankings: Sequence[Ranking]) -> Iterator[Chapter]:
    tables = {
        "Binary against multiclass under pair-flip": _by_class_count(rankings),
        "Degradation against class imbalance": _imbalance(rankings),
        "Each dataset by itself": _by_block(rankings),
    }
    if blocks := [Chapter(title, [table]) for title, table in tables.items() if table.rows]:
        yield Chapter("Further analyses", blocks, EXPLORATORY)


def _gains(gains: Sequence[Gain], score: str) -> TextTable:
    rows = [
        [
            *(str(gain.condition), "+".join(filter(None, [gain.model, gain.mitigation]))),
            *(number(gain.score), *effect_cells(gain.effect), percent(gain.recovered)),
        ]
        for gain in gains
    ]
    return TextTable(
        ["Condition", "Recipe", score, "Gain", *_EFFECT_COLUMNS, "Damage recovered"], rows
    )


def _by_class_count(rankings: Sequence[Ranking]) -> TextTable:
    rows = [
        [
            *(str(condition), kind, str(len(each.sample.blocks))),
            ", ".join(f"{name} {number(each.mean_ranks[name], 2)}" for name in each.order),
            each.statement if each.test else each.untested,
        ]
        for condition, kind, each in exploration.by_class_count(r.experiment for r in rankings)
    ]
    caption = "On two classes, pair-flip is symmetric noise."
    return TextTable(
        ["Condition", "Kind", "Datasets", "Mean rank on degradation", "Test"], rows, caption
    )


def _imbalance(rankings: Sequence[Ranking]) -> TextTable:
    rows = [
        [
            *(str(line.condition), str(line.datasets), signed(line.slope.mean)),
            *(interval(line.slope.low, line.slope.high), signed(line.r), p_value(line.p)),
        ]
        for line in exploration.on_imbalance(ranking.experiment for ranking in rankings)
    ]
    caption = "Mean degradation at the highest rate, regressed on the largest class's share."
    return TextTable(["Condition", "Datasets", "Slope", "95% interval", "r", "p"], rows, caption)


def _by_block(rankings: Sequence[Ranking]) -> TextTable:
    rows = [
        [
            *(str(ranking.condition), str(comparison.sample.blocks[0])),
            *(f"{pair.first} vs {pair.second}", *effect_cells(pair.effect)),
        ]
        for ranking in rankings
        if ranking.damage and ranking.damage.untested and len(ranking.damage.sample.blocks) > 1
        for comparison in exploration.by_block(ranking.experiment)
        if comparison.test
        for pair in comparison.pairs
    ]
    caption = "Too few datasets for a test across them: the corrected t-test over each one's seeds."
    columns = ["Condition", "Dataset", "Pair", "Gap", *_EFFECT_COLUMNS]
    return TextTable(columns, rows, caption)
