"""What `cross_validate` takes gives its result, the same on every call; the rest is refused."""

import enum
import pickle
import random
import tracemalloc
import warnings
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from catboost import CatBoostClassifier, Pool
from cleanlab.classification import CleanLearning
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, SGDClassifier
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    cross_validate,
    train_test_split,
)
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import robustness
from robustness.errors import InputError
from robustness.learning.learners.estimator import GivenInputs

X, Y = make_classification(150, 5, n_informative=3, n_classes=3, flip_y=0, random_state=0)
NAMES = np.array(["b", "c", "a"])[Y]
FRAME = pd.DataFrame(X, columns=list("vwxyz"))
MIXED = FRAME.assign(c=np.where(X[:, 0] > 0, "high", "low"))


def catboost(**more):
    return CatBoostClassifier(5, verbose=0, allow_writing_files=False, **more)


def per_seed(model, features=X, labels=Y, **more):
    return robustness.evaluate(model, features, labels, **{"seeds": [3]} | more).per_seed


def flat(images):
    return images.reshape(len(images), -1)


class Wrapper:
    def __init__(self, model):
        self.model = model

    def fit(self, X, y):
        self.model.fit(X, y)

    def predict(self, X):
        return self.model.predict(X)

    def predict_proba(self, X):
        return self.model.predict_proba(X)


class WithHelper(Wrapper):
    def __init__(self, model):
        self.parts = SimpleNamespace(model=model)

    @property
    def model(self):
        return self.parts.model


class Reversed(Wrapper):
    def predict_proba(self, X):
        return self.model.predict_proba(X)[:, ::-1]


class OneColumn(Wrapper):
    def predict_proba(self, X):
        return self.model.predict_proba(X)[:, 1:]


class Margins(Wrapper):
    def predict_proba(self, X):
        return self.model.predict_log_proba(X)


class Doubling(ClassifierMixin, BaseEstimator):
    def __init__(self, neighbours):
        self.neighbours = 2 * neighbours

    def fit(self, X, y):
        self.model_ = KNeighborsClassifier(self.neighbours).fit(X, y)

    def predict(self, X):
        return self.model_.predict(X)


class Guessing:
    def fit(self, X, y):
        self.offset = random.randrange(3)

    def predict(self, X):
        return (np.random.randint(3, size=len(X)) + self.offset) % 3


TAKEN = {
    "kernel": (SVC(kernel="precomputed"), X @ X.T, Y),
    "distances": (KNeighborsClassifier(metric="precomputed"), abs(X[:, :1] - X[:, 0]), Y),
    "arrow": (LogisticRegression(), pa.Table.from_pandas(FRAME), pa.array(NAMES)),
    "tuples": (GaussianNB(), tuple(map(tuple, X)), tuple(NAMES)),
    "column of labels": (GaussianNB(), X, Y[:, None].tolist()),
    "nullable": (GaussianNB(), FRAME.convert_dtypes(), pd.array(Y, "Int64")),
    "dok": (LogisticRegression(), sparse.dok_array(X), NAMES),
    "dicts": (make_pipeline(DictVectorizer(), LogisticRegression()), MIXED.to_dict("records"), Y),
    "images": (make_pipeline(FunctionTransformer(flat), GaussianNB()), X[:, :, None], Y),
    "in place": (make_pipeline(StandardScaler(copy=False), GaussianNB()), X * 50 + 9, Y),
    "threshold": (FixedThresholdClassifier(GaussianNB(), threshold=0.9), X, Y == 0),
    "search": (GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 5]}, cv=2), X, NAMES),
    "vote": (VotingClassifier([("a", GaussianNB()), ("b", LogisticRegression())]), X, NAMES),
    "frozen": (make_pipeline(FrozenEstimator(StandardScaler().fit(X[:9])), SVC()), X, Y),
    "lightgbm": (
        LGBMClassifier(n_estimators=5, verbose=-1),
        MIXED.astype({"c": "category"}),
        NAMES,
    ),
    "catboost": (catboost(), FRAME, NAMES),
}


@pytest.mark.filterwarnings("ignore:A column-vector y", "ignore:X does not tell")
@pytest.mark.parametrize(("model", "features", "labels"), TAKEN.values(), ids=TAKEN)
def test_the_clean_score_is_that_of_cross_validate(model, features, labels):
    if isinstance(features, pa.Table):
        pytest.importorskip("sklearn", "1.7", reason="scikit-learn indexes Arrow tables from 1.7")
    before = pickle.dumps(features)
    found = per_seed(model, features, labels, noise="instance")
    if isinstance(features, pd.DataFrame):  # its pickle also holds what pandas has cached
        pd.testing.assert_frame_equal(features, pickle.loads(before), check_exact=True)
    else:
        assert pickle.dumps(features) == before
    codes = np.unique(np.ravel(labels), return_inverse=True)[1]
    split = train_test_split(np.arange(150), train_size=0.8, stratify=codes, random_state=3)
    theirs = cross_validate(model, features, codes, cv=[split], scoring="f1_macro")["test_score"]
    assert found["clean_score"].tolist() == pytest.approx(theirs)


FITTED = {
    "catboost": lambda: catboost(cat_features=["c"]),
    "catboost in a pipeline": lambda: make_pipeline(catboost(cat_features=["c"])),
    "catboost in a wrapper": lambda: Wrapper(catboost(cat_features=["c"])),
    "forest": lambda: Wrapper(RandomForestClassifier(5, warm_start=True)),
    "in a helper": lambda: WithHelper(RandomForestClassifier(5, warm_start=True)),
    "deep inside": lambda: Wrapper(
        Wrapper(make_pipeline(RandomForestClassifier(5, warm_start=True)))
    ),
}


@pytest.mark.filterwarnings("error:.*holds a trained")
@pytest.mark.parametrize("name", FITTED)
def test_a_fitted_model_scores_as_a_new_one(name):
    features, fitted = MIXED if "catboost" in name else X, FITTED[name]()
    fitted.fit(features, Y)
    answers = fitted.predict(features)
    pd.testing.assert_frame_equal(per_seed(fitted, features), per_seed(FITTED[name](), features))
    assert np.array_equal(fitted.predict(features), answers)


def test_training_that_may_be_continued_draws_a_warning():
    with pytest.warns(UserWarning, match="Wrapper holds a trained SGDClassifier"):
        per_seed(Wrapper(SGDClassifier(loss="log_loss").fit(X, Y)))


@pytest.mark.parametrize(
    ("model", "plain", "labels"),
    [
        (Wrapper(GaussianNB()), GaussianNB(), NAMES),
        (Wrapper(GaussianNB()), GaussianNB(), pd.Categorical(NAMES, ["c", "a", "b"])),
        (Reversed(GaussianNB()), GaussianNB(), NAMES),
        (OneColumn(GaussianNB()), GaussianNB(), Y == 0),
        (Doubling(3), KNeighborsClassifier(6), Y),
        (
            make_pipeline(StandardScaler(copy=False), LogisticRegression()),
            make_pipeline(StandardScaler(), LogisticRegression()),
            Y,
        ),
    ],
)
def test_the_same_model_in_another_form_gives_the_same_metrics(model, plain, labels):
    found, expected = (per_seed(each, X * 50 + 9, labels) for each in (model, plain))
    shown = found.columns if hasattr(model, "predict_proba") else ["score", "clean_score"]
    pd.testing.assert_frame_equal(found[shown], expected[shown])


@pytest.mark.parametrize("model", [Margins(GaussianNB()), Wrapper(SVC())])
def test_unusable_probabilities_are_left_out_with_a_warning(model):
    with pytest.warns(UserWarning, match="predict_proba .* so it is not used"):
        found = per_seed(model)
    assert found["ece"].isna().all()
    assert found["score"].equals(per_seed(model.model)["score"])


@pytest.mark.parametrize(
    "model", [Guessing(), CleanLearning(GaussianNB(), find_label_issues_kwargs={"n_jobs": 1})]
)
def test_draws_from_the_global_generators_repeat_and_leave_them_as_they_were(model):
    found = []
    for state in (1, 2):
        np.random.seed(state)
        random.seed(state)
        found.append(per_seed(model, rate=0.4))
        assert np.random.random() == np.random.RandomState(state).random()
        assert random.random() == random.Random(state).random()
    pd.testing.assert_frame_equal(*found)


def test_xgboost_copes_with_a_class_that_the_training_rows_lose():
    labels = np.r_[1, np.array([0, 2, 3])[Y[1:]]]
    found = per_seed(XGBClassifier(n_estimators=2), labels=labels, rate=0.4, seeds=10)
    assert found[["score", "ece"]].notna().all(axis=None)


def test_importances_of_selected_columns_keep_their_places():
    model = make_pipeline(SelectKBest(k=2), DecisionTreeClassifier()).fit(X, Y)
    assert np.array_equal(GivenInputs(None).importances(model) > 0, model[0].get_support())


def reviews(count):
    """Half say what they mean in four words, and half in none."""
    rng, labels = np.random.default_rng(0), np.arange(count) % 2
    is_vague = np.arange(count) % 4 < 2
    words = [["dull", "poor", "slow", "weak"], ["fine", "great", "quick", "strong"]]
    filler = [f"word{number}" for number in range(30)]
    texts = [
        " ".join(rng.permutation([*rng.choice(filler, 4), *([] if vague else words[label])]))
        for label, vague in zip(labels, is_vague, strict=True)
    ]
    return texts, labels, is_vague


@pytest.mark.parametrize(
    "holding",
    [
        list,
        pd.Series,
        lambda texts: pd.DataFrame({"t": texts, "n": 1}),
        HashingVectorizer().transform,
    ],
    ids=["list", "series", "frame", "hashed"],
)
def test_instance_noise_flips_the_vague_texts_in_little_memory(holding):
    texts, labels, is_vague = reviews(400)
    features = holding(texts)
    tracemalloc.start()
    flipped = robustness.corrupt(labels, "instance", 0.2, X=features) != labels
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert is_vague[flipped].mean() > 0.85
    assert peak < 100e6


def test_instance_noise_says_when_it_is_as_good_as_symmetric():
    with pytest.warns(UserWarning, match="as symmetric noise does"):
        robustness.corrupt(Y, "instance", X=np.ones((150, 2)))
    with warnings.catch_warnings(action="error"):
        per_seed(
            make_pipeline(CountVectorizer(), MultinomialNB()), *reviews(100)[:2], noise="instance"
        )


@pytest.mark.parametrize(
    "noise",
    [
        np.str_("symmetric"),
        enum.StrEnum("Kind", ["symmetric"]).symmetric,
        enum.Enum("Kind", {"even": "symmetric"}, type=str).even,
    ],
)
def test_names_and_rates_come_back_in_built_in_types(noise):
    result = robustness.evaluate(GaussianNB(), X, Y, noise, np.float32(0.2), seeds=np.arange(1))
    assert repr((result.noise, result.rate)) == "('symmetric', 0.2)"


class Untouchable(GaussianNB):
    def fit(self, X, y):
        pytest.fail("it was fitted")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": LinearRegression()}, "is a regressor"),
        ({"model": KMeans()}, "finds clusters"),
        ({"model": LogisticRegression(C=-1)}, "LogisticRegression cannot be evaluated: .*'C'"),
        ({"model": Wrapper(each for each in ())}, "Wrapper cannot be evaluated"),
        ({"model": SVC(kernel="precomputed")}, "takes a square matrix"),
        ({"model": catboost(), "X": MIXED}, "CatBoostClassifier failed on the clean labels"),
        ({"model": XGBClassifier(), "X": MIXED.astype({"c": object}), "y": NAMES}, "labels from 0"),
        ({"X": X[:2], "y": [0, 1]}, "all training rows belong to one class"),
        ({"X": None}, "X must hold"),
        ({"X": Pool(X)}, "X must be .* not Pool"),
        ({"X": iter(X)}, "X must be .* not iterator"),
        ({"X": dict(FRAME)}, "X must be .* not dict"),
        ({"X": pd.Series([{1}, {2}] * 75), "noise": "instance"}, "needs numbers, categories or"),
        ({"y": "label"}, "y must be a list"),
        ({"y": set(Y)}, "y must be a list"),
        ({"y": sparse.csr_array(np.eye(3)[Y])}, "y must be a list"),
        ({"y": np.eye(3)[Y].tolist()}, "one label a row"),
        ({"y": pd.Series([[0], [0, 1]] * 75)}, "one label a row"),
        ({"groups": FRAME}, "groups must hold one"),
        ({"groups": np.zeros(150)}, "too few groups"),
        ({"noise": ["symmetric"]}, "unknown noise kind"),
        ({"seeds": 2.5}, "seeds is a count"),
        ({"seeds": [0.5]}, "seeds is a count"),
        ({"seeds": "5"}, "seeds is a count"),
    ],
)
def test_anything_else_is_refused_in_our_words(arguments, message):
    with pytest.raises(InputError, match=message):
        robustness.evaluate(**{"model": Untouchable(), "X": X, "y": Y} | arguments)
