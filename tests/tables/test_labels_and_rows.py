import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.model_selection import StratifiedKFold, train_test_split

from robustness.errors import InputError
from robustness.tables.reading import read_table
from tests.tables.samples import (
    AMOUNTS,
    BODY,
    CLEAN,
    HEADER,
    LABELS,
    ROWS,
    as_csv,
    as_xlsx,
    cycle,
    read,
    said,
    with_columns,
)


def classes(table):
    return list(table.labels.cat.categories)


@pytest.mark.parametrize(
    "labels",
    [
        ("01", "1", "1.0"),
        ("None", "Some"),
        ("EU", "NA"),
        ("Yes", "yes"),
        ("<script>", "=1+1", "a_b & c"),
    ],
)
def test_labels_stay_the_text_that_they_are(tmp_path, labels):
    assert list(read(tmp_path, with_columns(label=cycle(*labels))).labels) == cycle(*labels)


def test_padding_is_ignored_and_twins_are_pointed_out(tmp_path):
    table = read(tmp_path, with_columns(label=cycle("yes", " yes ", "Yes", "no")))
    assert classes(table) == ["Yes", "no", "yes"]
    assert "separate classes: 'Yes', 'yes'" in table.warnings[0]


def test_whole_numbers_are_the_same_labels_in_every_format(tmp_path):
    rows = [[*row[:3], label] for row, label in zip(BODY, cycle(10.0, 9.0, -1.0), strict=True)]
    for content in [as_xlsx(data=[HEADER, *rows]), pd.DataFrame(rows, columns=HEADER)]:
        assert classes(read(tmp_path, content)) == ["-1", "9", "10"]


def test_unlabelled_rows_keep_their_places(tmp_path):
    text = with_columns(label=cycle("a", "", "b", "?", "NA"))
    table = read(tmp_path, text)
    assert list(table.labels.index) == [i for i in range(ROWS) if i % 5 in (0, 2)]
    assert list(table.features["amount"]) == [AMOUNTS[i] for i in table.labels.index]
    assert "18 unlabelled rows" in table.notes[0]
    assert "--not-missing" in table.warnings[0]
    assert classes(read(tmp_path, text, not_missing="NA")) == ["NA", "a", "b"]


def test_class_order_is_declared_or_sorted_and_never_that_of_the_rows(tmp_path):
    assert classes(read(tmp_path, as_csv([HEADER, *BODY[::-1]]))) == ["bad", "café", "good"]
    declared = pd.Categorical(LABELS, ["café", "unused", "good", "bad"])
    frame = pd.DataFrame({"x": AMOUNTS, "label": declared})
    assert classes(read(tmp_path, frame)) == ["café", "good", "bad"]
    as_they_come = pa.table({"x": AMOUNTS, "label": pa.array(LABELS).dictionary_encode()})
    pq.write_table(as_they_come, tmp_path / "other")
    assert classes(read_table(tmp_path / "other", "label")) == ["bad", "café", "good"]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (AMOUNTS, "looks continuous"),
        (range(ROWS), "looks continuous"),
        ([f"name {i}x" for i in range(ROWS)], "like an id or free text"),
        (cycle("same"), "only one class"),
        (cycle(""), "no labels"),
        (["rare", *cycle("usual")[1:]], "two classes large enough"),
    ],
)
def test_targets_that_are_no_classes(tmp_path, labels, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, with_columns(label=labels))


def test_many_numbers_can_be_classes_on_request(tmp_path):
    frame = pd.DataFrame({"x": np.sin(np.arange(200)), "label": np.arange(200) % 40 + 0.5})
    with pytest.raises(InputError, match="--categorical"):
        read(tmp_path, frame)
    assert len(classes(read(tmp_path, frame, categorical="label"))) == 40


def test_a_wrong_target_lists_the_near_ones(tmp_path):
    text = with_columns(label_2=LABELS)
    with pytest.raises(InputError, match="Did you mean 'label', 'label_2'"):
        read(tmp_path, text, "lable")
    for target in ["zzz", None]:
        with pytest.raises(InputError, match="The columns are 'amount', 'count', 'city'"):
            read(tmp_path, text, target)


def test_small_classes(tmp_path):
    text = with_columns(label=list("a" * 18 + "bbbbb" + "cccc" + "ddd"))
    table = read(tmp_path, text)
    assert classes(table) == ["a", "b"]
    assert "7 rows in classes too small" in said(table)
    rest, test = train_test_split(
        table.labels, test_size=0.2, stratify=table.labels, random_state=0
    )
    parts = [test, *train_test_split(rest, test_size=0.25, stratify=rest, random_state=0)]
    parts += [
        table.labels.iloc[fold] for _, fold in StratifiedKFold(5).split(table.labels, table.labels)
    ]
    assert all(set(part) == {"a", "b"} for part in parts)

    merged = read(tmp_path, text, small_classes="merge", min_class_rows=6)
    assert dict(merged.labels.value_counts()) == {"a": 18, "(small classes)": 12}
    with pytest.raises(InputError, match="fewer than 5 rows: 'c', 'd'"):
        read(tmp_path, text, small_classes="refuse")


def test_noisy_labels(tmp_path):
    crowd = ["", "unsure", *cycle("good", "bad")[2:]]
    table = read(tmp_path, with_columns(crowd=crowd), noisy_labels=["crowd"])
    assert (list(table.labels), list(table.noisy_labels["crowd"])) == (LABELS[2:], crowd[2:])
    assert table.noisy_labels["crowd"].cat.categories.equals(table.labels.cat.categories)
    assert list(table.features) == HEADER[:3]
    assert "1 row whose 'crowd' is no class of 'label': 'unsure'" in said(table)
    with pytest.raises(InputError, match="most labels in column 'city'"):
        read(tmp_path, with_columns(), noisy_labels=["city"])


def test_duplicates(tmp_path):
    text = as_csv([*CLEAN, BODY[3], [*BODY[0][:3], "bad"]])
    table = read(tmp_path, text)
    together = [list(rows) for rows in table.labels.groupby(table.groups).groups.values()]
    assert sorted(rows for rows in together if len(rows) > 1) == [[0, 31], [3, 30]]
    assert "2 duplicate rows, with an earlier row's features (1 with another label)" in said(table)
    assert read(tmp_path, text, duplicates="keep").groups is None
    assert list(read(tmp_path, text, duplicates="drop").labels.index) == [*range(ROWS), 31]
    assert read(tmp_path, as_csv(CLEAN)).groups is None


def test_rows_that_repeat_by_nature_are_not_grouped(tmp_path):
    table = read(tmp_path, as_csv(CLEAN), drop="amount,count")
    assert table.groups is None
    assert "Too few rows differ" in said(table)


def test_group_column(tmp_path):
    patients = ["", "", *(f"p{i // 2}" for i in range(2, ROWS))]
    table = read(
        tmp_path, with_columns(patient=patients, label=cycle("a", "b")), group_column="patient"
    )
    assert list(pd.factorize(table.groups)[0]) == [0, 1, *(i // 2 + 1 for i in range(2, ROWS))]
    assert "patient" not in table.features
    with pytest.raises(InputError, match="5 groups"):
        read(tmp_path, as_csv(CLEAN), group_column="city")


@pytest.mark.parametrize(
    "hint",
    [
        [len(label) + i / 100 + (label == "café") * 5 for i, label in enumerate(LABELS)],
        [label[0] for label in LABELS],
        [f"{label}.{i:05}.wav" for i, label in enumerate(LABELS)],
        [*cycle("bad", "good")[:10], *LABELS[10:]],
    ],
    ids=["number", "category", "file name", "second labelling"],
)
def test_a_column_that_gives_the_label_away(tmp_path, hint):
    (warning,) = read(tmp_path, with_columns(hint=hint)).warnings
    assert "'hint'" in warning
    assert "away" in warning


def test_a_clean_table_needs_no_remark(tmp_path):
    assert said(read(tmp_path, as_csv(CLEAN))) == ""
