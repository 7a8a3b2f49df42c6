"""Column names: made distinct, and found again from what a user types."""

import difflib
import fnmatch
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence

from robustness.errors import InputError
from robustness.tables.raw import PADDING
from robustness.tables.remarks import Remarks, listed, quoted

_ID_NAMES = {"index", "idx", "key", "no", "nr", "row", "rowid", "rownames", "unnamed 0"}


def tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).strip(PADDING).split())


def words(name: str) -> list[str]:
    """`customerID`, `Customer id` and `customer_id` have the same words."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def distinct_names(header: Sequence[str], remarks: Remarks) -> list[str]:
    given = [tidy(name) for name in header]
    reserved, names, renamed = set(given), dict[str, None](), []
    copies: dict[str, int] = {}
    for place, original in enumerate(given, 1):
        stem = name = original or f"column_{place}"
        while name in names or (name != original and name in reserved):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        names[name] = None
        if original and name != original:
            renamed.append(name)
    if renamed:
        remarks.warnings.append(
            f"Some columns share a name. The first keeps it; the later ones are {listed(renamed)}."
        )
    return list(names)


def find_column(typed: str, names: Collection[str], option: str) -> str:
    if typed in names:
        return typed
    wanted = tidy(typed).casefold()
    same = [name for name in names if name.casefold() == wanted]
    if len(same) == 1:
        return same[0]
    spelt_alike = difflib.get_close_matches(wanted, {name.casefold() for name in names}, 4, 0.6)
    near = [name for folded in spelt_alike for name in names if name.casefold() == folded]
    near += [name for name in names if wanted in name.casefold() and name not in near]
    hint = f"Did you mean {listed(near)}?" if near else f"The columns are {listed(names, 30)}."
    raise InputError(f"{option}: there is no column {quoted(typed)}. {hint}")


def find_columns(typed: Iterable[str], names: Collection[str], option: str) -> set[str]:
    """Each entry is a name, a pattern such as `label_*`, or several of these with commas."""
    found = set()
    for entry in typed:
        for part in [entry] if tidy(entry) in names else entry.split(","):
            matches = [] if tidy(part) in names else fnmatch.filter(names, part.strip())
            found.update(matches or [find_column(part, names, option)])
    return found


def has_id_name(name: str) -> bool:
    parts = words(name) or [""]
    ends = {parts[0], parts[-1]}
    return bool(ends & {"id", "uuid", "guid"}) or " ".join(parts) in _ID_NAMES | {"index level 0"}
