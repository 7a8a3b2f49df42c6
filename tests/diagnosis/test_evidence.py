"""Text, votes and rounds of checks, from the command to the model that its code trains."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import robustness
from robustness.diagnosis import diagnosis
from robustness.errors import InputError
from tests.diagnosis.samples import blobs, diagnose


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def facts_and_model(*arguments):
    printed = diagnose("t.csv", "--target", "label", *arguments)
    facts = json.loads(Path("reports/diagnosis.json").read_bytes())
    exec(facts["code"], scope := {})
    return " ".join(printed.split()), facts, scope["model"]


def test_free_text_is_evidence_and_the_printed_code_reads_it_too():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 200)
    topics = [["refund", "invoice", "charged", "card"], ["crash", "login", "error", "screen"]]
    filler = ["my", "the", "again", "please", "help", "today", "since", "monday", "why", "is"]
    texts = [" ".join([*rng.choice(filler, 6), *rng.choice(topics[each], 3)]) for each in truth]
    frame = pd.DataFrame({"message": texts, "label": robustness.corrupt(truth, "symmetric", 0.15)})
    frame.to_csv("t.csv", index=False)

    _, facts, model = facts_and_model()
    assert facts["noise_rate"] == pytest.approx(0.15, abs=0.03)
    assert "text=['message']" in facts["code"]
    assert (model.predict(frame) == truth).mean() > 0.9
    cured = robustness.train("t.csv", "label", mitigation="auto")
    assert (cured.predict(frame) == truth).mean() > 0.97
    with pytest.raises(InputError, match="no column is left to learn from"):
        robustness.train("t.csv", "label", model="lightgbm")


def test_rounds_of_checks_add_up_and_change_the_model():
    frame, truth = blobs([120, 120], apart=5)
    labels = np.where((truth == 0) & (frame["z"] > 0), 1, truth)
    frame.assign(label=labels).to_csv("t.csv", index=False)
    for name, rows in {"1.csv": np.arange(5), "2.csv": np.arange(3, 100)}.items():
        pd.DataFrame({"row": rows, "checked": truth[rows]}).to_csv(name, index=False)

    printed, facts, model = facts_and_model("--rechecked", "1.csv", "2.csv")
    last, wrong = facts["last_round"], labels != truth
    assert (facts["rechecked"]["rows"], last["rows"]) == (100, 95)
    assert last["wrong"] == wrong[5:100].sum()
    assert "What did the last round buy? Its 95 rows held" in printed
    assert last["right_after"] > last["right_before"]
    assert min(facts["to_check"]) >= 100
    corrected = pd.read_csv("reports/corrected-labels.csv")
    assert (corrected["decided_by"] == "check").tolist() == [True] * 100 + [False] * 140
    assert (corrected["corrected"] != truth)[100:].sum() < wrong[100:].sum() / 2
    assert facts["recipe"]["mitigation"] == "auto"
    assert (model.predict(frame) == truth).mean() > 0.9 > 1 - wrong.mean()
    plain = robustness.train("t.csv", "label", rechecked="2.csv")
    assert (plain.predict(frame) == truth)[3:100].mean() > 0.95


@pytest.mark.parametrize("mitigation", ["auto", "none"])
def test_votes_are_used_from_the_table_and_a_file_and_are_no_features(mitigation, monkeypatch):
    frame, truth = blobs([100, 100], apart=2)
    label, first, second, third = (
        robustness.corrupt(truth, "symmetric", rate, seed=seed)
        for seed, rate in enumerate([0.3, 0.05, 0.1, 0.4])
    )
    frame.assign(label=label, vote_1=first, vote_2=second).to_csv("t.csv", index=False)
    long = pd.DataFrame({"row": range(200), "annotator": "hasty", "label": third})
    long.to_csv("votes.csv", index=False)
    compare = diagnosis.compare_recipes

    def only_this(model, _, *arguments):
        return compare(model, [mitigation], *arguments)

    monkeypatch.setattr(diagnosis, "compare_recipes", only_this)
    printed, facts, model = facts_and_model(
        "--vote-columns=vote_*", "--votes=votes.csv", "--keep=*"
    )
    assert facts["noise_rate"] == pytest.approx(0.3, abs=0.04)
    accuracy = {each["name"]: each["accuracy"] for each in facts["annotators"]}
    assert accuracy == pytest.approx({"vote_1": 0.95, "vote_2": 0.9, "hasty": 0.6}, abs=0.05)
    assert "How reliable is each annotator? annotator votes accuracy hasty" in printed
    assert list(model.features) == list("wxyz")
    assert ("votes.csv" in facts["code"]) == (mitigation == "auto")


def test_without_features_one_vote_changes_no_label_and_two_may():
    frame, truth = blobs([300, 300, 300], apart=0)
    votes = pd.DataFrame({n: robustness.corrupt(truth, "symmetric", 0.3, seed=n) for n in range(3)})
    assert (robustness.diagnose(frame, truth, votes=votes[[0]]).labels == truth).all()
    y = robustness.corrupt(truth, "symmetric", 0.3, seed=3)
    assert (robustness.diagnose(frame, y, votes=votes).labels != truth).mean() < 0.2


def test_annotators_whom_nothing_bears_out_get_no_accuracy():
    frame, truth = blobs([200, 200], apart=0)
    votes = pd.DataFrame({n: np.where(np.arange(400) % 2 == n, truth, -1) for n in range(2)})
    found = robustness.diagnose(frame, truth, votes=votes)
    assert found.certainty == "no signal"
    assert found.annotators["accuracy"].isna().all()
    assert "How reliable" not in repr(found)


def test_votes_that_are_also_in_x_get_a_warning():
    frame, truth = blobs([100, 100], apart=2)
    frame["ann"] = robustness.corrupt(truth, "symmetric", 0.3)
    with pytest.warns(UserWarning, match="X and votes both hold 'ann'"):
        robustness.diagnose(frame, truth, votes=frame[["ann"]].astype("Int64"))
    frame.columns = pd.MultiIndex.from_product([frame.columns, ["mean"]])
    assert robustness.diagnose(frame, truth, votes=truth[:, None]).noise_rate < 0.2


def test_long_names_of_classes_stay_apart_in_the_terminal():
    frame, truth = blobs([60, 60], apart=5)
    names = np.array([f"Customer support / Billing / {end}" for end in ("Refund", "Invoice")])
    frame.assign(label=names[truth]).to_csv("t.csv", index=False)
    printed = diagnose("t.csv", "--target", "label")
    assert "/ Refund" in printed
    assert "/ Invoice" in printed
