import pandas as pd
import pytest

from robustness.tables.arff import parse_arff
from robustness.tables.reading import read_table
from robustness.tables.table import Table
from tests.shared_data import DATA, needs_shared_data


@needs_shared_data
@pytest.mark.parametrize("path", sorted(DATA.glob("tabular/*.parquet")), ids=lambda path: path.stem)
def test_a_csv_loses_no_real_feature(tmp_path, path):
    frame = pd.read_parquet(path)
    frame = frame.iloc[:: len(frame) // 700]
    frame.to_csv(tmp_path / "table.csv", index=False)
    expected = Table.from_typed(frame, frame.columns[-1])
    table = read_table(tmp_path / "table.csv", frame.columns[-1])
    assert list(table.features) == list(expected.features)
    assert list(table.labels) == list(expected.labels)
    for name, column in table.features.items():
        # A CSV cannot say that a column of numbers is nominal.
        truth = expected.features[name].astype(object).astype(column.dtype)
        pd.testing.assert_series_equal(column, truth.reset_index(drop=True), check_exact=True)
    assert table.warnings == ()


@needs_shared_data
@pytest.mark.parametrize("name", ["credit-g", "kr-vs-kp", "sick"])
def test_arff_equals_parquet(name):
    frame = pd.read_parquet(DATA / "tabular" / f"{name}.parquet")
    expected = Table.from_typed(frame, frame.columns[-1])
    with (DATA / "arff" / f"{name}.arff").open() as lines:
        assert Table.from_typed(parse_arff(lines), frame.columns[-1]).checksum == expected.checksum
    table = read_table(DATA / "arff" / f"{name}.arff", frame.columns[-1])
    assert table.checksum == expected.checksum
    assert table.labels.cat.categories.equals(expected.labels.cat.categories)


@needs_shared_data
def test_music_genre():
    path = DATA / "real-noise" / "music-genre.parquet"
    table = read_table(path, "label_true", noisy_labels=["label_majority", "label_one_annotator"])
    assert table.features.shape == (700, 124)
    assert (table.noisy_labels["label_majority"] != table.labels).mean() == pytest.approx(
        0.293, abs=5e-4
    )
    warnings = " ".join(read_table(path, "label_majority").warnings)
    assert all(name in warnings for name in ["'clip'", "'label_true'", "'label_one_annotator'"])


def test_arff_dates_integers_and_sparse_rows():
    text = """% A comment
@RELATION\tr
@attribute 'a day' date "yyyy-MM-dd"
@attribute\tn\tINTEGER
@attribute class {true,false}
@data
2024-01-31,1.5,false
{0 2024-02-01}
"""
    frame = parse_arff(text.splitlines())
    assert frame.to_numpy().tolist() == [["2024-01-31", 1.5, "false"], ["2024-02-01", 0.0, "true"]]
