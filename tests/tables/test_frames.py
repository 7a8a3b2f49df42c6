"""A schema fitted to a frame of features, with no file and no label."""

import datetime
import decimal
import pickle
import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from robustness.tables.schema import fit_schema
from tests.tables.samples import ROWS, cycle

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

NAN, DAY = np.nan, 86_400
NUMBERS = {
    "constant": (cycle(7), [7, 7]),
    "counter": (range(ROWS), [0, 1]),
    "unsigned": (np.arange(ROWS, dtype=np.uint64), [0, 1]),
    "infinite": (np.float16(cycle(0.5, np.inf)), [0.5, NAN]),
    "nullable": (pd.array(cycle(1, None), "Int64"), [1, NAN]),
    "arrow": (pd.array(cycle(1.5, None), "double[pyarrow]"), [1.5, NAN]),
    "sparse": (pd.arrays.SparseArray(cycle(0, 2.5), fill_value=0), [0, 2.5]),
    "objects": (np.array(cycle(1, pd.NA, 2.5), object), [1, NAN]),
    "mixed": (np.array(cycle(1.125, "2,5", np.float64(3)), object), [1.125, 2.5]),
    "decimals": (cycle(decimal.Decimal("1.10"), None), [1.1, NAN]),
    "written": (cycle("$1,200.50", "$3"), [1200.5, 3]),
    "naive": (pd.to_datetime(cycle("1970-01-02", None)), [DAY, NAN]),
    "zoned": (pd.DatetimeIndex(cycle("1970-01-02", None), tz="Etc/GMT-1"), [DAY - 3600, NAN]),
    "dates": (cycle(datetime.date(1970, 1, 2), None), [DAY, NAN]),
    "arrow dates": (pd.array(cycle(1, None), pd.ArrowDtype(pa.date32())), [DAY, NAN]),
    "times": (cycle(datetime.time(0, 1), None), [60, NAN]),
    "months": (pd.PeriodIndex(cycle("1970-02", None), freq="M"), [31 * DAY, NAN]),
    "waits": (pd.to_timedelta(cycle(2, None), "D"), [2 * DAY, NAN]),
    "iso": (cycle("1970-01-02", ""), [DAY, NAN]),
    "british": (cycle("02/01/1970", "13/01/1970"), [DAY, 12 * DAY]),
    "doubtful": (cycle("01/02/1970", "01/03/1970"), [DAY, 2 * DAY]),
}
CATEGORIES = {
    "bools": (cycle(True, False), ["true", "false"]),
    "gappy bools": (cycle(True, None), ["true", NAN]),
    "words": (cycle("None", None, "b"), ["None", NAN]),
    "arrow words": (pd.array(cycle("a", None), "string[pyarrow]"), ["a", NAN]),
    "anything": (np.array(cycle(1, "a", True), object), ["1", "a"]),
    "declared": (pd.Categorical(cycle(2, 1)), ["2", "1"]),
    "bins": (pd.cut(cycle(1, 3), [0, 2, 4]), ["(0, 2]", "(2, 4]"]),
}
TEXTS = {
    "review": [f"Arrived after {i} days" for i in range(ROWS)],
    "chinese": [f"这个产品{i}很好" for i in range(ROWS)],
}
LEFT_OUT = {
    "id": np.arange(ROWS),
    "code": [f"C-{i:04}" for i in range(ROWS)],
    "uuid": [uuid.UUID(int=i) for i in range(ROWS)],
    "lists": cycle([1], [2, 3]),
    "nothing": cycle(None),
}


@pytest.fixture(scope="module")
def frame():
    known = {name: cells for name, (cells, _) in (NUMBERS | CATEGORIES).items()}
    return pd.DataFrame(known | TEXTS | LEFT_OUT).set_axis(cycle(5, 5, 2))


def test_every_type_becomes_numbers_categories_or_text(frame):
    schema = pickle.loads(pickle.dumps(fit_schema(frame)))
    typed = schema.apply(frame)
    kinds = {"float64": NUMBERS, "category": CATEGORIES, "string": TEXTS}
    assert typed.dtypes.astype(str).to_dict() == {n: k for k in kinds for n in kinds[k]}
    assert typed.index.equals(frame.index)
    for name, (_, first) in (NUMBERS | CATEGORIES).items():
        np.testing.assert_equal(typed[name].tolist()[:2], first, name)
    assert typed["review"].tolist() == TEXTS["review"]
    assert list(schema.dropped) == list(LEFT_OUT)
    [warning] = schema.warnings
    assert "'doubtful'" in warning
    for place in range(3):
        pd.testing.assert_frame_equal(schema.apply(frame.iloc[place]), typed.iloc[[place]])
    pd.testing.assert_frame_equal(schema.apply(typed), typed)


@pytest.mark.parametrize("rows", [0, 1, 2])
def test_a_small_frame_is_never_refused(frame, rows):
    typed = fit_schema(frame[:rows]).apply(frame[:rows])
    assert len(typed) == rows
    assert set(typed.dtypes.astype(str)) <= {"float64", "category", "string"}


@pytest.mark.parametrize(
    "names",
    [
        [0, 1, 2],
        [2, "2", None],
        ["x", "x", "x_2"],
        ["", " ", "x.1"],
        [("a", 1), ("a", 2), ("b", 1)],
    ],
)
def test_any_names_keep_their_columns_apart(names):
    frame = pd.DataFrame([[1.5, 2, 3], [4, 5, 6]], columns=pd.Index(names))
    for rows in [frame, frame.to_numpy()]:
        typed = fit_schema(frame).apply(rows)
        assert typed.columns.is_unique
        np.testing.assert_equal(typed.to_numpy(), frame.to_numpy())


def test_the_result_is_the_callers_to_change():
    frame = pd.DataFrame({"x": [1.0, 2.0], "day": pd.to_datetime([1, 2]), "n": [1, 2]})
    typed = fit_schema(frame).apply(frame)
    typed.iloc[0] = 9
    assert frame["x"][0] == 1
