"""Run one cell: its clean twin, its fit, its metrics, its record."""

from copy import deepcopy
from dataclasses import replace
from math import isclose
from typing import Any

from robustness.learning.aided.checker import Checker
from robustness.learning.metrics import macro_scores
from robustness.learning.scoring import Outputs, score
from robustness.learning.threads import limited_threads
from robustness.store.configs import TunedConfig
from robustness.store.provenance import provenance
from robustness.store.records import CellRecord, Details
from robustness.study.cell import CLEAN, Cell
from robustness.study.plugins import load_part
from robustness.tabular.fits import StoredTraining
from robustness.tabular.noisy_labels import NoisyLabels
from robustness.tabular.splits import Split
from robustness.tabular.track import TabularTrack
from robustness.tabular.versions import WHOLE_GROUPS

_ELSEWHERE = (
    "The stored clean fit of {} does not come out the same with these library versions and this "
    "CPU. That difference is part of what a newly trained mitigation seems to gain or lose. "
    "Without `reference`, all are trained alike."
)


def run_cell(
    track: TabularTrack, cell: Cell, split: Split, noisy_labels: NoisyLabels, config: TunedConfig
) -> CellRecord:
    """The cell's record, from the store if it is there. Its clean twin is stored as well."""
    twin = track.study.twin(cell)
    if cell != twin and not track.stored(twin):
        run_cell(track, twin, split, track.noisy_labels(twin, split), track.tuned_config(twin))
    if record := track.stored(cell):
        return record
    with limited_threads(track.study.threads):
        record = _measure(track, cell, split, noisy_labels, config)
    track.workspace.store.write_cell(record)
    return record


def _measure(
    track: TabularTrack, cell: Cell, split: Split, noisy_labels: NoisyLabels, config: TunedConfig
) -> CellRecord:
    clean, dataset = None, split.facts
    if cell.noise != CLEAN:
        twin = track.study.twin(cell)
        twin_labels = track.noisy_labels(twin, split)
        training = _training(track, twin, split, twin_labels, track.tuned_config(twin))
        clean = training.stored(training.fit(), "")[1].arrays
        if not _reproduces(track.stored(twin), clean, split):
            dataset = dataset.warned(_ELSEWHERE.format(cell.model))
    training = _training(track, cell, split, noisy_labels, config)
    if part := track.study.mitigations_by_name.get(cell.mitigation):
        offered = {"check": Checker(split.train.labels, part.checks)} if part.checks else {}
        predictor = training.run(
            load_part(part, track.study.file), **offered, **deepcopy(part.params)
        )
    else:
        predictor = training.fit()
    methods = WHOLE_GROUPS if training.used_folds and dataset.split != "stratified" else {}
    fingerprint = track.fingerprint(cell, config, methods)
    scored, fit = training.stored(predictor, fingerprint)
    scores = score(fit.arrays, split.test.labels, noisy_labels.flipped, clean)
    facts = noisy_labels.facts
    if part and (track.declared(cell).reads_rate or training.rate_reads):
        facts["reads_rate"] = True
    if part and part.extra:
        facts["extra"] = part.extra
    headline = scores.values["macro_f1"]
    assert headline is not None
    return CellRecord(
        key=cell.key,
        fingerprint=fingerprint,
        point=cell.point,
        score=headline,
        metrics=scores.values,
        realised_rate=noisy_labels.realised_rate,
        device=fit.facts["device"],
        split=split.digest,
        flips=noisy_labels.digest,
        fits=[*dict.fromkeys(n for n in training.used if n != scored), scored],
        versions=track.versions(cell) | methods,
        details=Details(
            dataset=dataset,
            tuning=track.configs.facts(cell, config),
            effective_params=fit.facts["params"],
            trees=fit.facts["trees"],
            undefined=scores.undefined,
            **facts,
        ),
        provenance=provenance(),
    )


def _reproduces(twin: CellRecord | None, clean: Outputs, split: Split) -> bool:
    """Whether the clean fit scores here what a reference has stored for it."""
    if twin is None or not twin.provenance.reference:
        return True
    return isclose(macro_scores(split.test.labels, clean["test_predicted"])["macro_f1"], twin.score)


def _training(
    track: TabularTrack, cell: Cell, split: Split, noisy_labels: NoisyLabels, config: TunedConfig
) -> StoredTraining:
    watched = track.has_mitigations(cell, split.train.classes)
    part = track.study.mitigations_by_name.get(cell.mitigation)
    votes = split.dataset.votes[split.rows.train] if part and part.votes else None
    # Copied, since a mitigation may change them in place and other cells share the split.
    own: dict[str, Any] = {
        "labels": noisy_labels.train,
        "groups": split.train.groups,
        "times": split.train.times,
    }
    return StoredTraining(
        track.trainer(cell, config.params),
        replace(split.train, votes=votes, **deepcopy(own)),
        replace(split.validation, labels=noisy_labels.validation) if watched else None,
        noisy_labels.realised_rate,
        track.study.pilot_trees,
        track.study.patience,
        test=split.test.features,
        store=track.workspace.store,
        names=track.fit_names(cell),
        code={"cell": cell.key, **track.code_versions(part)} if part else {},
    )
