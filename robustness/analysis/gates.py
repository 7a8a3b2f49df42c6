"""Gate one saved run against another. Importing this loads no numeric library."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from robustness.analysis.verdicts import ALPHA, LOWER_IS_BETTER
from robustness.analysis.wording import counted, listing
from robustness.errors import InputError, suggest
from robustness.store.saved_run import DECIMALS, SavedCell, SavedClaim, SavedRun, are_comparable
from robustness.study.cell import NO_MITIGATION, Condition

DEFAULT_MARGINS = {"score": 0.02}
COMPARABLE = "comparable"


class Status(StrEnum):
    FAILED = "failed"
    PASSED = "passed"
    IDENTICAL = "identical"
    NOT_TESTED = "not tested"


class Group(NamedTuple):
    """The cells behind one gate: a model under a condition, over all datasets and seeds."""

    model: str
    mitigation: str
    params: str
    condition: Condition

    @classmethod
    def of(cls, cell: SavedCell) -> "Group":
        return cls(cell.model, cell.mitigation, cell.params, Condition(cell.noise, cell.rate))

    @property
    def variant(self) -> list[str]:
        extras = [self.mitigation, self.params]
        return [self.model, *(word for word in extras if word not in (NO_MITIGATION, "tuned"))]

    def gate_id(self, metric: str) -> str:
        return "-".join([*self.variant, *self.condition.markers, metric])


class DatasetDrop(NamedTuple):
    size: float
    dataset: str


@dataclass(frozen=True)
class Gate:
    id: str
    status: Status
    reason: str


@dataclass(frozen=True)
class MetricGate(Gate):
    group: Group
    metric: str
    pairs: int = 0
    before: float = math.nan
    after: float = math.nan
    #: One-sided, after Holm's correction over the gates that were tested.
    p: float = math.nan
    detectable: float = math.nan
    beyond_margin: bool = False
    #: The largest drop on one of several datasets that is beyond the margin with every seed.
    worst: DatasetDrop | None = None


def checked_margins(baseline: SavedRun, given: Iterable[tuple[str, float]]) -> dict[str, float]:
    margins = dict(given)
    for metric in margins:
        if metric not in baseline.metrics:
            raise InputError(f"the baseline has no {metric!r}. {suggest(metric, baseline.metrics)}")
    return margins or DEFAULT_MARGINS


def gate_ids(baseline: SavedRun, margins: Mapping[str, float]) -> list[str]:
    """Known before anything runs, so that each gate can be collected as a case."""
    metrics = (group.gate_id(metric) for group, metric in _gated(baseline, margins))
    return [COMPARABLE, *metrics, *_held_claims(baseline)]


def lone_gates(run: SavedRun) -> list[str]:
    """The models whose gates would rest on one cell, and so could never fail."""
    sizes = Counter(Group.of(cell) for cell in run.cells if cell.status == "ok")
    return list(dict.fromkeys(group.model for group, size in sizes.items() if size == 1))


class RunComparison:
    def __init__(self, baseline: SavedRun, current: SavedRun, margins: Mapping[str, float]) -> None:
        self.baseline, self.current, self.margins = baseline, current, margins
        before = {saved.cell: saved for saved in baseline.cells if saved.status == "ok"}
        after = {saved.cell: saved for saved in [*current.cells, *current.lost_from(baseline)]}
        self.added = [s for cell, s in after.items() if cell not in before and s.status == "ok"]
        self.deselected = [saved for cell, saved in before.items() if cell not in after]
        both = [(saved, after[cell]) for cell, saved in before.items() if cell in after]
        self.lost = [new for _, new in both if new.status != "ok"]
        both, runs = [(old, new) for old, new in both if new.status == "ok"], (baseline, current)
        self.mismatched = [pair[1] for pair in both if not are_comparable(pair, runs)]
        self.pairs = [pair for pair in both if are_comparable(pair, runs)]

    @property
    def version_changes(self) -> dict[str, tuple[str, str]]:
        old, new = self.baseline.versions, self.current.versions
        return {
            name: (old[name], new[name]) for name in old if new.get(name, old[name]) != old[name]
        }

    @cached_property
    def identical(self) -> bool:
        metrics = self.baseline.metrics
        same = all(_same(old, new, metric) for old, new in self.pairs for metric in metrics)
        return same and bool(self.pairs) and not self.lost and not self.mismatched

    @cached_property
    def gates(self) -> dict[str, Gate]:
        gates = [self._comparability(), *self.metric_gates, *self._claim_gates()]
        return {gate.id: gate for gate in gates}

    @property
    def failed(self) -> list[Gate]:
        return [gate for gate in self.gates.values() if gate.status is Status.FAILED]

    @property
    def unconfirmed(self) -> list[MetricGate]:
        """Drops beyond the margin that rest on too little to fail their gate."""
        return [g for g in self.metric_gates if g.beyond_margin and g.status is not Status.FAILED]

    @property
    def retuned(self) -> list[str]:
        old, new = self.baseline.configs, self.current.configs
        return [name for name in old if new.get(name, old[name]).params != old[name].params]

    @cached_property
    def metric_gates(self) -> list[MetricGate]:
        from robustness.analysis.statistics import holm

        by_group = defaultdict(list)
        for old, new in self.pairs:
            by_group[Group.of(old)].append((old, new))
        gated = _gated(self.baseline, self.margins)
        family = max(sum(len(by_group[group]) > 1 for group, _ in gated), 1)
        gates = [self._measure(group, metric, by_group[group], family) for group, metric in gated]
        tested = [index for index, gate in enumerate(gates) if not math.isnan(gate.p)]
        for index, p in zip(tested, holm([gates[index].p for index in tested]), strict=True):
            gates[index] = self._decide(replace(gates[index], p=p))
        return gates

    def _measure(
        self, group: Group, metric: str, pairs: list[tuple[SavedCell, SavedCell]], family: int
    ) -> MetricGate:
        from robustness.analysis.paired_change import PairedChange

        gate = MetricGate(group.gate_id(metric), Status.NOT_TESTED, "", group, metric)
        pairs = [(old, new) for old, new in pairs if not math.isnan(old.value(metric))]
        measured = [(old, new) for old, new in pairs if not math.isnan(new.value(metric))]
        if not pairs:
            return replace(gate, reason="none of its cells could be compared")
        if not measured:
            return replace(gate, status=Status.FAILED, reason=f"{metric} is no longer measured")
        drops, levels = defaultdict(list), defaultdict(list)
        for old, new in measured:
            drop = _worsening(metric, _rounded(old, metric), _rounded(new, metric))
            drops[old.dataset, old.label_set].append(round(drop, DECIMALS))
            levels[old.dataset, old.label_set].append(old.value(metric) * math.sqrt(2))
        same = not any(map(any, drops.values()))
        change = PairedChange.of(list(drops.values()))
        # Equal results show no spread, so the seeds' own stands in for that of a refit.
        spread = PairedChange.of(list(levels.values())) if same else change
        on_one = (
            DatasetDrop(fmean(each), " ".join(filter(None, dataset)))
            for dataset, each in drops.items()
            if len(drops) > 1 and min(each) > self.margins[metric]
        )
        return replace(
            gate,
            worst=max(on_one, default=None),
            beyond_margin=round(change.mean, DECIMALS) > self.margins[metric],
            status=Status.IDENTICAL if same else Status.NOT_TESTED,
            reason="identical" if same else "a gate never fails on a single cell; add seeds",
            pairs=len(measured),
            before=math.fsum(old.value(metric) for old, _ in measured) / len(measured),
            after=math.fsum(new.value(metric) for _, new in measured) / len(measured),
            p=change.p,
            detectable=spread.detectable(self.margins[metric], ALPHA / family),
        )

    def _decide(self, gate: MetricGate) -> MetricGate:
        if gate.status is Status.IDENTICAL:
            return gate
        margin = self.margins[gate.metric]
        moved = (
            f"{' '.join(gate.group.variant)}, {gate.group.condition}: {gate.metric} went from "
            f"{gate.before:.3f} to {gate.after:.3f} over {gate.pairs} cells"
        )
        if not gate.beyond_margin:
            return replace(gate, status=Status.PASSED, reason=f"{moved}, within the margin")
        beyond = f"{moved}, worse by more than the margin of {margin:g}"
        if gate.p < ALPHA:
            return replace(gate, status=Status.FAILED, reason=f"{beyond} (p = {gate.p:.2g})")
        reason = f"{beyond}, but chance could explain it (p = {gate.p:.2g}); add seeds to tell"
        return replace(gate, status=Status.PASSED, reason=reason)

    def _comparability(self) -> Gate:
        problems = []
        if self.mismatched:
            problems.append(
                "not comparable: the splits, flips or test labels differ in "
                f"{named(self.mismatched)}. If that is on purpose, save a new baseline"
            )
        if self.lost:
            problems.append(f"no result any more in {named(self.lost)}")
        if not problems and all(gate.status is Status.NOT_TESTED for gate in self.metric_gates):
            cause = "no gate has two cells" if self.pairs else "no cell of the baseline was run"
            problems.append(f"nothing could be compared: {cause}")
        if problems:
            return Gate(COMPARABLE, Status.FAILED, "; ".join(problems))
        return Gate(COMPARABLE, Status.PASSED, f"{counted(len(self.pairs), 'cell')} compared")

    def _claim_gates(self) -> Iterable[Gate]:
        for claim in _held_claims(self.baseline):
            now = self.current.claims.get(claim, SavedClaim(None, "it is no longer stated"))
            if now.holds is None:
                yield Gate(claim, Status.NOT_TESTED, f"'{claim}' was not checked: {now.reason}")
            elif now.holds:
                yield Gate(claim, Status.PASSED, f"'{claim}' still holds")
            else:
                yield Gate(claim, Status.FAILED, f"'{claim}' no longer holds: {now.reason}")


def named(cells: list[SavedCell]) -> str:
    return f"{counted(len(cells), 'cell')} ({listing([saved.cell.id for saved in cells], 3)})"


def _gated(baseline: SavedRun, margins: Mapping[str, float]) -> list[tuple[Group, str]]:
    return list(
        dict.fromkeys(
            (Group.of(cell), metric)
            for metric in margins
            for cell in baseline.cells
            if cell.status == "ok" and not math.isnan(cell.value(metric))
        )
    )


def _held_claims(baseline: SavedRun) -> list[str]:
    return [claim for claim, saved in baseline.claims.items() if saved.holds]


def _worsening(metric: str, before: float, after: float) -> float:
    return after - before if metric in LOWER_IS_BETTER else before - after


def _rounded(cell: SavedCell, metric: str) -> float:
    """A run in memory has more digits than its file."""
    return round(cell.value(metric), DECIMALS)


def _same(old: SavedCell, new: SavedCell, metric: str) -> bool:
    before, after = _rounded(old, metric), _rounded(new, metric)
    return before == after or (math.isnan(before) and math.isnan(after))
