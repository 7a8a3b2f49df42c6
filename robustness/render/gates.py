"""A comparison with a baseline, for the terminal and for a pull request."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator

from robustness.analysis.gates import MetricGate, RunComparison, Status, named
from robustness.analysis.wording import counted, listing
from robustness.render.formats import numbers
from robustness.render.formats.document import (
    Block,
    Bullets,
    Chapter,
    Document,
    Paragraph,
    TextTable,
)
from robustness.render.formats.markdown import to_markdown
from robustness.render.formats.terminal import grouped_lines, wrap

_COLUMNS = ["model", "condition", "metric", "before", "after", "change", "p", "detects", "gate"]
_LEGEND = (
    "p is one-sided, after Holm's correction over the gates. `detects` is the smallest true drop "
    "that the gate would catch four times in five."
)


def terminal_lines(comparison: RunComparison) -> list[str]:
    sentences = [_versions(comparison), _verdict(comparison), *_remarks(comparison)]
    lines = [line for sentence in sentences for line in wrap(sentence, indent=2)]
    by_model = defaultdict(list)
    for model, *row in map(_row, _changed(comparison)):
        by_model[model].append(row)
    if by_model:
        lines += ["", *grouped_lines(_COLUMNS[1:], by_model), *wrap(_LEGEND, indent=2)]
    return lines


def markdown(comparison: RunComparison) -> str:
    blocks: list[Block] = [Paragraph(_versions(comparison)), Paragraph(_verdict(comparison))]
    if remarks := _remarks(comparison):
        blocks.append(Bullets(remarks))
    changed = _changed(comparison)
    if drops := [gate for gate in changed if gate.beyond_margin]:
        blocks.append(TextTable(_COLUMNS, [_row(gate) for gate in drops]))
    if others := [gate for gate in changed if not gate.beyond_margin]:
        table = TextTable(_COLUMNS, [_row(gate) for gate in others])
        blocks.append(Chapter("Gains, and drops within the margin", [table], folded=True))
    if changed:
        blocks.append(Paragraph(_LEGEND.replace("`", "'")))
    outcome = "identical" if comparison.identical else "passed"
    outcome = "failed" if comparison.failed else "unsure" if comparison.unconfirmed else outcome
    return to_markdown(Document(f"Robustness to label noise: {outcome}", blocks))


def _versions(comparison: RunComparison) -> str:
    changes = [f"{name} {old} -> {new}" for name, (old, new) in comparison.version_changes.items()]
    return f"Versions: {', '.join(changes) or 'unchanged'}."


def _verdict(comparison: RunComparison) -> str:
    tested = [gate for gate in comparison.gates.values() if gate.status is not Status.NOT_TESTED]
    cells = counted(len(comparison.pairs), "cell")
    if comparison.failed:
        return f"FAILED: {len(comparison.failed)} of {counted(len(tested), 'gate')}, on {cells}."
    if comparison.identical:
        return f"Results are identical in all {cells}."
    if unconfirmed := comparison.unconfirmed:
        worst = max(abs(gate.after - gate.before) for gate in unconfirmed)
        return (
            f"UNSURE: no gate failed on {cells}, but {counted(len(unconfirmed), 'drop')} beyond "
            f"the margin (up to {worst:.3f}) could not be told from chance. Add seeds."
        )
    scope = " in the means" if any(gate.worst for gate in comparison.metric_gates) else ""
    return f"No regression detected{scope}: {counted(len(tested), 'gate')} passed, on {cells}."


def _remarks(comparison: RunComparison) -> list[str]:
    remarks = [
        f"{gate.reason}."
        for gate in comparison.gates.values()
        if (gate.status is Status.FAILED and math.isnan(getattr(gate, "before", math.nan)))
        or (gate.status is Status.NOT_TESTED and gate.id in comparison.baseline.claims)
    ]
    passed = (gate for gate in comparison.metric_gates if gate.status is Status.PASSED)
    if hidden := [(gate.worst, gate) for gate in passed if gate.worst]:
        drop, gate = max(hidden, key=lambda pair: pair[0])
        remarks.append(
            f"On {drop.dataset} alone, the {gate.metric} of {' '.join(gate.group.variant)} "
            f"({gate.group.condition}) worsened by {drop.size:.3f}, and by more than the margin "
            "with every seed. That is untested: with two seeds or more, -k gates it alone."
        )
    if retuned := comparison.retuned:
        remarks.append(f"Tuned differently from the baseline: {listing(retuned, 3)}.")
    if comparison.added:
        remarks.append(f"Added, so not compared: {named(comparison.added)}.")
    if comparison.deselected:
        remarks.append(f"Deselected or removed, so not compared: {named(comparison.deselected)}.")
    if same := [model for model in _unchanged_models(comparison) if not comparison.identical]:
        remarks.append(f"Identical at every gate: {', '.join(same)}.")
    return [*remarks, *_detectable_drops(comparison)]


def _detectable_drops(comparison: RunComparison) -> Iterator[str]:
    for metric, margin in comparison.margins.items():
        gates = [
            gate
            for gate in comparison.metric_gates
            if gate.metric == metric and not math.isnan(gate.detectable)
        ]
        changed = [gate for gate in gates if gate.status is not Status.IDENTICAL]
        if sizes := [gate.detectable for gate in changed or gates]:
            basis = "of those that changed" if changed else "cautiously, from the spread of seeds"
            yield (
                f"Smallest drop in {metric} that a gate can detect on this grid "
                f"(margin {margin:g}; {basis}): {statistics.median(sizes):.3f} for the median "
                f"gate, {max(sizes):.3f} at worst."
            )


def _unchanged_models(comparison: RunComparison) -> list[str]:
    changed = {gate.group.model for gate in _changed(comparison)}
    models = (gate.group.model for gate in comparison.metric_gates if gate.pairs)
    return [model for model in dict.fromkeys(models) if model not in changed]


def _changed(comparison: RunComparison) -> list[MetricGate]:
    return [g for g in comparison.metric_gates if g.pairs and g.status is not Status.IDENTICAL]


def _row(gate: MetricGate) -> list[str]:
    return [
        " ".join(gate.group.variant),
        str(gate.group.condition),
        gate.metric,
        numbers.number(gate.before),
        numbers.number(gate.after),
        numbers.signed(gate.after - gate.before),
        numbers.p_value(gate.p),
        numbers.number(gate.detectable),
        _outcome(gate),
    ]


def _outcome(gate: MetricGate) -> str:
    if gate.status is Status.PASSED and gate.beyond_margin:
        return "passed (unsure)"
    return "FAILED" if gate.status is Status.FAILED else str(gate.status)
