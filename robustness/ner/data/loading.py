"""From a study's entry for a corpus to its sentences."""

from pathlib import Path

from robustness.errors import InputError
from robustness.ner.data import noisebench
from robustness.ner.data.conll import ConllFile, read_conll
from robustness.ner.data.corpus import Corpus, RawSentence, assemble, hold_out
from robustness.ner.data.tags import Tags, types_in
from robustness.ner.data.wikigold import wikigold_file
from robustness.study.ner_corpora import CorpusSource

MAX_TYPES = 200


def load_corpus(source: CorpusSource, data_dir: Path | None) -> Corpus:
    if source.train and source.test:
        corpus = _load_own(source, source.path(source.train), source.path(source.test))
        source.require_unchanged()
        return corpus
    if source.name == "wikigold":
        train, test = (read_conll(wikigold_file(part, data_dir)) for part in ("train", "test"))
        rows = _rows(train, train.labels(2), {"distant": train.labels(3)})
        return assemble(*hold_out(rows, source.validation_share), _rows(test, test.labels(2), {}))
    if source.name == "noisebench":
        return noisebench.load_english(data_dir)
    return noisebench.load_german(data_dir)


def _load_own(source: CorpusSource, train_path: Path, test_path: Path) -> Corpus:
    train = _labelled_part(source, train_path, "train")
    if source.validation:
        validation = _labelled_part(source, source.path(source.validation), "validation")
    else:
        train, validation = hold_out(train, source.validation_share)
    if not train:
        raise InputError(f"{train_path} has too few sentences to hold some out for validation.")
    file = read_conll(test_path)
    # A test file that is laid out like the training file has its true tags in the same column.
    same_column = source.column if source.column in file.label_columns else None
    test = _rows(file, file.labels(source.test_column or same_column), {})
    corpus = assemble(train, validation, test)
    learnt, tested = (types_in(row.clean for row in rows) for rows in (train, test))
    for path, types in ((train_path, learnt), (test_path, tested)):
        if not types:
            raise InputError(f"{path} has no mentions: every true tag is O.")
    if not learnt & tested:
        raise InputError(
            f"{test_path} ({', '.join(sorted(tested)[:8])}) shares no entity type with "
            f"{train_path} ({', '.join(sorted(learnt)[:8])}). Check `column` and `test_column`."
        )
    if len(corpus.types) > MAX_TYPES:
        raise InputError(
            f"{train_path} has {len(corpus.types):,} entity types, and the limit is {MAX_TYPES}. "
            "Is `column` the column of entity tags?"
        )
    return corpus


def _labelled_part(source: CorpusSource, path: Path, part: str) -> list[RawSentence]:
    file = read_conll(path)
    clean_column = source.column or next(iter(file.label_columns), None)
    clean = file.labels(clean_column)
    noisy = {}
    for name, place in source.noisy_labels.items():
        holder = file
        if own_file := getattr(place, part):
            holder = read_conll(source.path(own_file))
            file.require_same_words(holder)
        elif place.column == clean_column:
            raise InputError(
                f"{path}: column {clean_column} is both the true tags and the label set {name!r}. "
                "Set `column` to the true tags' column, counting from 1."
            )
        noisy[name] = holder.labels(place.column)
        given, true = types_in(noisy[name]), types_in(clean)
        if given and true and not given & true:
            raise InputError(
                f"{holder.path}: the label set {name!r} ({', '.join(sorted(given)[:8])}) shares no "
                f"entity type with the true tags ({', '.join(sorted(true)[:8])})."
            )
    return _rows(file, clean, noisy)


def _rows(file: ConllFile, clean: list[Tags], noisy: dict[str, list[Tags]]) -> list[RawSentence]:
    """Without markers nothing says that sentences belong together, so each stands alone."""
    return [
        RawSentence(
            block.document if file.has_markers else position,
            file.words[position],
            clean[position],
            {name: tags[position] for name, tags in noisy.items()},
        )
        for position, block in enumerate(file.blocks)
    ]
