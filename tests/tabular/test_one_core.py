"""A study, `diagnose` and `train` run the same mitigations through the same code."""

import json
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import robustness
from robustness.cli.main import main
from robustness.learning import recipes
from robustness.learning.learners.lightgbm import LightGBM
from robustness.learning.mitigations import declaration, find_mitigation
from robustness.learning.training import Training
from robustness.names import MITIGATIONS
from robustness.store.store import Store
from robustness.study.loading import parse_study
from robustness.tabular import versions
from robustness.tabular.track import TabularTrack
from robustness.track import Workspace
from tests.diagnosis.samples import blobs
from tests.tabular.test_said_and_done import SMALL
from tests.tabular.test_track import run_all

#: Soft labels, other parameters, two models combined and their probabilities corrected.
CURE = """
import numpy as np
import robustness

class Reversed:
    def __init__(self, *fits):
        self.fits = fits

    def probabilities(self, rows):
        return np.mean([fit.probabilities(rows) for fit in self.fits], axis=0)[:, ::-1]

@robustness.mitigation(cost=6)
def contrary(training):
    soft = (training.out_of_fold() + np.eye(training.classes)[training.labels]) / 2
    return Reversed(training.fit(), training.fit(labels=soft, params={"learning_rate": 0.3}))
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    """A table with two clear classes, and a mitigation that is known by getting them all wrong."""
    frame, truth = blobs([100, 100], apart=12)
    frame.assign(label=np.array(["a", "b"])[truth]).to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "cure.py").write_text(CURE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield frame, np.array(["b", "a"])[truth]
    sys.modules.pop("cure", None)


def test_a_mitigation_in_one_file_serves_a_study(own, make_track):
    track = make_track(
        datasets=[{"name": "t", "file": "t.csv", "target": "label"}],
        noise=["symmetric"],
        rates=[0.05],
        mitigations=[{"name": "contrary", "import": "cure:contrary"}],
    )
    assert len(track.work(track.study.cells[-1]).fits) == 1 + 6
    *_, plain, cured = run_all(track).values()
    assert plain.score > 0.9 > 0.1 > cured.score


def test_a_mitigation_in_one_file_serves_train(own):
    frame, opposite = own
    for mitigation in ("cure:contrary", find_mitigation("cure:contrary")):
        model = robustness.train("t.csv", "label", model="lightgbm", mitigation=mitigation)
        assert (model.predict(frame) == opposite).all()


def test_a_mitigation_in_one_file_serves_diagnose(own, tmp_path, monkeypatch):
    for model, (_, params) in recipes.LIBRARIES.items():
        monkeypatch.setitem(recipes.LIBRARIES, model, (5, params))
    assert main(["diagnose", "t.csv", "--target", "label", "--mitigation", "cure:contrary"]) == 0
    candidates = json.loads((tmp_path / "reports/diagnosis.json").read_text())["candidates"]
    assert len(candidates) == 15 + 3
    assert {c["mitigation"] for c in candidates if c["score"] < 0.1} == {"cure:contrary"}


def test_a_cell_and_the_core_predict_the_same(make_track):
    track = make_track(
        datasets=["german"], noise=["symmetric"], mitigations=[*MITIGATIONS], pilot_trees=5
    )
    for cell, record in zip(track.study.cells, run_all(track).values(), strict=True):
        split = track.split(cell)
        noisy = track.noisy_labels(cell, split)
        training = Training(
            track.trainer(cell, track.tuned_config(cell).params),
            replace(split.train, labels=noisy.train),
            replace(split.validation, labels=noisy.validation),
            true_rate=noisy.realised_rate,
            pilot_trees=5,
        )
        found = training.run(find_mitigation(cell.mitigation)).probabilities(split.test.features.X)
        stored = track.workspace.store.read_fit(record.fits[-1]).arrays
        assert np.array_equal(found.max(axis=1).astype(np.float32), stored["test_confidence"])
        score = f1_score(split.test.labels, found.argmax(axis=1), average="macro")
        assert score == pytest.approx(record.score)


def raise_version(monkeypatch, name):
    function = find_mitigation(name)
    monkeypatch.setattr(function, "declaration", declaration(function)._replace(version=99))


def test_raising_a_version_runs_that_mitigations_cells_alone(make_track, monkeypatch):
    settings = {"noise": ["symmetric"], "mitigations": ["early_stop", "prune"]}
    run_all(make_track(**settings))
    raise_version(monkeypatch, "prune")
    track = make_track(**settings)
    assert [cell.mitigation for cell in track.study.cells if not track.stored(cell)] == ["prune"]
    monkeypatch.setattr(LightGBM, "fit", None)
    assert [*run_all(track).values()][-1].versions["prune (method)"] == "99"


def test_the_reference_has_no_result_for_a_raised_version(tmp_path, monkeypatch):
    raise_version(monkeypatch, "prune")
    study = parse_study({"reference": "remedies"}, tmp_path / "study.toml")
    track = TabularTrack(study, Workspace(Store(tmp_path)))
    lacking = [cell for cell in study.cells if not track.stored(cell)]
    assert lacking == [cell for cell in study.cells if cell.mitigation == "prune"] != []


def test_a_change_to_the_votes_model_leaves_the_cells_without_votes(tmp_path, monkeypatch):
    monkeypatch.setattr(versions, "_VOTES_VERSION", 99)
    study = parse_study({"reference": "real-world"}, tmp_path / "study.toml")
    track = TabularTrack(study, Workspace(Store(tmp_path)))
    lacking = {cell.mitigation for cell in study.cells if not track.stored(cell)}
    assert lacking == {"auto_with_votes", "crowdlab", "dawid_skene"}


@pytest.mark.parametrize(
    ("model", "mitigation", "method"),
    [
        ("catboost", "smooth_labels", "soft labels"),
        ("lightgbm", "reweight_importance", "anchors"),
        ({"name": "auc", "base": "lightgbm", "params": {"metric": "auc"}}, "early_stop", "watched"),
    ],
)
def test_cells_stored_before_a_correction_are_made_again(
    make_track, tmp_path, monkeypatch, model, mitigation, method
):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=200)})
    table.assign(y=table.x > 0).to_csv(tmp_path / "t.csv", index=False)
    dataset = {"name": "t", "file": "t.csv", "target": "y"}
    settings = {**SMALL, "datasets": [dataset], "models": [model], "mitigations": [mitigation]}
    named = versions._named
    with monkeypatch.context() as earlier:
        earlier.setattr(
            versions, "_named", lambda found: named({k: found[k] for k in found if method not in k})
        )
        track = make_track(**settings)
        run_all(track)
        assert track.stored(track.study.cells[-1])
    assert not make_track(**settings).stored(track.study.cells[-1])
