"""A scikit-learn classifier that trains well on noisy labels."""

import copy
import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import threadpool_limits

from robustness.api.cautions import warn_of_threshold
from robustness.api.diagnosis import SILENT_SECONDS, Diagnosis
from robustness.api.labelled import Texts, is_texts, labelled
from robustness.errors import InputError, Unsupported
from robustness.learning.cure import FEWEST_ROWS, chances_of, cure
from robustness.learning.features import Features, Floats, row_count
from robustness.learning.mitigations import find_mitigation
from robustness.learning.mitigations.auto import auto
from robustness.learning.progress import ProgressLines


class RobustClassifier(ClassifierMixin, BaseEstimator):
    """Trains on noisy labels, with no noise rate and no clean label.

    Args:
        estimator: Any classifier or pipeline; a copy of it is trained. None chooses LightGBM for a
            table, and logistic regression for text.
        mitigation: "auto", another of ours by name, "none", or your own function. With "auto" the
            estimator learns each row's likely true class, and answers together with the models
            that judged the labels. Its probabilities lean to rare classes, to suit macro-F1.
        random_state: A seed for the folds and the models.
        n_jobs: Threads, -1 for one on each core. They change no result.
        embeddings: A sentence-transformers model for free text, by hub name or folder.

    Attributes:
        classes_: The labels, in the order of `predict_proba`'s columns.
        diagnosis_: What `robustness.diagnose` gives for the rows that it was fitted on, worked out
            when it is first used. It holds those rows: delete it for a smaller pickle. The judges
            still keep a rescaled sample of them.

    >>> from sklearn.datasets import load_iris
    >>> from robustness import corrupt
    >>> X, y = load_iris(return_X_y=True)
    >>> model = RobustClassifier(random_state=0).fit(X, corrupt(y, "symmetric", 0.3))
    >>> model.score(X, y) > 0.9
    True
    """

    def __init__(
        self,
        estimator: Any = None,
        mitigation: str | Callable[..., Any] = "auto",
        random_state: Any = None,
        n_jobs: int | None = None,
        *,
        embeddings: str | None = None,
    ) -> None:
        self.estimator = estimator
        self.mitigation = mitigation
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.embeddings = embeddings

    def fit(
        self,
        X: Any,
        y: Any,
        checked: Any = None,
        votes: Any = None,
        groups: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """Judge the labels and train. A long fit shows its progress on standard error.

        Args:
            X: An array, a sparse matrix, a list of texts, or a DataFrame, which may hold
                categories, gaps, dates and free text.
            y: The noisy labels.
            checked: As long as `y`: the right label where someone looked, and None or NaN
                elsewhere.
            votes: A row for each row and a column for each annotator or rule, with None, NaN or
                -1 where there is no vote.
            groups: Rows with the same value never vouch for each other's labels.
            sample_weight: A weight for each row.
        """
        mitigation, jobs = find_mitigation(self.mitigation), effective_n_jobs(self.n_jobs)
        if votes is not None and mitigation is not auto:
            raise InputError(f'only mitigation="auto" uses votes, not {self.mitigation!r}')
        warn_of_threshold(self.estimator)
        seed = self.random_state
        if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**31:
            seed = check_random_state(seed).randint(2**31 - 1)
        extras = {"checked": checked, "votes": votes, "groups": groups}
        extras |= {"sample_weight": sample_weight, "embeddings": self.embeddings}
        X, progress = self._validated(X, reset=True), ProgressLines(after=SILENT_SECONDS)
        with threadpool_limits(1):
            rows = labelled(X, _targets(y), self.estimator, int(seed), jobs=jobs, **extras)
            training, label_model = rows.training, None
            try:
                if mitigation is auto:
                    self._predictor, label_model = cure(training, progress, jobs)
                else:
                    self._predictor = training.corrected().run(mitigation)
            except Unsupported as error:
                raise InputError(f"cannot train with {self.mitigation!r}: {error}") from None
        if mitigation is auto and len(training.examples.weighed_rows) < FEWEST_ROWS:
            sentence = f"Under {FEWEST_ROWS} rows no label can be judged, so this is a plain fit."
            warnings.warn(sentence, stacklevel=2)
        self._preparation, self._encoding = rows.preparation, training.examples.features.encoding
        self.classes_ = rows.classes.values
        self.diagnosis_ = Diagnosis(rows, y, label_model)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """A column for each of `classes_`.

        Args:
            X: Rows with the columns that it was fitted on.
        """
        check_is_fitted(self, "classes_")
        X = self._validated(X, reset=False)
        if self._preparation is not None:
            X = self._preparation.transform(copy.deepcopy(X))
        with threadpool_limits(1):
            return chances_of(self._predictor, Features(X, self._encoding), len(self.classes_))

    def predict(self, X: Any) -> Any:
        """The most probable class of each row, in `y`'s own values.

        Args:
            X: Rows with the columns that it was fitted on.
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _validated(self, X: Any, reset: bool) -> Any:
        if reset:  # of an earlier fit, since texts and records have no columns
            self.__dict__.pop("n_features_in_", None)
            self.__dict__.pop("feature_names_in_", None)
        # A batch of texts may hold nothing but gaps.
        if is_texts(X) or (not reset and isinstance(self._encoding.schema, Texts) and row_count(X)):
            return X
        if hasattr(X, "to_pandas"):  # pyarrow and polars
            X = X.to_pandas()
        if isinstance(X, list) and X and isinstance(X[0], dict):
            return X if self.estimator is not None else pd.DataFrame(X)
        if isinstance(X, pd.DataFrame):
            if not row_count(X):
                raise InputError("X has no rows")
            return validate_data(self, X, reset=reset, skip_check_array=True)
        anything = {"dtype": None, "ensure_all_finite": False, "allow_nd": True}
        return validate_data(self, X, reset=reset, accept_sparse="csr", **anything)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.sparse = inputs.allow_nan = inputs.string = True
        if isinstance(self.estimator, BaseEstimator):
            own = self.estimator.__sklearn_tags__().input_tags
            inputs.sparse, inputs.allow_nan, inputs.string = own.sparse, own.allow_nan, own.string
        return tags


def _targets(y: Any) -> Any:
    """Flat and without a categorical's own order, since scikit-learn expects sorted classes."""
    if y is None:
        raise InputError("RobustClassifier requires y to be passed, but the target y is None")
    index = y.index if isinstance(y, pd.Series | pd.DataFrame) else None
    # As objects, or a gap in a list of texts would turn into the class "nan".
    flat = column_or_1d(y if isinstance(y, np.ndarray) else np.asarray(y, object), warn=True)
    if pd.Series(flat).nunique() == 1:
        raise InputError("y holds one class, and needs at least two")
    column = pd.Series(flat, index).infer_objects()
    return column.to_numpy() if index is None else column
