"""The shipped results of the study `real-world`, and the page that is made from them."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import spearmanr

import robustness
from robustness.analysis.advice import recommend
from robustness.analysis.study import Analysis
from robustness.analysis.verdicts import Verdict
from robustness.store.long_table import long_table
from robustness.store.reference import read_pack
from robustness.store.store import Store
from robustness.study.inheritance import references
from robustness.study.loading import load_study, parse_study
from robustness.tabular.cells import run_cell
from robustness.tabular.reference import Reference
from robustness.tabular.track import TabularTrack
from robustness.track import Workspace
from tests.shared_data import DATA, needs_shared_data

PAGE = Path(__file__).parents[1] / "docs" / "real-world.md"
RIDGE = {"name": "ridge", "import": "sklearn.linear_model:RidgeClassifier", "input": "linear"}


def track_of(folder, **settings):
    study = parse_study({"reference": "real-world", **settings}, folder / "mine.toml")
    return TabularTrack(study, Workspace(Store(folder), DATA))


def leaves_of(value, path=()):
    """Each plain value of a JSON document, with the keys that lead to it."""
    if not isinstance(value, dict | list):
        yield path, value
        return
    for key, each in value.items() if isinstance(value, dict) else enumerate(value):
        yield from leaves_of(each, (*path, key))


def test_no_row_text_or_label_ships():
    folder = references()["real-world"]
    names = {f"results/{name}.npz" for name in load_study("real-world").datasets_by_name}
    files = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    assert (len(names), files) == (13, {"tuned.json", *names})
    packs = [read_pack(folder / name) for name in names]
    assert not any(pack.moves for pack in packs)
    documents = [record.to_json() for pack in packs for record in pack.records.values()]
    documents += json.loads((folder / "tuned.json").read_text())["configs"].values()
    leaves = {
        leaf for document in documents for leaf in leaves_of(json.loads(json.dumps(document)))
    }
    # So nothing has a value for each row, and the only prose counts rows or names a column.
    listed = {path[-2] for path, _ in leaves if isinstance(path[-1], int)}
    assert listed == {"fits", "notes", "extra"} | listed & {"unused"}
    prose = {(path, text) for path, text in leaves if isinstance(text, str) and " " in text}
    sentences = {text for path, text in prose if path[-1] != "machine" and "undefined" not in path}
    usual = r"Found [\d,]+ duplicate rows|Columns dropped|Left out \d+ rows|A random [\d,]+ of"
    assert [text for text in sentences if not re.match(usual, text)] == []
    assert set(re.findall(r"'(\w+)'", " ".join(sentences))) == {"clip", "FTR15"}


def test_the_leaderboard_needs_no_data_and_no_training(bench):
    bench.write_study(
        'reference = "real-world"\ndatasets = ["jira-defects", "trec-rules", "leaves"]'
    )
    result = bench.run("-m", "real")
    assert (result.ret, bench.fits()) == (0, {})
    assert "corrected" not in result.stdout.str()
    board = pd.read_csv(bench.reports / "leaderboard.csv").query("noise == 'real'")
    assert board["model"].nunique() == 4
    assert board["mitigation"].nunique() > 10


@pytest.mark.parametrize(
    "added", [{"models": [RIDGE]}, {"mitigations": [{"name": "mine", "import": "builtins:len"}]}]
)
def test_only_new_recipes_are_left_to_train(tmp_path, added):
    track = track_of(tmp_path, datasets=["wilms", "trec-rules"], **added)
    cells = track.study.cells
    new = [cell for cell in cells if cell.model == "ridge" or cell.mitigation == "mine"]
    assert [cell for cell in cells if not track.stored(cell)] == new != []
    assert not track.tuning_left(cells)


@needs_shared_data
def test_a_new_model_meets_the_stored_splits_and_labels_of_a_text(tmp_path):
    track = track_of(tmp_path, datasets=["medical-cause"], models=[RIDGE], seeds=[43], arms=[])
    drawn = {}
    for cell in (cell for cell in track.study.cells if cell.model in ("ridge", "lightgbm")):
        split = track.split(cell)
        given = split, track.noisy_labels(cell, split), track.tuned_config(cell)
        record = run_cell(track, cell, *given)
        drawn.setdefault(cell.model, []).append((record.split, record.flips))
    assert drawn["ridge"] == drawn["lightgbm"]


def test_a_weak_way_to_check_is_not_recommended_for_its_steady_lead():
    study = parse_study({"reference": "real-world"}, Path("mine.toml"))
    analysis = Analysis(study, long_table(study.cells, Reference(study).records))
    [board] = (each for each in analysis.leaderboards if each.extra == ("checks",))
    worst = board.entries[-1].recipe
    leads = (lead for each in analysis.leaderboards for lead in each.leads)
    passed = next(lead for lead in leads if lead.verdict is Verdict.RANKED)
    steady = replace(board.lead(worst, worst.plain), p=passed.p, checks=passed.checks)
    board = replace(board, leads=[steady])
    assert board.lead(worst, worst.plain).verdict is Verdict.RANKED
    assert recommend(board) is None


def test_the_page_gives_what_a_plain_script_finds():
    cells = robustness.load("real-world").query("params == 'tuned'")
    page, real = PAGE.read_text(encoding="utf-8"), cells.query("noise == 'real'")
    lost = real.groupby("mitigation")["degradation"].mean()
    assert f"| Lost to real noise | {lost['none']:+.3f} " in page
    assert f"| auto | 4 | {lost['none'] - lost['auto']:+.3f} " in page
    one = cells.query("model == 'lightgbm' and noise != 'clean'")
    one = one.pivot(index=["dataset", "noise", "seed"], columns="mitigation", values="score")
    one, found = one.dropna(axis=1).sort_index(), []
    for dataset, _, seed in one.query("noise == 'real'").index:
        twin = one.loc[dataset, "same_rate"].drop(seed).mean().round(10)
        found.append(spearmanr(twin, one.loc[dataset, "real", seed].round(10)).statistic)
    assert re.search(rf"\| same_rate \| \**\+{sum(found) / len(found):.3f} ", page)
