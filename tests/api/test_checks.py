"""Checks as people really gather them, on rows whose true labels are known."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

import robustness
from robustness import RobustClassifier
from robustness.learning.fairness import can_teach
from tests.diagnosis.samples import blobs

X, TRUTH = blobs([600, 200], apart=2)
NEW_X, NEW_TRUTH = blobs([1_500, 500], apart=2, seed=1)
Y = robustness.corrupt(TRUTH, "symmetric", 0.1, seed=1)
SHUFFLED = np.random.default_rng(5).permutation(800)
WRONG, RIGHT = SHUFFLED[(Y != TRUTH)[SHUFFLED]], SHUFFLED[(Y == TRUTH)[SHUFFLED]]


def checks(rows, answers=TRUTH):
    return np.where(np.isin(np.arange(800), rows), answers, np.nan)


def fitted(checked=None, y=Y):
    return RobustClassifier(random_state=0).fit(X, y, checked=checked)


def score(model):
    return f1_score(NEW_TRUTH, model.predict(NEW_X), average="macro")


@pytest.fixture(scope="module")
def unaided():
    return fitted()


@pytest.mark.filterwarnings("ignore:The checks are nearly all")
@pytest.mark.parametrize(
    "rows",
    [
        SHUFFLED[TRUTH[SHUFFLED] == 1][:40],
        SHUFFLED[TRUTH[SHUFFLED] == 0][:40],
        WRONG[:9],
        np.r_[WRONG[:40], RIGHT[:1]],
    ],
    ids=["confirmed cases", "confirmed others", "a few corrections", "one confirmation among them"],
)
def test_rows_that_were_picked_by_their_answer_mend_only_themselves(rows, unaided):
    model, others = fitted(checks(rows)), ~np.isin(np.arange(800), rows)
    found, before = model.diagnosis_, unaided.diagnosis_
    assert (found.labels[rows] == TRUTH[rows]).all()
    assert (found.labels == before.labels)[others].all()
    assert score(model) > score(unaided) - 0.01
    assert (Y != TRUTH)[rows].sum() / 800 <= found.noise_range[0] <= 0.1 <= found.noise_range[1]
    assert found.noise_rate == pytest.approx(before.noise_rate, abs=0.03)
    report = " ".join(repr(found).split())
    assert "too alike to correct other rows" in report
    assert "clear gain" not in report
    assert not np.isin(found.to_check(50), rows).any()


@pytest.mark.parametrize(
    ("answers", "given", "teaches"),
    [
        ([0] * 19 + [1], [0] * 20, True),  # as in a fair sample of a skewed table
        ([1] * 19 + [0], [1] * 20, False),
        ([0] * 20, [0] * 20, True),
        ([0] * 19, [0] * 19, False),
        ([0, 1] * 10, [1, 0] * 10, False),
        ([0, 1] * 10, [1, 0] * 8 + [0, 1] * 2, True),
        ([0, 1, 2] * 5, [1, 2, 0] * 5, True),  # the classes have each other's names
        ([0, 1, 2, 0] * 5, [1, 2, 0, 2] * 5, False),
    ],
)
def test_which_checks_speak_for_other_rows(answers, given, teaches):
    labels, checked = np.r_[given, [0] * 100, [1] * 10], np.r_[answers, [-1] * 110]
    assert can_teach(checked, labels) == teaches


@pytest.mark.parametrize(
    ("kind", "warning"),
    [
        ("written into y", "No check changed a label"),
        ("a copy of y with edits", "Every row counts as checked"),
        ("on other rows", "only by chance"),
        ("1 for a right label", "only by chance|not a tick"),
    ],
)
def test_checks_that_would_mislead_are_warned_of(kind, warning):
    seen = SHUFFLED[:150]
    mended = np.where(np.isin(np.arange(800), seen), TRUTH, Y)
    y, checked = {
        "written into y": (mended, checks(seen)),
        "a copy of y with edits": (Y, mended),
        "on other rows": (Y, checks(seen, TRUTH[SHUFFLED])),
        "1 for a right label": (Y, checks(seen, Y == TRUTH)),
    }[kind]
    with pytest.warns(UserWarning, match=warning):
        fitted(checked, y)
    with pytest.warns(UserWarning, match=warning):
        robustness.diagnose(X, y, checked=checked)


@pytest.mark.filterwarnings("error")
def test_fair_checks_get_no_warning_and_narrow_the_range(unaided):
    for rows in (SHUFFLED[:150], unaided.diagnosis_.to_check(150)):
        found = fitted(checks(rows)).diagnosis_
        assert "too alike" not in " ".join(repr(found).split())
        assert np.ptp(found.noise_range) < np.ptp(unaided.diagnosis_.noise_range)


@pytest.mark.filterwarnings("ignore:Every check gives the same class")
@pytest.mark.parametrize(("cases", "marked"), [(60, 550), (10, 200)])
def test_a_fair_sample_that_one_class_fills_shows_that_a_rule_fires_too_often(cases, marked):
    rows = blobs([1_000], apart=0)[0]
    rank = rows["x"].rank(ascending=False).to_numpy()
    truth, y = (rank <= cases).astype(int), (rank <= marked).astype(int)
    found = robustness.diagnose(rows, y, checked=np.where(np.arange(1_000) % 10, np.nan, truth))
    assert found.noise_rate == pytest.approx((marked - cases) / 1_000, abs=0.06)


@pytest.mark.filterwarnings("ignore:The checks are nearly all")
def test_checks_that_are_set_aside_still_forbid_the_verdict_that_noise_is_little():
    rows = blobs([1_000], apart=0)[0]
    y = (rows["x"] > 0).to_numpy(int)
    assert robustness.diagnose(rows, y).certainty == "little"
    found = robustness.diagnose(rows, y, checked=np.where(np.arange(1_000) < 30, 1 - y, np.nan))
    assert found.noise_rate < 0.1 < 0.5 < found.noise_range[1]
