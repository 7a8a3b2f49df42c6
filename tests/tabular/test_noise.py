import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robustness.errors import InputError
from robustness.tabular import noise

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)


def rng(seed=0):
    return np.random.default_rng(seed)


def transitions(before, after, classes):
    return np.bincount(before * classes + after, minlength=classes**2).reshape(classes, classes)


@seeded
@given(st.integers(2, 26), st.integers(1, 400), st.floats(0, 0.95), st.integers(0, 99))
def test_every_kind_flips_exactly_its_share(classes, rows, rate, seed):
    labels = rng(seed).integers(0, classes, rows)
    # As sure of most rows as a surrogate of an easy dataset is.
    surrogate = rng(seed).dirichlet(np.full(classes, 0.02), rows)
    for noisy in (
        noise.symmetric(labels, rate, rng(seed), classes),
        noise.pair_flip(labels, rate, rng(seed), classes),
        noise.instance_dependent(labels, rate, rng(seed), surrogate),
        noise.class_conditional(labels, rate, rng(seed), classes),
    ):
        assert (noisy != labels).sum() == round(rate * rows)
        assert set(noisy) <= set(range(classes))


def test_symmetric_noise_spreads_evenly():
    labels = np.arange(40_000) % 4
    counts = transitions(labels, noise.symmetric(labels, 0.3, rng(), 4), 4)
    assert counts[~np.eye(4, dtype=bool)] == pytest.approx(1000, rel=0.1)


def test_pair_flip_moves_only_to_the_next_class():
    labels = np.arange(3000) % 3
    counts = transitions(labels, noise.pair_flip(labels, 0.3, rng(), 3), 3)
    assert (counts > 0).tolist() == [[True, True, False], [False, True, True], [True, False, True]]


def test_on_two_classes_pair_flip_is_the_symmetric_draw():
    labels = rng().integers(0, 2, 500)
    assert np.array_equal(
        noise.symmetric(labels, 0.4, rng(3), 2), noise.pair_flip(labels, 0.4, rng(3), 2)
    )


def test_chances_above_one_are_capped_and_spread_again():
    # Three flips: 16 takes one; then 4 of 8 takes one of two; four rows share the last.
    chances = noise.flip_chances(np.array([1.0, 16, 1, 4, 1, 1]), 3)
    assert chances == pytest.approx([0.25, 1, 0.25, 1, 0.25, 0.25])


def test_instance_noise_flips_in_proportion_to_doubt():
    doubt = np.repeat([0.05, 0.1, 0.25], 4000)
    labels = np.zeros(12_000, dtype=int)
    noisy = noise.instance_dependent(labels, 0.2, rng(), np.column_stack([1 - doubt, doubt]))
    assert noisy.reshape(3, -1).mean(axis=1) == pytest.approx([0.075, 0.15, 0.375], abs=0.015)


def test_instance_noise_takes_the_best_class_other_than_the_true_one():
    surrogate = np.tile([0.5, 0.3, 0.2], (30, 1))
    labels = np.arange(30) % 3
    noisy = noise.instance_dependent(labels, 0.9, rng(), surrogate)
    moves = {(true, new) for true, new in zip(labels, noisy, strict=True) if true != new}
    assert moves == {(0, 1), (1, 0), (2, 0)}


def test_a_matrix_sets_the_proportions_and_the_rate_their_sum():
    labels = np.repeat([0, 1], 1000)
    noisy = noise.class_conditional(labels, 0.2, rng(), 2, matrix=[[0.9, 0.1], [0.3, 0.7]])
    assert transitions(labels, noisy, 2).tolist() == [[900, 100], [300, 700]]


def test_without_a_matrix_the_rarest_class_flips_twice_as_often():
    labels = np.repeat([0, 1], [800, 200])
    noisy = noise.class_conditional(labels, 0.12, rng(), 2)
    assert transitions(labels, noisy, 2).tolist() == [[720, 80], [40, 160]]


@pytest.mark.parametrize(
    ("matrix", "message"), [([[1.0]], "must be 2 by 2"), ([[1, 0], [1, 0]], "hold under 0.4")]
)
def test_a_matrix_that_cannot_apply_is_refused(matrix, message):
    with pytest.raises(InputError, match=message):
        noise.class_conditional(np.repeat([0, 1], [80, 20]), 0.4, rng(), 2, matrix=matrix)


def test_the_twin_of_real_noise_keeps_its_matrix_on_other_rows():
    labels = rng().integers(0, 4, 600)
    real = np.where(np.arange(600) < 150, 0, labels)
    twin = noise.same_matrix(labels, real, rng())
    assert np.array_equal(transitions(labels, twin, 4), transitions(labels, real, 4))
    assert (twin != labels)[150:].sum() > 50


@pytest.mark.parametrize("kind", [lambda y, rate, rng: y[1:], lambda y, rate, rng: y + 1])
def test_a_users_kind_must_return_labels(kind):
    with pytest.raises(InputError, match="one label from 0 to 1 for each row"):
        noise.apply_noise(kind, np.array([0, 1]), 0.5, rng(), 2, {}, {}, 0)
