import datetime
import decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robustness.errors import InputError
from robustness.tables.numbers import parse_numbers
from tests.tables.samples import (
    AMOUNTS,
    BODY,
    COUNTS,
    HEADER,
    LABELS,
    ROWS,
    as_csv,
    as_xlsx,
    assert_is_sample,
    cycle,
    read,
    said,
    with_columns,
)

GERMAN = str.maketrans(",.", ".,")
SPELLINGS = {
    "exponent": lambda x: f"{x:.6e}",
    "decimal comma": lambda x: str(x).replace(".", ","),
    "thousands commas": lambda x: f"{x:,}",
    "thousands points": lambda x: f"{x:,}".translate(GERMAN),
    "thousands spaces": lambda x: f"{x:,}".replace(",", "\xa0").replace(".", ","),
    "apostrophes": lambda x: f"{x:,}".replace(",", "'"),
    "minus sign": lambda x: str(x).replace("-", "\u2212"),
    "brackets": lambda x: f"({-x})" if x < 0 else str(x),
    "trailing minus": lambda x: f"{-x}-" if x < 0 else str(x),
    "currency": lambda x: f"{'-' * (x < 0)}${abs(x):,}",
    "unit": lambda x: f"{x} kg",
    "full-width digits": lambda x: str(x).replace("2", "\uff12"),
}
DAYS = [datetime.date(2024, 1, 1) + datetime.timedelta(i * 11 % 30 * 9) for i in range(ROWS)]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_numbers_as_people_write_them(tmp_path, spelling):
    spell = SPELLINGS[spelling]
    assert_is_sample(
        read(tmp_path, with_columns(amount=map(spell, AMOUNTS), count=map(spell, COUNTS)))
    )


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=5),
    st.sampled_from(list(SPELLINGS)[1:]),
)
def test_any_amount_survives_any_spelling(cents, spelling):
    amounts = [cent / 100 for cent in cents]
    numbers = parse_numbers(pa.array(map(SPELLINGS[spelling], amounts)))
    assert list(numbers.with_point) == list(numbers.with_comma) == amounts


@pytest.mark.parametrize("mark", ",.")
def test_an_ambiguous_mark_is_asked_about(tmp_path, mark):
    rows = [["x", "label"], *([f"{i + 1}{mark}250", LABELS[i]] for i in range(ROWS))]
    text = as_csv(rows, delimiter=";")
    with pytest.raises(InputError, match=f"'1{mark}250' in line 2 of column 'x'.*--decimal"):
        read(tmp_path, text)
    assert read(tmp_path, text, decimal=mark).features["x"][0] == 1.25
    assert read(tmp_path, text, decimal=mark.translate(GERMAN)).features["x"][0] == 1250


def test_a_sheets_own_numbers_are_never_ambiguous(tmp_path):
    rows = [["x", "typed", "label"], *([1.125 + i, f"{i},5", LABELS[i]] for i in range(ROWS))]
    assert list(read(tmp_path, as_xlsx(data=rows)).features.iloc[0]) == [1.125, 0.5]


def test_missing_markers(tmp_path):
    gaps = ["", "?", "NA", "n/a", "NaN", "null", "#DIV/0!", "-", "None", "inf", "-999"]
    text = with_columns(amount=[*gaps, *AMOUNTS[11:]], city=cycle("None", "NA", "?", "-"))
    features = read(tmp_path, text, missing=-999).features
    assert list(features["amount"].isna()) == [True] * 11 + [False] * 19
    assert list(features["city"].cat.categories) == ["-", "None"]
    features = read(tmp_path, text, not_missing="NA").features
    assert (features["amount"][10], features["city"][1]) == (-999, "NA")


def test_a_stray_word_among_numbers_is_reported(tmp_path):
    table = read(tmp_path, with_columns(amount=[*AMOUNTS[:-1], "about 12"]))
    np.testing.assert_equal(table.features["amount"].to_numpy(), [*AMOUNTS[:-1], np.nan])
    assert "'about 12' in line 31" in table.warnings[0]


@pytest.mark.parametrize("values", [("01", "1", "02"), ("2", "4", "5more"), ("1 kg", "1 g", "2 g")])
def test_codes_stay_categories(tmp_path, values):
    assert list(read(tmp_path, with_columns(x=cycle(*values))).features["x"]) == cycle(*values)


def test_levels_that_differ_in_case_are_pointed_out(tmp_path):
    table = read(tmp_path, with_columns(x=cycle("red", "Red", "blue")))
    assert table.warnings[0].endswith("kept apart: 'Red', 'red'.")


@pytest.mark.parametrize("twin", ["dark\xa0red", "dark  red", "\uff44ark red"])
def test_levels_that_only_look_the_same_are_pointed_out(tmp_path, twin):
    table = read(tmp_path, with_columns(x=cycle("dark red", twin, "blue")))
    assert "differ only in how they are written" in table.warnings[0]
    assert "blue" not in table.warnings[0]


def test_booleans_have_one_spelling(tmp_path):
    table = read(tmp_path, with_columns(x=cycle("TRUE", "False", "true")))
    assert list(table.features["x"]) == cycle("true", "false", "true")


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", range(1, ROWS + 1), "as ids"),
        ("customerID", [i * i + 7 for i in range(ROWS)], "as ids"),
        ("tweet_id", [2**62 + i * 3 for i in range(ROWS)], "as ids"),
        ("code", [f"C-{i:04}" for i in range(ROWS)], "as ids"),
        ("joined", DAYS, "as dates"),
        ("joined", [f"{day:%d %b %Y}" for day in DAYS], "as dates"),
        ("joined", [f"{day:%m/%d/%y} 9:30 PM" for day in DAYS], "as dates"),
        ("start_date", [f"{day:%Y%m%d}" for day in DAYS], "as dates"),
        ("remark", [f"Total loss, claim {i}" for i in range(ROWS)], "as free text"),
    ],
)
def test_columns_not_to_learn_from(tmp_path, name, values, reason):
    text = with_columns(**{name: values})
    table = read(tmp_path, text)
    assert_is_sample(table)
    assert any(reason in note and repr(name) in note for note in table.notes)
    if name != "tweet_id":
        assert read(tmp_path, text, keep=name).features[name].nunique() == ROWS


def test_constant_and_empty_columns(tmp_path):
    table = read(
        tmp_path, with_columns(a=cycle(3), b=cycle(""), c=cycle("x"), ticked=cycle("x", ""))
    )
    assert list(table.features)[3:] == ["ticked"]
    assert table.notes == (
        "Columns dropped as constant: 'a', 'c'.",
        "Columns dropped as empty: 'b'.",
    )


def test_day_numbers_are_pointed_out(tmp_path):
    table = read(tmp_path, with_columns(joined=[45_000 + 9 * i for i in range(ROWS)]))
    assert "'joined' was read as numbers, but" in table.warnings[0]


def test_ids_keep_their_text(tmp_path):
    ids = [f"{i:03}" for i in range(ROWS)]
    assert list(read(tmp_path, with_columns(id=ids)).ids) == ids
    table = read(tmp_path, with_columns(), id_column="count")
    assert (list(table.ids), list(table.features)) == (list(map(str, COUNTS)), ["amount", "city"])


def test_overrides(tmp_path):
    text = with_columns(a_1=cycle(1, 2), a_2=cycle(1, 3), doors=cycle(2, 4, "many"))
    table = read(tmp_path, text, drop="a_*,city", keep="a_2", numeric="doors", categorical="count")
    kinds = {name: str(kind) for name, kind in table.features.dtypes.items()}
    assert kinds == {"amount": "float64", "count": "category", "a_2": "float64", "doors": "float64"}
    with pytest.raises(InputError, match=r"--drop: there is no column 'cty'\. Did you mean 'city'"):
        read(tmp_path, text, drop="cty")
    with pytest.raises(InputError, match="no column is left"):
        read(tmp_path, text, drop="*")


def test_parquet_types(tmp_path):
    frame = pd.DataFrame(BODY, columns=HEADER).assign(
        flag=pd.array(cycle(True, False, None), "boolean"),
        size=pd.Categorical(cycle(8, 10)),
        price=cycle(decimal.Decimal("1.50"), decimal.Decimal("2.25")),
        ratio=cycle(1.0, np.inf),
        wait=pd.to_timedelta(cycle(1, 2), "s"),
        when=pd.to_datetime(DAYS).tz_localize("Europe/Oslo"),
        tags=cycle(["a"], []),
        nothing=None,
    )
    table = read(tmp_path, frame)
    assert list(table.features)[3:] == ["flag", "size", "price", "ratio", "wait"]
    assert list(table.features.iloc[0, 3:7]) == ["true", "8", 1.5, 1.0]
    assert dict(table.features.isna().sum().loc[lambda n: n > 0]) == {"flag": 10, "ratio": 15}
    times = read(tmp_path, frame, time_column="when").times
    assert list(times.argsort()) == list(np.argsort(DAYS))


@pytest.mark.parametrize(
    "pattern", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y %H:%M", "%b %d, %Y"]
)
def test_time_column(tmp_path, pattern):
    table = read(
        tmp_path, with_columns(day=[f"{day:{pattern}}" for day in DAYS]), time_column="day"
    )
    assert_is_sample(table)
    assert list(table.times) == [(day - datetime.date(1970, 1, 1)).days * 86_400 for day in DAYS]


def test_day_or_month_first_is_asked_about(tmp_path):
    text = with_columns(day=["", *cycle(*(f"{i}/{7 - i}/2024" for i in range(1, 7)))[1:]])
    with pytest.raises(InputError, match="--date-format"):
        read(tmp_path, text, time_column="day")
    table = read(tmp_path, text, time_column="day", date_format="%d/%m/%Y")
    assert table.times[1] == datetime.datetime(2024, 5, 2, tzinfo=datetime.UTC).timestamp()
    assert "Left out 1 row with nothing in 'day'" in said(table)
    with pytest.raises(InputError, match="should hold numbers or dates"):
        read(tmp_path, text, time_column="city")
