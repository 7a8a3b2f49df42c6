"""What the last round of checks bought, measured without any true label but the checks' own."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest

from robustness.diagnosis.rates import Rate
from robustness.diagnosis.standing import Standing, held_out
from robustness.learning.examples import MISSING
from robustness.learning.fairness import can_teach
from robustness.learning.features import Labels
from robustness.learning.label_model import LabelModel


@dataclass(frozen=True)
class LastRound:
    #: The rows that it answered first or anew, and how many of their given labels were wrong.
    rows: int
    wrong: int
    before: Rate | None
    #: The unchecked rows whose best guess it changed.
    changed: int
    #: On how many of its rows the best guess was right before it...
    right_before: int
    #: ...and with the rest of the round: no row's own answer counts towards its guess.
    right_after: int
    #: That of a sign test on the rows where the two differ.
    p_value: float


def last_round(
    model: LabelModel, earlier: Labels, checked: Labels, before: Standing, now: Standing, seed: int
) -> LastRound:
    rows, labels = checked != earlier, model.examples.labels
    if not can_teach(checked, labels):
        guesses = before.best[rows]
    else:
        is_first = (earlier == MISSING).all()
        blind = now.blind if is_first else held_out(model, earlier, checked, seed)
        guesses = now.corrector(blind, rows)
    was_right, is_right = before.best[rows] == checked[rows], guesses == checked[rows]
    return LastRound(
        int(rows.sum()),
        int((checked != labels)[rows].sum()),
        before.rate,
        int((before.best != now.best)[checked == MISSING].sum()),
        int(was_right.sum()),
        int(is_right.sum()),
        sign_test(was_right, is_right),
    )


def sign_test(was_right: NDArray[np.bool_], is_right: NDArray[np.bool_]) -> float:
    won, differing = int((is_right & ~was_right).sum()), int((is_right != was_right).sum())
    return float(binomtest(won, differing).pvalue) if differing else 1.0
