"""The user's CoNLL file, as the diagnosis takes it."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from robustness.diagnosis.corpus.words import FOLDS, Numbers, Words
from robustness.errors import InputError
from robustness.ner.data.conll import MARKER, ConllFile, read_conll
from robustness.ner.data.corpus import Sentence
from robustness.ner.data.loading import MAX_TYPES
from robustness.ner.data.tags import Tags, inventory, types_in
from robustness.tables.remarks import Remarks, counted

#: Features take memory by the word, and evidence by the word and tag.
MAX_WORDS, MAX_WORDS_BY_TAGS = 1_000_000, 40_000_000


@dataclass(frozen=True)
class TaggedCorpus:
    words: Words
    #: IOB2.
    labels: Sequence[Tags]

    @cached_property
    def types(self) -> list[str]:
        return sorted(types_in(self.labels))

    @cached_property
    def tag_names(self) -> list[str]:
        return inventory(self.types)

    def numbers(self, labels: Sequence[Tags]) -> Numbers:
        number = {tag: at for at, tag in enumerate(self.tag_names)}
        return np.array([number[tag] for tags in labels for tag in tags], dtype=np.int64)

    def named(self, numbers: Numbers) -> list[Tags]:
        names = np.array(self.tag_names, dtype=object)[numbers]
        return [tuple(part) for part in np.split(names, self.words.starts[1:])]

    def sentences(self, labels: Sequence[Tags]) -> list[Sentence]:
        parts = zip(self.words.documents.tolist(), self.words.sentences, labels, strict=True)
        return [Sentence(place, *part) for place, part in enumerate(parts)]


def read_corpus(
    path: Path, column: int | None, remarks: Remarks
) -> tuple[TaggedCorpus, ConllFile, int]:
    """Also the file, and the column that was read."""
    file = read_remarking(path, remarks)
    chosen = column if column is not None else file.default_column
    documents = np.array([block.document for block in file.blocks])
    corpus = TaggedCorpus(Words(file.words, documents), file.labels(chosen))
    _require_size(corpus, f"{path}, column {chosen},")
    if column is None and len(file.label_columns) > 1:
        numbers = ", ".join(map(str, file.label_columns))
        remarks.warnings.append(
            f"Columns {numbers} hold tags. Column {chosen} is diagnosed; --column picks another."
        )
    if repaired := file.repaired_lines(chosen):
        remarks.notes.append(
            f"{counted(len(repaired), 'tag')} cannot continue a mention and so open one, as in "
            f"IOB1, or end one that lacks its closing tag; the first is on line {repaired[0]}."
        )
    if not corpus.words.has_documents:
        cause = (
            "One document holds most of the sentences"
            if file.has_markers
            else f"There is no {MARKER} line"
        )
        remarks.notes.append(f"{cause}, so folds keep runs of neighbouring sentences whole.")
    return corpus, file, chosen


def read_remarking(path: Path, remarks: Remarks) -> ConllFile:
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        file = read_conll(path)
    remarks.warnings.extend(str(each.message) for each in caught)
    return file


def _require_size(corpus: TaggedCorpus, name: str) -> None:
    sentences, words, types = len(corpus.labels), len(corpus.words), len(corpus.types)
    if not types:
        raise InputError(f"{name} has no mentions: every tag is O.")
    if types > MAX_TYPES:
        raise InputError(
            f"{name} has {types:,} entity types, and the limit is {MAX_TYPES}. Give the column of "
            "entity tags as --column."
        )
    if sentences < FOLDS:
        raise InputError(
            f"{name} has {counted(sentences, 'sentence')}, too few for {FOLDS} folds. A blank "
            "line must end each sentence."
        )
    if words > (limit := min(MAX_WORDS, MAX_WORDS_BY_TAGS // len(corpus.tag_names))):
        raise InputError(
            f"{name} has {words:,} words, and with {counted(types, 'entity type')} the limit is "
            f"{limit:,}. Split the file between documents."
        )
