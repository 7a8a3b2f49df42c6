import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, f1_score
from statsmodels.stats.proportion import proportion_confint

from robustness import true_score
from robustness.diagnosis.doubts import doubt_of_sample, doubt_of_sampling
from robustness.diagnosis.scoring import Strata, estimate

pytestmark = pytest.mark.filterwarnings("error")
SCORES = {
    "accuracy": accuracy_score,
    "macro_f1": lambda truth, said: f1_score(truth, said, labels=np.unique(truth), average="macro"),
}
each_metric = pytest.mark.parametrize("metric", SCORES)


def rows(shares=(0.6, 0.3, 0.1), noise=0.1, shared=0.0, count=2000):
    rng, classes = np.random.default_rng(0), len(shares)
    truth = rng.choice(classes, count, p=shares)
    y, predicted = (
        (truth + (rng.random(count) < rate) * rng.integers(1, classes, count)) % classes
        for rate in (noise, 0.2)
    )
    return truth, y, np.where((y != truth) & (rng.random(count) < shared), y, predicted)


def checks(truth, count=100, among=None):
    among = np.arange(len(truth)) if among is None else np.flatnonzero(among)
    chosen = np.random.default_rng(1).choice(among, count, replace=False)
    return np.where(np.isin(np.arange(len(truth)), chosen), truth, np.nan)


def samples(truth, y, predicted, count, draws=2000):
    strata = Strata.of(y, predicted, truth.max() + 1)
    counts = strata.count(truth)
    drawn = np.random.default_rng(2).multivariate_hypergeometric(counts.ravel(), count, draws)
    return strata, drawn.reshape(draws, *counts.shape)


def coverage(truth, y, predicted, count, metric="macro_f1", draws=1000):
    _, low, high = estimate(*samples(truth, y, predicted, count, draws), metric)
    true = SCORES[metric](truth, predicted)
    return np.mean((low <= true) & (true <= high))


TRUTH, Y, PREDICTED = rows()
CHECKED = checks(TRUTH)


@each_metric
@pytest.mark.parametrize("count", [30, 300])
@pytest.mark.parametrize("shares", [(0.9, 0.1), (0.4, 0.3, 0.15, 0.1, 0.05)])
@pytest.mark.parametrize(("noise", "shared"), [(0, 0), (0.03, 1), (0.3, 0), (0.3, 0.8)])
def test_the_interval_covers_the_truth(metric, count, shares, noise, shared):
    truth, y, predicted = rows(shares, noise, shared)
    assert coverage(truth, y, predicted, count, metric, draws=2000) >= 0.93


@pytest.mark.parametrize(
    ("shares", "noise", "count"),
    [((0.95, 0.05), 0.1, 100), ((0.95, 0.05), 0.02, 500), (np.geomspace(20, 1, 10), 0.35, 500)],
)
def test_rare_classes_are_not_taken_to_be_like_the_common_ones(shares, noise, count):
    truth, y, predicted = rows(np.divide(shares, sum(shares)), noise, count=10_000)
    assert coverage(truth, y, predicted, count, draws=2000) >= 0.93


@pytest.mark.parametrize("count", [100, 500])
def test_a_class_that_the_model_falls_back_on_does_not_speak_for_the_others(count):
    truth, y, _ = rows(np.full(16, 1 / 16), noise=0.25, count=3000)
    predicted = np.where(np.arange(3000) % 5 < 2, 0, truth)
    value, low, high = estimate(*samples(truth, y, predicted, count, 300), "macro_f1")
    true = SCORES["macro_f1"](truth, predicted)
    assert value.mean() == pytest.approx(true, abs=0.015)
    assert np.mean((low <= true) & (true <= high)) >= 0.93


def test_macro_f1_over_many_classes_that_no_check_shows_is_warned_of():
    y = np.arange(400) % 40
    checked = np.where(np.arange(400) < 35, y, None)
    checked[:2] = 1, 0
    with pytest.warns(UserWarning, match="miss 5 of the 40 classes"):
        true_score(y, y, checked, "macro_f1")


def test_a_class_of_a_few_labels_does_not_pull_the_interval_off_its_value():
    truth, y, predicted = rows(noise=0.4, shared=0.8)
    truth[:50], y[:4], predicted[0] = 3, 3, 3
    value, _, high = estimate(*samples(truth, y, predicted, 30), "macro_f1")
    assert (high > value + 0.02).all()
    assert np.mean(high >= SCORES["macro_f1"](truth, predicted)) >= 0.95


def test_the_interval_is_narrower_than_wilsons():
    strata, seen = samples(TRUTH, Y, PREDICTED, 100)
    _, low, high = estimate(strata, seen, "accuracy")
    right, worth = (seen * strata.one_hot(strata.predicted)).sum((1, 2)), 1 / (1 - 100 / len(Y))
    wilson = proportion_confint(right * worth, 100 * worth, method="wilson")
    assert np.mean(high - low) < 0.9 * np.mean(wilson[1] - wilson[0])


@each_metric
def test_shared_mistakes_are_taken_off_the_score(metric):
    truth, y, predicted = rows(noise=0.3, shared=1)
    true = SCORES[metric](truth, predicted)
    assert SCORES[metric](y, predicted) > true + 0.2
    value, _, _ = estimate(*samples(truth, y, predicted, 300), metric)
    assert value.mean() == pytest.approx(true, abs=0.02)


@each_metric
def test_with_every_row_checked_the_score_is_exact(metric):
    # Class 3 is only a label, 4 only a prediction, and 5 is true and predicted but never a label.
    truth, y, predicted = TRUTH.copy(), Y.copy(), PREDICTED.copy()
    y[:5], predicted[5:9], truth[9:20], predicted[15:25] = 3, 4, 5, 5
    with pytest.warns(UserWarning, match="Every row counts as checked"):
        score = true_score(y, predicted, truth, metric)
    assert (score.value, *score.interval) == pytest.approx([SCORES[metric](truth, predicted)] * 3)


def test_checks_that_find_nothing_leave_room_for_what_they_missed():
    score = true_score(Y, Y, checks(Y, 30))
    assert score.value == pytest.approx(1, abs=0.002)
    # With 9% of the labels wrong, 30 checks would find none more than one time in twenty.
    assert score.interval[0] < 0.91


@each_metric
@pytest.mark.parametrize(
    "names", [["c", "a", "b"], [-1, 0, 1], [0.5, 1.5, 2.5], ["a", 2, 3.5], [(0, 1), (1, 0), (1, 1)]]
)
@pytest.mark.parametrize(
    "container", [list, pd.Series, pd.Categorical, lambda labels: pd.Series(labels).to_frame()]
)
def test_the_labels_type_and_container_change_nothing(metric, names, container):
    given = (
        container([None if np.isnan(code) else names[int(code)] for code in codes])
        for codes in (Y, PREDICTED, CHECKED)
    )
    score, plain = true_score(*given, metric), true_score(Y, PREDICTED, CHECKED, metric)
    assert (score.value, *score.interval) == pytest.approx((plain.value, *plain.interval))


def test_truth_values_are_classes():
    truth, y, predicted = rows((0.7, 0.3))
    checked = pd.Series(checks(truth)).astype("boolean")
    assert true_score(y == 1, predicted == 1, checked) == true_score(y, predicted, checks(truth))


def test_a_class_that_only_the_checks_hold_is_named():
    with pytest.warns(UserWarning, match=r"checked holds \[7.0\]"):
        score = true_score(Y, PREDICTED, np.where(CHECKED == 2, 7, CHECKED))
    assert score.value < true_score(Y, PREDICTED, CHECKED).value


@pytest.mark.parametrize(
    ("among", "reason"),
    [
        (Y != PREDICTED, "label and prediction differ are 100% of them"),
        (Y == PREDICTED, "label and prediction differ are 0% of them"),
        (Y == 2, "labelled 2 are 100% of them"),
        (PREDICTED == 1, "predicted as 1 are 100% of them"),
    ],
)
def test_picked_rows_get_a_warning(among, reason):
    with pytest.warns(UserWarning, match=f"not look like a random sample.*{reason}"):
        true_score(Y, PREDICTED, checks(TRUTH, among=among))


def test_corrections_alone_get_a_warning():
    with pytest.warns(UserWarning, match="Every re-checked label was wrong"):
        true_score(Y, Y, checks((Y + 1) % 3))


def test_random_samples_are_rarely_doubted():
    strata, seen = samples(TRUTH, Y, PREDICTED, 50, draws=1000)
    # It is allowed six in a thousand.
    assert sum(bool(doubt_of_sampling(strata, one, list("abc"))) for one in seen) <= 10


@each_metric
def test_a_single_check_gives_a_wide_interval_and_a_warning(metric):
    with pytest.warns(UserWarning, match="Check at least 30 rows"):
        low, high = true_score(Y, PREDICTED, checks(TRUTH, 1), metric).interval
    assert high - low > 0.4


@each_metric
def test_any_small_input_gives_an_ordered_interval(metric):
    rng = np.random.default_rng(0)
    for count in rng.integers(2, 12, 100):
        y, predicted, truth = rng.integers(0, 4, (3, count))
        y[:2], predicted[0], truth[0] = (0, 1), 0, 1
        checked = [1, *np.where(rng.random(count) < 0.5, truth, None)[1:]]
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            score = true_score(y, predicted, checked, metric)
        assert 0 <= score.interval[0] <= score.value <= score.interval[1] <= 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"metric": "f1_macro"}, "unknown metric 'f1_macro'.*macro_f1"),
        ({"metric": accuracy_score}, "unknown metric"),
        ({"checked": None}, "checked must hold one label a row, not be a NoneType"),
        ({"checked": {3: 1}}, "checked must hold one label a row, not be a dict"),
        ({"checked": TRUTH[:100]}, "checked has 100 rows and y has 2000"),
        ({"checked": np.nan_to_num(CHECKED, nan=-99)}, "holds -99.0 in 1,900 rows.*put None"),
        ({"checked": [None] * 2000}, "checked holds no label"),
        ({"checked": ~np.isnan(CHECKED)}, "not True or False"),
        ({"checked": CHECKED.astype(str)}, "checked must hold classes as y does"),
        ({"checked": ["1", *CHECKED[1:]]}, "checked must .* such as 1, not '1'"),
        ({"predicted": PREDICTED.astype(str)}, "predicted must hold classes as y does"),
        ({"predicted": np.eye(3)[PREDICTED]}, r"predicted must .* shape \(2000, 3\)"),
        ({"predicted": np.eye(3)[PREDICTED].tolist()}, r"predicted must .* shape \(2000, 3\)"),
        ({"predicted": PREDICTED / 2}, "predicted must hold classes .* not 0.5"),
        ({"predicted": CHECKED}, "predicted has no class in 1900 of its rows"),
        ({"predicted": np.arange(2000)}, "2,000 classes, and the limit is 200"),
        ({"y": CHECKED}, "y has no label in 1900"),
        ({"y": pd.Series(Y), "checked": pd.Series(CHECKED)[::-1]}, "in another order"),
        ({"y": pd.Series(Y), "predicted": pd.Series(PREDICTED)[::-1]}, "in another order"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        true_score(**{"y": Y, "predicted": PREDICTED, "checked": CHECKED} | change)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("gap", ["nan", "None", " "])
def test_a_gap_that_an_array_of_texts_spells_out_is_no_check(gap):
    y, seen = np.array(["cat", "dog"] * 100), np.arange(200) < 50
    truth = np.r_[y[1::-1], y[2:]]
    expected = true_score(y, y[::-1], np.where(seen, truth, None))
    assert true_score(y, y[::-1], np.where(seen, truth, gap)) == expected


def test_predictions_that_are_coded_otherwise_are_warned_of():
    y = np.arange(300) % 3
    with pytest.warns(UserWarning, match=r"33% of predicted is \[0\]"):
        true_score(y + 1, y, [3, *y[1:60] + 1, *[None] * 240])


@pytest.mark.parametrize(("cases", "count"), [(60, 100), (100, 50), (20, 500)])
def test_one_check_that_finds_a_missed_case_does_not_rule_out_a_good_score(cases, count):
    # Truth, label and prediction: the labels miss half of the cases, and so does the model.
    kinds = [[1, 1, 1], [1, 1, 0], [1, 0, 1], [1, 0, 0], [0, 0, 1], [0, 0, 0]]
    sizes = [*(np.array([9, 1, 1, 9, 2]) * cases // 20), 10_000]
    assert coverage(*np.repeat(kinds, sizes, axis=0).T, count) >= 0.93


def test_a_long_tail_that_passes_for_the_commonest_class_is_allowed_for():
    rng, shares = np.random.default_rng(0), 1 / np.arange(1, 21) ** 2
    truth = rng.choice(20, 10_000, p=shares / shares.sum())
    y = np.where((truth >= 7) & (rng.random(10_000) < 0.6), 0, truth)
    assert coverage(truth, y, np.where(rng.random(10_000) < 0.9, y, truth), 500, draws=400) >= 0.93


def test_a_class_that_only_the_model_names_may_be_real():
    truth = np.r_[[3] * 15, TRUTH[15:]]
    predicted = np.where(np.arange(2000) % 10, truth, 0)
    assert coverage(truth, np.where(truth == 3, 0, truth), predicted, 100) >= 0.93


@pytest.mark.parametrize("count", [240, 270, 285])
def test_the_interval_covers_when_few_rows_are_left_unchecked(count):
    assert coverage(*rows((0.5, 0.5), 0.03, count=300), count, "accuracy", 4000) >= 0.93


def test_a_stray_label_is_named_and_the_interval_allows_that_it_is_no_class():
    y = Y.copy()
    y[np.isnan(CHECKED).argmax()] = -9
    with pytest.warns(UserWarning, match="y holds '-9', which no check and no prediction does"):
        low, high = true_score(y, PREDICTED, CHECKED, "macro_f1").interval
    assert low < SCORES["macro_f1"](TRUTH, PREDICTED) < high


def test_checks_that_were_also_written_into_y_get_a_warning():
    with pytest.warns(UserWarning, match="corrections are already among the labels"):
        true_score(np.where(np.isnan(CHECKED), Y, TRUTH), PREDICTED, CHECKED)


def test_ticks_for_right_labels_and_answers_on_other_rows_get_a_warning():
    truth, y, predicted = rows((0.5, 0.5))
    for answers in (truth == y, truth[::-1]):
        with pytest.warns(UserWarning, match="agree with y only by chance"):
            true_score(y, predicted, checks(answers.astype(int)))


def test_a_sample_with_twice_its_share_of_disputed_rows_gets_a_warning():
    disputed = Y != PREDICTED
    assert disputed.mean() == pytest.approx(0.27, abs=0.02)
    checked = np.fmax(checks(TRUTH, 24, disputed), checks(TRUTH, 26, ~disputed))
    with pytest.warns(UserWarning, match="label and prediction differ are 48% of them"):
        true_score(Y, PREDICTED, checked)


@pytest.mark.parametrize(
    ("shares", "noise", "count"), [((0.95, 0.05), 0.2, 100), ((0.5, 0.5), 0.02, 50)]
)
def test_honest_checks_of_skewed_or_nearly_clean_labels_are_seldom_doubted(shares, noise, count):
    (truth, y, predicted), rng, doubted = rows(shares, noise), np.random.default_rng(0), 0
    for _ in range(200):
        checked = np.where(rng.permutation(len(y)) < count, truth, -1)
        doubted += bool(doubt_of_sample(checked, y, predicted))
    assert doubted <= 20


@pytest.mark.parametrize("checks", [30, 300])
def test_a_rare_label_that_is_mostly_false_warns_until_enough_of_it_is_checked(recwarn, checks):
    truth = (np.arange(600) % 100 == 1).astype(int)
    y = truth | (np.arange(600) % 20 == 7)
    true_score(y, truth, np.where(np.arange(600) < checks, truth, None), "macro_f1")
    said = " ".join(str(each.message) for each in recwarn)
    assert ("Most rows labelled '1' are predicted otherwise" in said) == (checks == 30)


@pytest.mark.parametrize(("classes", "count"), [(2, 30), (3, 30), (3, 100), (5, 100)])
def test_the_interval_allows_that_a_rare_classs_disputed_labels_are_all_false(classes, count):
    rng = np.random.default_rng(0)
    truth = np.r_[[classes - 1] * 10, rng.integers(classes - 1, size=2990)]
    stray = (truth + rng.integers(1, classes, 3000)) % classes
    y = np.where(rng.random(3000) < 0.05, stray, truth)
    predicted = np.where(rng.random(3000) < 0.1, rng.integers(classes - 1, size=3000), truth)
    assert coverage(truth, y, predicted, count, draws=400) >= 0.93
