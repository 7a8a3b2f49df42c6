"""Reading votes, wide and long."""

import numpy as np
import pandas as pd
import pytest

from robustness import corrupt
from robustness.diagnosis.ballots import read_votes
from robustness.diagnosis.evidence import Sources, read_evidence
from robustness.errors import InputError
from robustness.tables.options import ReadOptions
from robustness.tables.raw import Raw
from robustness.tables.remarks import Remarks
from tests.diagnosis.samples import CLASSES, blobs, table_of

VOTES = {"ann": {0: "None", 3: "01", 4: "true"}, "bob": {0: "=1+1", 4: "true"}}


@pytest.fixture
def read(table, tmp_path):
    def read(content):
        (tmp_path / "votes.csv").write_bytes(content.encode())
        ballots = read_votes(
            tmp_path / "votes.csv", table, Raw({}, np.arange(13)), remarks := Remarks()
        )
        rows = table.labels.index
        return {
            name: {row: CLASSES[code] for row, code in zip(rows, votes, strict=True) if code >= 0}
            for name, votes in ballots.items()
        }, remarks.warnings

    return read


@pytest.mark.parametrize(
    "content",
    [
        "row,ann,bob\n0,None,=1+1\n3,01,\n4,true,true\n",
        "Ticket,label,ann,bob\n004,true,true,true\n000,01,None,=1+1\n003,None,01,-1\n",
        ",row,ann,bob\n0,0,None,=1+1\n1,3,01,NA\n2,4,true,true\n",
        "ann,bob\nNone,=1+1\nNA,NA\nNA,NA\n01,NA\ntrue,true\n" + "NA,NA\n" * 8,
        "row,annotator,label\n4,bob,true\n0,ann,None\n0,bob,=1+1\n3,ann,01\n4,ann,true\n",
        "row,label,rater,vote\n4,true,bob,true\n0,01,ann,None\n0,01,bob,=1+1\n3,None,ann,01\n"
        "4,true,ann,true\n",
        "\ufeffWorkerId;Ticket;Answer;Seconds\r\nann;0;None;3\r\nann;3;1;8\r\nann;4;TRUE;2\r\n"
        "bob;0;'=1+1;4\r\nbob;4;TRUE;9\r\nbob;4;TRUE;1\r\nbob;5;;1\r\n",
    ],
)
def test_every_form_gives_the_same_votes(read, content):
    assert read(content) == (VOTES, [])


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("row,ann,bob\n0,None,=1+1\n3,01,Nome\n4,true,true\n", "1 vote for what is no class"),
        ("row,ann,bob\n0,None,=1+1\n2,01,01\n3,01,\n4,true,true\n", "1 line about rows"),
        (
            "row,ann,bob,why\n0,None,=1+1,odd\n3,01,,\n4,true,true,\n",
            "no class of the table: 'why'",
        ),
        (
            "row,rater,category\n0,ann,01\n4,bob,true\n0,ann,None\n0,bob,=1+1\n3,ann,01\n4,ann,true\n",
            "changed on a later line; the first is line 2",
        ),
    ],
)
def test_what_is_left_out_is_named(read, content, warning):
    votes, [said] = read(content)
    assert votes == VOTES
    assert warning in said


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("task,worker,label\n0,ann,01\n1,ann,01\n", "'row' or 'Ticket' must say which row"),
        ("ann,bob\n01,01\n01,true\n", "must say which row"),
        ("row,who,what\n0,ann,01\n0,bob,01\n", "name the columns 'annotator' and 'label'"),
        ("row,rater,label,choice\n0,ann,01,None\n1,ann,=1+1,01\n", "any of 'label'.*'choice'"),
        ("row,rater,label,vote\n0,ann,true,None\n1,ann,true,01\n", "any of 'label'.*'vote'"),
        ("row,ann\n1,01\n13,01\n", "no row 13.*count from 0 to 12"),
        ("row,ann\n0,cat\n1,dog\n", "votes must be the table's labels"),
        ("Ticket,ann\nA1,01\nA2,01\n", "nothing in 'Ticket' names a row"),
        ("row,annotator,label\n0,ann,01\n1,,01\n", "line 3: this vote has nothing in 'annotator'"),
    ],
)
def test_a_file_that_cannot_be_matched_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("seed", range(5))
def test_votes_on_other_rows_are_noticed(tmp_path, seed):
    frame, truth = blobs([150, 50], apart=1, seed=seed)
    table, path, rng = table_of(frame, truth), tmp_path / "votes.csv", np.random.default_rng(seed)
    votes = pd.DataFrame(np.array(["a", "b"])[truth[:, None] ^ (rng.random((200, 3)) < 0.25)])
    votes = votes.add_prefix("person ")

    def warnings_of(frame, **how):
        frame.to_csv(path, **how)
        read_votes(path, table, Raw({}, np.arange(200)), remarks := Remarks())
        return remarks.warnings

    shuffled = votes.sample(frac=1, random_state=seed)
    assert warnings_of(votes) == warnings_of(shuffled, index_label="row") == []
    with pytest.raises(InputError, match=r"no more than by chance.*must say which row"):
        warnings_of(shuffled)
    assert "by chance" in warnings_of(shuffled.reset_index(drop=True), index_label="row")[0]


FRAME, TRUTH = blobs([100, 100], apart=1)
TABLE = FRAME.assign(
    id=[f"T{row}" for row in range(200)], flag=(FRAME["w"] > 0).astype(int), label=TRUTH
)
ANN, BOB = (corrupt(TRUTH, "symmetric", 0.2, seed=seed) for seed in (1, 2))


@pytest.fixture
def evidence_of(tmp_path):
    def read(table, votes, index=False, **options):
        table.to_csv(tmp_path / "t.csv", index=False)
        votes.to_csv(path := tmp_path / "votes.csv", index=index)
        return read_evidence(Sources(tmp_path / "t.csv", "label", ReadOptions(**options), (), path))

    return read


def said(evidence):
    return " ".join(evidence.table.warnings)


def test_a_column_that_is_a_feature_and_an_annotator_gets_a_warning(evidence_of):
    table = TABLE.assign(ann=ANN, bob=BOB)
    long = table.melt("id", ["ann", "bob"], "annotator", "vote")
    assert "both hold 'ann'" in said(evidence_of(table, long))
    assert "both hold" not in said(evidence_of(table, long, drop=["ann", "bob"]))
    assert "both hold 'flag'" in said(evidence_of(TABLE, TABLE.assign(ann=ANN)))


def test_a_rule_may_be_named_after_the_feature_that_it_reads(evidence_of):
    fired = TABLE.loc[TABLE["flag"] == 1, ["id"]].assign(rule="flag", label=1)
    assert "both hold" not in said(evidence_of(TABLE, fired))


def test_ids_under_another_name_show_that_lines_have_moved(evidence_of):
    votes, moved = pd.DataFrame({"ticket": TABLE["id"], "ann": ANN}), [*range(170), 199]
    moved += range(170, 199)
    assert evidence_of(TABLE, votes).ballots["ann"].tolist() == ANN.tolist()
    with pytest.raises(InputError, match="'ticket' holds the table's 'id' in another order"):
        evidence_of(TABLE, votes.iloc[moved])
    saved = evidence_of(TABLE, votes.iloc[moved, 1:], index=True)
    assert "holds row numbers in another order" in said(saved)
    with pytest.raises(InputError, match="in another order"):
        evidence_of(TABLE.reset_index(), votes.iloc[moved].reset_index(drop=True), index=True)


def test_a_count_of_the_lines_is_no_id(evidence_of):
    table = TABLE.assign(id=np.random.default_rng(0).permutation(200))
    found = evidence_of(table, pd.DataFrame({"ann": ANN, "bob": BOB}), index=True)
    assert (found.ballots["ann"].tolist(), said(found)) == (ANN.tolist(), "")


@pytest.mark.parametrize("keys", [["id"], []])
@pytest.mark.parametrize("names", [[0, 1], ["ham", "spam"]])
def test_a_source_may_be_called_rule(evidence_of, names, keys):
    names = np.array(names)
    votes = TABLE[keys].assign(rule=names[ANN], llm=names[BOB])
    ballots = evidence_of(TABLE.assign(label=names[TRUTH]), votes).ballots
    assert {name: cast.tolist() for name, cast in ballots.items()} == {
        "rule": ANN.tolist(),
        "llm": BOB.tolist(),
    }


@pytest.mark.parametrize(
    "columns",
    [
        {"worker": np.arange(200) % 2, "opinion": ANN},
        {"worker": TRUTH, "label": ANN},
        {"worker_id": TRUTH, "opinion": ANN},
        {"rule": ANN, "output": ANN},
    ],
    ids=["in turns", "one for each class", "by id", "named after their votes"],
)
def test_annotators_may_be_numbered_like_the_classes(evidence_of, columns):
    assert list(evidence_of(TABLE, TABLE[["id"]].assign(**columns)).ballots) == ["0", "1"]


def test_a_column_of_lists_is_left_out(table, tmp_path):
    votes = pd.DataFrame({"row": [0, 1], "ann": ["01", "true"], "spans": [[1, 2], [3]]})
    votes.to_parquet(path := tmp_path / "votes.parquet")
    assert list(read_votes(path, table, Raw({}, np.arange(13)), Remarks())) == ["ann"]
