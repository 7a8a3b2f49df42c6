"""What a record and a report say of a cell is what was done."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from robustness.errors import InputError
from robustness.learning.examples import Examples
from robustness.learning.learners.catboost import CatBoost
from robustness.learning.learners.lightgbm import LightGBM
from robustness.plugin.progress import Workload
from robustness.tabular import cells
from tests.diagnosis.samples import blobs
from tests.tabular.test_track import run_all

SMALL = {"noise": ["symmetric"], "trees": 3}
TUNING = {"candidates": 1, "trees": 2, "space": {"depth": [2]}}


@pytest.mark.parametrize("gpu", [False, True])
def test_a_tuned_knob_is_shown_only_if_the_library_was_given_it(make_track, gpu):
    track = make_track(
        datasets=[{"name": "breast-cancer", "gpu": gpu}],
        models=["catboost", "lightgbm", "xgboost"],
        tuning=TUNING,
        **SMALL,
    )
    for cell, record in zip(track.study.cells, run_all(track).values(), strict=True):
        details, names = track.amended(cell, record).details, track.learners[cell.model].spellings
        given = {knob for knob in names if names[knob][0] in details.effective_params}
        assert details.tuning.params.keys() - details.tuning.unused == given
        assert ("column_share" not in given) == (gpu and cell.model == "catboost")


@pytest.mark.parametrize("own", [{"params": {"rsm": 0.5}}, {"space": {"colsample_bylevel": [0.5]}}])
def test_what_a_gpu_refuses_is_refused_before_any_training(make_track, monkeypatch, own):
    track = make_track(models=[{"name": "catboost", **own}], **SMALL)
    track.prepare(track.study.cells)
    monkeypatch.setattr(CatBoost, "can_use_gpu", lambda self: True)
    track.workspace = replace(track.workspace, device="cuda", gpu_count=1)
    with pytest.raises(InputError, match="model 'catboost': CatBoost cannot sample columns"):
        track.prepare(track.study.cells)


@pytest.mark.parametrize("role", ["group_column", "time_column", None])
def test_only_cells_whose_folds_cut_through_groups_run_again(
    make_track,
    tmp_path,
    monkeypatch,
    role,
):
    frame, truth = blobs([100, 100], apart=3)
    frame.assign(unit=np.arange(200) // 5, y=truth).to_csv(tmp_path / "t.csv", index=False)
    dataset = {"name": "t", "file": "t.csv", "target": "y", "read": {role: "unit"} if role else {}}
    settings = {"datasets": [dataset], "mitigations": ["reweight", "prune"], **SMALL}
    with monkeypatch.context() as earlier:
        folds = Examples.folds
        earlier.setattr(Examples, "folds", lambda self, *more: folds(self.ungrouped(), *more))
        earlier.setattr(cells, "WHOLE_GROUPS", {})
        *_, old = run_all(make_track(**settings)).values()

    track = make_track(**settings)
    pruned = track.study.cells[-1]
    assert [cell for cell in track.study.cells if not track.stored(cell)] == [pruned] * bool(role)
    said = track.amended(pruned, old).details.dataset.warnings
    assert any("before its method was corrected" in each for each in said) == bool(role)
    *_, new = run_all(track).values()
    assert (new.fingerprint != old.fingerprint) == (new.fits[0] != old.fits[0]) == bool(role)
    monkeypatch.setattr(LightGBM, "fit", None)
    assert make_track(**settings).stored(pruned) == new


def test_the_estimate_knows_the_size_and_the_categories_of_a_users_table(make_track, tmp_path):
    def seconds(rows, levels):
        rng = np.random.default_rng(0)
        frame = pd.DataFrame(rng.integers(0, levels, (rows, 6))).add_prefix("c").map("v{}".format)
        frame.assign(x=rng.random(rows), y=np.arange(rows) % 2).to_csv(
            tmp_path / "t.csv", index=False
        )
        track = make_track(
            datasets=[{"name": "t", "file": "t.csv", "target": "y"}], models=["xgboost"], trees=200
        )
        return sum(track.work(track.study.cells[0]).fits.values())

    assert seconds(300, 3) < seconds(3000, 3) < seconds(3000, 300) / 2


def test_the_time_left_is_called_a_guess_while_a_model_of_unknown_speed_remains(make_track):
    knn = {"name": "knn", "import": "sklearn.neighbors:KNeighborsClassifier"}
    track = make_track(models=[knn, "lightgbm"], **SMALL)
    load = Workload(track, track.study.cells, [])
    assert load.status(1, 1).endswith("(a guess: the speed of knn is unknown)")
    load.finish(track.study.cells[1])
    assert load.status(1, 1).endswith(" left")


GREEDY = """
from sklearn.tree import DecisionTreeClassifier

def tree(options):
    return DecisionTreeClassifier(max_depth=options.pop("depth"))

def noise(labels, rate, rng, options):
    labels[: options.pop("rows")] = 0
    return labels

def mitigation(training, options):
    options.pop("anything")
    fit = training.fit()
    training.examples.groups[:] = 0
    training.examples.labels[:] = 0
    return fit
"""


def test_parts_that_change_what_they_are_given_reach_no_other_cell(make_track, tmp_path):
    def part(name, **options):
        return {"name": f"own_{name}", "import": f"greedy:{name}", "params": {"options": options}}

    (tmp_path / "greedy.py").write_text(GREEDY)
    frame, truth = blobs([100, 100], apart=3)
    frame.assign(unit=np.arange(200) // 5, y=truth).to_csv(tmp_path / "t.csv", index=False)
    track = make_track(
        datasets=[{"name": "t", "file": "t.csv", "target": "y", "read": {"group_column": "unit"}}],
        models=[part("tree", depth=2)],
        noise=[part("noise", rows=20)],
        mitigations=[part("mitigation", anything=1)],
        seeds=[1, 2],
    )
    records = run_all(track).values()
    assert len({record.flips for record in records}) == 2 * 2  # two seeds, clean and noisy
    assert track.split(track.study.cells[-1]).train.groups.any()


def test_a_class_that_starts_after_the_training_rows_is_named(make_track, tmp_path):
    frame, truth = blobs([100, 100], apart=3)
    labels = np.where(np.arange(200) >= 185, "new", truth.astype(str))
    frame.assign(day=range(200), y=labels).to_csv(tmp_path / "t.csv", index=False)
    for read in ({"time_column": "day"}, {}):
        track = make_track(datasets=[{"name": "t", "file": "t.csv", "target": "y", "read": read}])
        said = " ".join(track.split(track.study.cells[0]).facts.warnings)
        assert ("hold 'new', which no training row has" in said) == bool(read)
