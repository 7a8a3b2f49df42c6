"""Signs that checks are not the right labels of all the rows that someone looked at."""

import numpy as np

from robustness.learning.examples import MISSING
from robustness.learning.fairness import can_teach
from robustness.learning.features import Labels
from robustness.learning.votes import seem_unrelated

_FEWEST_TO_DOUBT = 10
#: Fewer checks of a table with some noise often find none of it.
_FEWEST_TO_FIND = 20

UNRELATED = (
    "The checks agree with the labels only by chance, even where the features bear those out. If "
    "they are ticks, or belong to other rows, the rate, the labels and the model will be far off. "
    "Under heavy noise, right checks can look the same."
)


def doubt_of_checks(checked: Labels, labels: Labels) -> str | None:
    """Of checks that are to correct the other rows."""
    known = checked != MISSING
    changed = (checked != labels)[known]
    if len(changed) < _FEWEST_TO_DOUBT:
        return None
    if not can_teach(checked, labels):
        return (
            "The checks are nearly all corrections, or of one class. Alone they mend only their "
            "own rows, and beside other checks they can mislead. Give the right label of every row "
            "that was looked at, not a tick. Cases or mistakes that were known anyway belong among "
            "the labels."
        )
    if doubt := doubt_of_sample(checked, labels):
        return doubt
    if known.all():
        return (
            "Every row counts as checked. If nobody looked at some, leave their answer empty, or "
            "the rate comes out too low."
        )
    if not np.ptp(checked[known]):
        return (
            "Every check gives the same class, which is taken to mean that the others are rare. If "
            "the rows were picked as known cases of it, put the answers among the labels instead."
        )
    if len(changed) >= _FEWEST_TO_FIND and not changed.any():
        return (
            "No check changed a label. If the corrections are already among the labels, give those "
            "as they were before, or the noise in all other rows is taken to be gone."
        )
    return None


def doubt_of_sample(checked: Labels, labels: Labels) -> str | None:
    """Of any checks, also a random sample."""
    known = checked != MISSING
    answers, given = checked[known], labels[known]
    if len(answers) < _FEWEST_TO_DOUBT:
        return None
    if (answers != given).all():
        return (
            "Every re-checked label was wrong. If rows that proved right were left out, add them, "
            "or the estimate will be far off."
        )
    is_tick = (answers == answers[0]).all() and (answers != given).mean() > 0.25
    is_mask = (
        known.all() and len(np.unique(answers)) == 2 and seem_unrelated(checked[:, None], labels)
    )
    if is_tick or is_mask:
        return (
            "The checks look like ticks that say where someone looked. They must be the right "
            "labels there, and gaps elsewhere, or the estimate will be far off."
        )
    return None
