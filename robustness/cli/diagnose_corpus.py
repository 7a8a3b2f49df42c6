"""`robustness diagnose` for a CoNLL file."""

import argparse
import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from robustness.errors import InputError
from robustness.names import ENCODERS
from robustness.store.files import require_writable

CORPUS_OPTIONS = ("column", "encoder", "save_model", "epochs", "learning_rate")
_USUAL_ENCODER = "minilm"


def add_corpus_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("a CoNLL file")
    group.add_argument(
        "--column", metavar="N", type=int, help="of the tags, from 1 (default: the first with tags)"
    )
    group.add_argument(
        "--encoder",
        metavar="NAME",
        help=f"a folder, a Hugging Face name, or one of {', '.join(ENCODERS)} (default "
        f"{_USUAL_ENCODER}, which is for English)",
    )
    group.add_argument(
        "--save-model",
        metavar="DIR",
        type=Path,
        help="fine-tune the encoder on the corrected tags, and save it for transformers",
    )
    group.add_argument(
        "--epochs", metavar="N", type=int, help="for that model (default 3, and 300 steps at least)"
    )
    group.add_argument(
        "--learning-rate",
        metavar="RATE",
        type=float,
        help="for that model (default 3e-4 for a small encoder, 5e-5 for base, 1e-5 for large)",
    )


def diagnose_corpus(path: Path, rechecked: Sequence[Path], options: argparse.Namespace) -> None:
    # Imported here so that --help is quick.
    from robustness.api.corpus.answers import read_checked_rounds
    from robustness.api.corpus.reading import read_corpus
    from robustness.diagnosis.corpus.diagnosis import CorpusDiagnosis
    from robustness.learning.progress import ProgressLines
    from robustness.ner.data.retagging import Retagger
    from robustness.ner.preflight import require_extra
    from robustness.render.diagnosis.corpus.answers import CorpusReport, loading_lines, summary
    from robustness.render.diagnosis.corpus.files import CORPUS_FILES, write_corpus_diagnosis
    from robustness.render.diagnosis.terminal import written
    from robustness.store.store import Store
    from robustness.tables.remarks import Remarks

    source, remarks = _source(options.encoder or _USUAL_ENCODER), Remarks()
    _check_training(options, source)
    corpus, file, column = read_corpus(path, options.column, remarks)
    retagger = Retagger(file, column)
    rounds = read_checked_rounds(rechecked, corpus, column, remarks)
    require_extra(needs_cuda=False)
    from robustness.api.corpus.fitting import Encoded, load_encoder
    from robustness.ner.saved_model import ModelTrainer, schedule

    backbone, trainer = load_encoder(source, corpus.sentences(corpus.labels)), None
    if options.save_model:
        settings = schedule(backbone.width, options.epochs, options.learning_rate)
        trainer = ModelTrainer(backbone, corpus.types, settings, options.seed)

    store, progress = Store(options.report_dir / "cache"), ProgressLines()
    model = Encoded(corpus.words, backbone, store, progress).tag_model(corpus, options.seed)
    found = CorpusDiagnosis(model, corpus.tag_names, rounds, options.seed)
    report = CorpusReport(found, path, column, source, found.to_check(options.to_check), remarks)
    corrected = corpus.named(found.corrected)
    print(*summary(report), sep="\n")
    write_corpus_diagnosis(report, retagger.content(corrected), options.report_dir)
    print(*written(options.report_dir, CORPUS_FILES), sep="\n")
    if trainer:
        hear = partial(progress, "Fine-tuning")
        tagger = trainer.train(corpus.sentences(corrected), store.folder, hear)
        trainer.save(tagger, options.save_model)
        print("", *loading_lines(options.save_model), sep="\n")


def _source(name: str) -> str:
    if (folder := Path(name).expanduser()).is_dir() and name not in ENCODERS:
        return str(folder)
    if name.startswith((".", "/", "~")) or name.count("/") > 1:
        raise InputError(f"--encoder: there is no folder {name}.")
    return ENCODERS.get(name, name)


def _check_training(options: argparse.Namespace, source: str) -> None:
    for flag, value in (("--epochs", options.epochs), ("--learning-rate", options.learning_rate)):
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"{flag} takes a number above 0, not {value}")
        if value is not None and not options.save_model:
            raise InputError(f"{flag} sets how a model is trained: give --save-model DIR too.")
    if options.save_model:
        require_writable(options.save_model)
        if options.save_model.resolve() == Path(source).resolve():
            raise InputError("--save-model would overwrite the encoder. Give another folder.")
