"""Signs that checks are not the right labels of all the rows that someone looked at."""

import numpy as np
from scipy.stats import hypergeom

from robustness.diagnosis.scoring import Strata
from robustness.learning.examples import MISSING
from robustness.learning.fairness import can_teach
from robustness.learning.features import Labels
from robustness.learning.votes import seem_unrelated

_FEWEST_TO_DOUBT = 10
#: Fewer checks of a table with some noise often find none of it.
_FEWEST_TO_FIND = 20
#: How often a random sample may be said to hold too many disputed rows, and to be skewed otherwise.
_FALSE_SUSPECTS, _FALSE_SKEW = 0.005, 0.001
#: So unlikely a share of disputed rows, with no label changed, suggests that y was corrected.
_ODD = 0.1
#: Few tables have a larger share of wrong labels.
_BEYOND_NOISE = 0.4

_UNCHANGED = (
    "No check changed a label. If the corrections are already among the labels, give those as they "
    "were before, or the noise in all other rows is taken to be gone."
)
UNRELATED = (
    "The checks agree with the labels only by chance, even where the features bear those out. If "
    "they are ticks, or belong to other rows, the rate, the labels and the model will be far off. "
    "Under heavy or consistent noise, right checks can look the same."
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
            "the labels. If these are all the answers to our list, check more rows."
        )
    if not np.ptp(checked[known]) and not _are_ticks(checked, labels):
        return (
            "Every check gives the same class, which is taken to mean that the others are rare. If "
            "the rows were picked as known cases of it, put the answers among the labels instead."
        )
    if doubt := _doubt_of_answers(checked, labels):
        return doubt
    return _UNCHANGED if len(changed) >= _FEWEST_TO_FIND and not changed.any() else None


def doubt_of_sample(checked: Labels, labels: Labels, predicted: Labels) -> str | None:
    """Of checks that are to be a random sample, with predictions and no features to go by."""
    known = checked != MISSING
    answers, disputed = checked[known], labels != predicted
    if len(answers) < _FEWEST_TO_DOUBT:
        return None
    if doubt := _doubt_of_answers(checked, labels):
        return doubt
    if (answers == labels[known]).all():
        # Corrected labels agree with the model more or less often than the others do.
        chance, drawn = hypergeom(len(labels), disputed.sum(), len(answers)), disputed[known].sum()
        return _UNCHANGED if min(chance.cdf(drawn), chance.sf(drawn - 1)) < _ODD else None
    # Where nearly all rows are of one class, right checks show no more than chance.
    is_telling = len(answers) - np.bincount(answers).max() >= _FEWEST_TO_DOUBT
    is_telling |= (answers != labels[known]).mean() > _BEYOND_NOISE
    sides = [each[known] for each in (labels, predicted) if np.ptp(each[known])]
    if is_telling and sides and all(seem_unrelated(answers[:, None], each) for each in sides):
        return (
            "The checks agree with y only by chance. If they are ticks, or belong to other rows, "
            "the estimate will be far off. Under heavy noise, right checks can look the same."
        )
    return None


def doubt_of_sampling(strata: Strata, seen: Labels, names: list[str]) -> str | None:
    """What shows that the checked rows are not a random sample, if anything does."""
    checks, rows = seen.sum(1), strata.rows.sum()
    kinds = {"rows where label and prediction differ": strata.label != strata.predicted}
    for code, name in enumerate(names):
        kinds[f"rows labelled {name}"] = strata.label == code
        kinds[f"rows predicted as {name}"] = strata.predicted == code
    members = np.array(list(kinds.values()))
    sizes, drawn = members @ strata.rows, members @ checks
    chance = hypergeom(rows, sizes, checks.sum())
    as_many = chance.sf(drawn - 1)
    surprise = np.minimum(chance.cdf(drawn), as_many) * 2 * len(kinds) / _FALSE_SKEW
    surprise[0] = min(surprise[0], as_many[0] / _FALSE_SUSPECTS)
    if surprise[worst := surprise.argmin()] < 1:
        return (
            f"The checked rows do not look like a random sample: {list(kinds)[worst]} are "
            f"{drawn[worst] / checks.sum():.0%} of them, and {sizes[worst] / rows:.0%} of all "
            "rows. The estimate may be far off."
        )
    return None


def _doubt_of_answers(checked: Labels, labels: Labels) -> str | None:
    known = checked != MISSING
    if (checked != labels)[known].all():
        return (
            "Every re-checked label was wrong. If rows that proved right were left out, add them, "
            "or the estimate will be far off."
        )
    if _are_ticks(checked, labels):
        return (
            "The checks look like ticks that say where someone looked. They must be the right "
            "labels there, and gaps elsewhere, or the estimate will be far off."
        )
    if known.all():
        return (
            "Every row counts as checked. If nobody looked at some, leave their answer empty, or "
            "their labels are taken to be right."
        )
    return None


def _are_ticks(checked: Labels, labels: Labels) -> bool:
    known = checked != MISSING
    answers = checked[known]
    if not np.ptp(answers):
        return bool((answers != labels[known]).mean() > 0.25)
    is_mask = known.all() and len(np.unique(answers)) == 2
    return bool(is_mask and seem_unrelated(checked[:, None], labels))
