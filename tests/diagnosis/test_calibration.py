import numpy as np
import pytest
from scipy.stats import binomtest

from robustness.diagnosis.calibration import rechecked_rate

ROWS = np.arange(2_000)
#: The models doubt the first 100 rows, rightly, and trust the rest.
SCORES = np.where(ROWS < 100, 0.9, 0.003)
UNAIDED = (0.03, 0.05, 0.07)


def rate_after(known, wrong):
    return rechecked_rate(SCORES, known, known & wrong, UNAIDED, seed=0)


def test_checks_of_suspects_alone_leave_room_for_a_mistake_that_the_models_share():
    _, estimate, high = rate_after(ROWS < 100, ROWS < 90)

    assert estimate == pytest.approx(90 / 2_000, abs=0.015)
    assert high > 0.3


def test_trusted_rows_that_prove_right_rule_it_out():
    high = rate_after(ROWS < 300, ROWS < 90)[2]

    assert high < 90 / 2_000 + binomtest(0, 200).proportion_ci().high + 0.005


def test_trusted_rows_that_prove_wrong_overrule_the_models():
    wrong = (ROWS < 90) | (ROWS % 4 == 0)
    low, estimate, high = rate_after(ROWS < 200, wrong)

    assert low < wrong.mean() < high
    assert estimate == pytest.approx(wrong.mean(), abs=0.03)


def test_suspects_that_nobody_checked_may_be_hard_rows():
    # The models are sure of 300 errors, of which 255 are real, and torn about 100 more rows.
    scores = np.select([ROWS < 300, ROWS < 400], [0.999, 0.5], 0.001)
    wrong = (ROWS < 255) | ((ROWS >= 300) & (ROWS < 350))
    known = (ROWS >= 300) & (ROWS < 500)

    def low_after(known):
        return rechecked_rate(scores, known, known & wrong, (0.12, 0.175, 0.22), seed=0)[0]

    assert low_after(known) < wrong.mean()
    # Fifty of the sure ones, all wrong, leave no room for 45 hard rows.
    assert low_after(known | (ROWS < 50)) > wrong.mean()
