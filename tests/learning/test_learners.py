import catboost
import numpy as np
import pandas as pd
import pytest

from robustness.learning.examples import Examples
from robustness.learning.features import Features
from robustness.learning.learners.base import TrainingData
from robustness.names import MODELS
from tests.learning.samples import BOOSTERS, KNOBS, sample, trainer

OTHER_VALUES = {
    "learning_rate": 0.05,
    "depth": 6,
    "min_leaf_rows": 50,
    "row_share": 0.6,
    "column_share": 0.5,
    "l2": 10.0,
}
UNSUPPORTED = {("catboost", "min_leaf_rows"), ("hist_boosting", "row_share")}


def predictions(model, data):
    return model.fit(data).probabilities(data.features)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", MODELS)
def test_every_learner_keeps_the_contract(name, classes):
    data = TrainingData(*sample(400, classes, noise=0))
    unseen, truth = sample(400, classes, seed=1, noise=0)
    model = trainer(name, classes, 20, **KNOBS)
    fitted = model.fit(data)
    probabilities = fitted.probabilities(unseen)
    assert probabilities.shape == (400, classes)
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert (probabilities.argmax(axis=1) == truth).mean() > 0.8
    assert np.array_equal(probabilities, model.fit(data).probabilities(unseen))
    if (importances := fitted.importances()) is not None:
        assert set(np.argsort(importances)[-2:]) == {0, 4}
    weighted = TrainingData(data.features, data.labels, np.where(data.labels == 0, 0.05, 1.0))
    assert model.fit(weighted).probabilities(unseen)[:, 0].mean() < probabilities[:, 0].mean()


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("knob", KNOBS)
@pytest.mark.parametrize("name", [*BOOSTERS, "hist_boosting"])
def test_each_knob_changes_predictions_where_the_library_supports_it(name, knob, classes):
    data = TrainingData(*sample(400, classes))
    before = predictions(trainer(name, classes, 5, **KNOBS), data)
    after = predictions(trainer(name, classes, 5, **KNOBS | {knob: OTHER_VALUES[knob]}), data)
    assert np.array_equal(before, after) == ((name, knob) in UNSUPPORTED)
    assert np.array_equal(before, after) == (knob in trainer(name, 2).learner.unused(KNOBS, False))


def test_lightgbm_depth_is_not_capped_by_its_default_leaves():
    data = TrainingData(*sample(2000, 2, noise=0.8))
    fitted = trainer("lightgbm", 2, 1, depth=10, min_leaf_rows=1).fit(data)
    assert len(np.unique(fitted.probabilities(data.features)[:, 0])) > 31


def test_xgboost_leaf_size_is_in_rows():
    data = TrainingData(*sample(300, 2))
    fitted = trainer("xgboost", 2, 1, depth=10, min_leaf_rows=50).fit(data)
    _, leaf_sizes = np.unique(fitted.probabilities(data.features)[:, 0], return_counts=True)
    assert len(leaf_sizes) > 1
    assert 50 <= leaf_sizes.min() < 100


def test_catboost_samples_no_columns_under_the_gpu_protocol():
    data = TrainingData(*sample(300, 2))
    on_gpu_cell = trainer("catboost", 2, 5, **KNOBS).varied(gpu_protocol=True)
    all_columns = trainer("catboost", 2, 5, **KNOBS | {"column_share": 1.0})
    assert np.array_equal(predictions(on_gpu_cell, data), predictions(all_columns, data))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("params", [{}, KNOBS, {"max_bin": 32, "bootstrap_type": "No"}])
def test_a_gpu_is_told_what_catboost_does_on_a_cpu_and_accepts_it(classes, params):
    model = trainer("catboost", classes, 2, **params).varied(gpu_protocol=True)
    on_cpu = model.fit(TrainingData(*sample(200, classes))).all_params()
    for_gpu = model.learner.native_params(model.varied(gpu=0).settings)
    # The library's own check of its options, which needs no GPU.
    catboost.core._process_synonyms(for_gpu)
    catboost.core._check_train_params(for_gpu)
    for name in ("border_count", "bootstrap_type", "boosting_type", "leaf_estimation_iterations"):
        assert for_gpu[name] == on_cpu[name]
    with pytest.raises(catboost.CatBoostError, match="rsm on GPU"):
        catboost.core._check_train_params(for_gpu | {"rsm": 0.5})


def test_a_short_catboost_fit_is_the_start_of_a_long_one():
    data = TrainingData(*sample(200, 2))
    long = trainer("catboost", 2, 200, **KNOBS).fit(data)
    short = trainer("catboost", 2, 10, **KNOBS).fit(data)
    assert np.array_equal(long.probabilities(data.features, 10), short.probabilities(data.features))


@pytest.mark.parametrize("name", MODELS)
def test_awkward_data_gives_a_column_for_every_class(name):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "a [x] <1>": np.r_[np.inf, 1e300, rng.normal(size=198)],
            "flag": pd.array(rng.choice([True, False, None], 200), dtype="boolean"),
            "late": pd.Categorical(["x"] * 75 + ["y"] * 75 + ["unseen"] * 50),
            "empty": pd.Categorical([None] * 200),
        }
    )
    features, labels = Features(frame), rng.choice([0, 1, 3], 150)
    train, rest = features.take(np.arange(150)), features.take(np.arange(150, 200))
    data = TrainingData(train, labels, validation=Examples(rest, np.arange(50) % 4, 4))
    probabilities = trainer(name, 4, 5).fit(data).probabilities(rest)
    assert probabilities.shape == (50, 4)
    assert probabilities[:, 2].mean() < probabilities[:, 3].mean()


@pytest.mark.parametrize("name", MODELS)
def test_a_misspelt_parameter_is_refused(name):
    learner = trainer(name, 2).learner
    learner.check(KNOBS)
    with pytest.raises(Exception, match="max_dept"):
        learner.check({"max_dept": 3})


def test_a_lightgbm_alias_that_tuning_would_override_is_refused():
    with pytest.raises(ValueError, match="will be ignored"):
        trainer("lightgbm", 2).learner.check({"learning_rate": 0.1, "eta": 0.5})


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", [*BOOSTERS, "hist_boosting"])
def test_early_stopping_watches_the_log_loss_with_the_rows_weights(name, classes):
    features, labels = sample(200, classes, seed=1)
    weights = np.where(labels == 0, 9.0, 1)
    watched = Examples(features, labels, classes, weights=weights)
    model = trainer(name, classes).fit(TrainingData(*sample(400, classes), validation=watched))
    expected = (
        -np.log(model.probabilities(features)[np.arange(200), labels]) @ weights / sum(weights)
    )
    assert model.validation_losses[-1] == pytest.approx(expected, abs=1e-4)
