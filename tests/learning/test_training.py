"""The core alone, with no study and no store."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from catboost import CatBoostClassifier
from packaging.version import Version
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

from robustness.errors import InputError, Unsupported
from robustness.learning.examples import Examples
from robustness.learning.features import Encoding, Features
from robustness.learning.learners.base import FitSettings
from robustness.learning.learners.estimator import UserLearner
from robustness.learning.mitigations import find_mitigation
from robustness.learning.trainer import Trainer
from robustness.learning.training import Training
from robustness.names import MITIGATIONS, MODELS
from tests.learning.samples import BOOSTERS, examples, trainer


def training_of(model, X, labels, **optional):
    learner = UserLearner(lambda: model, encodes=False)
    rows = Examples(Features(X), labels, 2, **optional)
    return Training(Trainer(learner, FitSettings(2, 0, 0)), rows)


def test_an_encoding_gives_a_lone_row_its_codes_and_a_new_level_none():
    frame = pd.DataFrame({"size": [1, 2, 3], "colour": ["red", "blue", "green"]})
    encoding = pickle.loads(pickle.dumps(Encoding.fit(frame)))
    assert Features(frame[:1], encoding).values.tolist() == [[1, 2]]
    assert np.isnan(Features(frame.assign(colour="pink"), encoding).values[:, 1]).all()


@pytest.mark.parametrize("name", MITIGATIONS)
@pytest.mark.parametrize("model", BOOSTERS[1:])
def test_what_a_mitigation_returns_pickles_without_its_rows(model, name):
    training = Training(trainer(model, 3), examples(200, 3), true_rate=0.2, pilot_trees=3)
    fit, new = training.run(find_mitigation(name)), examples(30, 3, seed=1).features
    stored = pickle.dumps(fit)
    assert b"Examples" not in stored
    lone = new.X[7:8].astype({"colour": object})
    # The judges of `auto` sum in single precision, in an order that depends on the batch.
    wanted = pytest.approx(fit.probabilities(new)[7:8], rel=0, abs=1e-5 if name == "auto" else 0)
    assert pickle.loads(stored).probabilities(lone) == wanted


def test_sparse_rows_and_texts_reach_a_users_model_as_they_are(monkeypatch):
    monkeypatch.setattr(Encoding, "fit", None)
    labels = np.arange(40) % 2
    texts = [("dull film", "fine film")[label] for label in labels]
    words = sparse.coo_matrix(np.eye(2)[labels])
    for model, X in (
        (make_pipeline(CountVectorizer(), MultinomialNB()), texts),
        (MultinomialNB(), words),
    ):
        fit = training_of(model, X, labels).run(find_mitigation("prune"))
        assert fit.probabilities(X).argmax(axis=1).tolist() == labels.tolist()


@pytest.mark.parametrize("name", MODELS)
def test_every_learner_learns_soft_labels(name, request):
    if name == "random_forest" and Version(sklearn.__version__) < Version("1.9"):
        reason = "older forests draw rows without regard to their weights, as the docs say"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    rows = examples(300, 2)
    fit = Training(trainer(name, 2, 30, learning_rate=0.3), rows).fit(
        labels=np.tile([0.2, 0.8], (300, 1))
    )
    assert fit.probabilities(rows.features)[:, 1].mean() == pytest.approx(0.8, abs=0.04)


def test_a_model_without_weights_gets_labels_drawn_from_soft_ones():
    X = np.arange(400.0)[:, None]
    training = training_of(KNeighborsClassifier(1), X, np.arange(400) % 2)
    assert training.fit(labels=np.tile([0.2, 0.8], (400, 1))).predicted.mean() == pytest.approx(
        0.8, abs=0.06
    )


def test_the_examples_weights_multiply_those_of_a_mitigation():
    rng = np.random.default_rng(0)
    X, labels, (own, more) = rng.random((60, 2)), np.arange(60) % 2, rng.random((2, 60))
    fit = training_of(LogisticRegression(), X, labels, weights=own).fit(weights=more)
    expected = LogisticRegression().fit(X, labels, sample_weight=own * more).predict_proba(X)
    assert fit.probabilities(X) == pytest.approx(expected)


def test_changed_parameters_give_the_fit_that_has_them_from_the_start():
    rows = examples(200, 2)
    changed = Training(trainer("lightgbm", 2, 10, depth=5), rows).fit(params={"depth": 1}, trees=4)
    expected = Training(trainer("lightgbm", 2, 4, depth=1), rows).fit()
    assert np.array_equal(changed.losses, expected.losses)


def test_early_stopping_holds_rows_out_when_it_is_given_none():
    training = Training(trainer("lightgbm", 2, 100, learning_rate=0.3), examples(300, 2, noise=0.8))
    assert training.early_stopped().trees < 20
    assert training.fit().model.rounds == 100


@pytest.mark.parametrize("kind", ["groups", "times"])
def test_out_of_fold_keeps_copies_of_a_row_together(kind):
    rng, copies = np.random.default_rng(0), np.repeat(np.arange(100), 4)
    X, labels = rng.random((100, 3))[copies], rng.integers(0, 2, 100)[copies]

    def agreement(**layout):
        found = training_of(KNeighborsClassifier(1), X, labels, **layout).out_of_fold()
        return (found.argmax(axis=1) == labels).mean()

    assert agreement() > 0.95 > 0.7 > agreement(**{kind: copies})


def test_what_cannot_be_run_is_an_error_and_never_the_plain_fit():
    training = Training(trainer("lightgbm", 2), examples(100, 2))
    with pytest.raises(InputError, match="Did you mean 'prune'"):
        find_mitigation("prunes")
    with pytest.raises(InputError, match="cannot import 'absent:cure'"):
        find_mitigation("absent:cure")
    with pytest.raises(Unsupported, match="true noise rate"):
        training.run(find_mitigation("reweight"))
    with pytest.raises(InputError, match="must return a fit"):
        training.run(lambda training: None)


@pytest.mark.parametrize("stage", ["early_stopped", "pilot"])
def test_a_users_boosting_is_read_at_an_earlier_round_without_validation_rows(stage):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 4))
    labels = ((X[:, 0] > 0) ^ (rng.random(500) < 0.3)).astype(int)
    model = HistGradientBoostingClassifier(max_iter=120, early_stopping=False)
    fit = getattr(training_of(model, X, labels), stage)()
    assert fit.trees == 100 if stage == "pilot" else fit.trees < 30
    shorter = model.set_params(max_iter=fit.trees).fit(X, labels)
    assert fit.probabilities(X) == pytest.approx(shorter.predict_proba(X))


@pytest.mark.parametrize(
    ("name", "metric"),
    [("lightgbm", "metric"), ("lightgbm", "metrics"), ("xgboost", "eval_metric")],
)
def test_early_stopping_watches_log_loss_whatever_metric_the_parameters_name(name, metric):
    plain = trainer(name, 2)
    named = plain.varied(params={**plain.settings.params, metric: "auc"})
    rows = examples(400, 2)
    wanted, found = (Training(each, rows).early_stopped() for each in (plain, named))
    assert found.trees == wanted.trees != 1


@pytest.mark.parametrize("mitigation", ["smooth_labels", "forward_correction"])
@pytest.mark.parametrize("kind", ["shipped", "own catboost", "target encoder"])
def test_soft_labels_leave_categories_their_meaning(kind, mitigation):
    rng = np.random.default_rng(0)
    levels = rng.integers(0, 40, 3000)
    X = pd.DataFrame({"shop": [f"s{each}" for each in levels], "noise": rng.normal(size=3000)})
    labels = (levels % 2) ^ (rng.random(3000) < 0.2)
    if kind == "shipped":
        rows = Examples(Features(X[:2000], Encoding.fit(X)), labels[:2000], 2)
        training = Training(trainer("catboost", 2), rows)
    else:
        quiet = {"verbose": 0, "allow_writing_files": False}
        encoder = make_column_transformer((TargetEncoder(), ["shop"]), remainder="passthrough")
        model = {
            "own catboost": CatBoostClassifier(30, cat_features=["shop"], **quiet),
            "target encoder": make_pipeline(encoder, LogisticRegression()),
        }[kind]
        training = training_of(model, X[:2000], labels[:2000])
    predicted = training.run(find_mitigation(mitigation)).probabilities(X[2000:]).argmax(axis=1)
    assert (predicted == levels[2000:] % 2).mean() > 0.93
