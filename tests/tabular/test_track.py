"""The protocol on real embedded data, without pytest's machinery around it."""

import json
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split

from robustness.errors import InputError
from robustness.store.saved_run import SavedConfig
from robustness.store.store import Store
from robustness.study.datasets import catalogue
from robustness.study.loading import load_study
from robustness.study.tuning import SHARED_SPACE
from robustness.tabular.cells import run_cell
from robustness.tabular.search import draw_candidates
from robustness.tabular.splits import Split
from robustness.tabular.track import TabularTrack
from robustness.track import Workspace
from tests.shared_data import DATA, needs_shared_data

EMBEDDED = Path(__file__).resolve().parents[2] / "fixtures" / "data"


def run_all(track):
    records = {}
    for cell in track.study.cells:
        split = track.split(cell)
        labels, config = track.noisy_labels(cell, split), track.tuned_config(cell)
        records[cell.id.removeprefix(f"{cell.dataset}-")] = run_cell(
            track, cell, split, labels, config
        )
    return records


def trials(track):
    paths = track.workspace.store.folder.glob("trials/*/*.json")
    return [json.loads(path.read_text())["record"] for path in paths]


def test_a_cell_scores_what_a_plain_script_scores(make_track):
    track = make_track(noise=["symmetric"], arms=[{"params": "default"}])
    record = run_all(track)["lightgbm-symmetric-rate40-seed1-default"]

    frame = pd.read_parquet(EMBEDDED / "breast-cancer.parquet")
    X, y = frame.iloc[:, :-1].to_numpy(), frame["class"].cat.codes.to_numpy()
    X_train, X_rest, y_train, y_rest = train_test_split(
        X, y, train_size=0.6, stratify=y, random_state=1
    )
    _, X_test, _, y_test = train_test_split(
        X_rest, y_rest, train_size=0.5, stratify=y_rest, random_state=1
    )
    noisy = track.workspace.store.read_fit(record.fits[-1]).arrays["train_label"]
    model = lightgbm.LGBMClassifier(n_estimators=20, n_jobs=1, verbose=-1).fit(X_train, noisy)
    assert (noisy != y_train).sum() == round(0.4 * 341)
    assert record.score == pytest.approx(f1_score(y_test, model.predict(X_test), average="macro"))


def test_models_share_their_flips_and_binary_pair_flip_shares_its_fit(make_track):
    records = run_all(make_track(models=["lightgbm", "xgboost"]))
    for noise in ("symmetric", "asymmetric", "instance"):
        assert (
            len({records[f"{m}-{noise}-rate40-seed1"].flips for m in ("lightgbm", "xgboost")}) == 1
        )
    fits = {
        n: records[f"xgboost-{n}-rate40-seed1"].fits
        for n in ("symmetric", "asymmetric", "instance")
    }
    assert fits["symmetric"] == fits["asymmetric"] != fits["instance"]


def test_both_mitigations_run_under_every_noise_kind(make_track):
    records = run_all(
        make_track(datasets=["car"], mitigations=["early_stop", "reweight"], pilot_trees=5)
    )
    for noise in ("symmetric", "asymmetric", "instance"):
        plain, *mitigated = (
            records[f"lightgbm-{noise}-rate40-seed1{m}"] for m in ("", "-early_stop", "-reweight")
        )
        assert {record.flips for record in mitigated} == {plain.flips}
        assert len({record.fits[-1] for record in (plain, *mitigated)}) == 3


def test_validation_labels_are_as_noisy_and_test_labels_clean(make_track):
    track = make_track(datasets=["car"])
    for cell in track.study.cells[1:]:
        split = track.split(cell)
        noisy = track.noisy_labels(cell, split).validation
        assert (noisy != split.validation.labels).sum() == round(0.4 * len(noisy))
        assert np.array_equal(split.test.labels, split.dataset.examples.labels[split.rows.test])


def test_an_instance_draw_records_its_gap_and_whether_it_is_weak(make_track):
    flat = {"name": "flat", "base": "instance", "params": {"strength": 0}}
    records = run_all(make_track(datasets=["car"], noise=["instance", flat]))
    strong, weak = (
        records[f"lightgbm-{name}-rate40-seed1"].details.model_dump()
        for name in ("instance", "flat")
    )
    assert strong["uncertainty_gap"] > 0.05 > abs(weak["uncertainty_gap"])
    assert (strong["weak_draw"], weak["weak_draw"]) == (False, True)


def test_candidates_cover_the_papers_space():
    candidates = pd.DataFrame(draw_candidates(SHARED_SPACE, 2000, 42))
    assert set(candidates["depth"]) == set(range(4, 11))
    assert set(candidates["min_leaf_rows"]) == {1, 5, 20, 50}
    assert candidates["learning_rate"].median() == pytest.approx((0.01 * 0.3) ** 0.5, rel=0.1)
    assert candidates["l2"].median() == pytest.approx(1, rel=0.15)
    assert candidates["row_share"].between(0.6, 1).all()


def test_tuning_tries_the_same_candidates_for_all_and_freezes_the_best(make_track):
    track = make_track(models=["lightgbm", "xgboost"], seeds=[1, 2], noise=["symmetric"])
    records, tried = run_all(track), {}
    for model in ("lightgbm", "xgboost"):
        own = [trial for trial in trials(track) if model in trial["versions"]]
        tried[model] = sorted(trial["params"]["l2"] for trial in own)
        tunings = [
            r.details.tuning.model_dump() for name, r in records.items() if name.startswith(model)
        ]
        assert all(tuning == tunings[0] for tuning in tunings)
        assert tunings[0]["validation_score"] == max(trial["macro_f1"] for trial in own)
    assert len(tried["lightgbm"]) == 3
    assert tried["lightgbm"] == tried["xgboost"]


@pytest.mark.parametrize(
    ("setting", "searches"), [({"per_seed": True}, 2), ({"labels": "noisy"}, 2), ({}, 1)]
)
def test_tuning_can_be_repeated_for_each_seed_or_condition(make_track, setting, searches):
    track = make_track(
        seeds=[1, 2], noise=["symmetric"], tuning={"candidates": 2, "trees": 5} | setting
    )
    assert len(track.tuning_left(track.study.cells)) == 2 * searches
    run_all(track)
    assert len(trials(track)) == 2 * searches
    assert track.tuning_left(track.study.cells) == {}


def test_halving_gives_full_fits_only_to_the_leaders(make_track):
    track = make_track(
        noise=["symmetric"], tuning={"candidates": 20, "trees": 20, "search": "halving"}
    )
    run_all(track)
    by_budget = {b: [t for t in trials(track) if t["budget"] == b] for b in (0.1, 0.3, 1)}
    assert [len(each) for each in by_budget.values()] == [20, 5, 2]
    kept = [trial["params"] for trial in by_budget[0.3]]
    first = {True: [], False: []}
    for trial in by_budget[0.1]:
        first[trial["params"] in kept].append(trial["macro_f1"])
    assert min(first[True]) >= max(first[False])


def test_a_fixed_parameter_is_not_searched(make_track):
    track = make_track(models=[{"name": "lightgbm", "params": {"depth": 2}}], noise=["symmetric"])
    record = run_all(track)["lightgbm-clean-seed1"]
    assert "depth" not in record.details.tuning.params
    assert record.details.effective_params["max_depth"] == 2


@pytest.mark.parametrize(
    ("model", "spelling", "value", "knob"),
    [
        ("lightgbm", "min_child_samples", 7, "min_leaf_rows"),
        ("lightgbm", "subsample", 0.5, "row_share"),
        ("xgboost", "eta", 0.5, "learning_rate"),
        ("catboost", "max_depth", 2, "depth"),
        ("catboost", "subsample", 0.5, "row_share"),
    ],
)
def test_a_librarys_own_name_fixes_a_knob_as_ours_does(make_track, model, spelling, value, knob):
    theirs, ours = (
        run_all(make_track(models=[{"name": model, "params": {name: value}}], noise=["symmetric"]))
        for name in (spelling, knob)
    )
    for cell, record in theirs.items():
        assert knob not in record.details.tuning.params
        assert record.metrics == ours[cell].metrics


@pytest.mark.parametrize(
    ("params", "used"), [({"depth": 3}, True), ({"depth": 9}, False), ({"l2": 1.0}, False)]
)
def test_a_saved_config_is_used_only_within_the_models_space(make_track, params, used):
    track = make_track(
        saved={"breast-cancer/lightgbm": SavedConfig(params, 0.5)},
        models=[{"name": "lightgbm", "space": {"depth": [2, 3]}}],
    )
    assert (track.tuned_config(track.study.cells[0]).params == params) is used
    assert bool(trials(track)) is not used


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"models": [{"name": "xgboost", "params": {"max_dept": 2}}]}, "model 'xgboost': unknown"),
        ({"models": [{"name": "m", "import": "no_such:Model"}]}, "cannot import 'no_such:Model'"),
        ({"models": [{"name": "m", "import": "builtins:dict"}]}, "it needs `fit` and `predict`"),
        ({"models": [{"name": "m", "import": "sklearn.svm:SVR"}]}, "SVR is a regressor"),
        ({"datasets": [{"name": "car", "target": "clas"}]}, "Did you mean 'class'"),
        ({"noise": [{"name": "instance", "params": {"strength": "high"}}]}, "valid number"),
        ({"mitigations": [{"name": "reweight", "params": {"weight": "0,1"}}]}, "valid number"),
        ({"mitigations": [{"name": "reweight", "params": {"wieght": 1}}]}, "'wieght'"),
        ({"noise": [{"name": "class_conditional", "params": {"matrix": [[1]]}}]}, "must be 2 by 2"),
        ({"datasets": [{"name": "car", "checksum": "0"}]}, "not hold the data that the study"),
    ],
)
def test_bad_input_is_refused_before_any_training(make_track, settings, message):
    track = make_track(**settings)
    with pytest.raises(InputError, match=message):
        track.prepare(track.study.cells)
    assert not list(track.workspace.store.folder.glob("*/*"))


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("relabel", {"ratio": 0.5}),
        ("bagging", {"bags": 2.5}),
        ("smooth_labels", {"share": "0.1"}),
        ("hard_bootstrap", {"beta": True}),
        ("forward_correction", {"percentile": float("nan")}),
        ("reweight_importance", {"percentile": 101}),
        ("ensemble_filter", {"votes": 4}),
        ("robust_loss", {"q": 0}),
    ],
)
def test_an_impossible_parameter_is_refused_before_any_training(make_track, name, params):
    with pytest.raises(InputError, match=f"{min(params)}.* should be"):  # noqa: PT012
        track = make_track(mitigations=[{"name": name, "params": params}])
        track.prepare(track.study.cells)


@pytest.mark.parametrize("name", ["quick", "wide", pytest.param("paper", marks=needs_shared_data)])
def test_the_catalogue_describes_the_data(name, tmp_path):
    track = TabularTrack(load_study(name), Workspace(Store(tmp_path), DATA))
    for entry in track.study.datasets:
        facts = Split(track.dataset(entry.name), seed=0).facts
        for fact in ("rows", "features", "classes"):
            assert getattr(facts, fact) == catalogue()[entry.name][fact]


def test_the_embedded_data_is_small_and_credited():
    files = list(EMBEDDED.glob("*.parquet"))
    assert len(files) >= 8
    assert sum(path.stat().st_size for path in files) < 2_000_000
    credits = (EMBEDDED / "README.md").read_text(encoding="utf-8")
    assert [path.stem for path in files if f"`{path.stem}`" not in credits] == []
