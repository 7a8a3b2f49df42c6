"""What every mitigation that a user can apply must do, whatever its method."""

from dataclasses import replace

import numpy as np
import pytest

from robustness import RobustClassifier
from robustness.diagnosis.choice import mitigations_to_try
from robustness.errors import InputError, Unsupported
from robustness.learning.mitigations import find_mitigation
from robustness.learning.training import Training
from robustness.names import MITIGATIONS
from tests.learning.samples import BOOSTERS, examples, trainer
from tests.tabular.test_track import run_all

#: `auto` has the same tests, and many more, as `RobustClassifier`'s method.
NAMES = [name for name in MITIGATIONS if name not in ("reweight", "auto")]
LINEAR = "logistic_regression"
UNSUPPORTED = {
    "early_stop": [LINEAR],
    "area_under_margin": [LINEAR],
    "robust_loss": [LINEAR, "catboost"],
}
NEW_ROWS = examples(100, 2, seed=1, noise=0)


def chances(model, name, rows):
    params = {"learning_rate": 0.5, "depth": 2, "min_leaf_rows": 5} if model in BOOSTERS else {}
    training = Training(trainer(model, rows.classes, 4, **params), rows)
    return training.run(find_mitigation(name)).probabilities(NEW_ROWS.features.X)


def awkward_rows():
    """Class 1 has one row and class 3 has none. There are groups, times and weights of 0."""
    rows, order = examples(150, 2, noise=0.2), np.arange(150)
    labels, weights = np.where(order == 7, 1, 2 * rows.labels), order % 5 / 2
    return replace(rows, labels=labels, classes=4, groups=order // 2, times=order, weights=weights)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("model", [*BOOSTERS, LINEAR])
def test_it_learns_from_awkward_rows_or_says_why_not(model, name):
    if model in UNSUPPORTED.get(name, []):
        with pytest.raises(Unsupported, match=r"\w+ \w+"):
            chances(model, name, awkward_rows())
        return
    found = chances(model, name, awkward_rows())
    assert found.shape == (100, 4)
    assert found.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert np.mean((found[:, 2] > found[:, 0]) == NEW_ROWS.labels) > 0.65


@pytest.mark.parametrize("name", NAMES)
def test_it_repeats_itself_leaves_the_global_seed_and_heeds_weights(name):
    rows = examples(150, 2, noise=0.6)
    state = np.random.get_state()[1].copy()
    found = chances("lightgbm", name, rows)
    assert np.array_equal(np.random.get_state()[1], state)
    assert np.array_equal(found, chances("lightgbm", name, rows))
    leaning = chances("lightgbm", name, replace(rows, weights=1 + 9.0 * rows.labels))
    if name != "balance_classes":  # whose job is to undo just that
        assert leaning[:, 1].mean() > found[:, 1].mean() + 0.05


@pytest.mark.parametrize("name", ["none", *NAMES])
def test_rows_without_weight_change_nothing(name):
    rows = examples(300, 2, noise=0.2)
    counts = np.arange(300) % 2 == 0
    beside = replace(rows, labels=np.where(counts, rows.labels, 1), weights=1.0 * counts)
    alone = rows.take(np.flatnonzero(counts))
    assert chances("lightgbm", name, beside) == pytest.approx(chances("lightgbm", name, alone))


@pytest.mark.parametrize("name", NAMES)
def test_it_survives_a_single_class_and_a_handful_of_rows(name):
    rows = examples(30, 2)
    alike = replace(rows, labels=np.ones(30, np.int64))
    assert chances("lightgbm", name, alike)[:, 1] == pytest.approx(1)
    few = replace(rows.take(np.arange(3)), labels=np.array([0, 1, 0]))
    assert np.isfinite(chances("lightgbm", name, few)).all()


@pytest.mark.parametrize(
    "name", [name for name in NAMES if LINEAR not in UNSUPPORTED.get(name, [])]
)
def test_the_classifier_takes_it_for_text(name):
    rng, truth = np.random.default_rng(0), np.arange(60) % 2
    words = np.array([["dull", "slow", "flat", "stale"], ["fine", "warm", "witty", "bold"]])
    texts = [f"it is a {' and '.join(rng.choice(words[label], 4))} film" for label in truth]
    noisy = np.where(np.arange(60) % 9, truth, 1 - truth)
    model = RobustClassifier(mitigation=name, random_state=0).fit(texts, noisy)
    assert model.score(texts, truth) > 0.85


def test_those_that_look_out_of_fold_share_five_fits(make_track):
    names = ["prune", "clean_learning", "relabel", "forward_correction", "reweight_importance"]
    records = run_all(make_track(noise=["symmetric"], mitigations=names)).values()
    fits = [each.fits for each in records if each.point["mitigation"] in names]
    assert [len(each) for each in fits] == [6] * 5
    assert len({tuple(each[:5]) for each in fits}) == 1


def test_a_studys_own_parts_keep_names_that_we_ship_too(make_track):
    own = {"name": "relabel", "import": "robustness.learning.mitigations.prune:prune"}
    varied = {"name": "auto", "base": "early_stop"}
    model = {"name": "smooth_labels", "import": "sklearn.naive_bayes:GaussianNB"}
    arms = [{"mitigations": ["relabel", "auto"]}]
    study = make_track(models=[model], mitigations=[own, varied], arms=arms).study
    targets = {name: part.target for name, part in study.mitigations_by_name.items()}
    assert targets == {"relabel": own["import"], "auto": MITIGATIONS["early_stop"]}
    with pytest.raises(InputError, match="'prune' is taken"):
        make_track(mitigations=[own | {"name": "prune"}])


def test_a_diagnosis_tries_the_core_and_others_only_when_asked():
    core = ["none", "early_stop", "reweight_estimated", "prune", "robust_loss", "auto"]
    assert mitigations_to_try() == core
    assert mitigations_to_try(["relabel"]) == [*core, "relabel"]
