"""Dates and times: recognised so that they can be left out, parsed so that they can order rows."""

import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa

from robustness.errors import InputError
from robustness.tables.remarks import quoted

_MONTH = r"(jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_CLOCK = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)? ?(z|utc|gmt|[+-]\d\d(:?\d\d)?)?"
_DAY = "|".join(
    [
        r"(1[6-9]|2\d)\d\d[-/.]\d{1,2}[-/.]\d{1,2}",
        r"(19|20)\d\d[-/](0\d|1[0-2])",
        r"[0-3]?\d[-/][0-3]?\d[-/](\d\d|\d{4})",
        r"[0-3]?\d\.[01]?\d\.\d{4}|[0-3]\d\.[01]\d\.\d\d",
        rf"(\d{{1,2}}\.?[ -]?)?{_MONTH}[ -]?(\d{{1,2}}(st|nd|rd|th)?,? )?(\d\d|\d{{4}})",
    ]
)
_DATE = re.compile(rf"([a-z]{{3,9}}, )?({_DAY})(,?[ T]{_CLOCK})?|{_CLOCK}", re.IGNORECASE)
_YEAR_LAST = r"^(\d{1,2})[-/.](\d{1,2})[-/.]\d{2,4}"


def looks_like_date(cell: str) -> bool:
    return _DATE.fullmatch(cell) is not None


def parse_dates(text: pa.Array, name: str, date_format: str | None) -> np.ndarray:
    """Seconds since 1970, with NaN where there is no value."""
    codes, values = pd.factorize(text.to_numpy(zero_copy_only=False))
    cells = pd.Series(values, dtype=object)
    if date_format:
        try:
            moments = pd.to_datetime(cells, format=date_format, utc=True, errors="coerce")
        except ValueError as error:
            raise InputError(f"--date-format: {error}") from None
    else:
        moments = _without_format(cells, name)
    if moments.isna().any():
        raise InputError(
            f"column {quoted(name)} holds {quoted(cells[moments.isna()].iloc[0])}, which is not "
            "read as a date. Mend it, name it with --missing, or give --date-format, such as "
            "%d/%m/%Y."
        )
    seconds = (moments - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds().to_numpy()
    return np.append(seconds, np.nan)[codes]


def _without_format(cells: pd.Series, name: str) -> pd.Series:
    moments = pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce")
    # The lenient parser below finds a date in almost any text.
    rest = cells[moments.isna()].loc[lambda left: left.map(looks_like_date).astype(bool)]
    if rest.empty:
        return moments
    first, second = rest.str.extract(_YEAR_LAST).astype(float).max()
    if not np.isnan(first) and (first > 12) == (second > 12):
        raise InputError(
            f"in column {quoted(name)}, {quoted(rest.iloc[0])} could have the day or the month "
            "first. Give --date-format, such as %d/%m/%Y or %m/%d/%Y."
        )
    # A time alone would be given today's date, and the table would change overnight.
    rest = rest.str.replace(r"^(?=\d{1,2}:)", "1 Jan 1970 ", regex=True)
    with warnings.catch_warnings(action="ignore"):
        lenient = pd.to_datetime(
            rest, format="mixed", dayfirst=first > 12, utc=True, errors="coerce"
        )
    return pd.concat([moments.drop(rest.index), lenient]).sort_index()
