"""Files of sentences that someone looked at again, one for each round."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from robustness.api.corpus.reading import TaggedCorpus, read_remarking
from robustness.diagnosis.corpus.diagnosis import NEARLY_ALL, SENTENCE
from robustness.diagnosis.corpus.words import Numbers
from robustness.diagnosis.matching import loosely
from robustness.diagnosis.rechecks import CHECKED, FORMAT_COLUMN, require_known_format
from robustness.errors import InputError, suggest
from robustness.learning.examples import MISSING
from robustness.ner.data.sniffing import looks_like_corpus
from robustness.ner.data.tags import Tags, is_tag, rewrite, types_in
from robustness.tables.options import ReadOptions
from robustness.tables.raw import cell_texts
from robustness.tables.remarks import Remarks, counted, listed, quoted
from robustness.tables.sources import read_file

#: Where it stands in its file, the sentence, and its right tags.
_Answer = tuple[str, int, Tags]
_FEWEST_TO_DOUBT = 20


def read_checked_rounds(
    paths: Sequence[Path], corpus: TaggedCorpus, column: int, remarks: Remarks
) -> list[Numbers]:
    """All that was known after each round. A later answer for a sentence replaces the earlier."""
    rounds, checked = [], np.full(len(corpus.words), MISSING)
    known: dict[int, Tags] = {}
    for path in paths:
        own = Remarks(name_options=False)
        try:
            if path.suffix.lower() != ".csv" and looks_like_corpus(path):
                answers = _collected(_from_conll(path, corpus, column, own), corpus)
            else:
                answers = _collected(_from_sheet(path, corpus, own), corpus)
        except InputError as error:
            raise InputError(f"--rechecked {path}: {error}") from None
        if revised := [each for each, tags in answers.items() if known.get(each, tags) != tags]:
            own.warnings.append(
                f"The answer for {counted(len(revised), 'sentence')} differs from an earlier "
                f"file's, and replaces it; the first is sentence {revised[0]}."
            )
        if doubt := _doubt_of_file(answers, corpus):
            own.warnings.append(doubt)
        remarks.add(own, path.name)
        known, checked = known | answers, checked.copy()
        rows = np.r_[tuple(map(corpus.words.of, answers))]
        checked[rows] = corpus.numbers(list(answers.values()))
        rounds.append(checked)
    if len(known) >= _FEWEST_TO_DOUBT and _share_faulty(known, corpus) >= NEARLY_ALL:
        remarks.warnings.append(
            "Nearly every re-checked sentence had a wrong tag. If sentences that proved right were "
            "left out, add them, or the level comes out too high, and right tags may be changed."
        )
    return rounds


def _share_faulty(answers: dict[int, Tags], corpus: TaggedCorpus) -> float:
    return sum(corpus.labels[at] != tags for at, tags in answers.items()) / len(answers)


def _doubt_of_file(answers: dict[int, Tags], corpus: TaggedCorpus) -> str | None:
    if len(answers) < _FEWEST_TO_DOUBT:
        return None
    if len(answers) >= NEARLY_ALL * len(corpus.labels):
        return (
            "All or nearly all sentences count as checked. If this is a copy of the corpus, keep "
            "only the sentences that someone looked at, or the others' tags are taken to be right."
        )
    if not _share_faulty(answers, corpus):
        return (
            "No check changed a tag. If the corrections are already in the corpus, give it as it "
            "was before, or the noise in all other sentences is taken to be gone."
        )
    return None


def _collected(lines: Iterator[_Answer], corpus: TaggedCorpus) -> dict[int, Tags]:
    answers: dict[int, Tags] = {}
    for where, sentence, tags in lines:
        if unknown := sorted(types_in([tags]).difference(corpus.types)):
            hint = suggest(unknown[0], corpus.types)
            raise InputError(f"{where}: the corpus has no type {quoted(unknown[0])}. {hint}")
        if answers.setdefault(sentence, tags) != tags:
            raise InputError(f"{where}: this sentence was listed before, with other tags.")
    if not answers:
        raise InputError("no sentence has re-checked tags here.")
    return answers


def _from_sheet(path: Path, corpus: TaggedCorpus, remarks: Remarks) -> Iterator[_Answer]:
    raw = read_file(path, ReadOptions(), [CHECKED], remarks)
    cells = {name.casefold(): cell_texts(column) for name, column in reversed(raw.columns.items())}
    require_known_format(cells.get(FORMAT_COLUMN, []))
    if not {SENTENCE, CHECKED} <= cells.keys():
        raise InputError(
            f"it needs the columns {SENTENCE!r}, counting from 0, and {CHECKED!r}, with the right "
            f"tag of each of its words. The columns are {listed(raw.columns)}."
        )
    texts = [loosely(" ".join(each)) for each in corpus.words.sentences] if "text" in cells else []
    every_text = set(texts)
    for line, (number, answer) in enumerate(zip(cells[SENTENCE], cells[CHECKED], strict=True)):
        if not answer:
            continue
        where = raw.where(line)
        sentence = _sentence(number, len(corpus.labels), where)
        # A text that is no sentence at all may just have been rewritten by a spreadsheet.
        if (
            texts
            and (text := loosely(cells["text"][line])) in every_text
            and text != texts[sentence]
        ):
            raise InputError(
                f"{where}: 'text' is not sentence {sentence} of the corpus, but another. Give the "
                "corpus as it was before the re-check."
            )
        tags, own = _tags(answer, where), corpus.labels[sentence]
        if len(tags) != len(own):
            raise InputError(
                f"{where}: sentence {sentence} has {counted(len(own), 'word')}, and {CHECKED!r} "
                f"has {counted(len(tags), 'tag')}. Give one for each word, with spaces between."
            )
        if "given" in cells and cells["given"][line] and _tags(cells["given"][line], where) != own:
            raise InputError(
                f"{where}: sentence {sentence} has other tags in the corpus than 'given' says. "
                "Give the corpus as it was before the re-check."
            )
        yield where, sentence, tags


def _sentence(text: str, count: int, where: str) -> int:
    whole, _, fraction = text.replace(",", ".").partition(".")
    if not whole.isdecimal() or fraction not in ("", "0", "00") or int(whole[:18]) >= count:
        raise InputError(
            f"{where}: there is no sentence {quoted(text)}. They count from 0 to {count - 1}."
        )
    return int(whole)


def _tags(text: str, where: str) -> Tags:
    for tag in text.split():
        if not is_tag(tag):
            raise InputError(f"{where}: {quoted(tag)} is not a tag such as O, B-PER or I-PER.")
    return rewrite(text.split())


def _from_conll(
    path: Path, corpus: TaggedCorpus, column: int, remarks: Remarks
) -> Iterator[_Answer]:
    """Found by their words. Of equal sentences, the next one that is still open is meant."""
    file = read_remarking(path, remarks)
    column = column if column in file.label_columns else file.default_column
    labels = file.labels(column)
    places = defaultdict(list)
    for place, words in enumerate(corpus.words.sentences):
        places[words].append(place)
    last, answers, unlisted = -1, {}, Counter(corpus.words.sentences) - Counter(file.words)
    for block, words, tags in zip(file.blocks, file.words, labels, strict=True):
        where, equal = f"line {block.line}", places[words]
        if not equal:
            raise InputError(f"{where}: no sentence of the corpus has these words.")
        last = next((place for place in equal if place > last), equal[0])
        if len(equal) > 1:
            equal.remove(last)
        answers[last] = tags
        yield where, last, tags
    for other in (each for each in file.label_columns if each != column):
        # A stray value is no reason to refuse a column that is not used, nor to overlook it.
        tagged = [rewrite([t if is_tag(t) else "O" for t in each]) for each in file.column(other)]
        if tagged != labels and set() < types_in(tagged) <= set(corpus.types):
            if not _share_faulty(answers, corpus):
                raise InputError(
                    f"column {column} only repeats the corpus's tags, and column {other} has "
                    "others. Keep the words and the right tags alone."
                )
            remarks.warnings.append(f"Column {column} counts as right, not column {other}.")
    changed = (at for at, tags in answers.items() if tags != corpus.labels[at])
    if copied := [at for at in changed if unlisted[corpus.words.sentences[at]]]:
        remarks.warnings.append(
            f"The corpus has further copies of {counted(len(copied), 'corrected sentence')}, which "
            f"this file does not cover. The first such answer went to sentence {copied[0]}."
        )
