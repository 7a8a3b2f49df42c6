"""The report's sections that only the NER track has."""

from collections.abc import Iterator, Sequence
from statistics import fmean, pstdev

import numpy as np

from robustness.exhibits import Entry, Exhibit, Plot, Series, TrackSection
from robustness.ner.seed_means import Runs, mean_score, over_seeds
from robustness.store.long_table import Row
from robustness.study.cell import CLEAN, NO_MITIGATION, REAL

_BELOW_ZERO = "A mention cut in two is two partial errors, which can push another share below zero."
_ERRORS = {"missing": "Missing", "non_entity": "Non-entity", "type": "Type", "partial": "Partial"}
_GROUPS = {"seen_clean": "Seen, clean", "seen_noisy": "Seen, noisy", "unseen": "Unseen"}


def report_sections(table: Sequence[Row], bounds: frozenset[str]) -> list[TrackSection]:
    by_setting: dict[str, list[Runs]] = {}
    for each in over_seeds(table):
        by_setting.setdefault(f"{each.dataset} with {each.model}", []).append(each)
    return [
        TrackSection(title, _seeds(runs), [each for each in _exhibits(runs, bounds) if each.rows])
        for title, runs in by_setting.items()
    ]


def _exhibits(runs: list[Runs], bounds: frozenset[str]) -> Iterator[Exhibit]:
    baselines = [each for each in runs if each.mitigation == NO_MITIGATION]
    yield _baseline_scores(baselines)
    others = list(dict.fromkeys(e.mitigation for e in runs if e.mitigation != NO_MITIGATION))
    if methods := [name for name in others if name not in bounds]:
        caption = "Entity F1. No method sees a clean label. Only a ranking says that one is better."
        yield _by_label_set("Methods by label set", runs, methods, caption)
    if oracles := [name for name in others if name in bounds]:
        caption = "Entity F1. These use clean labels on purpose, so they are not remedies."
        yield _by_label_set("Upper bounds by label set", runs, oracles, caption)
    yield _memorisation(baselines)
    for describe in (_noise, _seen, _prediction_errors, _per_class):
        yield describe(baselines)._replace(folded=True)
    yield _settings(runs)._replace(folded=True)


def _seeds(runs: Sequence[Runs]) -> str:
    fewest, most = (pick(len(each.rows) for each in runs) for pick in (min, max))
    if most == 1:
        return "Each figure comes from one seed, so small differences may be chance."
    count = most if fewest == most else f"{fewest} to {most}"
    alone = " A score without ± comes from one seed." * (fewest == 1)
    return f"Figures are means over {count} seeds, ± their population standard deviation.{alone}"


def _score(runs: Runs | None) -> str | None:
    if runs is None:
        return None
    scores = runs.values("score")
    return f"{fmean(scores):.3f}" + (f" ±{pstdev(scores):.3f}" if len(scores) > 1 else "")


def _count(runs: Runs, *path: str) -> str | None:
    return None if (mean := runs.mean(*path)) is None else f"{mean:.0f}"


def _baseline_scores(baselines: Sequence[Runs]) -> Exhibit:
    at = {(each.source, each.noise): each for each in baselines}
    kinds = list(dict.fromkeys(each.noise for each in baselines if each.noise != CLEAN))
    sources = list(dict.fromkeys(each.source for each in baselines if each.noise != CLEAN))
    rows: list[list[Entry]] = []
    for source in sources:
        rows.append([source])
        for runs in (at.get((source, kind)) for kind in kinds):
            rows[-1] += [runs.mean("rate") if runs else None, _score(runs)]
    if len(sources) > 1:
        means = (mean_score(at.get((source, kind)) for source in sources) for kind in kinds)
        rows.append(["mean", *(cell for mean in means for cell in ("", mean))])
    columns = ["Label set", *(f"{kind}: {what}" for kind in kinds for what in ("noise", "F1"))]
    caption = (
        f"On clean labels: {_score(at.get(('', CLEAN))) or '-'}. Noise is 1 minus the entity F1 of "
        "the training labels against the clean ones. All label sets share their sentences."
    )
    series = [_points([e for e in baselines if e.noise == kind], kind) for kind in [*kinds, CLEAN]]
    plot = Plot("", "Noise level of the training labels", "Test entity F1", series)
    plotted = "The baseline's score against the noise level reached."
    return Exhibit("The baseline by label set", columns, rows, caption, [plot], plotted)


def _points(runs: Sequence[Runs], noise: str) -> Series:
    x, y = ([each.mean(name) or 0.0 for each in runs] for name in ("rate", "score"))
    names = [each.source for each in runs if noise == REAL]
    return Series(noise, "level" if noise == CLEAN else "points", x, y, names)


def _by_label_set(title: str, runs: Sequence[Runs], names: Sequence[str], caption: str) -> Exhibit:
    at = {(each.labels, each.mitigation): each for each in runs}
    labels = list(dict.fromkeys(each.labels for each in runs if each.mitigation in names))
    if baseline := at.get((CLEAN, NO_MITIGATION)):
        at[CLEAN, "oracle_subset"] = baseline  # every clean sentence is free of errors
    rows: list[list[Entry]] = []
    for name in (NO_MITIGATION, *names):
        found = [at.get((each, name)) for each in labels]
        mean = [mean_score(found)] if len(labels) > 1 else []
        rows.append(["baseline" if name == NO_MITIGATION else name, *map(_score, found), *mean])
    columns = ["Method", *labels, *(["mean"] if len(labels) > 1 else [])]
    return Exhibit(title, columns, rows, caption)


def _memorisation(baselines: Sequence[Runs]) -> Exhibit:
    rows: list[list[Entry]] = []
    plots = []
    for runs in (each for each in baselines if each.noise != CLEAN and each.values("curves")):
        clean, noisy = (np.mean(runs.values("curves", kind), axis=0) for kind in ("clean", "noisy"))
        epochs, leads = np.arange(1, len(noisy) + 1), np.round(clean - noisy, 9)
        last = str(epochs[leads > 0][-1]) if leads.max() > 0 else None
        rows.append([runs.labels, f"{leads.max():+z.3f}", last, noisy[-1], clean[-1]])
        curves = {"clean labels": clean, "noisy labels": noisy}
        series = [Series(name, "line", [*epochs], [*curve]) for name, curve in curves.items()]
        plots.append(Plot(runs.labels, "Epoch", "Training entity F1", series))
    columns = ["Labels", "Largest lead of the clean curve", "Last epoch it leads"]
    columns += ["Final F1, noisy", "Final F1, clean"]
    caption = "While the clean curve leads, the model has learnt the task but not the noise."
    plotted = "Predictions for the training sentences, scored against both of their label sets."
    return Exhibit("Memorisation", columns, rows, caption, plots, plotted)


def _noise(baselines: Sequence[Runs]) -> Exhibit:
    rows: list[list[Entry]] = [
        [
            *(runs.labels, runs.mean("labels", "noise"), runs.mean("labels", "token_f1")),
            *(_count(runs, "labels", "mentions"), _count(runs, "labels", "correct")),
            *(runs.mean("labels", key) for key in _ERRORS),
        ]
        for runs in baselines
        if runs.noise != CLEAN
    ]
    columns = ["Labels", "Noise", "Token F1", "Mentions", "Correct", *_ERRORS.values()]
    caption = f"The last four columns are shares of all errors. {_BELOW_ZERO}"
    return Exhibit("Noise in the training labels", columns, rows, caption)


def _seen(baselines: Sequence[Runs]) -> Exhibit:
    def group(runs: Runs, name: str) -> Entry:
        return runs.mean(f"{name}_f1"), " (", _count(runs, "group_sizes", name), ")"

    def commonest(runs: Runs) -> Entry:
        by_seed = runs.values("seen_noisy_errors")
        errors = by_seed[0] if by_seed and runs.noise == REAL else {}
        return ", ".join(f"{kind} ({count})" for kind, count in [*errors.items()][:3])

    rows = [[e.labels, *(group(e, name) for name in _GROUPS), commonest(e)] for e in baselines]
    caption = (
        "The baseline's F1, with the number of test mentions. A string is seen-noisy if training "
        "never gave it a type that the clean labels give it. The errors are the first seed's."
    )
    columns = ["Labels", *_GROUPS.values(), "Commonest seen-noisy errors"]
    return Exhibit("Seen and unseen mentions", columns, rows, caption)


def _prediction_errors(baselines: Sequence[Runs]) -> Exhibit:
    rows: list[list[Entry]] = [
        [runs.labels, *(runs.mean(f"{name}_share") for name in _ERRORS)] for runs in baselines
    ]
    columns = ["Trained on", *_ERRORS.values()]
    caption = f"Shares of all errors on the test set. {_BELOW_ZERO}"
    return Exhibit("The baseline's prediction errors", columns, rows, caption)


def _per_class(baselines: Sequence[Runs]) -> Exhibit:
    def pair(runs: Runs, kind: str) -> Entry:
        precision, recall = (runs.mean("per_class", kind, key) for key in ("precision", "recall"))
        return precision, " / ", recall

    types = sorted({kind for e in baselines for seed in e.values("per_class") for kind in seed})
    rows = [[runs.labels, *(pair(runs, kind) for kind in types)] for runs in baselines]
    columns = ["Trained on", *types]
    return Exhibit("The baseline by entity type", columns, rows, "Precision / recall.")


def _settings(runs: Sequence[Runs]) -> Exhibit:
    rows = []
    for each in runs:
        is_baseline = each.mitigation == NO_MITIGATION
        by_seed = filter(None, each.values("tuning" if is_baseline else "method", "params"))
        if chosen := [", ".join(f"{k} = {v}" for k, v in params.items()) for params in by_seed]:
            text = "; ".join(chosen if len({*chosen}) > 1 else chosen[:1])
            rows.append([each.labels, "baseline" if is_baseline else each.mitigation, text])
    caption = "Fixed by the study or chosen on noisy validation labels; by seed where they differ."
    return Exhibit("Settings of each run", ["Labels", "Method", "Settings"], rows, caption)
