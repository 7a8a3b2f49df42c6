"""The first three answers, on tables where the right answer is known."""

import copy
from dataclasses import replace

import numpy as np
import pytest

from robustness.diagnosis.confusions import Kind
from robustness.diagnosis.noise import ClassNoise, describe_noise
from robustness.diagnosis.rates import Certainty, Rate
from robustness.learning.examples import MISSING
from robustness.render.diagnosis import text
from robustness.tabular.noise import symmetric
from tests.diagnosis.samples import blobs, model_of, moved, noise_of, table_of


def flipped(truth, rate):
    return symmetric(truth, rate, np.random.default_rng(1), truth.max() + 1)


def covers(rate, true):
    return rate.low <= true <= rate.high


def test_clean_labels_are_called_clean():
    noise = noise_of(*blobs([200, 200, 200], apart=7))
    assert noise.certainty is Certainty.LITTLE
    assert noise.rate.low == 0
    assert noise.rate.estimate < 0.01
    assert noise.kind is Kind.NOT_IDENTIFIABLE


def test_overlap_is_not_called_noise():
    # Centres 1.5 apart: the best possible model is wrong on 23% of these right labels.
    noise = noise_of(*blobs([500, 500], apart=1.5))
    assert noise.disagreement == pytest.approx(0.23, abs=0.04)
    assert noise.certainty is Certainty.CONFOUNDED
    assert noise.rate.low == 0
    assert all(each.rate.low == 0 for each in noise.classes)
    assert noise.kind is Kind.NOT_IDENTIFIABLE
    assert "cannot be told from class overlap" in text.rate_answer(noise)
    assert "may all be hard rows" in text.suspects_answer(noise)


def test_useless_features_give_no_rate():
    noise = noise_of(*blobs([200, 200], apart=0))
    assert noise.certainty is Certainty.NO_SIGNAL
    assert "%" not in text.rate_answer(noise)


def test_even_noise_is_measured_and_its_rows_are_found():
    frame, truth = blobs([250, 250, 250], apart=6)
    labels = flipped(truth, 0.2)
    noise = noise_of(frame, labels)
    assert noise.certainty is Certainty.MEASURED
    assert noise.rate.estimate == pytest.approx(0.2, abs=0.02)
    assert covers(noise.rate, 0.2)
    assert noise.kind is Kind.SPREAD

    standing = noise.standing
    assert (np.diff(standing.scores[standing.order]) <= 0).all()
    assert sorted(standing.order) == list(range(750))
    assert (standing.suggested == truth)[standing.flagged].mean() > 0.95
    assert (standing.suggested != labels)[standing.flagged].all()
    assert text.gutting_warning(noise) is None


def test_one_confusion_is_named_in_its_direction_and_charged_to_its_label():
    frame, truth = blobs([250, 250, 250], apart=6)
    noise = noise_of(frame, moved(truth, 0, 2, 75))
    assert [(each.true, each.given) for each in noise.confusions] == [("a", "c")]
    rates = [each.rate.estimate for each in noise.classes]
    assert rates == pytest.approx([0, 0, 75 / 325], abs=0.03)


def test_flags_that_would_gut_a_class_are_warned_of():
    frame, truth = blobs([400, 400, 20], apart=6)
    noise = noise_of(frame, moved(truth, 0, 2, 50))
    assert [each.name for each in noise.classes if each.gutted] == ["c"]
    assert "would gut 'c'" in text.gutting_warning(noise)


@pytest.mark.parametrize(
    ("rows", "flagged", "gutted"), [(100, 49, False), (100, 50, True), (6, 2, True), (5, 0, False)]
)
def test_a_class_is_gutted_by_losing_half_or_falling_under_five(rows, flagged, gutted):
    assert ClassNoise("a", rows, Rate(0, 0, 0), flagged).gutted is gutted


@pytest.fixture(scope="module", params=[0.0, 0.15], ids=["clean", "noisy"])
def overlapping(request):
    """The true rate, and a function from re-checked rows to the diagnosis."""
    frame, truth = blobs([500, 500], apart=1.5)
    table = table_of(frame, flipped(truth, request.param))
    model = model_of(table)

    def rechecked(rows=()):
        checked, aided = np.full(len(truth), MISSING), copy.copy(model)
        checked[list(rows)] = truth[list(rows)]
        aided.examples = replace(model.examples, checked=checked)
        return describe_noise(aided, ["a", "b"], 0)

    return request.param, rechecked


def test_random_rechecks_narrow_the_range_around_the_truth(overlapping):
    true, rechecked = overlapping
    before, after = rechecked().rate, rechecked(np.arange(150)).rate
    assert covers(after, true)
    assert after.high - after.low < (before.high - before.low) / 2


def test_rechecks_from_the_top_of_the_list_are_not_taken_for_a_sample(overlapping):
    true, rechecked = overlapping
    noise = rechecked(rechecked().standing.order[:60])
    assert covers(noise.rate, true)
    assert true == 0 or noise.rechecks.wrong / 60 > noise.rate.high
    assert "extrapolated" in " ".join(text.rate_grounds(noise))


def test_rechecking_every_row_gives_the_exact_rate(overlapping):
    true, rechecked = overlapping
    noise = rechecked(np.arange(1000))
    assert noise.rate == Rate(true, true, true)
    assert noise.standing.flagged.sum() == 1000 * true


def test_the_classes_ranges_allow_for_what_the_overall_range_does_after_checks():
    frame, truth = blobs([300, 300], apart=5)
    # A consistent mistake: the models learn it, and dispute hardly a row.
    labels = np.where(frame["z"] > 0.5, 1, truth)
    checked = np.where(np.random.default_rng(0).permutation(600) < 25, truth, MISSING)
    model = model_of(table_of(frame, labels)).with_checks(checked)
    noise = describe_noise(model, ["a", "b"], seed=0)
    ends = np.average([each.rate.high for each in noise.classes], weights=np.bincount(labels))
    assert ends >= noise.rate.high - 0.01
    assert all(
        covers(c.rate, (truth != at)[labels == at].mean()) for at, c in enumerate(noise.classes)
    )
