import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from scipy import sparse, stats
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_wine
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

import robustness

X, CODES = load_wine(return_X_y=True, as_frame=True)
NAMES = CODES.map({0: "barolo", 1: "grignolino", 2: "barbera"})
MIXED = X.assign(shade=pd.cut(X["hue"], 3, labels=["dark", "mid", "pale"]).astype(str))
BY_NAME = make_column_transformer(
    (OneHotEncoder(handle_unknown="ignore"), ["shade"]), (StandardScaler(), ["proline", "alcohol"])
)


def test_scores_equal_those_of_a_plain_script():
    result = robustness.evaluate(GaussianNB(), X, NAMES, "symmetric", 0.3, seeds=[4, 5, 6])
    losses = []
    for seed in (4, 5, 6):
        train, test, y_train, y_test = train_test_split(
            X, NAMES, train_size=0.8, stratify=NAMES, random_state=seed
        )
        clean, noisy = (
            f1_score(y_test, GaussianNB().fit(train, labels).predict(test), average="macro")
            for labels in (y_train, robustness.corrupt(y_train, "symmetric", 0.3, seed))
        )
        assert result.per_seed.loc[seed, ["clean_score", "score"]].tolist() == pytest.approx(
            [clean, noisy]
        )
        losses.append(clean - noisy)
    half_width = stats.t.ppf(0.975, 2) * np.std(losses, ddof=1) * (1 / 3 + 1 / 4) ** 0.5
    assert result.degradation == pytest.approx(np.mean(losses))
    assert result.interval() == pytest.approx(
        (np.mean(losses) - half_width, np.mean(losses) + half_width)
    )


@pytest.mark.parametrize(
    ("model", "features", "labels"),
    [
        (make_pipeline(BY_NAME, LogisticRegression()), MIXED.set_axis(MIXED.index[::-1]), NAMES),
        (
            RandomForestClassifier(5, class_weight={"barolo": 2, "barbera": 1, "grignolino": 1}),
            X,
            NAMES,
        ),
        (XGBClassifier(n_estimators=5, n_jobs=1), X, NAMES.astype("category")),
        (XGBClassifier(n_estimators=5, n_jobs=1), X.to_numpy(), (CODES == 0).to_numpy()),
        (
            CatBoostClassifier(
                10, cat_features=["shade"], verbose=0, allow_writing_files=False, thread_count=1
            ),
            MIXED,
            CODES + 1,
        ),
        (GaussianNB(), X.to_numpy().tolist(), (CODES + 0.5).tolist()),
        (GaussianNB(), X, [[1, "a", (2, 3)][code] for code in CODES]),
        (RidgeClassifier(), sparse.coo_matrix(StandardScaler().fit_transform(X)), NAMES.tolist()),
        (make_pipeline(CountVectorizer(), MultinomialNB()), [f"a fine {n}" for n in NAMES], CODES),
    ],
    ids=[
        "columns",
        "class_weight",
        "xgboost",
        "bool",
        "catboost",
        "floats",
        "mixed",
        "sparse",
        "text",
    ],
)
def test_any_classifier_takes_its_own_data(model, features, labels):
    result = robustness.evaluate(model, features, labels, noise="instance", rate=0.2, seeds=2)
    assert result.clean_score > 0.75
    assert result.mean("realised_rate") == pytest.approx(0.2, abs=0.005)
    assert np.isnan(result.mean("ece")) != hasattr(model, "predict_proba")


def test_it_repeats_trains_afresh_and_leaves_the_model_unfitted():
    model = RandomForestClassifier(3)
    first, second = (robustness.evaluate(model, X, CODES) for _ in range(2))
    pd.testing.assert_frame_equal(first.per_seed, second.per_seed)
    assert len(first.per_seed) == 5
    assert model.random_state is None
    assert not hasattr(model, "estimators_")
    assert robustness.evaluate(model.set_params(max_depth=1), X, CODES).score != first.score


def test_groups_keep_copies_of_a_row_on_one_side():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 5)
    features, labels = rng.random((100, 3))[groups], rng.integers(0, 2, 100)[groups]
    model = KNeighborsClassifier(1)
    assert robustness.evaluate(model, features, labels).clean_score > 0.95
    assert robustness.evaluate(model, features, labels, groups=groups).clean_score < 0.7


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": GaussianNB}, r"such as GaussianNB\(\)"),
        ({"model": StandardScaler()}, "needs `fit` and `predict`"),
        ({"X": X[:5]}, "X has 5 rows and y has 178"),
        ({"seeds": 0}, "seeds is a count from 1"),
        ({"X": MIXED}, "could not convert string"),
    ],
)
def test_bad_arguments_are_refused_by_name(arguments, message):
    with pytest.raises(ValueError, match=message):
        robustness.evaluate(**{"model": GaussianNB(), "X": X, "y": NAMES} | arguments)
