"""No ranking is reported until it passes these. They run after the cells."""

import pytest
from robustness.fixtures.checks import Examine, subject_cases

from robustness.analysis import verdicts
from robustness.plugin.state import bench_run

pytestmark = pytest.mark.confound


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    metafunc.parametrize("subject", subject_cases(bench_run(metafunc.config).study))


def test_difference_is_significant(examine: Examine) -> None:
    """Friedman on degradation, then Nemenyi, in the claimed direction."""
    check = examine(verdicts.SIGNIFICANCE)
    assert check.passed, check.reason


def test_lead_is_not_low_capacity(examine: Examine) -> None:
    """The more robust contender also wins or ties on the noisy score itself."""
    check = examine(verdicts.CAPACITY)
    assert check.passed, check.reason


def test_lead_survives_default_parameters(examine: Examine) -> None:
    """It also degrades less when nothing is tuned."""
    check = examine(verdicts.DEFAULT_PARAMETERS)
    assert check.passed, check.reason


def test_gap_exceeds_noise_floor(examine: Examine) -> None:
    """The noisy scores lie more than two pooled seed deviations apart."""
    check = examine(verdicts.NOISE_FLOOR)
    assert check.passed, check.reason


def test_lead_survives_dataset_selection(examine: Examine) -> None:
    """It keeps the lower mean degradation whichever dataset is left out."""
    check = examine(verdicts.DATASET_SELECTION)
    assert check.passed, check.reason
