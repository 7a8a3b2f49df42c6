"""How `--robustness-shard` and `robustness submit` divide a study."""

import pytest

from robustness.plugin.options import Shard
from robustness.plugin.progress import Workload
from robustness.plugin.shards import cells_of_shard, split_study
from robustness.store.store import Store
from robustness.study.loading import load_study
from robustness.track import Workspace, open_track
from tests.bench_project import TINY

NER = """
track = "ner"
seeds = [1, 2]
corpora = ["wikigold"]
encoders = ["minilm"]
noise = ["real", "uniform"]
"""


def study_of(folder, text):
    (folder / "study.toml").write_text(text)
    return load_study(folder / "study.toml")


def tabular(tuning):
    return TINY.replace("[1]", "[1, 2]").replace("trees = 5", f"trees = 5, {tuning}")


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        (tabular("per_seed = false"), 2),
        (tabular("per_seed = true"), 4),
        (tabular('labels = "noisy"'), 2),
        (tabular('labels = "noisy", per_seed = true'), 4),
        (tabular("per_seed = false") + 'arms = [{ params = "default" }]', 6),
        (NER, 2),
        (NER + "tuning = { learning_rate = [1e-4, 2e-4] }", 1),
    ],
    ids=["clean", "per seed", "noisy", "noisy per seed", "arm", "ner", "tuned ner"],
)
def test_no_tuning_and_no_twin_is_needed_by_two_shards(tmp_path, text, groups):
    study = study_of(tmp_path, text)
    track = open_track(study, Workspace(Store(tmp_path)))
    shards = [shard for shard in split_study(study, 100) if shard]
    assert len(shards) == groups
    assert sum(map(len, shards)) == len(set().union(*shards)) == len(study.cells)
    assert all(cell.clean_twin in shard for shard in shards for cell in shard)
    tunings = [track.tuning_left(list(shard)) for shard in shards]
    assert sum(map(len, tunings)) == len(track.tuning_left(study.cells))


@pytest.mark.parametrize("total", [2, 3, 8])
def test_the_quick_study_splits_evenly(tmp_path, total):
    study = load_study("quick")
    track = open_track(study, Workspace(Store(tmp_path)))
    costs = [Workload(track, list(shard), []).seconds for shard in split_study(study, total)]
    assert max(costs) < 1.05 * min(costs)


def test_shards_beyond_the_work_are_empty(tmp_path):
    study = study_of(tmp_path, TINY)
    sizes = [len(cells_of_shard(study, Shard(number, 10**12))) for number in (1, 2, 3, 10**12)]
    assert sizes == [3, 3, 0, 0]


def test_a_lone_shard_ranks_nothing_and_a_report_without_the_other_fails(bench):
    """The other shard holds an arm that no check needs, with one model."""
    bench.write_study(TINY.replace(', "xgboost"', "") + 'arms = [{ params = "default" }]')
    shard = bench.run("--robustness-shard=1/2", "--report-ranking")
    assert shard.ret == 0
    shard.stdout.fnmatch_lines(["No verdict: 3 cells are in other shards.*"])
    shard.stdout.no_fnmatch_line("*mean rank*")
    report = bench.run("--robustness-report-only")
    assert report.ret == 1
    report.stdout.fnmatch_lines(["Note: 3 cells missing:*"])
