"""`robustness.diagnose` and `diagnosis_`, on rows whose true labels are known."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression

import robustness
from robustness.api import diagnosis
from robustness.errors import InputError
from robustness.learning import cure
from tests.diagnosis.samples import blobs
from tests.render.test_formats import Page

NAMES = np.array(["<script>", "b & c", "d"])


@pytest.fixture(scope="module")
def rows():
    X, truth = blobs([100, 100, 100], apart=5)
    X.index = [f"<i>{row}" for row in range(300)]
    truth = pd.Series(pd.Categorical(NAMES[truth], NAMES[::-1]), X.index, name="kind")
    return X, robustness.corrupt(truth, "symmetric", 0.2), truth


@pytest.fixture(scope="module")
def found(rows):
    return robustness.diagnose(*rows[:2])


def true_chances(X):
    """By Bayes' rule, from how the blobs were drawn."""
    return softmax(X.to_numpy()[:, :3] * 5 / np.sqrt(2), axis=1)


def test_the_answers_are_in_the_users_own_terms(rows, found):
    _, y, truth = rows
    assert found.noise_range[0] < 0.2 < found.noise_range[1]
    assert found.noise_rate == pytest.approx(0.2, abs=0.03)
    assert list(found.suspects) == ["given", "suggested", "score", "flagged", "checked"]
    assert (y != truth)[found.suspects.index[:50]].mean() > 0.9
    assert (found.labels.dtype, found.labels.name) == (y.dtype, "kind")
    assert (found.labels == truth).mean() > 0.96
    assert found.annotators.empty


@pytest.mark.parametrize("seed", range(6))
def test_the_answers_agree_with_one_another(seed):
    rng = np.random.default_rng(seed)
    classes = 2 + seed % 3
    proba = rng.dirichlet(np.full(classes, 0.3), 150)
    truth = (proba.cumsum(axis=1) < rng.random((150, 1))).sum(axis=1)
    y, *votes = (robustness.corrupt(truth, "symmetric", 0.2, seed=seed + k) for k in (0, 10, 20))
    is_checked = rng.random(150) < [0, 0.2, 1][seed % 3]
    checked, votes = np.where(is_checked, truth, None), np.transpose(votes) if seed % 2 else None
    found = robustness.diagnose(None, y, proba=proba, checked=checked, votes=votes)

    assert found.suspects["score"].is_monotonic_decreasing
    assert found.suspects["flagged"].is_monotonic_decreasing
    suspects, changed = found.suspects.sort_index(), found.labels != y
    assert suspects["score"].mean() == pytest.approx(found.noise_rate)
    assert suspects["flagged"].sum() == round(150 * found.noise_rate)
    assert (suspects["flagged"] == (suspects["suggested"] != y)).all()
    assert (found.labels == suspects["suggested"])[changed].all()
    assert (suspects["score"][changed] > 0.5).all()
    assert (suspects["checked"] == is_checked).all()
    assert (found.labels == truth)[is_checked].all()
    assert sorted(found.to_check(1000)) == list(np.flatnonzero(~is_checked))


def test_it_shows_as_text_and_as_escaped_html(found):
    assert f"{found.noise_rate:.0%}" in repr(found).split("Models")[0]
    assert "--rechecked" not in repr(found)
    assert max(map(len, repr(found).split("\n"))) <= 100
    page = Page(found._repr_html_())
    assert not {"script", "i", "style"} & set(page.tags)
    assert {*NAMES, found.suspects.index[0]} <= {text.strip() for text in page.texts}


def test_probabilities_are_matched_in_sorted_order_or_by_name(rows):
    X, y, truth = rows
    named = pd.DataFrame(true_chances(X), X.index, NAMES).iloc[:, [1, 2, 0]]
    for given, proba in [(None, true_chances(X)), (X.sample(frac=1).to_numpy(), named)]:
        found = robustness.diagnose(given, y, proba=proba)
        assert (found.labels == truth).mean() > 0.97
        assert found.noise_rate == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        (lambda p: p[:, :2], "a column for each of 3 classes"),
        (lambda p: p[1:], "a row for each of 300"),
        (np.log, "from 0 to 1"),
        (lambda p: p * np.nan, "none missing"),
        (lambda p: p / 2, "row 0 has 0.5"),
        (lambda p: pd.DataFrame(p, columns=list("xyz")), "must be the classes of y"),
        (lambda p: pd.DataFrame(p, [f"<i>{299 - row}" for row in range(300)]), "another order"),
        (lambda p: None, "X may be None only with"),
    ],
)
def test_other_probabilities_are_refused(rows, changed, message):
    with pytest.raises(InputError, match=message):
        robustness.diagnose(None, rows[1], proba=changed(true_chances(rows[0])))


def test_suspects_keep_an_index_of_several_levels(rows):
    X, y, _ = rows
    index = pd.MultiIndex.from_product([range(150), ["a", "b"]])
    proba = pd.DataFrame(true_chances(X))
    found = robustness.diagnose(X.set_axis(index), y.reset_index(drop=True), proba=proba)
    assert found.suspects["given"].loc[index].tolist() == y.tolist()


def test_each_annotators_accuracy_is_found(rows):
    _, y, truth = rows
    rates = {"careful": 0.05, "fair": 0.2, "hasty": 0.45}
    votes = pd.DataFrame(
        {
            name: robustness.corrupt(truth, "symmetric", rate, seed=seed)
            for seed, (name, rate) in enumerate(rates.items(), 1)
        }
    ).assign(idle=None)
    checked = truth.where(np.arange(300) < 40)
    uniform = np.full((300, 3), 1 / 3)
    found = robustness.diagnose(None, y, proba=uniform, votes=votes)
    annotators = found.annotators
    assert annotators["votes"].to_dict() == dict.fromkeys(rates, 300) | {"idle": 0}
    assert annotators["accuracy"][:3].tolist() == pytest.approx([0.95, 0.8, 0.55], abs=0.05)
    assert found.noise_range[0] < 0.2 < found.noise_range[1] < 0.45
    assert (found.labels == truth).mean() > 0.92
    assert "hasty" in repr(found)
    tested = robustness.diagnose(None, y, proba=uniform, votes=votes, checked=checked).annotators
    assert tested.loc["hasty", "right"] == (votes["hasty"] == truth)[:40].sum()


def test_checks_mend_a_consistent_mistake_in_the_unchecked_rows_too():
    X, truth = blobs([150, 150], apart=5)
    y = np.where((truth == 0) & (X["z"] > 0), 1, truth)
    before = robustness.diagnose(X, y)
    checked = np.full(300, None)
    checked[before.to_check(60)] = truth[before.to_check(60)]
    after, is_open = robustness.diagnose(X, y, checked=checked), pd.isna(checked)
    errors = [(each.labels != truth)[is_open].sum() for each in (before, after)]
    assert errors[1] < errors[0] / 2
    assert after.noise_range[0] <= (y != truth).mean() <= after.noise_range[1]
    assert "That is a clear gain" in " ".join(repr(after).split())


def test_a_classifiers_diagnosis_reuses_its_fit_and_pickles(rows, monkeypatch):
    X, y, _ = rows
    expected = robustness.diagnose(X, y, LogisticRegression()).suspects
    with monkeypatch.context() as patch:
        patch.delattr(diagnosis, "describe_noise")
        model = robustness.RobustClassifier(LogisticRegression(), random_state=0)
        model.fit(X, y.astype(str))
    monkeypatch.delattr(cure, "LabelModel")
    suspects = pickle.loads(pickle.dumps(model)).diagnosis_.suspects
    assert suspects["flagged"].sum() == pytest.approx(expected["flagged"].sum(), abs=2)
    assert suspects["score"].corr(expected["score"]) > 0.99


def test_under_another_mitigation_the_labels_are_judged_on_first_use(rows, monkeypatch):
    X, y, _ = rows
    with monkeypatch.context() as patch:
        patch.delattr(cure, "LabelModel")
        model = robustness.RobustClassifier(mitigation="none", random_state=0).fit(X, y)
    assert pickle.loads(pickle.dumps(model)).diagnosis_.noise_rate == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize("dtype", [float, "category"])
def test_a_series_is_one_column(dtype):
    truth = np.arange(90) % 3
    y = robustness.corrupt(truth, "symmetric", 0.1)
    found = robustness.diagnose(pd.Series(truth, dtype=dtype), y)
    assert np.array_equal(found.labels, truth)


@pytest.mark.parametrize("seed", range(2))
def test_checks_that_find_no_wrong_label_prove_no_noise(seed):
    X, truth = blobs([700, 700], apart=1, seed=seed)
    checked, rows = np.full(len(truth), None), robustness.diagnose(X, truth).to_check(20)
    checked[rows] = truth[rows]
    found = robustness.diagnose(X, truth, checked=checked)
    assert (found.noise_range[0], found.certainty) == (0, "confounded")


@pytest.mark.parametrize("aid", ["none", "one vote", "few second votes", "checks"])
def test_without_any_signal_no_label_is_changed_unseen(aid):
    X, truth = blobs([300, 100], apart=0)
    y, some = robustness.corrupt(truth, "symmetric", 0.1), np.arange(400) < 40
    extras = {
        "one vote": {"votes": np.where(np.eye(2)[np.arange(400) % 2], y[:, None], -1)},
        "few second votes": {"votes": np.where(some, truth, -1)[:, None]},
        "checks": {"checked": np.where(some, truth, None)},
    }
    found = robustness.diagnose(X, y, **extras.get(aid, {}))
    assert (found.certainty == "no signal") == (aid != "checks")
    assert np.array_equal(found.labels, np.where(some & (aid == "checks"), truth, y))


def test_a_few_votes_do_not_hide_the_noise_in_the_other_rows():
    X, truth = blobs([100] * 4, apart=3)
    y = robustness.corrupt(truth, "symmetric", 0.2)
    votes = np.where(np.arange(400) < 20, truth, -1)[:, None]
    without = robustness.diagnose(X, y).noise_rate
    assert robustness.diagnose(X, y, votes=votes).noise_rate == pytest.approx(without, abs=0.015)


@pytest.mark.filterwarnings("error")
def test_rows_that_were_copied_with_their_labels_are_warned_of(rows):
    X, y, truth = rows
    twice = np.r_[:300, :100]
    with pytest.warns(UserWarning, match="100 of 400 rows repeat an earlier row and its label"):
        robustness.diagnose(X.iloc[twice], y.iloc[twice])
    grouped = robustness.diagnose(X.iloc[twice], y.iloc[twice], groups=twice)
    assert grouped.noise_rate == pytest.approx((y != truth).iloc[twice].mean(), abs=0.03)
    robustness.diagnose(X.iloc[twice], pd.concat([y, truth[:100]]))  # labelled one by one


def test_labels_with_their_index_in_another_order_are_warned_of(rows):
    X, y, _ = rows
    with pytest.warns(UserWarning, match=r"`y.to_numpy\(\)`.*`y.loc\[X.index\]`"):
        robustness.diagnose(X, y.sort_values())


def test_an_id_is_left_out_and_a_column_that_gives_the_label_away_is_warned_of(rows, found):
    X, y, _ = rows
    with pytest.warns(UserWarning, match="'ticket_id' is left out"):
        numbered = robustness.diagnose(X.assign(ticket_id=y.cat.codes.rank(method="first")), y)
    assert numbered.noise_rate == found.noise_rate
    with pytest.warns(UserWarning, match="gives the label away, or nearly: 'kind'. If .* out.$"):
        robustness.diagnose(X.assign(kind=y), y)


@pytest.mark.parametrize("kind", ["corrections", "ticks", "mask"])
def test_checks_that_are_not_the_right_labels_of_all_rows_seen_are_warned_of(kind):
    X, truth = blobs([100, 100], apart=4)
    y, seen = robustness.corrupt(truth, "symmetric", 0.2), np.arange(200) < 40
    checked, warning = {
        "corrections": (np.where(y != truth, truth, None), "Every re-checked label was wrong"),
        "ticks": (np.where(seen, 1, None), "look like ticks"),
        "mask": (seen.astype(int), "look like ticks"),
    }[kind]
    with pytest.warns(
        UserWarning, match="only their own rows" if kind == "corrections" else warning
    ):
        robustness.diagnose(X, y, checked=checked)
    with pytest.warns(UserWarning, match=f"{warning}|random sample") as said:
        robustness.true_score(y, truth, checked)
    assert warning in str(said[0].message)


def test_one_odd_group_is_no_proof_of_noise_but_noise_in_every_group_is():
    X, truth = blobs([400] * 3, apart=4)
    sites = np.arange(1200) % 6
    odd = X.mask(pd.Series(sites == 0), X[["x", "y", "w", "z"]].to_numpy())
    assert robustness.diagnose(odd.assign(z=sites), truth, groups=sites).noise_range[0] == 0
    y = robustness.corrupt(truth, "symmetric", 0.2, seed=1)
    assert robustness.diagnose(X, y, groups=sites).noise_range[0] > 0.1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["rules for one class", "half turned round", "on one label"])
def test_telling_votes_are_not_taken_for_those_on_other_rows(kind):
    X, truth = blobs([400, 200], apart=2)
    y, rng = robustness.corrupt(truth, "symmetric", 0.1, seed=1), np.random.default_rng(2)
    votes = {
        "rules for one class": np.where(rng.random((4, 600)) < 0.01 + 0.4 * truth, 1, -1),
        "half turned round": np.array([truth, 1 - truth] * 2) ^ (rng.random((4, 600)) < 0.1),
        "on one label": np.where(y == 1, truth, -1)[None],
    }[kind].T
    without = (robustness.diagnose(X, y).labels != truth).sum()
    assert (robustness.diagnose(X, y, votes=votes).labels != truth).sum() < without


def test_texts_that_were_copied_with_their_labels_are_warned_of():
    rng = np.random.default_rng(0)
    words = ["".join(letters) for letters in rng.choice(list("abcdefghiklmnoprstu"), (600, 6))]
    originals, twice = [" ".join(rng.choice(words, 25)) for _ in range(150)], np.arange(300) % 150
    texts = [f"{originals[each]} ref {row}" for row, each in enumerate(twice)]
    y = rng.integers(2, size=300)
    assert "100% of the texts have a near copy" in repr(robustness.diagnose(texts, y[twice]))
    assert "near copy" not in repr(robustness.diagnose(texts, y[twice], groups=twice))
    assert "near copy" not in repr(robustness.diagnose(texts, y))  # labelled one by one


def test_rows_are_named_by_the_first_index_that_is_given():
    X, y = load_iris(return_X_y=True)
    y[7], names = 2, [f"item{row}" for row in range(150)]
    checked = pd.Series([None] * 150, names)
    assert robustness.diagnose(X, y, checked=checked).suspects.index[0] == "item7"


def test_labels_keep_their_index_when_y_is_edited_afterwards():
    X, y = load_iris(return_X_y=True)
    given = pd.Series(y, np.arange(150)[::-1])
    found = robustness.diagnose(X, given)
    given.index = given.index[::-1]
    assert found.labels[149] == 0


def test_the_display_tells_rows_with_a_long_index_apart():
    X, y = load_iris(return_X_y=True)
    y[[3, 7]] = 2
    days = pd.date_range("2020-01-01", periods=150, tz="UTC")
    found = robustness.diagnose(X, pd.Series(y, pd.MultiIndex.from_arrays([["shop"] * 150, days])))
    for shown in (repr(found), found._repr_html_()):
        assert "2020-01-04" in shown
        assert "2020-01-08" in shown


def test_labels_warn_where_their_changes_may_all_be_overlap():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(1000, 5))
    y = (rng.random(1000) < 1 / (1 + np.exp(-X[:, 0] / 2))).astype(int)
    found = robustness.diagnose(X, y)
    with pytest.warns(UserWarning, match="may be worse than the given labels") as caught:
        changed = (found.labels != y).sum()
    assert f"changes {changed} labels" in str(caught[0].message)
    assert f"relabels {changed} of them" in " ".join(repr(found).split())


def blind_case(seed):
    """Features that say nothing, a fifth of the labels wrong, and 100 random checks."""
    rng = np.random.default_rng(seed)
    X, truth = rng.normal(size=(900, 5)), rng.integers(3, size=900)
    y = robustness.corrupt(truth, "symmetric", 0.2, seed=seed)
    return X, y, np.where(np.arange(900) < 100, truth, None)


def test_with_no_signal_no_row_is_flagged():
    X, y, _ = blind_case(0)
    found = robustness.diagnose(X, y)
    assert (found.certainty, found.suspects["flagged"].sum()) == ("no signal", 0)


@pytest.mark.parametrize("seed", range(3))
def test_checks_do_not_make_blind_models_sure(seed):
    X, y, checked = blind_case(seed)
    found = robustness.diagnose(X, y, checked=checked)
    assert found.suspects.query("~checked")["score"].head(50).mean() < 0.45  # a fifth are wrong
    assert "clear loss" not in " ".join(repr(found).split())


@pytest.mark.parametrize("seed", range(2))
def test_a_class_between_two_others_is_not_taken_for_proven_noise(seed):
    """A balance tips left, right or neither way: the labels are exact."""
    X = np.array(list(itertools.product(range(1, 6), repeat=4)))
    y = np.sign(X[:, 0] * X[:, 1] - X[:, 2] * X[:, 3])
    assert robustness.diagnose(X, y, seed=seed).noise_range[0] == 0
