"""How often `true_score`'s 95% interval holds the truth, and its width beside the checks alone.

A setting is a fixed set of rows and a number of checks; each draw checks another random sample.
The method's constants were settled on the "settling" half alone. FOLDER holds NAME.parquet for
each dataset below, with the columns `label` and `true_label`.

    python benchmarks/true_score.py FOLDER [--draws 1000] [--csv FILE]
"""

import argparse
import itertools
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import accuracy_score
from sklearn.model_selection import train_test_split
from sklearn.svm import LinearSVC
from statsmodels.stats.proportion import proportion_confint

from robustness.diagnosis.scoring import Strata, estimate
from robustness.learning.metrics import macro_scores

DATASETS = {
    "settling": ["income94", "leaves", "szz-commits", "agnews-crowd", "hausa-news", "semeval-llm"],
    "fresh": ["jira-defects", "mammographic-mass", "amazon-isbook", "medical-cause", "trec-rules"],
}
MISTAKES = ("independent", "pairs", "shared", "rare shared")
#: Here the model or the labels have a habit that the other lacks.
HABITS = ("model default", "model misses rare", "model pairs", "label default")
#: Classes, the commonest class over the rarest, the share of wrong labels, and the mistakes.
SIMULATED = {
    "settling": [
        *itertools.product((2, 4, 8), (1, 10), (0.04, 0.25), MISTAKES),
        *itertools.product((2, 3, 5, 10), [20], (0.02, 0.1, 0.35), MISTAKES),
        *itertools.product((4, 12, 24), (1, 10), (0.1, 0.25), HABITS),
    ],
    "fresh": [
        *itertools.product((2, 3, 6, 10), (2, 25), (0.05, 0.3), MISTAKES),
        *itertools.product((3, 10, 30), (2, 25), (0.05, 0.3), HABITS),
    ],
}
#: Classes, the commonest class over the rarest, and the share of the rare classes that is missed.
LONG_TAILS = {
    "settling": list(itertools.product((2, 5, 12, 30), (50, 200, 800), (0.1, 0.5))),
    "fresh": list(itertools.product((2, 3, 8, 20), (80, 300, 1000), (0.2, 0.6))),
}
#: Classes, rows, the rare class's rows, the share of wrong labels, and the model's recall and
#: precision on that class.
SWAMPED = {
    "settling": list(
        itertools.product((2, 3, 5), (600, 3000), (8, 30), (0.03, 0.1, 0.25), (0.6, 0.9), (0.6, 1))
    ),
    "fresh": list(
        itertools.product((2, 4, 8), (1000, 5000), (12, 40), (0.05, 0.2), (0.5, 0.95), (0.7, 0.95))
    ),
}
#: The lowest of many noisy coverages is too low, so a setting under this is measured afresh.
DOUBTFUL, MORE_DRAWS = 0.94, 5
CHECKS = (30, 100, 500)
#: The bootstrap is slow, and a mean width needs fewer draws than a coverage.
BOOTSTRAPPED, RESAMPLES = 20, 400


def simulate(classes, imbalance, noise, mistakes, rng):
    rows, model_error = rng.choice([1000, 3000, 10000]), rng.uniform(0.03, 0.3)
    shares = np.geomspace(imbalance, 1, classes)
    truth = rng.choice(classes, rows, p=shares / shares.sum())

    def another():
        return (truth + rng.integers(1, classes, rows)) % classes

    predicted = np.where(rng.random(rows) < model_error, another(), truth)
    wrong = (truth + 1) % classes if mistakes == "pairs" else another()
    flipped = rng.random(rows) < noise
    if mistakes == "rare shared":  # the rarer half of the classes passes for the commonest
        rare = truth >= classes / 2
        flipped, wrong = rare & (rng.random(rows) < min(noise / rare.mean(), 0.6)), 0
    labels = np.where(flipped, 0 if mistakes == "label default" else wrong, truth)
    if mistakes.startswith("model"):
        errs = rng.random(rows) < 2 * model_error
        errs &= (truth >= classes / 4) | (mistakes != "model misses rare")
        predicted = np.where(errs, (truth + 1) % classes if "pairs" in mistakes else 0, truth)
    if "shared" in mistakes:  # the model has learnt most of the wrong labels
        predicted = np.where(flipped & (rng.random(rows) < 0.8), labels, predicted)
    return truth, labels, predicted


def long_tail(classes, imbalance, missed, rng, rows=10_000):
    """Rare classes pass for the commonest, and an otherwise good model has learnt that."""
    shares = np.arange(1, classes + 1) ** -(np.log(imbalance) / np.log(classes))
    truth, guess = rng.choice(classes, (2, rows), p=shares / shares.sum())
    labels = np.where((truth >= classes / 3) & (rng.random(rows) < missed), 0, truth)
    predicted = np.where(rng.random(rows) < 0.9, labels, truth)
    return truth, labels, np.where(rng.random(rows) < rng.uniform(0, 0.2), guess, predicted)


def swamped(classes, rows, rare, noise, recall, precision, rng):
    """The last class is so rare that stray labels outnumber its own, and the model ignores them."""
    common = classes - 1
    truth = np.r_[np.full(rare, common), rng.integers(common, size=rows - rare)]
    stray = (truth + rng.integers(1, classes, rows)) % classes
    labels = np.where(rng.random(rows) < noise, stray, truth)
    predicted = np.where(rng.random(rows) < 0.1, rng.integers(common, size=rows), truth)
    found = round(recall * rare)
    predicted[:found], predicted[found:rare] = common, 0
    predicted[rare : rare + round(found / precision) - found] = common
    return truth, labels, predicted


def trained(path, seed):
    """The held-out half of a dataset, and what a model of the other half's noisy labels says."""
    table = pd.read_parquet(path)
    names = sorted(table.true_label.unique())
    truth, labels = (pd.Index(names).get_indexer(table[c]) for c in ("true_label", "label"))
    if "text" in table:
        X, model = TfidfVectorizer(sublinear_tf=True).fit_transform(table.text), LinearSVC(C=0.3)
    else:
        features = table.filter(regex="^(?!label$|true_label$|split$|vote_)")
        X = pd.get_dummies(features).to_numpy(float)
        model = LGBMClassifier(n_estimators=40, max_bin=63, n_jobs=1, verbose=-1)
    fit, test = train_test_split(range(len(table)), test_size=0.5, random_state=seed)
    model.set_params(random_state=seed).fit(X[fit], labels[fit])
    return truth[test], labels[test], model.predict(X[test])


def populations(folder, half):
    for number, setting in enumerate(SIMULATED[half]):
        rng = np.random.default_rng([*half.encode(), number])
        yield "simulated", " ".join(map(str, setting)), simulate(*setting, rng)
    for number, setting in enumerate(LONG_TAILS[half]):
        rng = np.random.default_rng([number, *half.encode()])
        yield "long tail", " ".join(map(str, setting)), long_tail(*setting, rng)
    for number, setting in enumerate(SWAMPED[half]):
        rng = np.random.default_rng([number, 1, *half.encode()])
        yield "swamped", " ".join(map(str, setting)), swamped(*setting, rng)
    for name, seed in itertools.product(DATASETS[half], range(3)):
        yield "real", f"{name} {seed}", trained(folder / f"{name}.parquet", seed)


def samples(strata, truth, checks, draws, rng):
    """For each draw, the checked rows counted by stratum and true class."""
    counts = strata.count(truth)
    drawn = rng.multivariate_hypergeometric(counts.ravel(), checks, draws, "count")
    return drawn.reshape(draws, *counts.shape)


def wilson(confusions, unchecked, rng):
    checks = confusions[0].sum() / unchecked
    accuracy = np.trace(confusions, axis1=1, axis2=2) / confusions[0].sum()
    return proportion_confint(accuracy * checks, checks, method="wilson")


def bootstrap(confusions, unchecked, rng):
    """Percentiles of macro-F1 over the classes that each resample holds."""

    def macro_f1(counts):
        true, predicted = counts.sum(-2), counts.sum(-1)
        f1 = 2 * np.diagonal(counts, axis1=-2, axis2=-1) / np.maximum(true + predicted, 1)
        return f1.sum(-1) / (true > 0).sum(-1)

    confusions, checks = confusions[:BOOTSTRAPPED], confusions[0].sum()
    shares = confusions.reshape(len(confusions), -1) / checks
    resamples = rng.multinomial(checks, shares, (RESAMPLES, len(shares)))
    scores, value = macro_f1(resamples.reshape(-1, *confusions.shape)), macro_f1(confusions)
    return value + (np.quantile(scores, [0.025, 0.975], axis=0) - value) * np.sqrt(unchecked)


def measure(truth, labels, predicted, checks, draws, rng):
    strata = Strata.of(labels, predicted, np.max([truth, predicted]) + 1)
    seen = samples(strata, truth, checks, draws, rng)
    confusions = strata.one_hot(strata.predicted).T @ seen
    parts = np.array_split(seen, 1 + seen.size // 50_000)  # each fits the processor's cache
    for metric, peer, true in (
        ("accuracy", wilson, accuracy_score(truth, predicted)),
        ("macro_f1", bootstrap, macro_scores(truth, predicted)["macro_f1"]),
    ):
        value, low, high = np.hstack([estimate(strata, part, metric) for part in parts])
        peer_low, peer_high = peer(confusions.astype(int), 1 - checks / len(truth), rng)
        yield {
            "metric": metric,
            "checks": checks,
            "coverage": np.mean((low <= true) & (true <= high)),
            "peer_coverage": np.mean((peer_low <= true) & (true <= peer_high)),
            # Where its samples hold no mistake at all, the bootstrap has no width to compare with.
            "ratio": np.mean(high - low) / (np.mean(peer_high - peer_low) or np.nan),
            "bias": np.mean(value) - true,
        }


def resolved(truth, labels, predicted, checks, draws, rng):
    found = list(measure(truth, labels, predicted, checks, draws, rng))
    if min(figures["coverage"] for figures in found) < DOUBTFUL:
        return measure(truth, labels, predicted, checks, MORE_DRAWS * draws, rng)
    return found


def summary(results, by):
    return results.groupby(by, sort=False).agg(
        settings=("coverage", "size"),
        coverage=("coverage", "mean"),
        worst=("coverage", "min"),
        below_93=("coverage", lambda coverage: (coverage < 0.93).sum()),
        peer_coverage=("peer_coverage", "mean"),
        ratio=("ratio", "mean"),
        median_ratio=("ratio", "median"),
        worst_ratio=("ratio", "max"),
        wider=("ratio", lambda ratio: (ratio >= 1).sum()),
        bias=("bias", lambda bias: bias.abs().mean()),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--csv", type=Path, help="where to write each setting's figures")
    options, rng = parser.parse_args(), np.random.default_rng(0)
    results = pd.DataFrame(
        {"half": half, "noise": noise, "setting": name, **figures}
        for half in DATASETS
        for noise, name, rows in populations(options.folder, half)
        for checks in CHECKS
        if checks <= 0.6 * len(rows[0])
        for figures in resolved(*rows, checks, options.draws, rng)
    ).sort_values("metric", kind="stable")
    if options.csv:
        results.to_csv(options.csv, index=False)
    for by in (["metric", "half", "noise"], ["metric", "half", "checks"]):
        print(summary(results, by).round(3).to_string(), end="\n\n")
    print(results.nsmallest(15, "coverage").round(3).to_string(index=False))


if __name__ == "__main__":
    main()
