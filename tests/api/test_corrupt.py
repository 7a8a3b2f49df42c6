import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

import robustness

WORDS = ["None", "01", "1"] * 20


@pytest.mark.parametrize(
    "y",
    [
        WORDS,
        tuple(WORDS),
        np.array(WORDS),
        np.array([[3], [-1]] * 30, dtype=np.int8),
        np.array([True, False] * 30),
        [0.5, 1.5] * 30,
        [1, "a", (2, 3)] * 20,
        pd.Series(WORDS, index=range(100, 160), name="label"),
        pd.Series(WORDS, dtype=pd.CategoricalDtype(["unused", "None", "1", "01"], ordered=True)),
        pd.Series([5, 7] * 30, dtype="Int64"),
        pd.Categorical(WORDS),
        pd.DataFrame({"label": WORDS}),
    ],
    ids=lambda y: type(y).__name__,
)
def test_noisy_labels_come_back_in_the_form_that_they_came_in(y):
    def values(labels):
        return list(labels) if isinstance(labels, list | tuple) else np.ravel(labels).tolist()

    before = values(y)
    noisy = robustness.corrupt(y, "symmetric", 0.25, seed=1)
    assert type(noisy) is type(y)
    for attribute in ("dtype", "shape", "name"):
        assert getattr(noisy, attribute, None) == getattr(y, attribute, None)
    if isinstance(y, pd.Series):
        assert noisy.index.equals(y.index)
    assert set(values(noisy)) == set(before)
    assert sum(a != b for a, b in zip(values(noisy), before, strict=True)) == 15
    assert values(y) == before


def test_a_seed_names_a_draw():
    assert robustness.corrupt(WORDS, seed=1) == robustness.corrupt(WORDS, seed=1)
    assert robustness.corrupt(WORDS, seed=1) != robustness.corrupt(WORDS, seed=2)
    assert robustness.corrupt(WORDS, rate=0) == WORDS


def test_pair_flip_follows_sorted_order_or_a_categoricals_own():
    def moves(y):
        noisy = robustness.corrupt(y, "asymmetric", 0.5)
        return {(old, new) for old, new in zip(y, noisy, strict=True) if old != new}

    assert moves([10, 9, 100] * 20) == {(9, 10), (10, 100), (100, 9)}
    assert moves(pd.Categorical([10, 9, 100] * 20, [100, 10, 9])) == {(100, 10), (10, 9), (9, 100)}


def test_instance_noise_flips_the_rows_near_the_boundary():
    x = np.linspace(-3, 3, 400)
    frame = pd.DataFrame({"x": x, "text": ["a", None] * 200})
    flipped = robustness.corrupt(x > 0, "instance", 0.1, X=frame) != (x > 0)
    assert flipped.sum() == 40
    assert np.abs(x[flipped]).mean() < 0.6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"noise": "symetric"}, "Did you mean 'symmetric'"),
        ({"rate": 20}, "such as 0.2"),
        ({"noise": "instance"}, "pass X"),
        ({"X": load_wine().data}, "X has 178 rows and y has 60"),
        ({"y": ["a"] * 5}, "at least two classes"),
        ({"y": ["a", None, "b"]}, "no label in 1 of its rows"),
        ({"y": np.linspace(0, 1, 50)}, "continuous"),
        ({"y": np.eye(3)}, "one label a row"),
    ],
)
def test_bad_arguments_are_refused_by_name(arguments, message):
    with pytest.raises(ValueError, match=message):
        robustness.corrupt(**{"y": WORDS} | arguments)


def test_a_noise_function_cannot_change_the_callers_rows():
    def blanking(labels, rate, rng, X):
        X[:] = 0
        return labels

    robustness.corrupt(WORDS, blanking, 0.2, X=(X := np.ones((60, 2))))
    assert X.all()
