"""Three ways to spend a budget of checks. `auto` learns from the answers in each."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from robustness.learning.aided.checker import Checker
from robustness.learning.examples import MISSING, sampler
from robustness.learning.features import Rows
from robustness.learning.mitigations import declaration, mitigation
from robustness.learning.mitigations.auto import auto
from robustness.learning.training import Predictor, Training

if TYPE_CHECKING:
    from robustness.learning.label_model import LabelModel

#: Each round's rows are picked in the light of the earlier answers.
ROUNDS = 4

_auto = declaration(auto)
#: What is learnt from checks has a version of its own, on top of `auto`'s.
_like_auto = mitigation(**_auto._replace(version=_auto.version + 2)._asdict())


@_like_auto
def check_random(training: Training, check: Checker) -> Predictor:
    """Check rows at random."""
    order = sampler(training.seed).permutation(len(training.labels))
    return _spend(training, check, lambda model, count: order)


@_like_auto
def check_suspects(training: Training, check: Checker) -> Predictor:
    """Check the rows whose labels are likeliest to be wrong."""
    given = np.arange(len(training.labels)), training.labels
    return _spend(training, check, lambda model, _: model.posterior[given].argsort(kind="stable"))


@_like_auto
def check_telling(training: Training, check: Checker) -> Predictor:
    """Check the rows that a diagnosis's `to_check` names."""
    return _spend(training, check, lambda model, count: model.to_check(count))


def _spend(
    training: Training, check: Checker, ranked: Callable[["LabelModel", int], Rows]
) -> Predictor:
    from robustness.learning.cure import cured, model_labels

    model, checked = model_labels(training), np.full(len(training.labels), MISSING)
    for count in filter(None, map(len, np.array_split(np.arange(check.budget), ROUNDS))):
        order = ranked(model, count)
        rows = order[checked[order] == MISSING][:count]
        checked[rows] = check(rows)
        model = model.with_checks(checked.copy())
    return cured(replace(training, examples=model.examples), model)
