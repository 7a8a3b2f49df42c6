"""Studies with made-up scores, for testing what is concluded from them."""

import random
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from robustness.analysis.families import TUNING_LUCK
from robustness.analysis.study import Analysis
from robustness.store.long_table import Absence, long_table
from robustness.store.records import CellRecord, Details
from robustness.study.cell import Cell, Condition
from robustness.study.loading import parse_study
from robustness.study.study import Study

MODELS = ["catboost", "lightgbm", "xgboost"]
NOISY = Condition("symmetric", 0.4)
CLAIM = {"noise": "symmetric", "rate": 0.4, "more_robust": "catboost", "than": "xgboost"}
#: With three seeds, the clean deviation is 0.005 and the noise floor 0.01.
SEED_SHIFT = {42: -0.005, 43: 0.0, 44: 0.005}
DAMAGE = {"catboost": 0.10, "lightgbm": 0.15, "xgboost": 0.20}


def settings(datasets=8, **changes):
    names = [f"d{index}" for index in range(datasets)] if isinstance(datasets, int) else datasets
    return {
        "name": "made-up",
        "datasets": [{"name": name, "openml": 1 + index} for index, name in enumerate(names)],
        "models": MODELS,
        "noise": ["symmetric"],
        "rates": [0.4],
        "arms": [{"params": "default", "datasets": names[:2]}],
        **changes,
    }


def study(datasets=8, **changes):
    return parse_study(settings(datasets, **changes), Path("made-up.toml"))


def scores(clean=None, damage=DAMAGE, default_damage=None, exceptions=None, shift=SEED_SHIFT):
    """Each model starts at `clean` and loses `damage`; `exceptions` is by (dataset, model)."""

    def score(cell):
        start = (clean or {}).get(cell.model, 0.9) + shift[cell.seed]
        if cell.noise == "clean":
            return start
        if cell.params == "default":
            return start - (default_damage or damage)[cell.model]
        return start - (exceptions or {}).get((cell.dataset, cell.model), damage[cell.model])

    return score


#: Results that break one check and no other, for the pair catboost and xgboost.
BREAKS = {
    "capacity": scores(clean={"catboost": 0.7}),
    "default parameters": scores(default_damage={"catboost": 0.2, "lightgbm": 0.1, "xgboost": 0.1}),
    "noise floor": scores(damage={"catboost": 0.100, "lightgbm": 0.102, "xgboost": 0.104}),
    # Ahead by 0.01 on six datasets and by 0.6 on d0, behind by 0.1 on d1.
    "dataset selection": scores(
        damage={"catboost": 0.10, "lightgbm": 0.105, "xgboost": 0.11},
        exceptions={
            ("d0", "lightgbm"): 0.6,
            ("d0", "xgboost"): 0.7,
            ("d1", "catboost"): 0.21,
        },
    ),
}
#: Steady gaps that clear the noise floor, and that a draw of tuning candidates could explain.
CLOSE = scores(
    damage={model: 0.1 + place * 0.75 * TUNING_LUCK for place, model in enumerate(MODELS)},
    shift={seed: shift / 10 for seed, shift in SEED_SHIFT.items()},
)
#: catboost is ahead of xgboost everywhere, but by next to nothing except on d5.
CARRIED = scores(damage={"catboost": 0.1, "xgboost": 0.11}, exceptions={("d5", "xgboost"): 0.6})


def record(cell, score, metrics=None, **changes):
    draw = f"{cell.dataset}/{cell.seed}"
    made = CellRecord(
        key=cell.key,
        fingerprint="0" * 20,
        point=cell.point,
        score=score,
        metrics={"macro_f1": score, **(metrics or {})},
        realised_rate=cell.rate or 0.0,
        device="cpu",
        split=draw,
        flips=f"{draw}/{cell.condition}/{cell.label_set}",
        fits=[f"fit{cell.key}"],
        versions={cell.model: "1.0"},
        details=Details(dataset={"train_rows": 600, "test_rows": 200}),
    )
    return replace(made, **changes)


def analyse(of, score=None, outcome=lambda cell, made: made):
    """`outcome` may put another record, or an absence, in a cell's place."""
    score = score or scores()
    outcomes = {cell: outcome(cell, record(cell, score(cell))) for cell in of.cells}
    return Analysis(of, long_table(of.cells, outcomes))


def absent(status, where, reason=""):
    return lambda cell, made: Absence(status, reason) if where(cell) else made


def lifelike(of):
    """Random results with every metric and detail that a tabular record has."""
    names = list(dict.fromkeys(cell.dataset for cell in of.cells))

    def outcome(cell, made):
        index, rate = names.index(cell.dataset), cell.rate or 0.0
        binary, real = index % 3 != 2, cell.rate is None
        noise = "symmetric" if binary and cell.noise == "asymmetric" else cell.noise
        dice = random.Random(str([index, cell.model, noise, rate, cell.seed, cell.mitigation]))
        frailty = {"catboost": 0.35, "lightgbm": 0.55}.get(cell.model, 0.5)
        loss = (
            (0.3 if real else rate) * (0.6 if noise == "instance" else frailty) * (0.6 + index / 12)
        )
        loss *= 1.0 if cell.mitigation == "none" else 0.7
        score = 0.95 - index / 60 - loss + dice.gauss(0, 0.006 + rate / 20)
        metrics = {
            "macro_precision": score + 0.01,
            "macro_recall": score - 0.01,
            "ece": rate * (1 - frailty) / 2 + dice.random() / 50,
            "mislabel_auprc": 1 - frailty + dice.random() / 50 if rate else None,
            "importance_stability": dice.random() if rate else None,
        }
        dataset = {
            "rows": 1000,
            "features": 20,
            "classes": 2 if binary else 5,
            "split": "stratified",
        }
        dataset |= {"majority": 0.5 + index / 40, "train_rows": 600, "test_rows": 200}
        tuning = {"name": f"{cell.dataset}/{cell.model}", "key": "k", "validation_score": 0.9}
        tuning |= {"params": {"depth": 4, "l2": 0.12345}, "candidates": 20, "trees": 200}
        details = {"dataset": dataset, "tuning": tuning if cell.params == "tuned" else None}
        details |= {"weak_draw": noise == "instance" and index == 0, "uncertainty_gap": 0.01}
        flips = f"{cell.dataset}/{cell.seed}/{noise}/{rate}/{cell.label_set}"
        return record(cell, score, metrics, details=Details(**details), flips=flips)

    return analyse(of, lambda cell: 0.0, outcome)


class MethodStudy(Study):
    """Methods compete on the label sets of one corpus, as on the NER track."""

    compares: ClassVar = "mitigation"
    upper_bounds: ClassVar = frozenset({"oracle"})
    encoders: list[str] = ["small"]  # noqa: RUF012

    def grid(self):
        points = [("clean", 0.0, "", "none")]
        for label_set in "abcdefg":
            points += [("real", None, label_set, m) for m in ("none", "bond", "msr", "oracle")]
            points.append(("uniform", None, label_set, "none"))
        return [
            Cell(self.track, "corpus", encoder, noise, rate, seed, label_set, method)
            for encoder in self.encoders
            for seed in self.seeds
            for noise, rate, label_set, method in points
        ]


def method_scores(cell):
    real = {"none": 0.2, "bond": 0.15, "msr": 0.1, "oracle": 0.0}[cell.mitigation]
    if cell.mitigation in ("bond", "msr"):  # so that the gaps have a spread
        real *= 1 + ("abcdefg".find(cell.label_set) - 3) / 1000
    return 0.9 + SEED_SHIFT[cell.seed] - {"clean": 0, "real": real, "uniform": 0.05}[cell.noise]
