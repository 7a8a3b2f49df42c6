import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator
from xgboost import XGBClassifier

from robustness import RobustClassifier, corrupt
from robustness.errors import InputError
from robustness.learning import text
from robustness.learning.balance import class_weights
from tests.learning.planted import blobs, mixed_frame, texts

NAMES = np.array(["late", "early", "on time"])
X, TRUTH = blobs(300)
Y = corrupt(TRUTH, "symmetric", 0.3)
NEW_X, NEW_TRUTH = blobs(300, seed=1)


def robust(estimator=None, **options):
    return RobustClassifier(estimator, random_state=0, **options)


@pytest.mark.filterwarnings("ignore")
def test_it_passes_the_checks_of_scikit_learn():
    results = check_estimator(RobustClassifier())
    assert sum(result["status"] == "passed" for result in results) > 50


def test_it_wins_back_what_noise_costs_lightgbm():
    rows, truth = blobs(1_000, gap=4)
    y = corrupt(truth, "symmetric", 0.35)
    new = blobs(1_000, seed=1, gap=4)
    model = LGBMClassifier(n_jobs=1, verbose=-1)
    plain, clean = (model.fit(rows, t).score(*new) for t in (y, truth))
    assert clean - plain > 0.1
    assert robust().fit(rows, y).score(*new) > plain + 0.8 * (clean - plain)


@pytest.mark.parametrize(
    "estimator",
    [
        LinearSVC(),
        KNeighborsClassifier(1),
        XGBClassifier(n_estimators=10),
        CatBoostClassifier(10, verbose=0, allow_writing_files=False),
        make_pipeline(StandardScaler(), LogisticRegression(class_weight={"late": 1.1})),
        StackingClassifier([("linear", LogisticRegression())], cv=2),
    ],
    ids=["no probabilities", "no weights", "no text labels", "catboost", "pipeline", "stack"],
)
def test_it_wraps_any_classifier_and_survives_a_pickle(estimator):
    model = robust(estimator).fit(X, NAMES[Y])
    # A model that copied the labels would score 0.7.
    assert model.score(NEW_X, NAMES[NEW_TRUTH]) > 0.9
    copy = pickle.loads(pickle.dumps(model))
    assert np.array_equal(copy.predict_proba(NEW_X), model.predict_proba(NEW_X))
    assert not hasattr(estimator, "n_iter_")


def test_a_column_that_the_pipeline_drops_is_never_used():
    frame = pd.DataFrame(X).add_prefix("x").assign(leak=Y)
    pipeline = make_pipeline(
        make_column_transformer(("drop", ["leak"]), remainder="passthrough"), LogisticRegression()
    )
    model = robust(pipeline).fit(frame, Y)
    assert np.array_equal(model.predict_proba(frame), model.predict_proba(frame.assign(leak=0)))


@pytest.mark.parametrize("form", ["list", "series", "frame", "pipeline", "signed sparse"])
def test_text_is_evidence(form):
    shape = {
        "series": pd.Series,
        "frame": lambda notes: pd.DataFrame({"note": notes}),
        "signed sparse": HashingVectorizer(n_features=2_000).transform,
    }.get(form, list)
    (notes, truth), (new_notes, new_truth) = texts(200), texts(100, seed=1)
    own = make_pipeline(TfidfVectorizer(), LogisticRegression()) if form == "pipeline" else None
    model = robust(own).fit(shape(notes), corrupt(truth, "symmetric", 0.3))
    assert model.score(shape(new_notes), new_truth) > 0.95


def test_a_frame_with_categories_gaps_dates_and_text_predicts_row_by_row_as_whole():
    (frame, truth), (new, new_truth) = mixed_frame(250), mixed_frame(80, seed=1)
    frame.loc[3, "note"] = new.loc[0, "note"] = None
    y = pd.Series(pd.Categorical(NAMES[corrupt(truth, "symmetric", 0.2)], NAMES))
    model = robust().fit(frame, y)
    assert list(model.classes_) == sorted(NAMES)
    assert model.score(new, NAMES[new_truth]) > 0.9
    alone = np.vstack([model.predict_proba(new.iloc[[row]]) for row in range(4)])
    assert alone == pytest.approx(model.predict_proba(new)[:4], abs=1e-4)


def test_embeddings_know_words_that_training_never_saw():
    pytest.importorskip("sentence_transformers")
    name = "sentence-transformers/all-MiniLM-L6-v2"
    try:
        text.sentence_encoder(name)
    except ValueError as error:
        pytest.skip(f"the model cannot be fetched: {error}")
    notes, truth = texts(120)
    model = pickle.loads(pickle.dumps(robust(embeddings=name).fit(notes, truth)))
    unseen = [
        *["football", "stadium", "striker", "tennis", "champion"],
        *["stocks", "economy", "investor", "money", "currency"],
        *["hospital", "surgeon", "flu", "disease", "medicine"],
    ]
    new = [f"the {word} today" for word in unseen], np.repeat(range(3), 5)
    assert model.score(*new) > robust().fit(notes, truth).score(*new) + 0.25


def test_threads_change_no_result():
    one, two = (robust(n_jobs=jobs).fit(X, Y).predict_proba(NEW_X) for jobs in (1, 2))
    assert np.array_equal(one, two)


def test_a_search_splits_the_checks_with_the_rows():
    checked = np.where(np.arange(300) % 10 == 0, TRUTH, np.nan)
    grid = {"robustclassifier__mitigation": ["auto", "prune"]}
    search = GridSearchCV(make_pipeline(StandardScaler(), clone(robust())), grid, cv=2)
    search.fit(X, Y, robustclassifier__checked=checked)
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()
    assert search.score(NEW_X, NEW_TRUTH) > 0.95


@pytest.mark.filterwarnings("ignore:Every re-checked label")
@pytest.mark.parametrize("mitigation", ["auto", "none"])
def test_checks_overrule_labels_that_are_wrong_throughout(mitigation):
    step = 8 if mitigation == "auto" else 1
    checked = [NAMES[label] if row % step == 0 else None for row, label in enumerate(TRUTH)]
    model = robust(mitigation=mitigation).fit(X, NAMES[(TRUTH + 1) % 3], checked=checked)
    assert model.score(NEW_X, NAMES[NEW_TRUTH]) > 0.95


@pytest.mark.filterwarnings("ignore:Every re-checked label")
def test_a_model_without_weights_learns_from_checks():
    checked = np.where(np.arange(300) % 8 == 0, TRUTH, np.nan)
    model = robust(KNeighborsClassifier()).fit(X, (TRUTH + 1) % 3, checked=checked)
    assert model.score(NEW_X, NEW_TRUTH) > 0.95


@pytest.mark.parametrize(
    "names", [np.array(["2020", "2021", "2022"], "datetime64[ns]"), np.array([0.5, 1, 1.5])]
)
def test_dates_and_fractions_are_labels_too(names):
    model = robust(LinearSVC(), mitigation="none").fit(X, names[Y], checked=names[TRUTH])
    assert np.mean(model.predict(NEW_X) == names[NEW_TRUTH]) > 0.95


def test_a_gap_in_a_list_of_labels_is_no_class_and_leaves_the_model_unfitted():
    model = robust()
    with pytest.raises(ValueError, match="no label in 1 of its rows"):
        model.fit(X, [np.nan, *NAMES[Y[1:]].tolist()])
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.parametrize("width", [0, 400])
@pytest.mark.parametrize("fitted_on", [np.asarray, sparse.csr_array])
def test_new_rows_may_be_dense_or_sparse(fitted_on, width):
    rows = np.pad(X, [(0, 0), (0, width)])
    model = robust(mitigation="none").fit(fitted_on(rows), Y)
    assert model.predict_proba(sparse.csr_array(rows)) == pytest.approx(model.predict_proba(rows))


def test_texts_may_hold_a_number_and_a_new_fit_forgets_the_old_columns():
    model = robust(mitigation="none").fit(pd.DataFrame(X).add_prefix("x"), Y)
    notes, truth = texts(60)
    assert model.fit([42, *notes[1:]], truth).score(notes, truth) > 0.95
    assert not {"n_features_in_", "feature_names_in_"} & vars(model).keys()


def test_a_step_that_works_in_place_leaves_the_rows_alone():
    rows, pipeline = X.copy(), make_pipeline(StandardScaler(copy=False), LogisticRegression())
    robust(pipeline, mitigation="none").fit(rows, Y).predict(rows)
    assert np.array_equal(rows, X)


def test_a_class_that_lies_in_one_group_is_warned_of_and_kept():
    model, groups = robust(mitigation="none"), pd.DataFrame({"site": np.arange(300) // 10})
    with warnings.catch_warnings(action="error"):
        model.fit(X, NAMES[TRUTH], groups=groups)
    with pytest.warns(UserWarning, match="most rows of these classes: 'late'[.]"):
        model = robust().fit(X, NAMES[TRUTH], groups=groups["site"].mask(TRUTH == 0, -1))
    assert model.score(NEW_X, NAMES[NEW_TRUTH]) > 0.95
    assert np.mean(model.diagnosis_.labels == NAMES[TRUTH]) > 0.98


def test_votes_overrule_a_useless_label():
    votes = pd.DataFrame({who: NAMES[corrupt(TRUTH, "symmetric", 0.2, who)] for who in range(3)})
    y = np.random.default_rng(3).choice(NAMES, 300)
    with pytest.warns(UserWarning, match="no more than by chance"):
        model = robust().fit(X, y, votes=votes.mask(np.eye(3, dtype=bool)[np.arange(300) % 3]))
    assert model.score(NEW_X, NAMES[NEW_TRUTH]) > 0.95


def test_rows_without_weight_teach_nothing():
    ignored = np.arange(300) >= 100
    y = np.where(ignored, (TRUTH + 1) % 3, TRUTH)
    assert robust().fit(X, y, sample_weight=~ignored).score(NEW_X, NEW_TRUTH) > 0.95


@pytest.mark.parametrize("aid", ["none", "checks", "votes"])
@pytest.mark.parametrize("rate", [0.1, 0.35])
def test_rows_without_weight_change_no_probability_wherever_they_lie(rate, aid):
    rows, far = np.random.default_rng(0).normal(size=(2, 600, 4))
    truth = (rows[:, 0] > 1).astype(int)
    y = corrupt(truth, "symmetric", rate)
    checked = np.where(np.arange(600) < 40, truth, np.nan)
    votes = np.column_stack([y, *(corrupt(truth, "symmetric", rate, seed) for seed in (1, 2))])
    given = {"none": {}, "checks": {"checked": checked}, "votes": {"votes": votes}}[aid]
    padding = {"checked": np.full(600, np.nan), "votes": np.ones((600, 3), int)}
    padded = {name: np.r_[each, padding[name]] for name, each in given.items()}
    alone = robust().fit(rows, y, **given)
    beside = robust().fit(
        np.r_[rows, far + 3], np.r_[y, [1] * 600], sample_weight=np.arange(1_200) < 600, **padded
    )
    assert beside.predict_proba(far) == pytest.approx(alone.predict_proba(far), abs=1e-6)
    assert len(beside.diagnosis_.labels) == 1_200


@pytest.mark.parametrize("estimator", [None, LogisticRegression()], ids=str)
def test_a_class_without_weight_keeps_its_column_and_is_never_predicted(estimator):
    model = RobustClassifier(estimator, random_state=0).fit(X, TRUTH, sample_weight=TRUTH != 1)
    assert model.predict_proba(NEW_X).shape == (len(NEW_X), 3)
    assert set(model.predict(NEW_X)) == {0, 2}
    assert model.score(NEW_X[NEW_TRUTH != 1], NEW_TRUTH[NEW_TRUTH != 1]) > 0.95


def test_columns_that_never_vary_give_the_common_class():
    model = robust().fit(np.ones((80, 2)), np.arange(80) % 8 == 0)
    assert not model.predict(np.ones((3, 2))).any()


def test_too_few_rows_get_a_plain_fit_and_a_warning():
    with pytest.warns(UserWarning, match="plain fit"):
        assert robust().fit(X[:30], TRUTH[:30]).score(NEW_X, NEW_TRUTH) > 0.95


@pytest.mark.parametrize(
    ("options", "given", "message"),
    [
        ({"mitigation": "prun"}, {}, "Did you mean 'prune'"),
        ({"mitigation": "reweight"}, {}, "true noise rate"),
        ({"mitigation": "prune"}, {"votes": np.zeros((300, 2))}, "uses votes"),
        ({"embeddings": "any"}, {}, "no column of X holds any"),
        ({"estimator": LinearRegression()}, {}, "regressor"),
        ({"estimator": LogisticRegression}, {}, "class"),
        ({}, {"checked": [1, 2]}, "checked has 2 rows and y has 300"),
        ({}, {"checked": Y == 0}, "not True or False"),
        ({}, {"checked": [True, None] * 150}, "not True or False"),
        ({"estimator": "lightgbm"}, {}, "such as LogisticRegression"),
        ({}, {"votes": {"ann": Y}}, "a DataFrame or an array, not dict"),
        ({}, {"votes": sparse.csr_matrix(Y[:, None])}, "a DataFrame or an array"),
        ({}, {"groups": np.zeros((300, 2))}, "groups must hold one"),
        ({}, {"checked": [7] + [None] * 299}, "7, which is not a class"),
        ({}, {"checked": pd.Series(Y).sample(frac=1, random_state=0)}, "another order"),
        ({}, {"votes": np.full((300, 2), "a")}, "no class of y"),
        ({}, {"sample_weight": -np.ones(300)}, "from 0 up"),
    ],
)
def test_bad_input_is_refused_by_name(options, given, message):
    with warnings.catch_warnings(action="error"), pytest.raises(ValueError, match=message):
        robust(**options).fit(X, pd.Series(Y), **given)


def test_a_vote_of_models_takes_weights_if_its_members_do():
    weights = np.where(Y == 0, 50.0, 1.0)
    vote = VotingClassifier([("linear", LogisticRegression()), ("none", "drop")], voting="soft")
    model = robust(vote, mitigation="none").fit(X, Y, sample_weight=weights)
    expected = LogisticRegression().fit(X, Y, sample_weight=weights).predict_proba(NEW_X)
    assert model.predict_proba(NEW_X) == pytest.approx(expected)
    with pytest.raises(InputError, match="takes no sample weights"):
        robust(vote.set_params(none=KNeighborsClassifier())).fit(X, Y, sample_weight=weights)


def test_votes_that_are_coded_otherwise_than_y_are_refused():
    with pytest.raises(InputError, match="no more than by chance, and hold 3"):
        robust().fit(X, Y, votes=np.column_stack([TRUTH, Y]) + 1)


def test_weights_that_decay_to_almost_nothing_are_taken():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    X = rng.normal(size=(400, 3)) + 4 * y[:, None]
    weights = np.r_[np.ones(300), 10.0 ** -np.arange(0, 300, 3)]
    assert RobustClassifier().fit(X, y, sample_weight=weights).score(X, y) > 0.98


def test_a_category_with_ten_rows_a_level_is_not_taken_for_noise():
    rng = np.random.default_rng(0)
    products = rng.integers(300, size=4000)
    table = pd.DataFrame({"x": rng.normal(size=4000), "product": pd.Categorical(products)})
    truth = rng.integers(2, size=300)[products]
    model = robust().fit(table[:3000], truth[:3000])
    assert model.score(table[3000:], truth[3000:]) > 0.95


def test_class_weights_do_not_hang_on_classes_coming_in_turn():
    beliefs = np.resize([[0.8, 0.2], [0.6, 0.4], [0.2, 0.8], [0.4, 0.6]], (80_000, 2))
    weights = class_weights(beliefs, 0)
    assert weights[0] / weights[1] == pytest.approx(1, abs=0.05)
