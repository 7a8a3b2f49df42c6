"""Users' own parts, by import path."""

import re
from importlib.metadata import version

import numpy as np
import pandas as pd
import pytest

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


SMALL = """
noise = ["symmetric"]
rates = [0.2]
seeds = [1]
trees = 10
tuning = { candidates = 1, trees = 5 }
"""
CANCER = 'datasets = ["breast-cancer"]' + SMALL
OWN_MODEL = 'models = [{ name = "own", import = "parts:Model" }]'
OWN_MITIGATION = 'models = ["lightgbm"]\nmitigations = [{ name = "own", import = "parts:own" }]'


def own_scores(bench, *options):
    assert bench.run(*options).ret == 0
    return bench.cells().query("model == 'own' or mitigation == 'own'")["score"].tolist()


def test_editing_a_file_that_is_reached_through_sys_path_refits_the_plug_in(bench, workers):
    bench.write_study(CANCER + OWN_MODEL)
    bench.pytester.makepyfile(parts="import sys; sys.path.insert(0, 'src'); from mine import Model")
    scores = []
    for model in ("naive_bayes import GaussianNB", "dummy import DummyClassifier"):
        bench.pytester.makepyfile(**{"src/mine": f"from sklearn.{model} as Model"})
        scores.append(own_scores(bench, *workers))
    assert max(scores[1]) < 0.5 < min(scores[0])


def test_a_module_in_the_current_folder_may_not_hide_one_beside_the_study(bench):
    bench.pytester.makepyfile(
        parts="from sklearn.naive_bayes import GaussianNB as Model",
        **{"v2/parts": "from sklearn.dummy import DummyClassifier as Model"},
    )
    (bench.path / "v2/study.toml").write_text(CANCER + OWN_MODEL)
    result = bench.run("--robustness-study=v2/study.toml")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*parts.py hides *v2?parts.py*"])


def test_stored_results_open_when_the_mitigation_can_no_longer_be_imported(bench):
    bench.write_study(CANCER + OWN_MITIGATION)
    bench.pytester.makepyfile(parts="def own(training): return training.fit(trees=3)")
    scores = own_scores(bench)
    (bench.path / "parts.py").unlink()
    assert own_scores(bench, "--robustness-report-only") == scores


def test_a_plug_in_that_wraps_our_classifier_follows_its_method_and_libraries(bench):
    bench.write_study(CANCER + OWN_MODEL)
    bench.pytester.makepyfile(parts="from robustness import RobustClassifier as Model")
    assert len(own_scores(bench)) == 2
    for record in bench.records():
        assert record["versions"]["lightgbm"] == version("lightgbm")
        assert "auto (method)" in record["versions"]


@pytest.mark.parametrize(("share", "reads_rate"), [("training.rate", True), ("0.2", False)])
def test_a_mitigation_is_seeded_and_marked_if_it_reads_the_rate(bench, share, reads_rate):
    bench.write_study(CANCER + OWN_MITIGATION)
    bench.pytester.makepyfile(
        parts=f"""
        import dataclasses
        import numpy as np
        from robustness import mitigation

        @mitigation(libraries=["pandas"])
        def own(training):
            training = dataclasses.replace(training)
            keep = np.random.random(len(training.labels)) > {share}
            return training.fit(keep=keep, params={{"depth": np.int64(3)}})
        """
    )
    own_scores(bench)
    [record] = (each for each in bench.records() if each["point"]["mitigation"] == "own")
    assert record["details"].get("reads_rate", False) is reads_rate
    assert "own mitigations (method)" in record["versions"]
    assert record["versions"]["pandas"] == version("pandas")
    own_scores(bench, "--robustness-store=other")
    assert (bench.path / f"other/fits/{record['fits'][-1]}.npz").exists()  # named by its rows


def test_editing_a_loss_of_ones_own_refits_it(bench):
    bench.write_study(CANCER + OWN_MITIGATION)
    scores = []
    for sign in ("+1.0", "-1"):
        bench.pytester.makepyfile(
            parts=f"""
            import dataclasses
            import numpy as np
            from robustness.learning.losses import Loss

            @dataclasses.dataclass(frozen=True)
            class Own(Loss):
                def gradient(self, probabilities, labels):
                    return {sign} * (probabilities - np.eye(2)[labels])

            def own(training):
                return training.fit(loss=Own(), trees=60)
            """
        )
        scores += own_scores(bench)
    assert scores[1] < 0.5 < scores[0]


def own_table(bench, names, keys=""):
    rows = np.random.default_rng(0).normal(size=(300, 2))
    table = pd.DataFrame(rows, columns=list(names)).assign(y=rows[:, 0] > 0)
    table.to_csv(bench.path / "own.csv", index=False)
    return f'datasets = [{{ name = "own", file = "own.csv", target = "y"{keys} }}]{SMALL}'


def test_a_model_of_frames_is_refitted_when_columns_swap_their_names(bench):
    bench.pytester.makepyfile(parts=PARTS)
    model, scores = 'models = [{ name = "own", import = "parts:by_name", input = "frame" }]', []
    for names in (["age", "height"], ["height", "age"]):
        bench.write_study(own_table(bench, names) + model)
        scores.append(own_scores(bench))
    assert max(scores[1]) < 0.7 < min(scores[0])


def test_a_checksum_refuses_other_data_also_when_results_are_stored(bench):
    study = own_table(bench, "ab", ', checksum = "unknown"') + 'models = ["lightgbm"]'
    bench.write_study(study)
    [checksum] = re.findall(r"checksum (\w+), expected", bench.run().stderr.str())
    bench.write_study(study.replace("unknown", checksum))
    assert bench.run().ret == 0
    pd.read_csv(bench.path / "own.csv").assign(b=range(300)).to_csv(bench.path / "own.csv")
    result = bench.run()
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([f"*expected {checksum}*"])
    (bench.path / "own.csv").unlink()
    assert bench.run().ret == 0
