"""A user's own model or pipeline within RobustClassifier."""

import warnings

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import make_classification
from sklearn.ensemble import (
    AdaBoostClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler, TargetEncoder
from sklearn.svm import SVC, LinearSVC

from robustness import RobustClassifier, corrupt, diagnose

ROWS, TRUTH = make_classification(1000, 5, n_clusters_per_class=1, flip_y=0, random_state=0)
TABLE = pd.DataFrame(ROWS, columns=list("abcde"))
X, NEW_X, Y = TABLE[:400], TABLE[400:], corrupt(TRUTH[:400], "symmetric", 0.2)


def robust(model):
    return RobustClassifier(model, random_state=0)


@pytest.mark.parametrize("checks", [0, 100])
def test_a_model_that_reads_what_the_judges_cannot_is_not_outvoted(checks):
    rng = np.random.default_rng(0)
    stores, rows = rng.integers(200, size=3000), rng.normal(size=(3000, 5))
    truth = (2 * rng.normal(size=200)[stores] + 0.7 * rows[:, 0] > 0).astype(int)
    table = pd.DataFrame(rows).add_prefix("x").assign(store=stores)  # a number, to the judges
    y = corrupt(truth[:1500], "symmetric", 0.2)
    model = CatBoostClassifier(60, cat_features=["store"], verbose=0, allow_writing_files=False)
    checked = np.where(np.arange(1500) < checks, truth[:1500], None)
    wrapped = robust(model).fit(table[:1500], y, checked=checked)
    plain, ours = (
        f1_score(truth[1500:], each.predict(table[1500:]), average="macro")
        for each in (model.fit(table[:1500], y), wrapped)
    )
    assert ours > plain - 0.04


def test_a_target_encoder_must_be_nested_or_a_customers_rows_vouch_for_each_other():
    customers = np.repeat(np.arange(300), 4)
    table = X.iloc[customers].assign(postcode=[f"p{each}" for each in customers])
    encoder = make_column_transformer((TargetEncoder(), ["postcode"]), remainder="passthrough")
    model = make_pipeline(encoder, LogisticRegression())
    with pytest.warns(UserWarning, match="TargetEncoder learns from all the labels"):
        diagnose(table, Y[customers], model, groups=customers)
    found = diagnose(table, Y[customers], make_pipeline(model), groups=customers)
    assert found.noise_rate == pytest.approx(np.mean(Y[:300] != TRUTH[:300]), abs=0.07)


def test_a_step_that_learns_from_all_labels_is_warned_of_unless_it_is_nested():
    steps = SelectKBest(k=2), LogisticRegression()
    with pytest.warns(UserWarning, match="SelectKBest learns from all the labels"):
        robust(make_pipeline(StandardScaler(), *steps)).fit(X, Y)
    with warnings.catch_warnings(action="error"):
        robust(make_pipeline(StandardScaler(), make_pipeline(*steps))).fit(X, Y)


class OwnPipeline(Pipeline):
    pass


@pytest.mark.parametrize(
    "chosen",
    [
        make_column_transformer((StandardScaler(), list("abcde"))),
        make_column_transformer((StandardScaler(), slice(0, 5))),
        make_column_transformer(("passthrough", make_column_selector("^[a-e]$"))),
        make_column_transformer(("drop", "refund"), remainder="passthrough"),
    ],
)
@pytest.mark.parametrize(
    "holder",
    [
        Pipeline,
        OwnPipeline,
        lambda steps: GridSearchCV(Pipeline(steps), {"first__sparse_threshold": [0]}, cv=2),
        lambda steps: Pipeline([("all", Pipeline(steps))]),
    ],
)
def test_a_column_that_the_model_drops_sways_no_prediction(holder, chosen):
    model = robust(holder([("first", chosen), ("last", LogisticRegression())]))
    model.fit(X.assign(refund=Y + ROWS[600:, 0]), Y)
    one, other = (model.predict_proba(NEW_X.assign(refund=each)) for each in (0.0, 1.0))
    assert np.array_equal(one, other)


def test_numbers_beside_many_one_hot_columns_are_not_read_as_words():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((2500, 2)), columns=["a", "b"])
    truth = ((table["a"] > 0.5) ^ (table["b"] > 0.5)).to_numpy(int)
    table["store"] = [f"s{each}" for each in rng.integers(400, size=2500)]
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["store"]), remainder="passthrough"
    )
    model = robust(make_pipeline(encoder, LogisticRegression()))
    model.fit(table[:1500], corrupt(truth[:1500], "symmetric", 0.2))
    assert model.score(table[1500:], truth[1500:]) > 0.9


def test_the_judges_read_all_columns_that_a_search_may_choose():
    first = make_column_transformer(("passthrough", ["noise"]))
    pipeline = Pipeline([("first", first), ("last", LinearSVC())])
    search = GridSearchCV(pipeline, {"first__remainder": ["drop", "passthrough"]}, cv=2)
    table = TABLE.assign(noise=np.random.default_rng(0).random(1000))
    assert robust(search).fit(table[:400], Y).score(table[400:], TRUTH[400:]) > 0.9


class Resampler(BaseEstimator):
    def fit_resample(self, X, y):
        return X[::2], y[::2]


class ResamplingPipeline(Pipeline):
    """Treats a step with `fit_resample` as imbalanced-learn does."""

    def fit(self, X, y, **params):
        weights = params.get("last__sample_weight")
        self[-1].fit(*self[0].fit_resample(X, y), sample_weight=weights)
        return self

    def predict_proba(self, X):
        return self[-1].predict_proba(X)


def test_a_pipeline_that_resamples_is_given_no_weights_of_ours():
    model = ResamplingPipeline([("first", Resampler()), ("last", LogisticRegression())])
    assert robust(model).fit(X, Y).score(NEW_X, TRUTH[400:]) > 0.9


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(make_pipeline(SelectKBest(k=3), HistGradientBoostingClassifier(max_iter=10))),
        CalibratedClassifierCV(LogisticRegression(), cv=2),
    ],
)
def test_metadata_routing_changes_nothing(model):
    expected = robust(model).fit(X, Y).predict_proba(NEW_X)
    with config_context(enable_metadata_routing=True):
        assert np.array_equal(robust(model).fit(X, Y).predict_proba(NEW_X), expected)


def test_opinions_of_a_model_that_has_seen_the_rows_get_a_warning():
    forest = RandomForestClassifier(random_state=0)
    trained = clone(forest).fit(X, Y)
    with pytest.warns(UserWarning, match="The model is frozen"):
        diagnose(X, Y, FrozenEstimator(trained))
    with pytest.warns(UserWarning, match="proba agrees with almost every label"):
        diagnose(X, Y, proba=trained.predict_proba(X))


def test_a_seed_also_fixes_a_step_that_shuffles():
    table = X.assign(store=[f"s{row % 30}" for row in range(400)])
    encoder = make_column_transformer((TargetEncoder(), ["store"]), remainder="passthrough")
    model = robust(make_pipeline(encoder, LogisticRegression()))
    assert np.array_equal(*(model.fit(table, Y).predict_proba(table) for _ in range(2)))


def product_task(cut):
    """No judge can read the product of three columns, and the pipeline's own steps can."""
    rows = np.random.default_rng(0).normal(size=(2400, 12))
    return rows[:1200], rows[1200:], *np.split((rows[:, :3].prod(axis=1) > cut).astype(int), 2)


def on_products(model):
    products = PolynomialFeatures(3, interaction_only=True, include_bias=False)
    return make_pipeline(make_pipeline(products, SelectKBest(k=1), model))


def test_a_model_without_probabilities_is_heard():
    rows, new_rows, labels, truth = product_task(0)
    assert robust(on_products(SVC())).fit(rows, labels).score(new_rows, truth) > 0.95


@pytest.mark.parametrize("checks", [0, 60])
def test_class_weights_do_not_swamp_flat_probabilities(checks):
    rows, new_rows, labels, truth = product_task(1.2)
    checked = np.where(np.arange(1200) < checks, labels, np.nan) if checks else None
    model = robust(on_products(AdaBoostClassifier()))
    model.fit(rows, corrupt(labels, "symmetric", 0.1), checked=checked)
    assert f1_score(truth, model.predict(new_rows), average="macro") > 0.9


def test_a_threshold_within_gets_a_warning_and_one_around_is_heeded():
    with pytest.warns(UserWarning, match="Put it round RobustClassifier"):
        robust(FixedThresholdClassifier(LogisticRegression(), threshold=0.9)).fit(X, Y)
    model = FixedThresholdClassifier(robust(LogisticRegression()), threshold=0.9).fit(X, Y)
    assert np.array_equal(model.predict(NEW_X), model.predict_proba(NEW_X)[:, 1] >= 0.9)


def test_probabilities_sum_to_one_though_the_models_own_do_not():
    class Modest(LogisticRegression):
        def predict_proba(self, X):
            return super().predict_proba(X) / 2

    assert robust(Modest()).fit(X, Y).predict_proba(NEW_X).sum(axis=1) == pytest.approx(1)


def test_bare_answers_that_know_no_more_than_the_judges_are_left_out():
    with_model, without = diagnose(X, Y, LinearSVC()), diagnose(X, Y)
    assert with_model.suspects.equals(without.suspects)
