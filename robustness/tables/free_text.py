"""Tells ids, categories and free text apart, by how often and in what words values recur."""

from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from robustness.tables.names import has_id_name

_MOST_LEVELS = 50
#: The share of rows with a value of their own is also that of new rows with an unknown level.
_MOST_UNKNOWN = 0.1
#: Chinese, Japanese and Thai have no spaces, so their sentences pass for ids or single words.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
_WITH_DIGITS = r"[A-Za-z0-9]*[0-9][A-Za-z0-9]*"


def why_no_category(name: str, text: pa.Array) -> Literal["empty", "id", "free text"] | None:
    present = len(text) - text.null_count
    levels = pc.unique(text).drop_null()
    if not present:
        return "empty"
    spaces = pc.mean(pc.count_substring(levels, " ")).as_py()
    unique = len(levels) > 0.9 * present and (present >= 10 or has_id_name(name))
    if unique and (has_id_name(name) or (spaces < 1 and 2 * present > len(text))):
        return "id"
    is_many = len(levels) > _MOST_LEVELS
    if unique or (is_many and (len(levels) > present / 2 or spaces >= 6)):
        return "free text"
    return None


def is_unspaced(name: str, sample: pa.Array) -> bool:
    script = pc.match_substring_regex(sample, _UNSPACED + "{2}")
    return not has_id_name(name) and bool(2 * script.true_count > len(script))


def is_worded(name: str, text: pa.Array) -> bool:
    """Whether new rows will often hold new values, whose words still say something of them.

    Such are shop names, search queries and paths, but not codes that differ in their digits.
    """
    levels, counts = pc.value_counts(text.drop_null()).flatten()
    if has_id_name(name) or len(levels) <= _MOST_LEVELS:
        return False
    if pc.equal(counts, 1).true_count <= _MOST_UNKNOWN * pc.sum(counts).as_py():
        return False
    words = pc.replace_substring_regex(some := levels[:1_000], _WITH_DIGITS, "")
    lengths = pc.count_substring_regex(words, r"[\pL\pM]+")
    several = pc.or_(pc.greater(lengths, 1), pc.match_substring_regex(words, _UNSPACED))
    return bool(
        2 * pc.count_distinct(words).as_py() > len(some) and 3 * several.true_count > len(some)
    )
