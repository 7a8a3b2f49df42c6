"""Users' own parts, by import path."""

import pandas as pd

PARTS = """
import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

by_name = make_pipeline(make_column_transformer(("passthrough", ["age"])), LogisticRegression())

def first_rows(labels, rate, rng, classes, X):
    assert len(X) == len(labels) and "age" in X
    count = round(rate * len(labels))
    labels[:count] = (labels[:count] + 1) % classes
    return labels

def drop_worst(training, share):
    losses = training.fit().losses
    return training.fit(keep=losses < np.quantile(losses, 1 - share))
"""
STUDY = """
datasets = ["german"]
models = [
    {name="knn", import="sklearn.neighbors:KNeighborsClassifier", space={n_neighbors=[3, 9]}},
    { name = "ridge", import = "sklearn.linear_model.RidgeClassifier", params = { alpha = 2.0 } },
    { name = "piped", import = "parts:by_name", input = "frame" },
    "lightgbm",
]
noise = [{ name = "first_rows", import = "parts:first_rows" }]
mitigations = [
    "early_stop",
    "reweight",
    { name = "drop", import = "parts:drop_worst", params = { share = 0.1 } },
]
rates = [0.3]
seeds = [1]
trees = 10
tuning = { candidates = 4, trees = 5 }
"""


def test_plug_ins_are_ranked_with_the_rest_and_skip_what_they_lack(bench):
    bench.pytester.makepyfile(parts=PARTS)
    bench.write_study(STUDY)
    result = bench.run("-rs")

    assert result.ret == 0
    result.stdout.fnmatch_lines_random(
        [
            "*knn: KNeighborsClassifier takes no sample weights",
            "*ridge: the model gives no probabilities",
            "*piped: the model gives no staged predictions",
        ]
    )
    cells = bench.cells().query("noise == 'first_rows'")
    assert cells[cells["status"] == "ok"].groupby("model")["mitigation"].agg(set).to_dict() == {
        "knn": {"none", "drop"},
        "ridge": {"none"},
        "piped": {"none", "reweight", "drop"},
        "lightgbm": {"none", "early_stop", "reweight", "drop"},
    }
    plain = cells.query("mitigation == 'none'").set_index("model")
    assert plain["ece"].isna().to_dict() == {
        "knn": False,
        "ridge": True,
        "piped": False,
        "lightgbm": False,
    }
    assert set(pd.read_csv(bench.reports / "ranking.csv")["model"]) == set(plain.index)
    tuned = {r["point"]["model"]: r["details"]["effective_params"] for r in bench.records()}
    assert tuned["knn"]["n_neighbors"] in (3, 9)
    assert tuned["ridge"] == {"alpha": 2.0}

    assert bench.run("--robustness-report-only").ret == 0
    assert set(bench.cells()["status"]) == {"ok", "skipped"}


def test_editing_a_file_that_a_plug_in_imports_refits_it_alone(bench):
    bench.pytester.makepyfile(
        parts="""
        from sklearn.tree import DecisionTreeClassifier
        from own_settings import DEPTH

        def tree():
            return DecisionTreeClassifier(max_depth=DEPTH)
        """
    )
    bench.write_study(
        """
        datasets = ["kc1"]
        models = [{ name = "tree", import = "parts:tree" }, "lightgbm"]
        noise = ["symmetric"]
        rates = [0.4]
        seeds = [1]
        trees = 5
        tuning = { candidates = 2, trees = 5 }
        """
    )
    seen = []
    for depth in (1, 20):
        bench.pytester.makepyfile(own_settings=f"DEPTH = {depth}")
        assert bench.run().ret == 0
        seen.append((bench.fits(), bench.cells().set_index(["model", "noise"])["score"]))
    (fits_before, before), (fits_after, after) = seen
    assert len(fits_after.items() - fits_before.items()) == 2
    assert (before["tree"] != after["tree"]).all()
    assert before["lightgbm"].equals(after["lightgbm"])
