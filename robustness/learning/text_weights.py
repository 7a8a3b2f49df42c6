"""Each column of free text counts as far as it tells the labels apart.

Otherwise a column of names would weigh as much as the message beside it, and beside numbers it
would add a hundred topics of noise.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from robustness.learning.examples import Examples, Fold
from robustness.learning.features import Encoding, Features, Floats
from robustness.learning.text import MOST_ROWS, TextEncoding, main_topics

#: In standard errors. A column that tells less is left out.
_LEAST_EVIDENCE = 2.0


@dataclass(frozen=True, eq=False, kw_only=True)
class _WeighedEncoding(Encoding):
    #: A factor for each term and for each number of the embeddings.
    term_weights: Any
    embedding_weights: Floats
    topics: Floats

    def __call__(self, X: Any) -> tuple[Floats, Any]:
        return self.weighed(*super().__call__(X))

    def weighed(self, values: Floats, words: Any) -> tuple[Floats, Any]:
        words, start = _scaled(words, self.term_weights), len(self.levels)
        embedded = values[:, start + self.topics.shape[1] :] * self.embedding_weights
        return np.hstack([values[:, :start], normalize(words @ self.topics), embedded]), words


def weighed_features(examples: Examples, seed: int) -> Features:
    """The examples' own, unless a column of text should count less than it does."""
    features, encoding = examples.features, examples.features.encoding
    if (text := encoding.text) is None or encoding.is_text is None or len(encoding.is_text) == 1:
        return features
    some = examples.take(examples.sample(examples.weighed_rows, MOST_ROWS, seed)).corrected()
    told = _told(some.judgeable(), text, seed)
    if not told.any() and encoding.levels:
        table = Encoding(encoding.levels, encoding.is_text, schema=encoding.schema)
        return Features(features.X, table)
    if not np.ptp(told):
        return features
    weights = told / told.max()
    term_weights = weights[text.term_columns].astype(np.float32)
    weighed = _WeighedEncoding(
        encoding.levels,
        encoding.is_text,
        text,
        encoding.schema,
        term_weights=term_weights,
        embedding_weights=np.repeat(weights[: len(text.widths) - 1], text.widths[1:]),
        topics=main_topics(_scaled(some.features.words, term_weights), text.widths[0]),
    )
    return Features(features.X, weighed, encoded=weighed.weighed(features.values, features.words))


def _told(examples: Examples, text: TextEncoding, seed: int) -> Floats:
    """For each column, by its words or its embedding."""
    features, folds = examples.features, examples.folds(5, seed)
    meanings = features.values[:, len(features.encoding.levels) :]
    embedded = np.split(meanings, np.cumsum(text.widths)[:-1], axis=1)[1:]
    one_hot, told = np.eye(examples.classes)[examples.labels], np.zeros(text.columns)
    for column in range(text.columns):
        views = [features.words[:, text.term_columns == column], *embedded[column : column + 1]]
        told[column] = max(_correlation(each, one_hot, folds) for each in views)
    return told


def _correlation(vectors: Any, one_hot: Floats, folds: list[Fold]) -> float:
    """Of the labels with a guess from the other folds' class centroids; 0 if luck explains it."""
    guesses = np.empty(one_hot.shape)
    for rest, held in folds:
        found = vectors[held] @ (vectors[rest].T @ (one_hot[rest] - one_hot[rest].mean(axis=0)))
        guesses[held] = found - found.mean(axis=0)
    labels = one_hot - one_hot.mean(axis=0)
    products = (guesses * labels).sum(axis=1)
    # Each pair of rows enters twice, once in each one's fold.
    if products.sum() <= _LEAST_EVIDENCE * np.sqrt(2 * products @ products):
        return 0
    return float(products.sum() / np.linalg.norm(guesses) / np.linalg.norm(labels))


def _scaled(words: Any, term_weights: Floats) -> Any:
    return normalize(words.multiply(term_weights).tocsr(), copy=False)
