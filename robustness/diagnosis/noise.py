"""The first three answers: how noisy the labels are, in which way, and in which rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from robustness.diagnosis import rates
from robustness.diagnosis.confusions import Confusion, Kind, confusions
from robustness.diagnosis.near_copies import share_of_near_copies
from robustness.diagnosis.rates import Certainty, Rate
from robustness.diagnosis.rounds import LastRound, last_round
from robustness.diagnosis.standing import Standing, standing
from robustness.learning.examples import MISSING
from robustness.learning.fairness import can_teach
from robustness.learning.features import Labels, Rows
from robustness.learning.label_model import LabelModel
from robustness.tables.options import SMALLEST_CLASS
from robustness.tables.remarks import counted
from robustness.tables.rows import MERGED_CLASS


@dataclass(frozen=True)
class ClassNoise:
    name: str
    rows: int
    rate: Rate
    flagged: int

    @property
    def gutted(self) -> bool:
        """Whether removing the flagged rows would take half of the class, or leave too few."""
        left = self.rows - self.flagged
        return self.flagged > 0 and (self.flagged >= left or left < SMALLEST_CLASS)


@dataclass(frozen=True)
class Rechecks:
    rows: int
    wrong: int
    #: How many of them the models had not flagged.
    unflagged: int
    #: The rate as it stood without them.
    unaided: Rate
    last_round: LastRound


@dataclass(frozen=True)
class Annotator:
    name: str
    votes: int
    #: The expected share of its votes that are right; None without any, or with no signal.
    accuracy: float | None
    #: Its votes on checked rows, and how many of those were right.
    checked: int
    right: int


@dataclass(frozen=True)
class NoiseSummary:
    names: list[str]
    labels: Labels
    #: The right class, or MISSING.
    checked: Labels
    standing: Standing
    certainty: Certainty
    #: The share of rows whose features point to another class than their label.
    disagreement: float
    classes: list[ClassNoise]
    kind: Kind
    confusions: list[Confusion]
    rechecks: Rechecks | None
    #: In the order of the votes' columns.
    annotators: list[Annotator]
    #: The share of texts that a near copy vouches for, where that could hide noise: 0 with checks.
    near_copies: float

    @property
    def rate(self) -> Rate:
        return self.standing.rate

    @property
    def is_checked(self) -> NDArray[np.bool_]:
        return np.asarray(self.checked != MISSING)

    @property
    def is_taught(self) -> bool:
        """Whether checks speak for the unchecked rows."""
        return can_teach(self.checked, self.labels)

    @property
    def relabelled(self) -> int:
        """How many unchecked labels the best guess changes to a class of the table."""
        best, is_class = self.standing.best, np.array(self.names) != MERGED_CLASS
        return int(((best != self.labels) & is_class[best] & ~self.is_checked).sum())

    @property
    def relabelling_warning(self) -> str | None:
        is_aided = self.is_taught or self.annotators
        if self.certainty is not Certainty.CONFOUNDED or is_aided or not self.relabelled:
            return None
        return (
            f"The best guess changes {counted(self.relabelled, 'label')}, but noise cannot be told "
            "from class overlap here, so it may be worse than the given labels. Check rows first."
        )

    @property
    def open_suspects(self) -> Rows:
        """The flagged rows that nobody has checked, worst first."""
        order = self.standing.order
        return order[(self.standing.flagged & ~self.is_checked)[order]]


def describe_noise(
    model: LabelModel,
    names: Sequence[str],
    seed: int,
    voters: Sequence[str] = (),
    earlier: Labels | None = None,
) -> NoiseSummary:
    """`names` are the classes'. `earlier` holds the checks before the last round, if any."""
    labels, nothing = model.examples.labels, np.full(len(model.examples), MISSING)
    checked = nothing if model.examples.checked is None else model.examples.checked
    known, unaided = checked != MISSING, rates.UnaidedEstimate(model)
    under = partial(standing, model, unaided, seed=seed)
    now, rechecks, teach = under(checked), None, can_teach(checked, labels)
    if known.any():
        earlier = nothing if earlier is None else earlier
        rechecks = Rechecks(
            int(known.sum()),
            int((checked != labels)[known].sum()),
            int((known & ~under(nothing).flagged).sum()),
            unaided.rate,
            last_round(model, earlier, checked, under(earlier), now, seed),
        )
    sizes, flagged = (
        np.bincount(each, minlength=len(names)) for each in (labels, labels[now.flagged])
    )
    by_class = zip(
        names, sizes, unaided.class_rates(now.rate, now.scores, known), flagged, strict=True
    )
    is_noisy = unaided.features.informative and now.rate.low > 0
    certainty = unaided.certainty(now.rate, teach)
    return NoiseSummary(
        list(names),
        labels,
        checked,
        now,
        certainty,
        float(unaided.features.disagrees.mean()),
        [ClassNoise(name, int(rows), rate, int(flags)) for name, rows, rate, flags in by_class],
        *confusions(unaided.features, list(names), is_noisy),
        rechecks,
        _annotators(model, voters, checked, certainty is not Certainty.NO_SIGNAL),
        0.0 if teach else share_of_near_copies(model.examples, seed),
    )


def _annotators(
    model: LabelModel, voters: Sequence[str], checked: Labels, can_tell: bool
) -> list[Annotator]:
    votes, found = model.examples.votes, model.reliability
    if votes is None or found is None:
        return []
    tested, truth = votes[checked != MISSING], checked[checked != MISSING, None]
    tried, right = (tested != MISSING).sum(axis=0), (tested == truth).sum(axis=0)
    return [
        Annotator(
            name,
            int(found.votes[at]),
            float(found.accuracy[at]) if found.votes[at] and can_tell else None,
            int(tried[at]),
            int(right[at]),
        )
        for at, name in enumerate(voters)
    ]
