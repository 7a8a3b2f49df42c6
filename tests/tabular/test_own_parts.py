"""What a study records of users' own parts is what they would get without it."""

import pkgutil
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics import f1_score
from sklearn.naive_bayes import GaussianNB

from robustness import RobustClassifier
from robustness.learning.scoring import probabilities_of
from tests.learning.test_training import training_of
from tests.tabular import own_parts
from tests.tabular.test_track import run_all

NOISE = {"noise": ["symmetric"]}


def part(function, name=None, **params):
    return {
        "name": name or function,
        "import": f"{own_parts.__name__}:{function}",
        "params": params,
    }


def last_metrics(track, count):
    return [record.metrics for record in run_all(track).values()][-count:]


def test_a_model_is_scored_by_its_own_threshold(make_track):
    track = make_track(models=[part("cautious")], **NOISE)
    split = track.split(track.study.cells[0])
    model = own_parts.cautious().fit(split.train.features.values, split.train.labels)
    rows, truth = split.test.features.values, split.test.labels
    wanted, likeliest = (
        f1_score(truth, each, average="macro")
        for each in (model.predict(rows), model.predict_proba(rows).argmax(axis=1))
    )
    assert last_metrics(track, 2)[0]["macro_f1"] == pytest.approx(wanted) != likeliest


def test_the_weight_of_a_class_that_a_fit_lacks_goes_to_no_other(make_track):
    plain = {"name": "plain", "import": "sklearn.linear_model:LogisticRegression"}
    found = [
        last_metrics(
            make_track(
                datasets=["car"], models=[model], mitigations=[part("without_class_1")], **NOISE
            ),
            1,
        )
        for model in (part("weighing_class_1"), plain | {"params": {"max_iter": 1000}})
    ]
    assert found[0][0]["macro_f1"] == found[1][0]["macro_f1"]


def test_losses_that_print_alike_have_their_own_fits(make_track):
    doubts = {"a": [0.1], "b": [0.6], "c": [0.1, 0.6]}
    mitigations = [part("softened", name, doubts=each) for name, each in doubts.items()]
    a, b, c = last_metrics(make_track(mitigations=mitigations, **NOISE), 3)
    assert a != b == c


def test_labels_edited_in_place_spoil_no_other_mitigations_metrics(make_track, tmp_path):
    alone = last_metrics(make_track(mitigations=[part("copied")], **NOISE), 1)
    (tmp_path / "store").rename(tmp_path / "first")
    both = make_track(mitigations=[part("in_place"), part("copied")], **NOISE)
    assert last_metrics(both, 2) == alone * 2


def test_a_stored_fit_tells_where_it_stopped(make_track):
    track = make_track(mitigations=["early_stop", part("refit_when_stopped")], trees=200, **NOISE)
    plain, stopped, refitted = last_metrics(track, 3)
    assert plain != stopped == refitted


def test_predictors_and_noise_that_use_the_global_generator_can_be_repeated(make_track, tmp_path):
    found = []
    for run in "ab":
        found.append(
            last_metrics(make_track(noise=[part("coin_flips")], mitigations=[part("guessing")]), 2)
        )
        (tmp_path / "store").rename(tmp_path / run)
    assert found[0] == found[1]


def test_nested_numpy_numbers_serve_as_parameters(make_track):
    *_, record = run_all(make_track(mitigations=[part("numpy_params")], **NOISE)).values()
    assert record.details.effective_params["feature_contri"] == [1.0] * 30


def test_what_would_be_misread_gets_a_warning():
    training = training_of(GaussianNB(), np.arange(40.0)[:, None], np.arange(40) % 2)
    with pytest.warns(UserWarning, match="`trees` does not reach this model"):
        training.fit(trees=3)
    with pytest.warns(UserWarning, match="not as row numbers"):
        training.fit(keep=np.arange(40))
    summed = SimpleNamespace(probabilities=lambda rows: np.ones((len(rows), 2)))
    with pytest.warns(UserWarning, match="not shares of 1"):
        probabilities_of(summed, training.examples.features, 2)


@pytest.mark.parametrize("path", ["naive_bayes:GaussianNB", "linear_model:RidgeClassifier"])
def test_auto_in_a_study_is_the_classifier_round_a_users_model(make_track, path):
    model = {"name": "own", "import": f"sklearn.{path}"}
    track = make_track(models=[model], mitigations=["auto"], rates=[0.2], **NOISE)
    cell = track.study.cells[-1]
    split = track.split(cell)
    alone = RobustClassifier(pkgutil.resolve_name(model["import"])(), random_state=cell.seed)
    alone.fit(split.train.features.X, track.noisy_labels(cell, split).train)
    wanted = f1_score(split.test.labels, alone.predict(split.test.features.X), average="macro")
    assert last_metrics(track, 1)[0]["macro_f1"] == pytest.approx(wanted, abs=0.02)
