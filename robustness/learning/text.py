"""Free text as numbers: TF-IDF of words and characters, its main topics, and embeddings."""

import functools
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from robustness.errors import InputError
from robustness.learning.examples import some_rows

TOPICS = 100
#: The vocabulary and the topics come from no more rows than this.
MOST_ROWS = 10_000
#: Chinese and Japanese have no spaces, and most of their words are one or two of these.
_SYLLABLES = r"\u3040-\u30ff\u3400-\u9fff"
_EMOJI = r"\u2600-\u27bf\U0001f300-\U0001faff"
_WORD = rf"[{_SYLLABLES}{_EMOJI}]|[^\W{_SYLLABLES}]+"
_TERMS: list[dict[str, Any]] = [
    {"ngram_range": (1, 2), "token_pattern": _WORD, "max_features": 50_000},
    {"ngram_range": (3, 4), "analyzer": "char_wb", "max_features": 30_000},
]


class TextEncoding:
    """Fitted on a frame of text columns, or on a sparse matrix that already holds term weights."""

    def __init__(self, texts: Any, embeddings: str | None = None) -> None:
        self._embeddings, self.columns = embeddings, texts.shape[1]
        rows = some_rows(texts.shape[0], MOST_ROWS)
        self._vectorizers: list[tuple[int, TfidfVectorizer]] = []
        self._scale = None
        if sparse.issparse(texts):
            # Term weights stay as they are, but no count or measurement may drown them.
            self._scale = 1 / np.fmax(abs(texts.tocsr()[rows]).max(axis=0).toarray().ravel(), 1)
            words = self.words(texts.tocsr()[rows])
        else:
            words = self._fit_terms(texts.iloc[rows])
        self._topics = main_topics(words, TOPICS)
        embedded = self._embedded(texts.iloc[:1]) if embeddings else []
        #: The widths of the blocks that `dense` joins: the topics, then each column's embedding.
        self.widths = [self._topics.shape[1], *(block.shape[1] for block in embedded)]

    @property
    def term_columns(self) -> NDArray[np.int64]:
        """The column of text that each term is from, and -1 for the empty one at the end."""
        sources = ([column] * len(each.vocabulary_) for column, each in self._vectorizers)
        return np.concatenate([*sources, [-1]])

    def words(self, texts: Any) -> sparse.csr_matrix:
        """Rows of length 1."""
        if self._scale is not None:
            words = sparse.csr_matrix(texts, dtype=np.float32, copy=True)
            words.data[~np.isfinite(words.data)] = 0
            words.data *= self._scale[words.indices]
            return normalize(words, copy=False)
        blocks = [each.transform(_strings(texts, column)) for column, each in self._vectorizers]
        return _joined(blocks, len(texts))

    def dense(self, texts: Any, words: sparse.csr_matrix) -> NDArray[np.float32]:
        embedded = self._embedded(texts) if self._embeddings else []
        return np.hstack([normalize(words @ self._topics), *embedded])

    def _fit_terms(self, texts: pd.DataFrame) -> sparse.csr_matrix:
        blocks = []
        for column in range(texts.shape[1]):
            for terms in _TERMS:
                vectorizer = TfidfVectorizer(sublinear_tf=True, min_df=2, dtype=np.float32, **terms)
                try:
                    blocks.append(vectorizer.fit_transform(_strings(texts, column)))
                except ValueError:  # no term occurs twice
                    continue
                self._vectorizers.append((column, vectorizer))
        return _joined(blocks, len(texts))

    def _embedded(self, texts: pd.DataFrame) -> list[NDArray[np.float32]]:
        encode = sentence_encoder(self._embeddings).encode
        return [
            encode(_strings(texts, column), normalize_embeddings=True, show_progress_bar=False)
            for column in range(texts.shape[1])
        ]


def main_topics(words: sparse.csr_matrix, count: int) -> Any:
    """Terms by topics."""
    return randomized_svd(words, count, n_iter=3, random_state=0)[2].T


@functools.lru_cache(maxsize=1)
def sentence_encoder(name: str) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise InputError("embeddings need the extra: pip install '.[embeddings]'") from None
    try:
        return SentenceTransformer(name)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load the embeddings {name!r}: {error}") from None


def _strings(texts: pd.DataFrame, column: int) -> list[str]:
    return list(texts.iloc[:, column].astype("string").fillna(""))


def _joined(blocks: list[Any], rows: int) -> sparse.csr_matrix:
    # The empty column keeps a matrix without terms valid.
    empty = sparse.csr_matrix((rows, 1), dtype=np.float32)
    return normalize(sparse.hstack([*blocks, empty], format="csr"), copy=False)
