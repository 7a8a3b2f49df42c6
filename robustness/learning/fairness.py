"""Whether checks stand for other rows, or seem picked by their answer.

A list of corrections would teach that all labels are wrong, and a list of confirmed cases that all
rows are cases.
"""

import numpy as np
from scipy.special import bdtrc

from robustness.learning.examples import MISSING
from robustness.learning.features import Labels

_NEARLY_ALL = 0.9
#: So many checks can show that they are no list of one class, and a fair sample seldom looks so.
_FEWEST_TO_TELL, _UNLIKELY = 20, 0.01


def can_teach(checked: Labels, labels: Labels) -> bool:
    known = checked != MISSING
    if known.all() or not known.any():
        return bool(known.all())
    answers, given = checked[known], labels[known]
    if (answers != given).mean() >= _NEARLY_ALL:
        return _are_renamed(answers, given, labels.max() + 1)
    return not _are_of_one_class(answers, given, labels)


def _are_renamed(answers: Labels, given: Labels, classes: int) -> bool:
    """Whether the classes just have each other's names. Of two, any corrections look so."""
    counts = {len(np.unique(each)) for each in (answers, given, given * classes + answers)}
    return bool(classes > 2 and counts == {classes})


def _are_of_one_class(answers: Labels, given: Labels, labels: Labels) -> bool:
    """A class can fill a fair sample too, but then it has its usual share of the given labels."""
    commonest = np.bincount(answers).argmax()
    if (answers == commonest).mean() < _NEARLY_ALL:
        return False
    chance = bdtrc((given == commonest).sum() - 1, len(given), (labels == commonest).mean())
    return bool(len(given) < _FEWEST_TO_TELL or chance < _UNLIKELY)
