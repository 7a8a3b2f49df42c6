"""A study that names a reference starts from its settings."""

from pathlib import Path

import pytest

from robustness.errors import InputError
from robustness.study.loading import load_study, parse_study

KNN = {"name": "knn", "import": "sklearn.neighbors:KNeighborsClassifier"}


def from_paper(**settings):
    return parse_study({"reference": "paper", **settings}, Path("mine.toml"))


def keys(study):
    return {cell.id: cell.key for cell in study.cells}


def test_alone_it_is_the_same_study_with_the_same_claims():
    study, paper = from_paper(), load_study("paper")
    assert keys(study) == keys(paper)
    assert study.claims == paper.claims != []


@pytest.mark.parametrize("models", [[KNN], ["lightgbm", KNN, "catboost", "xgboost"]])
def test_a_model_joins_every_arm_and_the_claims_are_dropped(models):
    study = from_paper(models=models)
    assert keys(study).items() > keys(load_study("paper")).items()
    assert len(study.cells) == 2529 * 4 // 3
    assert study.claims == []


@pytest.mark.parametrize(
    ("settings", "cells_of_one_model_and_seed"),
    [
        ({"datasets": ["adult"]}, 13 + 4),
        ({"datasets": ["adult", "credit-g"]}, 2 * (13 + 4) + 13),
        ({"datasets": ["credit-g"], "rates": [0.4]}, 4 + 2 + 4),
        ({"datasets": ["credit-g"], "rates": [0.1]}, 4 + 4),
        ({"datasets": ["credit-g"], "noise": ["instance"]}, 5 + 5),
        ({"datasets": ["credit-g"], "arms": []}, 13),
    ],
)
def test_a_narrower_study_keeps_its_part_of_the_arms(settings, cells_of_one_model_and_seed):
    study = from_paper(**settings)
    assert len(study.cells) == 9 * cells_of_one_model_and_seed
    assert keys(study).items() <= keys(load_study("paper")).items()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"reference": "Paper"}, "reference: no results ship for 'Paper'.*paper"),
        ({"reference": "quick"}, "reference: no results ship for 'quick'"),
        ({"reference": True}, "reference: no results ship for 'True'"),
        ({"models": "knn"}, "models: input should be a valid list"),
        ({"models": ["knn"]}, r"models\[0\]: unknown model 'knn'"),
        ({"datasets": [["adult"]]}, r"datasets\[0\]: input should be"),
        ({"rates": 0.4}, "rates: input should be a valid list"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=f"mine.toml: {message}"):
        from_paper(**settings)
