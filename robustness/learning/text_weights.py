"""Each column of free text counts as far as it tells the labels apart.

Otherwise a column of names would weigh as much as the message beside it, and beside numbers it
would add a hundred topics of noise.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from robustness.learning.examples import Examples
from robustness.learning.features import Encoding, Features, Floats
from robustness.learning.judges.views import Viewer
from robustness.learning.text import MOST_ROWS, TextEncoding, main_topics

#: In standard errors, over all classes and for the best. A column that tells less is left out.
_LEAST_EVIDENCE, _LEAST_OF_A_CLASS = 2.0, 3.5
_MOST_PAIRED = 2_000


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
    some = examples.take(examples.sample(examples.weighed_rows, MOST_ROWS, seed))
    told = _told(some := some.corrected().judgeable(), text, seed)
    if not told.any() and encoding.levels and not _tells_with_the_table(some, seed):
        table = Encoding(encoding.levels, encoding.is_text, schema=encoding.schema)
        return Features(features.X, table)
    if not np.ptp(told):
        return features
    weights = told / told.max()
    term_weights = weights[text.term_columns].astype(np.float32)
    topics = main_topics(_scaled(some.features.words, term_weights), text.widths[0])
    weighed = _WeighedEncoding(
        encoding.levels,
        encoding.is_text,
        text,
        encoding.schema,
        term_weights=term_weights,
        embedding_weights=np.repeat(weights[: len(text.widths) - 1], text.widths[1:]),
        # Few rows have fewer topics than the encoding has room for.
        topics=np.pad(topics, [(0, 0), (0, text.widths[0] - topics.shape[1])]),
    )
    return Features(features.X, weighed, encoded=weighed.weighed(features.values, features.words))


def _told(examples: Examples, text: TextEncoding, seed: int) -> Floats:
    """For each column, by its words or its embedding."""
    features, told = examples.features, np.zeros(text.columns)
    meanings = features.values[:, len(features.encoding.levels) :]
    embedded = np.split(meanings, np.cumsum(text.widths)[:-1], axis=1)[1:]
    for column in range(text.columns):
        views = [features.words[:, text.term_columns == column], *embedded[column : column + 1]]
        told[column] = max(_correlation(each, each, examples, seed) for each in views)
    return told


def _tells_with_the_table(examples: Examples, seed: int) -> bool:
    """Whether rows that are alike in their topics and in their other columns share a label."""
    some = examples.take(examples.sample(np.arange(len(examples)), _MOST_PAIRED, seed))
    viewer = Viewer(some.features)
    points = viewer(some.features).scaled
    points -= points.mean(axis=0)
    is_topic = viewer.sources[0] >= len(some.features.encoding.levels)
    topics, table = points[:, is_topic], points[:, ~is_topic]
    alike = (topics @ topics.T) * (table @ table.T)
    return _correlation(alike, sparse.identity(len(some), format="csr"), some, seed) > 0


def _correlation(left: Any, right: Any, examples: Examples, seed: int) -> float:
    """Of the labels with those of like rows in other folds; 0 if luck explains it.

    `left @ right.T` says how alike two rows are.
    """
    one_hot = np.eye(examples.classes)[examples.labels]
    guesses, labels = np.empty(one_hot.shape), one_hot - one_hot.mean(axis=0)
    for rest, held in examples.folds(5, seed):
        found = left[held] @ (right[rest].T @ (one_hot[rest] - one_hot[rest].mean(axis=0)))
        guesses[held] = found - found.mean(axis=0)
    products, norm = guesses * labels, np.linalg.norm
    # The rows of a group are one witness. Each pair enters twice, once in each one's fold.
    by_witness = products.sum(axis=1)
    if examples.groups is not None:
        by_witness = np.bincount(np.unique(examples.groups, return_inverse=True)[1], by_witness)
    if products.sum() > _LEAST_EVIDENCE * np.sqrt(2) * norm(by_witness):
        return float(products.sum() / norm(guesses) / norm(labels))
    # The luck of large classes can hide that a rare one is told well.
    best = (products.sum(axis=0) / (norm(guesses, axis=0) * norm(labels, axis=0) + 1e-12)).max()
    return float(best) if best > _LEAST_OF_A_CLASS * np.sqrt(2 / len(by_witness)) else 0


def _scaled(words: Any, term_weights: Floats) -> Any:
    return normalize(words.multiply(term_weights).tocsr(), copy=False)
