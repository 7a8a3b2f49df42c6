"""A trained model predicts the same for a row, whatever holds it."""

import pickle

import numpy as np
import pandas as pd
import pyarrow.csv
import pyarrow.parquet
import pytest
from sklearn.datasets import load_iris

import robustness
from tests.tables.samples import LABELS, ROWS, with_columns
from tests.tables.test_new_rows import STORED, TYPED, options_for


def random_table(kinds, seed):
    """Some awkward columns, with their cells drawn anew and labels that depend on each."""
    rng = np.random.default_rng(seed)
    names = rng.choice([name for name in kinds if name != "remark"], 8, replace=False)
    chosen = {str(name): kinds[name] for name in names}
    places = {name: rng.integers(0, ROWS, 4 * ROWS) for name in chosen}
    frame = pd.DataFrame({name: pd.Series(kinds[name][0]).array[places[name]] for name in chosen})
    score = sum(pd.factorize(column)[0] % 2 for _, column in frame.items())
    classes = [[3, 10], [False, True], ["no", "yes"]][seed % 3]
    frame["label"] = np.array(classes)[(score > np.median(score)).astype(int)]
    return frame, options_for(chosen)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(6))
def test_predictions_do_not_depend_on_what_holds_the_rows(tmp_path, seed):
    path = tmp_path / "table"
    frame, options = random_table([TYPED, STORED][seed % 2], seed)
    if seed % 2:
        frame.to_parquet(path)
        frames = [pd.read_parquet(path), pyarrow.parquet.read_table(path)]
    else:
        frame.to_csv(path, index=False)
        frames = [pd.read_csv(path), pd.read_csv(path, dtype=str), pyarrow.csv.read_csv(path)]
    library = ["lightgbm", "xgboost", "lightgbm"][seed % 3]
    model = pickle.loads(pickle.dumps(robustness.train(path, "label", model=library, **options)))

    expected = model.predict_proba(model.features)
    assert expected.round(6).iloc[:, 0].nunique() > 5
    for rows in [path, *frames]:
        pd.testing.assert_frame_equal(model.predict_proba(rows), expected)
    for place in range(4):
        alone = model.predict_proba(frames[0].iloc[place])
        pd.testing.assert_frame_equal(alone, expected.iloc[[place]])
    assert model.predict(path).dtype == frames[0]["label"].dtype
    assert model.predict(frames[0][:0]).empty


def test_integer_labels_come_back_as_integers(tmp_path):
    flowers = load_iris(as_frame=True).frame
    flowers.to_csv(tmp_path / "iris.csv", index=False)
    model = robustness.train(tmp_path / "iris.csv", "target", model="lightgbm")
    assert (model.predict(flowers) == flowers.target).mean() > 0.95
    assert list(model.predict_proba(flowers)) == [0, 1, 2]


def test_the_readers_warnings_are_passed_on(tmp_path):
    (tmp_path / "t.csv").write_text(with_columns(copy=LABELS), encoding="utf-8")
    with pytest.warns(UserWarning, match="gives the label away.*'copy'"):
        robustness.train(tmp_path / "t.csv", "label", model="lightgbm")


def test_a_class_that_began_of_late_is_not_taken_for_noise(tmp_path):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 2)), columns=["p", "q"])
    rows["day"] = pd.date_range("2024-01-01", periods=600)
    is_new = (rows.index >= 480) & (rows["q"] > 1)
    rows = rows[is_new | (rows["q"] <= 1)].copy()
    rows["label"] = np.select([rows["q"] > 1, rows["p"] > 0], ["new", "a"], "b")
    rows.to_csv(tmp_path / "t.csv", index=False)
    model = robustness.train(tmp_path / "t.csv", "label", mitigation="auto", time_column="day")
    assert np.mean(model.predict(rows[rows["label"] == "new"]) == "new") > 0.9


@pytest.mark.parametrize("columns", [["x"], ["x", "z"]])
def test_answers_for_a_file_with_an_empty_row_join_what_pandas_reads(tmp_path, columns):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["x", "z"])[columns]
    rows.assign(y=rows.x + np.resize([-0.5, 0.5], 200) > 0).to_csv(tmp_path / "t.csv", index=False)
    model = robustness.train(tmp_path / "t.csv", "y", mitigation="none")
    rows.loc[3] = np.nan
    lines = rows.to_csv(index=False).splitlines()
    (tmp_path / "new.csv").write_text("\n".join([*lines[:9], "", "  ", *lines[9:]]))
    with pytest.warns(UserWarning, match="no answer for 1 empty or header row, from line 5"):
        found = model.predict(tmp_path / "new.csv")
    assert found.equals(model.predict(pd.read_csv(tmp_path / "new.csv")).drop(3))
