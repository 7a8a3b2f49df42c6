"""Run one cell: its clean twin, its fit, its metrics, its record."""

from copy import deepcopy
from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from robustness.errors import Unsupported
from robustness.names import UPPER_BOUNDS
from robustness.ner.data.corpus import Corpus, tags_of
from robustness.ner.data.noisy_tags import NoisyTags
from robustness.ner.metrics import entity_f1
from robustness.ner.scoring import score_predictions
from robustness.ner.track import SCORED_BY, NerTrack
from robustness.store.configs import TunedConfig
from robustness.store.provenance import provenance
from robustness.store.records import CellRecord, Details
from robustness.store.saved_run import TEST_TAGS
from robustness.study.cell import NO_MITIGATION, Cell
from robustness.study.digest import digest
from robustness.study.plugins import code_versions, load_part

if TYPE_CHECKING:
    from robustness.ner.fits import TaggerFit, TaggerFits


def run_cell(track: NerTrack, cell: Cell, labels: NoisyTags, config: TunedConfig) -> CellRecord:
    """The cell's record, from the store if it is there. Its clean twin is stored as well."""
    if (record := track.stored(cell)) is None:
        fits = track.fits(cell, labels, config.params)
        record = _measure(track, cell, fits, config)
        track.workspace.store.write_cell(record)
        if all(map(track.stored, track.checkpoint_users(cell))):
            fits.drop_checkpoint()
    # The twin comes second, so that no worker idles while another one trains it.
    twin = track.study.twin(cell)
    if cell != twin and not track.stored(twin):
        run_cell(track, twin, track.noisy_labels(twin), track.tuned_config(twin))
    return record


def _measure(track: NerTrack, cell: Cell, fits: "TaggerFits", config: TunedConfig) -> CellRecord:
    fit = _fit(track, cell, fits)
    corpus, labels = fits.corpus, fits.labels
    metrics, details = score_predictions(corpus, labels, fit.test)
    details |= {
        "dataset": _corpus_facts(corpus),
        "labels": labels.statistics,
        "effective_params": fits.settings.model_dump(exclude={"bf16"}),
        "precision": fits.precision,
        "tuning": {"name": track.study.tuning_name(cell), **asdict(config)} if config.key else None,
        "method": fit.notes,
        "seconds": fit.record.facts["seconds"],
    }
    if track.study.curves and cell.mitigation == NO_MITIGATION:
        details["curves"] = _curves(fits, fit)
    test_tags = tags_of(corpus.test)
    scored_by = {
        f"{cell.dataset} {TEST_TAGS}": digest(test_tags)[:10],
        f"{cell.dataset} {SCORED_BY}": digest(test_tags, corpus.types)[:10],
    }
    return CellRecord(
        key=cell.key,
        fingerprint=track.fingerprint(cell, config),
        point=cell.point,
        score=metrics["entity_f1"] or 0.0,
        metrics=metrics,
        realised_rate=labels.realised_rate,
        device=fits.backbone.device.type,
        split=corpus.text_digest,
        flips=labels.digest,
        fits=[fit.name],
        versions=track.versions(cell) | scored_by,
        details=Details(**details),
        provenance=provenance(),
    )


def _fit(track: NerTrack, cell: Cell, fits: "TaggerFits") -> "TaggerFit":
    part = track.study.methods_by_name.get(cell.mitigation)
    if part is None:
        return fits.baseline()
    if cell in track.checkpoint_users(cell) and not part.import_path:
        fits.baseline()  # through the store, so that the baseline's own cell shares the run
    method = load_part(part, track.study.file)
    if part.name in UPPER_BOUNDS:
        return method(fits, **part.params)
    code = [part.target, part.version, code_versions(part, track.study.file)]
    code.append(track.libraries(part))
    tried, refusals = [], []
    for params in part.candidates:
        try:
            tried.append(
                (fits.once(digest(code, params), partial(method, **deepcopy(params))), params)
            )
        except Unsupported as error:
            refusals.append(error)
    if not tried:
        raise refusals[0]
    fit, params = max(tried, key=lambda trial: trial[0].validation_score)
    return replace(fit, notes={**fit.notes, "params": params})


def _curves(fits: "TaggerFits", baseline: "TaggerFit") -> dict[str, list[float]]:
    """F1 on the training sentences after each epoch, against their noisy and their clean labels."""
    predictions = fits.by_epoch(baseline, "train")
    return {
        name: [round(entity_f1(tags_of(sentences), each), 4) for each in predictions]
        for name, sentences in (("noisy", fits.labels.train), ("clean", fits.corpus.train))
    }


def _corpus_facts(corpus: Corpus) -> dict[str, Any]:
    return {
        "train_rows": len(corpus.train),
        "validation_rows": len(corpus.validation),
        "test_rows": len(corpus.test),
        "test_mentions": sum(len(sentence.mentions) for sentence in corpus.test),
        "types": corpus.types,
    }
