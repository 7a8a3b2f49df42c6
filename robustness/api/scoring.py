"""A model's true score, when the test labels are noisy too."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from robustness.api.inputs import Classes, checked_codes, class_codes, common_index
from robustness.diagnosis.doubts import doubt_of_sample, doubt_of_sampling
from robustness.diagnosis.scoring import METRICS, Strata, estimate
from robustness.errors import InputError, suggest
from robustness.learning.examples import MISSING
from robustness.learning.features import Labels
from robustness.learning.limits import MOST_CLASSES
from robustness.tables.remarks import listed

#: The interval's coverage has been measured from so many checks up, and up to so many classes.
FEW_CHECKS, MANY_CLASSES = 30, 30
#: A model may now and then name a class that the test rows lack.
_FEW_STRANGE = 0.05
#: Fewer checks do not settle whether the label or the model is right about a class's rows.
_FEW_DISPUTED = 5
_REMEDIES = {
    "predicted": ". Give what `predict` answers, not `predict_proba`.",
    "checked": ". It is as long as y, with None where nobody looked.",
}


@dataclass(frozen=True)
class TrueScore:
    """What `true_score` returns."""

    metric: str
    value: float
    #: The ends of the 95% interval.
    interval: tuple[float, float]
    checks: int
    rows: int

    def __repr__(self) -> str:
        low, high = self.interval
        return (
            f"True {self.metric} of these {self.rows:,} rows: {self.value:.3f} "
            f"(95% interval {low:.3f} to {high:.3f}).\n"
            f"The checked rows ({self.checks:,}) must be a random sample of them."
        )


def true_score(y: Any, predicted: Any, checked: Any, metric: str = "accuracy") -> TrueScore:
    """Estimate the score that `predicted` would get if every one of these rows were checked.

    The checked rows must be a random sample, neither suspects nor the rows of `to_check`, and the
    model must not have been trained on these rows. The result has `.value` and `.interval`, a 95%
    interval. It is about these rows: the score on new rows is less certain.

    Args:
        y: The noisy labels of the test rows, as they were before the checks.
        predicted: The class that the model gives each row.
        checked: As long as `y`. The right label where someone looked, also where `y` proved
            right, and None or NaN elsewhere.
        metric: "accuracy" or "macro_f1". Macro-F1 is averaged over the classes that `y` holds
            once the checks have corrected it.

    >>> y, predicted = ["cat", "dog"] * 500, ["cat", "dog"] * 400 + ["dog", "cat"] * 100
    >>> checked = [None] * 1000
    >>> for row in np.random.default_rng(0).choice(1000, 100, replace=False):
    ...     checked[row] = y[row] if row < 900 else predicted[row]
    >>> true_score(y, predicted, checked)
    True accuracy of these 1,000 rows: 0.906 (95% interval 0.858 to 0.949).
    The checked rows (100) must be a random sample of them.
    """
    if not isinstance(metric, str) or metric not in METRICS:
        raise InputError(f"unknown metric {metric!r}. {suggest(str(metric), METRICS)}")
    given = {"y": y, "predicted": predicted, "checked": checked}
    given = {name: _one_a_row(name, rows) for name, rows in given.items()}
    classes = Classes.of(given["y"])
    common_index(given, len(classes.codes))
    names, guesses, truth = _coded(classes.values.tolist(), given["predicted"], given["checked"])
    strata = Strata.of(classes.codes, guesses, len(names))
    seen = strata.count(truth)
    checks = int(seen.sum())
    doubts = [doubt_of_sample(truth, classes.codes, guesses)]
    if checks < len(truth):
        doubts.append(doubt_of_sampling(strata, seen, [repr(name) for name in names]))
        if checks < FEW_CHECKS:
            doubts.append(f"Check at least {FEW_CHECKS} rows: with {checks} the interval is rough.")
        if metric == "macro_f1":
            doubts += _doubts_of_classes(strata, seen, [str(name) for name in names])
    for doubt in filter(None, doubts):
        warnings.warn(doubt, stacklevel=2)
    value, low, high = map(float, estimate(strata, seen, metric))
    return TrueScore(metric, value, (low, high), checks, len(truth))


def _doubts_of_classes(strata: Strata, seen: Labels, names: list[str]) -> Iterator[str]:
    """Macro-F1 counts each class alike, however few rows it has."""
    labelled = np.isin(range(len(names)), strata.label[strata.rows > seen.sum(axis=1)])
    unseen = labelled & (seen.sum(axis=0) == 0)
    if stray := [names[code] for code in np.flatnonzero(unseen) if code not in strata.predicted]:
        yield (
            f"y holds {listed(stray)}, which no check and no prediction does. Each counts as a "
            "class with an F1 of 0. If it is a misspelling or stands for no label, mend it or "
            "leave its rows out."
        )
    disputed = strata.one_hot(strata.label) * (strata.label != strata.predicted)[:, None]
    checks, predicted = seen.sum(axis=1), strata.rows @ strata.one_hot(strata.predicted)
    unsettled = ((strata.rows - checks) @ disputed > predicted) & (
        checks @ disputed < _FEW_DISPUTED
    )
    if shaky := [names[code] for code in np.flatnonzero(unsettled & (predicted > 0))]:
        yield (
            f"Most rows labelled {listed(shaky)} are predicted otherwise, and few of those are "
            "checked, so the value may be far too low. Quote the interval, or check more rows."
        )
    if labelled.sum() > MANY_CLASSES and unseen.any():
        sentence = f"The checks miss {unseen.sum()} of the {labelled.sum()} classes"
        yield f"{sentence}, so the interval may be too narrow."


def _one_a_row(name: str, rows: Any) -> Any:
    if isinstance(rows, list | tuple) and any(isinstance(row, tuple) for row in rows):
        return pd.Series(rows).to_numpy()  # labels, which numpy would take for a second axis
    shape = np.asarray(rows, dtype=object).shape
    if not shape or shape[1:] not in ((), (1,)):
        found = f"have the shape {shape}" if shape else f"be a {type(rows).__name__}"
        hint = _REMEDIES.get(name, "")
        raise InputError(f"{name} must hold one label a row, not {found}{hint}")
    return rows


def _coded(labels: list[Any], predicted: Any, checked: Any) -> tuple[list[Any], Labels, Labels]:
    """The classes of y and then those that it lacks, and both arguments as codes for them."""
    guesses = pd.Series(np.asarray(predicted, dtype=object).ravel(), dtype=object)
    if (gaps := guesses.isna()).any():
        raise InputError(
            f"predicted has no class in {gaps.sum()} of its rows, the first at {gaps.argmax()}"
        )
    guessed = guesses.unique().tolist()
    known, found = class_codes(checked, _index(labels))
    if (known == MISSING).all() and not found:
        raise InputError("checked holds no label. Check a random sample of the rows first.")
    if (known == MISSING).all():
        _refuse("checked", found[0], labels[0])
    if not set(guessed) & set(labels + found):
        _refuse("predicted", guessed[0], labels[0])
    names = list(dict.fromkeys(labels + found + guessed))
    spellings = {_spelling(label): label for label in labels}
    for name in names[len(labels) :]:
        if _spelling(name) in spellings or (isinstance(name, float) and name % 1):
            source = "checked" if name in found else "predicted"
            _refuse(source, name, spellings.get(_spelling(name), labels[0]))
    if len(names) > MOST_CLASSES:
        raise InputError(f"there are {len(names):,} classes, and the limit is {MOST_CLASSES}")
    if new := [name for name in found if name not in guessed]:
        if (is_new := class_codes(checked, _index(new))[0] != MISSING).mean() > 0.5:
            raise InputError(
                f"checked holds {new[0]!r} in {is_new.sum():,} rows, and y and predicted lack it. "
                "Where nobody looked, put None or NaN."
            )
        sentence = f"checked holds {new[:5]}, which y and predicted lack. Each counts as a class."
        warnings.warn(sentence, stacklevel=3)
    if (strange := ~guesses.isin(labels + found)).mean() > _FEW_STRANGE:
        warnings.warn(
            f"{strange.mean():.0%} of predicted is {guesses[strange].unique()[:5].tolist()}, which "
            "y and checked lack, and counts as wrong. Are the classes coded alike?",
            stacklevel=3,
        )
    truth = checked_codes(checked, _index(labels + found))
    return names, class_codes(guesses, _index(names))[0], truth


def _index(names: list[Any]) -> pd.Index:
    return pd.Index(names, tupleize_cols=False)


def _spelling(name: Any) -> str:
    return str(name).strip().casefold().removesuffix(".0")


def _refuse(source: str, value: Any, label: Any) -> NoReturn:
    raise InputError(f"{source} must hold classes as y does, such as {label!r}, not {value!r}")
