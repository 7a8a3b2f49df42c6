"""A user's dataset with real noise: its votes, its text, checks, and who may see the truth."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification

import robustness
from robustness.errors import InputError
from robustness.learning.aided.checker import Checker
from robustness.learning.aided.dawid_skene import likely_classes
from robustness.learning.examples import MISSING
from robustness.learning.features import Features
from robustness.learning.learners.estimator import LinearInputs
from robustness.store.store import Store
from robustness.study.loading import load_study, parse_study
from robustness.tabular import versions
from robustness.tabular.cells import run_cell
from robustness.tabular.majority import majority_vote
from robustness.tabular.track import TabularTrack
from robustness.track import Workspace

ROWS = 300


def crowd():
    """Three classes. `given` is the majority of one good annotator and two who guess alike."""
    X, truth = make_classification(
        ROWS,
        4,
        n_informative=4,
        n_redundant=0,
        n_classes=3,
        n_clusters_per_class=1,
        class_sep=2,
        random_state=0,
    )
    rng = np.random.default_rng(0)
    lazy = np.where(rng.random(ROWS) < 0.4, 0, truth)
    votes = {"vote_0": truth, "vote_1": lazy, "vote_2": lazy}
    return pd.DataFrame(X, columns=list("abcd")).assign(truth=truth, given=lazy, **votes)


def open_track(folder, table, dataset=(), **settings):
    folder.mkdir(exist_ok=True)
    table.to_csv(folder / "table.csv", index=False)
    entry = {"name": "mine", "file": "table.csv", "target": "truth", "noisy_labels": ["given"]}
    entry |= {"vote_columns": ["vote_*"], **dict(dataset)}
    tuning = {"labels": "real", "per_seed": True, "candidates": 3, "trees": 10}
    base = {"datasets": [entry], "models": ["lightgbm"], "noise": [], "seeds": [1], "trees": 10}
    study = parse_study(base | {"tuning": tuning} | settings, folder / "study.toml")
    return TabularTrack(study, Workspace(Store(folder / "store")))


def run(track, noise="real"):
    """The records by mitigation."""
    records = {}
    for cell in (cell for cell in track.study.cells if cell.noise == noise):
        split = track.split(cell)
        given = split, track.noisy_labels(cell, split), track.tuned_config(cell)
        records[cell.mitigation] = run_cell(track, cell, *given)
    return records


def with_other_truth(table):
    return table.assign(truth=np.random.default_rng(1).permutation(table["truth"]))


def only_real(*mitigations):
    names = [each["name"] if isinstance(each, dict) else each for each in mitigations]
    return {"mitigations": list(mitigations), "arms": [{"noise": ["real"], "mitigations": names}]}


@pytest.mark.parametrize(("labels", "is_blind"), [("real", True), ("noisy", False)])
def test_tuning_on_real_labels_is_the_same_whatever_the_truth_is(tmp_path, labels, is_blind):
    # A draw for each dataset is seeded by its checksum, which any other file changes.
    tuning = load_study("real-world").tuning.model_dump(exclude_unset=True) | {"draw": "shared"}
    assert tuning["labels"] == "real"
    found = []
    for name, table in {"a": crowd(), "b": with_other_truth(crowd())}.items():
        settings = {"tuning": tuning | {"labels": labels, "trees": 5}, "seeds": [1, 2]}
        track = open_track(tmp_path / name, table, **settings)
        configs = map(track.tuned_config, track.study.cells)
        found.append([(each.params, each.validation_score) for each in configs])
    assert len(found[0]) == 8
    assert (found[0] == found[1]) == is_blind


def test_no_ordinary_mitigation_of_the_study_sees_the_truth(tmp_path):
    shipped = load_study("real-world").mitigations_by_name
    names = [name for name, each in shipped.items() if not each.checks]
    ordinary = [name for name in names if not shipped[name].extra]
    assert len(ordinary) >= 10
    entries = [shipped[name].model_dump(by_alias=True, exclude_unset=True) for name in names]
    told = ["reweight", {"name": "asks", "base": "check_random", "checks": 20}]
    found = []
    for folder, table in {"a": crowd(), "b": with_other_truth(crowd())}.items():
        track = open_track(tmp_path / folder, table, **only_real(*entries, *told))
        fits = {name: each.fits[-1] for name, each in run(track).items()}
        read = track.workspace.store.read_fit
        found.append({name: read(fit).arrays["test_confidence"] for name, fit in fits.items()})
    moved = {name for name in found[0] if not np.array_equal(found[0][name], found[1][name])}
    assert moved == {"reweight", "asks"}


def test_recipes_with_votes_are_marked_and_run_only_where_the_votes_were_cast(tmp_path):
    ours = {"name": "ours", "base": "auto", "votes": True}
    table = crowd().assign(vote_2=lambda table: table["truth"])
    track = open_track(tmp_path, table, mitigations=["dawid_skene", "crowdlab", ours], trees=30)
    records = run(track)
    assert {cell.noise for cell in track.study.cells if cell.mitigation != "none"} == {"real"}
    plain = records.pop("none")
    assert plain.details.extra == ()
    for record in records.values():
        assert record.details.extra == ("votes",)
        assert record.score > plain.score + 0.05
    unvoted = open_track(tmp_path, table, {"vote_columns": []}, mitigations=["dawid_skene"])
    assert {cell.mitigation for cell in unvoted.study.cells} == {"none"}


def test_votes_are_the_same_in_columns_in_a_wide_file_and_in_a_long_one(tmp_path):
    table = crowd()
    wide = table.filter(like="vote_").rename_axis("row")
    wide.to_csv(tmp_path / "wide.csv")
    wide.melt(var_name="annotator", value_name="label", ignore_index=False).to_csv(
        tmp_path / "long.csv"
    )
    datasets = [open_track(tmp_path, table).dataset("mine")]
    assert list(datasets[0].table.features) == list("abcd")
    for file in ("wide.csv", "long.csv"):
        entry = {"votes": file, "vote_columns": [], "noisy_labels": []}
        track = open_track(tmp_path, table.drop(columns=[*wide, "given"]), entry)
        datasets.append(track.dataset("mine"))
        assert np.array_equal(datasets[-1].real_labels("majority"), table["given"])
    assert all(np.array_equal(each.votes, wide) for each in datasets)


def test_other_votes_in_the_same_file_are_another_dataset(tmp_path):
    keys = []
    for vote in (0, 1):
        (tmp_path / "votes.csv").write_text(f"row,annotator,label\n0,x,{vote}\n")
        keys.append(open_track(tmp_path, crowd(), {"votes": "votes.csv"}).study.cells[1].key)
    assert keys[0] != keys[1]


def test_a_majority_draws_only_among_tied_votes():
    votes = pd.DataFrame([["a", "b", "b"], [None] * 3, *[["a", "c", None]] * 40])
    labels = majority_vote(votes)
    assert (labels[0], pd.isna(labels[1]), set(labels[2:])) == ("b", True, {"a", "c"})


def test_dawid_skene_overrules_a_majority_of_guessers():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=2000)
    accuracies = [0.9, 0.9, 0.9, 0, 0, 0, 0, 0]
    votes = np.column_stack(
        [np.where(rng.random(2000) < a, truth, rng.integers(3, size=2000)) for a in accuracies]
    )
    votes[0] = MISSING
    most = (votes[:, :, None] == np.arange(3)).sum(axis=1).argmax(axis=1)
    shares = likely_classes(votes, truth, 3)
    assert (most == truth).mean() < 0.92 < 0.97 < (shares.argmax(axis=1) == truth).mean()
    assert shares[0, truth[0]] == 1


@pytest.mark.parametrize("base", ["check_random", "check_suspects", "check_telling"])
def test_a_budget_is_spent_whole_on_the_rows_that_a_diagnosis_names(tmp_path, monkeypatch, base):
    asked, ask = [], Checker.__call__
    monkeypatch.setattr(
        Checker, "__call__", lambda self, rows: asked.append(rows) or ask(self, rows)
    )
    track = open_track(tmp_path, crowd(), **only_real({"name": "asks", "base": base, "checks": 40}))
    assert run(track)["asks"].details.extra == ("checks",)
    assert len(set(np.concatenate(asked))) == 40
    cell = track.study.cells[1]
    split, checked = track.split(cell), np.full(180, np.nan)
    X, y = split.train.features.X, track.noisy_labels(cell, split).train
    checked[asked[0]] = split.train.labels[asked[0]]
    found = robustness.diagnose(X.reset_index(drop=True), y, checked=checked, seed=1)
    suspects = found.suspects.query("not checked").index[:10]
    assert (set(asked[1]) == set(suspects)) == (base == "check_suspects")
    assert (set(asked[1]) == set(found.to_check(10))) == (base == "check_telling")


def test_no_more_rows_are_checked_than_the_budget_allows():
    check = Checker(np.arange(10, 20), budget=3)
    assert (list(check([4, 5])), list(check([5, 6])), list(check([]))) == ([14, 15], [15, 16], [])
    with pytest.raises(InputError, match="checks 4 rows, and `checks` is 3"):
        check([7])


def test_text_is_learnt_from_the_training_rows_alone(tmp_path):
    table = crowd()
    words = np.array(["apple", "brick", "cloud"])[table["truth"]]
    table["note"] = [f"a {word} n{row} n{row}x{row // 2}" for row, word in enumerate(words)]
    bayes = {"name": "bayes", "import": "sklearn.naive_bayes:BernoulliNB", "input": "linear"}
    entry = {"read": {"text": ["note"], "drop": ["b", "c", "d"]}}
    track = open_track(
        tmp_path / "a", table, entry, models=["lightgbm", "logistic_regression", bayes]
    )
    for cell in (cell for cell in track.study.cells if cell.noise == "clean"):
        split = track.split(cell)
        given = split, track.noisy_labels(cell, split), track.tuned_config(cell)
        assert run_cell(track, cell, *given).score > 0.95
    table.loc[split.rows.test, "note"] += " zebra"
    other = open_track(tmp_path / "b", table, entry).split(cell)
    assert np.array_equal(other.train.features.values, split.train.features.values)
    # Rows under a known index are recalled only if they are the known rows.
    changed = split.test.features.X.assign(note=split.test.features.X["note"].array[::-1])
    again = Features(changed, split.test.features.encoding).values
    assert np.allclose(again[::-1, 1:], split.test.features.values[:, 1:])


def test_a_change_to_the_reading_of_text_leaves_the_datasets_without_any(tmp_path, monkeypatch):
    study = parse_study({"reference": "real-world"}, tmp_path / "study.toml")
    monkeypatch.setattr(versions, "_TEXT_VERSION", 99)
    track = TabularTrack(study, Workspace(Store(tmp_path)))
    lacking = [cell for cell in study.cells if not track.stored(cell)]
    texts = [
        "agnews-crowd",
        "hausa-news",
        "trec-rules",
        "semeval-llm",
        "medical-cause",
        "amazon-isbook",
    ]
    assert lacking == [cell for cell in study.cells if cell.dataset in texts]


def test_a_cap_keeps_each_row_with_its_own_labels_and_votes(tmp_path):
    table = crowd()
    dataset = open_track(tmp_path, table, {"max_rows": 100}).dataset("mine")
    kept = table.loc[dataset.table.labels.index]
    assert len(kept) == 100 < kept.index.max()
    assert np.array_equal(dataset.votes, kept.filter(like="vote_"))
    assert np.array_equal(dataset.real_labels("given"), kept["given"])


@pytest.mark.parametrize(
    ("dataset", "mitigation", "said"),
    [
        ({}, "check_random", r"mitigations\[0\].checks: say how many rows"),
        ({}, {"name": "x", "base": "prune", "checks": 5}, "prune checks no rows"),
        ({}, {"name": "x", "base": "prune", "votes": True}, "prune reads no votes"),
        ({}, {"name": "x", "import": "builtins:len", "checks": 5}, "unexpected keyword .*'check'"),
        ({"votes": "gone.csv"}, "prune", r"datasets\[0\].votes: there is no gone.csv"),
        ({"vote_columns": ["voet"]}, "prune", "there is no column 'voet'"),
        ({"noisy_labels": [], "vote_columns": []}, "prune", "give `noisy_labels` or `votes`"),
    ],
)
def test_a_wrong_entry_is_refused_before_training(tmp_path, dataset, mitigation, said):
    def prepare():
        track = open_track(tmp_path, crowd(), dataset, mitigations=[mitigation])
        track.prepare(track.study.cells)

    with pytest.raises(InputError, match=said):
        prepare()


def test_a_linear_model_gets_standardised_columns():
    rows = Features(pd.DataFrame({"size": [1e6, 3e6, np.nan], "kind": ["a", "b", "a"]}))
    given = LinearInputs(rows)(rows)
    assert given[:, 0] == pytest.approx([-(1.5**0.5), 1.5**0.5, 0])
    assert given.std(axis=0) == pytest.approx([1, 1, 1])
