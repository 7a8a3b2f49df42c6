"""A study's models with the parameters that people paste from their own scripts."""

import numpy as np
import pandas as pd
import pytest

from robustness.errors import InputError
from robustness.learning.training import Training
from tests.learning.samples import examples, trainer
from tests.tabular.test_track import run_all, trials

SMALL = {"noise": ["symmetric"], "trees": 3}
TREE_COUNTS = [
    ("lightgbm", "n_estimators"),
    ("lightgbm", "num_iterations"),
    ("xgboost", "n_estimators"),
    ("catboost", "iterations"),
    ("hist_boosting", "max_iter"),
]


def prepared(make_track, model, dataset="breast-cancer", **settings):
    track = make_track(models=[model], datasets=[dataset], **SMALL | settings)
    return track.prepare(track.study.cells)


@pytest.mark.parametrize(("name", "count"), TREE_COUNTS)
def test_a_models_number_of_trees_is_as_if_the_study_gave_it(make_track, name, count):
    settings = {
        "noise": ["symmetric"],
        "tuning": {"candidates": 5, "trees": 10, "search": "halving"},
    }
    own = make_track(models=[{"name": name, "params": {count: 12}}], trees=3, **settings)
    found, tried = run_all(own), len(trials(own))
    wanted = run_all(make_track(models=[name], trees=12, **settings))
    assert [r.metrics for r in found.values()] == [r.metrics for r in wanted.values()]
    scores = [(str(t["params"]), t["budget"], t["macro_f1"]) for t in trials(own)]
    assert len(scores) == 2 * len(set(scores)) == 2 * tried


@pytest.mark.parametrize(("name", "count"), TREE_COUNTS)
def test_a_mitigation_may_ask_for_fewer_trees_than_the_models_own(name, count):
    training = Training(trainer(name, 2).with_params({count: 12}), examples(200, 2))
    fit = training.fit(trees=3)
    assert fit.model.count_rounds(training.examples.features) == 3


def test_a_mitigations_knob_replaces_the_librarys_name_for_it():
    fit = Training(trainer("xgboost", 2, max_depth=6), examples(200, 2)).fit(params={"depth": 1})
    assert fit.model.params["max_depth"] == 1


def test_a_fixed_knob_is_not_tuned_under_the_librarys_name(make_track):
    space = {"eta": [0.1, 0.2], "depth": [2, 3]}
    track = make_track(
        models=[{"name": "xgboost", "params": {"learning_rate": 0.01}, "space": space}]
    )
    assert {name for each in track.configs.candidates(track.study.cells[0]) for name in each} == {
        "depth"
    }


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("lightgbm", {"monotone_constraints": [0] * 6}),
        ("lightgbm", {"objective": "multiclass"}),
        ("xgboost", {"objective": "multi:softprob"}),
        ("catboost", {"class_weights": [1, 2, 3, 4]}),
    ],
)
def test_parameters_that_suit_the_dataset_are_taken(make_track, name, params):
    assert prepared(make_track, {"name": name, "params": params}, "car") == []


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("xgboost", {"objective": "multi:softmax", "num_class": 4}, "a probability for each class"),
        ("lightgbm", {"monotone_constraints": [0] * 5}, "monotone_constraints"),
        ("lightgbm", {"n_estimators": "many"}, "n_estimators must be a whole number"),
    ],
)
def test_parameters_that_suit_no_dataset_are_refused(make_track, name, params, message):
    with pytest.raises(InputError, match=message):
        prepared(make_track, {"name": name, "params": params}, "car")


@pytest.mark.parametrize(
    ("model", "warning"),
    [
        ({"name": "lightgbm", "params": {"seed": 1}}, "`seed` clashes with the seed"),
        ({"name": "random_forest", "params": {"random_state": 1}}, "`random_state` clashes"),
        ({"name": "xgboost", "params": {"verbosity": 0}}, "hides the parameters"),
        ({"name": "catboost", "params": {"od_wait": 5}}, "`od_wait` has no effect"),
        ({"name": "hist_boosting", "params": {"row_share": 0.5}}, "`row_share` has no effect"),
        ({"name": "lightgbm", "space": {"l2": {"low": 0, "high": 1}}}, "drawn as 0 or 1 only"),
    ],
)
def test_a_setting_that_does_not_do_what_it_says_gets_a_warning(make_track, model, warning):
    [line] = prepared(make_track, model)
    assert warning in line


def test_noisy_tuning_does_not_hang_on_the_seed_that_asks_first(make_track, tmp_path):
    configs = []
    for seed in (1, 2):
        tuning = {"candidates": 3, "trees": 10, "labels": "noisy"}
        track = make_track(seeds=[seed], noise=["symmetric"], tuning=tuning)
        configs.append(track.tuned_config(track.study.cells[-1]))
        (tmp_path / "store").rename(tmp_path / f"store{seed}")
    assert configs[0] == configs[1]


def test_the_class_that_flips_most_is_the_same_in_training_and_validation(make_track, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=1503), "y": np.arange(1503) % 3})
    table.to_csv(tmp_path / "t.csv", index=False)
    noise = {"name": "class_conditional", "params": {"rare_ratio": 4}}
    dataset = {"name": "t", "file": "t.csv", "target": "y"}
    track = make_track(datasets=[dataset], noise=[noise], seeds=list(range(6)))
    for cell in (cell for cell in track.study.cells if cell.rate):
        labels = track.noisy_labels(cell, split := track.split(cell))
        train, validation = (
            np.bincount(part.labels, part.labels != noisy).argmax()
            for part, noisy in ((split.train, labels.train), (split.validation, labels.validation))
        )
        assert train == validation


def test_two_classes_may_have_a_multiclass_objective_and_a_count_in_exponent_form(make_track):
    params = {"objective": "multi:softprob", "num_class": 2, "n_estimators": 1e1}
    track = make_track(
        models=[{"name": "xgboost", "params": params}], mitigations=["prune"], **SMALL
    )
    assert {record.details.trees for record in run_all(track).values()} == {10}
