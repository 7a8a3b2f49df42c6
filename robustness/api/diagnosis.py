"""What `robustness diagnose` says about labels, for data in memory."""

import warnings
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from robustness.api.cautions import warn_if_in_sample
from robustness.api.inputs import Classes, common_index, require_seed
from robustness.api.labelled import Labelled, labelled
from robustness.diagnosis.choice import compare_recipes, mitigations_to_try
from robustness.diagnosis.doubts import UNRELATED
from robustness.diagnosis.noise import NoiseSummary, describe_noise
from robustness.errors import InputError
from robustness.learning.cure import model_labels
from robustness.learning.features import Floats, Rows, row_count
from robustness.learning.label_model import LabelModel
from robustness.learning.progress import ProgressLines
from robustness.learning.training import Training
from robustness.render.diagnosis import notebook

SILENT_SECONDS = 15
#: Probabilities that were saved with two decimals no longer sum to 1.
_ROUNDING = 0.005


def diagnose(
    X: Any,
    y: Any,
    model: Any = None,
    proba: Any = None,
    checked: Any = None,
    votes: Any = None,
    groups: Any = None,
    seed: int = 0,
    *,
    embeddings: str | None = None,
) -> "Diagnosis":
    """How noisy the labels are, which are wrong, and which rows to check next.

    Args:
        X: An array, a sparse matrix, a list of texts, or a DataFrame, which may hold categories,
            gaps, dates and free text. It may be None with `proba`.
        y: The noisy labels.
        model: A classifier or pipeline of yours. Copies of it judge the labels in five folds,
            beside our models.
        proba: Your own probabilities, each row's from a model that did not see it. They judge the
            labels alone, and nothing is trained. The columns are the classes in sorted order, or
            by name in a DataFrame.
        checked: As long as `y`: the right label where someone looked, and None or NaN elsewhere.
        votes: A row for each row and a column for each annotator or rule, with None, NaN or -1
            where there is no vote.
        groups: Rows with the same value never vouch for each other's labels.
        seed: For the folds and the models.
        embeddings: A sentence-transformers model for free text, by hub name or folder.

    >>> from sklearn.datasets import load_iris
    >>> from robustness import corrupt
    >>> X, y = load_iris(return_X_y=True)
    >>> found = diagnose(X, corrupt(y, "symmetric", 0.2))
    >>> round(found.noise_rate, 1)
    0.2
    >>> bool((found.labels == y).mean() > 0.9)
    True
    """
    require_seed(seed)
    if model is not None and proba is not None:
        raise InputError("give `model` or `proba`, not both")
    if X is None and proba is None:
        raise InputError("X may be None only with `proba`")
    if hasattr(X, "to_pandas"):  # pyarrow and polars
        X = X.to_pandas()
    extras = {"checked": checked, "votes": votes, "groups": groups, "embeddings": embeddings}
    with threadpool_limits(1):
        rows = labelled(np.zeros((row_count(y), 1)) if X is None else X, y, model, seed, **extras)
        if proba is None:
            return Diagnosis(rows, y, _judged(rows.training))
        others = [_probabilities(proba, rows)]
        warn_if_in_sample(others[0], rows.classes.codes)
        return Diagnosis(rows, y, LabelModel(rows.training.examples, seed, others, alone=True))


class Diagnosis:
    """What `diagnose` returns, and a `RobustClassifier`'s `diagnosis_`. It can be pickled."""

    def __init__(self, rows: Labelled, y: Any, label_model: LabelModel | None) -> None:
        self._classes, self._index, self._voters = rows.classes, rows.index, rows.voters
        self._y = y.copy() if isinstance(y, pd.Series | pd.DataFrame) else y
        self._seed = rows.training.seed
        # Without the fits that the training has kept.
        self._source = label_model or Training(rows.training.trainer, rows.training.examples)
        if label_model and label_model.checks_seem_unrelated:
            warnings.warn(UNRELATED, stacklevel=3)

    @property
    def noise_rate(self) -> float:
        """The estimated share of wrong labels."""
        return self._noise.rate.estimate

    @property
    def noise_range(self) -> tuple[float, float]:
        """From the noise that overlap cannot explain, up to all disagreement with the models.

        With checked rows it is a 95% credible interval, which in trials covered 80 to 100%.
        """
        return self._noise.rate.low, self._noise.rate.high

    @property
    def certainty(self) -> str:
        """One of "little", "measured", "partial", "confounded" and "no signal"."""
        return self._noise.certainty.value

    @property
    def suspects(self) -> pd.DataFrame:
        """Every row, worst first, on the first index that X, y, checked, votes or groups has.

        `score` is the chance that `given` is wrong, and its mean is `noise_rate`. That share of
        the rows is `flagged`, unless there is no signal, and for those `suggested` is the likeliest
        other class. `checked` says whether someone looked.
        """
        noise, values = self._noise, self._classes.values
        columns = {
            "given": values[noise.labels],
            "suggested": values[noise.standing.suggested],
            "score": noise.standing.scores,
            "flagged": noise.standing.flagged,
            "checked": noise.is_checked,
        }
        return pd.DataFrame(columns, self._index).iloc[noise.standing.order]

    @property
    def labels(self) -> Any:
        """The best guess at each row's true label, in `y`'s own values and container.

        It is the suggested class where the evidence makes that likelier than the given one. It
        warns if that evidence may be mere overlap between the classes.
        """
        if warning := self._noise.relabelling_warning:
            warnings.warn(warning, stacklevel=2)
        return self._classes.shaped_like(self._y, self._noise.standing.best)

    @property
    def annotators(self) -> pd.DataFrame:
        """A row for each column of `votes`, and none without them.

        `accuracy` is the estimated share of its `votes` that are right, and NaN with no signal.
        Of those, `checked` were on checked rows, and `right` of them proved so.
        """
        rows = [asdict(each) for each in self._noise.annotators]
        frame = pd.DataFrame(rows, self._voters, ["votes", "accuracy", "checked", "right"])
        return frame.astype({"accuracy": float})

    def to_check(self, n: int) -> Rows:
        """The positions, for `iloc`, of the `n` unchecked rows that teach most, best first."""
        if isinstance(n, bool) or not isinstance(n, int | np.integer) or n < 0:
            raise InputError(f"n is a number of rows from 0 up, not {n!r}")
        with threadpool_limits(1):
            return self._model.to_check(int(n))

    def compare_recipes(self) -> pd.DataFrame:
        """The command's recipes, the one to train first. It trains some hundred models.

        `score` is macro-F1 against the labels, discounted where they are doubted. It is not true
        F1, and it favours "auto". `tied` recipes cannot be told from the highest score.
        """
        if not np.nan_to_num(self._model.examples.features.values).any():
            raise InputError("recipes are compared on X: give it")
        progress = ProgressLines(after=SILENT_SECONDS)
        with threadpool_limits(1):
            choice = compare_recipes(self._model, mitigations_to_try(), self._seed, progress)
        ranked = sorted(choice.candidates, key=lambda each: each.recipe != choice.chosen)
        return pd.DataFrame([each.as_dict() for each in ranked])

    def __repr__(self) -> str:
        return notebook.as_text(self._noise, self._index)

    def _repr_html_(self) -> str:
        return notebook.as_html(self._noise, self._index)

    @cached_property
    def _model(self) -> LabelModel:
        return _judged(self._source) if isinstance(self._source, Training) else self._source

    @cached_property
    def _noise(self) -> NoiseSummary:
        names = [str(value) for value in self._classes.values]
        voters = [] if self._voters is None else [str(name) for name in self._voters]
        with threadpool_limits(1):
            return describe_noise(self._model, names, self._seed, voters)


def _judged(training: Training) -> LabelModel:
    return model_labels(training, ProgressLines(after=SILENT_SECONDS))


def _probabilities(proba: Any, rows: Labelled) -> Floats:
    """With a column for each class in the order of its code."""
    values, count = rows.classes.values, len(rows.index)
    try:
        chances = np.array(proba, dtype=float)
    except (TypeError, ValueError):
        raise InputError("proba must hold numbers: a column for each class") from None
    if chances.shape == (count,) and len(values) == 2:
        chances = np.column_stack([1 - chances, chances])
    if chances.shape != (count, len(values)):
        raise InputError(
            f"proba needs a row for each of {count} labels and a column for each of {len(values)} "
            f"classes, and has the shape {chances.shape}"
        )
    if not ((chances >= 0) & (chances <= 1 + 1e-6)).all():
        raise InputError("proba must hold probabilities from 0 to 1, with none missing")
    if (off := abs(chances.sum(axis=1) - 1) > _ROUNDING * len(values) + 1e-9).any():
        first = off.argmax()
        raise InputError(
            f"each row of proba must sum to 1; row {first} has {chances[first].sum():g}"
        )
    common_index({"X": pd.DataFrame(index=rows.index), "proba": proba}, count)
    return np.asarray(chances[:, _columns(proba, values)] / chances.sum(axis=1, keepdims=True))


def _columns(proba: Any, values: Any) -> Rows:
    """For each class, its column: by name, or in sorted order as scikit-learn has them."""
    names = [str(value) for value in values]
    if isinstance(proba, pd.DataFrame):
        given = [str(name) for name in proba.columns]
        if sorted(given) == sorted(names):
            return np.array([given.index(name) for name in names])
        if not proba.columns.equals(pd.RangeIndex(len(names))):
            raise InputError(f"the columns of proba must be the classes of y, such as {names[0]!r}")
    return np.asarray(Classes.of(values).names.get_indexer(values))
