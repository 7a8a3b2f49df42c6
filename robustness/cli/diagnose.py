"""`robustness diagnose`: how noisy a table's or a corpus's labels are, and what to do about it."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

from robustness.cli.diagnose_corpus import CORPUS_OPTIONS, add_corpus_options, diagnose_corpus
from robustness.cli.table_options import add_table_options, read_options
from robustness.errors import InputError
from robustness.ner.data.sniffing import looks_like_corpus
from robustness.store.files import require_writable

_TABLE_OPTIONS = ("target", "votes", "vote_columns", "embeddings", "mitigation")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "table", metavar="FILE", nargs="?", help="a table, openml:ID or a CoNLL file"
    )
    parser.add_argument("--target", metavar="COLUMN", help="the column that holds the labels")
    parser.add_argument(
        "--report-dir",
        metavar="DIR",
        type=Path,
        default=Path("reports"),
        help="for diagnosis.html and the files beside it (default reports)",
    )
    parser.add_argument(
        "--rechecked",
        metavar="FILE",
        nargs="+",
        action="extend",
        default=[],
        help="rows that you looked at again, a file for each round, the earliest first: their "
        "`row` or id, and the right label as `checked`; for a corpus, "
        "`sentence` and its tags, or a CoNLL file of those sentences",
    )
    parser.add_argument(
        "--to-check",
        metavar="N",
        type=int,
        default=100,
        help="how many rows or sentences the page shows for checking (default 100)",
    )
    parser.add_argument(
        "--votes",
        metavar="FILE",
        type=Path,
        help="annotators' labels: `row` or id, and either a column for each annotator, or "
        "`annotator` and `label`",
    )
    parser.add_argument(
        "--vote-columns",
        metavar="COLUMNS",
        action="append",
        default=[],
        help="the table's own columns of votes: names or patterns such as 'vote_*', with commas",
    )
    parser.add_argument(
        "--embeddings",
        metavar="NAME",
        help="a sentence-transformers model for free text, by hub name or folder",
    )
    parser.add_argument("--seed", type=int, default=0, help="for folds and models (default 0)")
    parser.add_argument(
        "--mitigation",
        metavar="MODULE:FUNCTION",
        action="append",
        default=[],
        help="compare another mitigation as well, ours by name or your own; may be repeated",
    )
    add_table_options(parser)
    add_corpus_options(parser)


def run(options: argparse.Namespace) -> int:
    # Imported here so that --help is quick.
    from robustness.api.inputs import require_seed
    from robustness.render.diagnosis.corpus.files import CORPUS_FILES
    from robustness.render.diagnosis.files import FILES

    source, names = options.table, list(options.rechecked)
    if source is None:
        if len(names) < 2:
            raise InputError(
                "name the table: robustness diagnose TABLE --target COLUMN, or a CoNLL file: "
                "robustness diagnose CORPUS.conll"
            )
        source = names.pop()  # It came straight after --rechecked's files.
    if options.to_check < 0:
        raise InputError(f"--to-check takes a number of rows from 0 up, not {options.to_check}")
    path, rechecked = Path(source).expanduser(), [Path(each).expanduser() for each in names]
    is_corpus, folder = _is_corpus(path, options), options.report_dir
    files = CORPUS_FILES if is_corpus else FILES
    require_seed(options.seed)
    require_writable(folder)
    for given in filter(None, (path, *rechecked, options.votes)):
        if given.resolve() in [(folder / name).resolve() for name in files]:
            raise InputError(f"{given} would be overwritten. Rename it, or give --report-dir.")

    if is_corpus:
        diagnose_corpus(path, rechecked, options)
    else:
        _diagnose_table(source, rechecked, options)
    return 0


def _is_corpus(path: Path, options: argparse.Namespace) -> bool:
    """The options given say what the file is, and else its content does."""
    of_table = [*_given(options, _TABLE_OPTIONS), *read_options(options).as_mapping()]
    of_corpus = _given(options, CORPUS_OPTIONS)
    if of_table and of_corpus:
        table, corpus = (f"--{names[0].replace('_', '-')}" for names in (of_table, of_corpus))
        raise InputError(f"{table} is for a table, and {corpus} for a CoNLL file.")
    if of_table and not options.target and looks_like_corpus(path):
        flag = f"--{of_table[0].replace('_', '-')}"
        raise InputError(f"{path} is a CoNLL file, and {flag} is for a table with a --target.")
    return bool(of_corpus) or (not of_table and looks_like_corpus(path))


def _given(options: argparse.Namespace, names: Iterable[str]) -> list[str]:
    return [name for name in names if getattr(options, name) not in (None, [])]


def _diagnose_table(table: str, rechecked: Sequence[Path], options: argparse.Namespace) -> None:
    from robustness.diagnosis.diagnosis import diagnose_table
    from robustness.diagnosis.evidence import Sources, read_evidence
    from robustness.learning.progress import ProgressLines
    from robustness.render.diagnosis.files import FILES, write_diagnosis
    from robustness.render.diagnosis.terminal import summary, written

    sources = Sources(
        table,
        options.target,
        read_options(options),
        rechecked,
        options.votes,
        options.vote_columns,
        options.embeddings,
    )
    diagnosis = diagnose_table(
        read_evidence(sources), options.seed, options.to_check, options.mitigation, ProgressLines()
    )
    print(*summary(diagnosis), sep="\n")
    write_diagnosis(diagnosis, options.report_dir)
    print(*written(options.report_dir, FILES), sep="\n")
