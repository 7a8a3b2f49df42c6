"""`diagnose` beside cleanlab, on tables whose true labels are known.

    python benchmarks/diagnose_accuracy.py DATA [--results DIR] [--tables NAME ...] [--seeds N]

DATA holds tabular/ and real-noise/. The estimate was settled on the first half of the tables, and
the range after checks also on the development sets of cure_real.py, with other seeds.
Each case's figures are kept in DIR, so a stopped run goes on where it was; empty DIR after
changing the method.
"""

import argparse
import functools
import itertools
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from cleanlab.count import num_label_issues
from cleanlab.rank import get_label_quality_scores
from lightgbm import LGBMClassifier
from resumable import Measurements
from sklearn.metrics import average_precision_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from tabulate import tabulate
from threadpoolctl import threadpool_limits

import robustness

MOST_ROWS, CHECKS, ROUNDS = 2_000, 100, 3
TABLES = {
    "settled on": "adult credit-g jm1 letter pendigits phoneme segment spambase",
    "kept apart": "bank-marketing electricity kr-vs-kp nomao PhishingWebsites satimage sick",
    "real noise": "leaves income94 jira-defects szz-commits mammographic-mass",
}
MANY_CLASSES = ("letter", "pendigits", "segment", "satimage")
RATES = (0.05, 0.15, 0.25, 0.35)
KINDS = ("symmetric", "instance", "asymmetric")
CLEAN = ("clean", 0.0)


def cases(seeds: int) -> Iterator[tuple[str, str, str, float, int]]:
    """The part, table, noise, rate and seed."""
    for seed, (part, names) in itertools.product(range(seeds), TABLES.items()):
        for name in names.split():
            # On two classes, pair-flip is symmetric noise.
            simulated = itertools.product(KINDS if name in MANY_CLASSES else KINDS[:2], RATES)
            for kind, rate in [("real", np.nan)] if part == "real noise" else [*simulated, CLEAN]:
                yield part, name, kind, rate, seed


def rows_of(data: Path, name: str, kind: str, rate: float, seed: int) -> tuple[Any, Any, Any]:
    """The features, and the noisy and the true labels as codes."""
    frame = pd.read_parquet(
        data / ("real-noise" if kind == "real" else "tabular") / f"{name}.parquet"
    )
    frame = frame.sample(min(len(frame), MOST_ROWS), random_state=seed, ignore_index=True)
    target = "true_label" if kind == "real" else frame.columns[-1]
    truth, classes = pd.factorize(frame[target], sort=True)
    X = frame.drop(columns=target)
    if kind == "real":
        X = X.drop(columns=["label", "split", *X.filter(like="vote_")], errors="ignore")
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude=["number", "bool"]), "category"))
    X = X.set_axis([f"x{place}" for place in range(X.shape[1])], axis=1)
    if kind == "real":
        return X, classes.get_indexer(frame["label"]), truth
    return X, robustness.corrupt(truth, kind, rate, seed=seed, X=X) if rate else truth, truth


def measure(data: Path, part: str, name: str, kind: str, rate: float, seed: int) -> dict[str, Any]:
    X, labels, truth = rows_of(data, name, kind, rate, seed)
    wrong, found = labels != truth, robustness.diagnose(X, labels, seed=seed)
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    model = LGBMClassifier(n_jobs=1, verbosity=-1, random_state=seed)
    peer = cross_val_predict(model, X, labels, cv=folds, method="predict_proba")
    on_peer = robustness.diagnose(None, labels, proba=peer, seed=seed)
    figures = {}
    ours = {"diagnose": found, "on cleanlab's proba": on_peer}
    if part != "settled on":
        picks = {f"after {CHECKS} checks": found.to_check(CHECKS)}
        if kind == "real":
            picks[f"after the top {CHECKS}"] = found.suspects.index[:CHECKS]
        for title, rows in picks.items():
            checked = np.where(np.isin(np.arange(len(X)), rows), truth, None)
            ours[title] = robustness.diagnose(X, labels, checked=checked, seed=seed)
    if kind == "real":
        rows, latest = picks[f"after {CHECKS} checks"], ours[f"after {CHECKS} checks"]
        for _ in range(ROUNDS - 1):
            rows = np.r_[rows, latest.to_check(CHECKS)]
            checked = np.where(np.isin(np.arange(len(X)), rows), truth, None)
            latest = robustness.diagnose(X, labels, checked=checked, seed=seed)
        ours[f"after {ROUNDS} rounds"] = latest
    for name, each in ours.items():
        figures[name] = {
            "rate": each.noise_rate,
            "low": each.noise_range[0],
            "high": each.noise_range[1],
            "certainty": each.certainty,
            "AUPRC": average_precision_score(wrong, each.suspects["score"].sort_index()),
            "wrong after": (each.labels != truth).mean(),
        }
    figures["cleanlab"] = {
        "rate": num_label_issues(labels, peer) / len(labels),
        "AUPRC": average_precision_score(wrong, -get_label_quality_scores(labels, peer)),
    }
    return {"true rate": wrong.mean(), "methods": figures}


def report(results: pd.DataFrame) -> None:
    def show(title: str, frame: pd.DataFrame) -> None:
        table = tabulate(frame.reset_index(), "keys", "github", floatfmt=".3f", showindex=False)
        print(f"{title}\n\n{table}\n")

    unaided = results[results["method"] == "diagnose"]
    harm = unaided["wrong after"] - unaided["true rate"]
    relabelled = unaided.assign(harm=harm, worse=harm > 0.01).groupby("certainty")
    means = relabelled[["true rate", "wrong after", "worse"]].mean()
    extremes = {"worst": relabelled["harm"].max(), "cases": relabelled.size()}
    show("`labels` without checks, on clean tables too:", means.assign(**extremes))
    results = results[results["noise"] != CLEAN[0]].copy()
    results["error"] = (results["rate"] - results["true rate"]).abs()
    covers = results["true rate"].between(results["low"], results["high"])
    results["range covers"] = covers.where(results["low"].notna()).astype(float)
    results["width"] = results["high"] - results["low"]
    for by in (["part", "noise", "level"], ["part", "level"], ["part", "table"]):
        errors = results.pivot_table("error", by, "method", sort=False).sort_index()
        cases = results[results["method"] == "cleanlab"].groupby(by).size()
        show(f"Mean error of the rate, by {' and '.join(by[1:])}:", errors.assign(cases=cases))
    columns = ["error", "AUPRC", "range covers", "width", "true rate", "wrong after"]
    for by in (["part", "noise", "method"], ["part", "method"]):
        show("Means:", results.groupby(by, sort=False)[columns].mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--results", type=Path, default=Path(".robustness/diagnose-accuracy"))
    parser.add_argument("--tables", nargs="+")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    options.results.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    measurements = Measurements(options.results / "accuracy.jsonl")
    for case in cases(options.seeds):
        part, name, kind, rate, seed = case
        level = "real" if kind == "real" else f"{rate:.0%}".zfill(3)
        if name in (options.tables or [name]):
            key = {"part": part, "table": name, "noise": kind, "level": level, "seed": seed}
            measurements.once(functools.partial(measure, options.data, *case), **key)
    lines = [
        case | {"method": method} | figures
        for case in measurements.frame().to_dict("records")
        for method, figures in case["methods"].items()
    ]
    report(pd.DataFrame(lines))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
