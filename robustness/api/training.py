"""Train a recipe on a table, as the code that a diagnosis prints does."""

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from robustness.api.inputs import require_seed
from robustness.diagnosis.choice import recipe_training, run_recipe
from robustness.diagnosis.evidence import Sources, read_evidence
from robustness.errors import InputError, Unsupported
from robustness.learning.features import Features
from robustness.learning.limits import require_few_enough
from robustness.learning.mitigations import find_mitigation
from robustness.learning.mitigations.auto import auto
from robustness.learning.recipes import LIBRARIES
from robustness.learning.scoring import probabilities_of
from robustness.learning.training import Predictor
from robustness.names import NO_MITIGATION
from robustness.tables.reading import ReadOptions
from robustness.tables.table import Table


def train(
    table: str | Path,
    target: str | None,
    *,
    model: str | None = None,
    mitigation: str | Callable[..., Any] = NO_MITIGATION,
    seed: int = 0,
    rechecked: str | Path | Sequence[str | Path] = (),
    votes: str | Path | None = None,
    vote_columns: str | Sequence[str] = (),
    embeddings: str | None = None,
    **read_options: Any,
) -> "TrainedModel":
    """Train one of the recipes that `robustness diagnose` compares, on all rows of a table.

    Args:
        table: A file, or "openml:ID".
        target: The column that holds the labels.
        model: "catboost", "lightgbm", "xgboost", or "linear" for free text alone. Left out, it is
            chosen as `RobustClassifier` does. A library with another mitigation than "auto" reads
            only the free text that `text=[...]` names.
        mitigation: "auto" or another of ours by name, or your own as a function or as
            "module:function".
        seed: For the folds and the model.
        rechecked: The files of re-checked rows, the earliest first.
        votes: A file of votes, wide or long. Only "auto" uses votes.
        vote_columns: The table's columns that hold votes: names, or patterns such as "vote_*".
        embeddings: A sentence-transformers model for free text, by hub name or folder.
        read_options: The command's table options, such as `drop=["notes"]` or `separator=";"`.

    >>> from sklearn.datasets import load_iris
    >>> flowers = load_iris(as_frame=True).frame
    >>> flowers.to_csv("iris.csv", index=False)
    >>> model = train("iris.csv", "target", model="lightgbm", mitigation="prune")
    >>> model.predict_proba(flowers).shape
    (150, 3)
    >>> model.predict(flowers.iloc[0]).item()
    0
    """
    function = find_mitigation(mitigation)
    require_seed(seed)
    if (votes is not None or vote_columns) and function is not auto:
        raise InputError(f'only mitigation="auto" uses votes, not {mitigation!r}')
    sources = Sources(
        table,
        target,
        ReadOptions.from_mapping(read_options),
        [_path(each, "rechecked") for each in _listed(rechecked)],
        None if votes is None else _path(votes, "votes"),
        _listed(vote_columns),
        embeddings,
        keep_text=model not in LIBRARIES or function is auto or embeddings is not None,
    )
    evidence = read_evidence(sources)
    rows = evidence.table
    if function is auto:
        require_few_enough(len(rows.labels), len(rows.labels.cat.categories))
    for sentence in rows.warnings:
        warnings.warn(sentence, stacklevel=2)
    try:
        with threadpool_limits(1):
            predictor = run_recipe(recipe_training(model, evidence.examples(), seed), function)
    except Unsupported as error:
        name = model or "the default model"
        raise InputError(f"{name} cannot be trained with {mitigation!r}: {error}") from None
    return TrainedModel(predictor, rows)


def _listed(given: Any) -> list[Any]:
    is_list = isinstance(given, Iterable) and not isinstance(given, str)
    return list(given) if is_list else [] if given is None else [given]


def _path(given: Any, name: str) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"`{name}` takes files. For data in memory, use RobustClassifier.")
    return Path(given).expanduser()


class TrainedModel:
    """What `train` returns. It can be pickled.

    `rows` is a file, a DataFrame, a pyarrow table, a list of dicts, or one row as a Series or a
    dict. It has the table's columns, in any order, and is read as the table was.
    """

    def __init__(self, predictor: Predictor, table: Table) -> None:
        assert table.schema is not None
        #: The rows that it was trained on, as they were read.
        self.features = table.features
        self._predictor = predictor
        self._schema = table.schema

    def predict(self, rows: Any) -> pd.Series:
        """Each row's label, in the type that pandas loads the table's labels as."""
        probabilities = self.predict_proba(rows)
        best = probabilities.to_numpy().argmax(axis=1)
        return pd.Series(self._schema.classes[best], probabilities.index)

    def predict_proba(self, rows: Any) -> pd.DataFrame:
        """A column for each class."""
        features, classes = self._schema.apply(rows), self._schema.classes
        if features.empty:
            return pd.DataFrame(index=features.index, columns=classes, dtype=float)
        probabilities = probabilities_of(self._predictor, Features(features), len(classes))
        return pd.DataFrame(probabilities, features.index, classes)
