"""Phrases that every reason shares."""

import math
from collections.abc import Iterable

from robustness.study.cell import NO_MITIGATION, Condition
from robustness.study.study import Claim

#: "More robust than none" would mislead. No part's own name has a space, so this one is free.
BASELINE = "the baseline"


def contender_name(name: str) -> str:
    return BASELINE if name == NO_MITIGATION else name


def claimed_pair(claim: Claim) -> tuple[str, str]:
    return contender_name(claim.more_robust), contender_name(claim.than)


def listing(names: Iterable[object], limit: int = 6) -> str:
    """`a, b and c`; past the limit, `a, b and 7 more`."""
    words = [str(name) for name in names]
    if len(words) > limit + 1:
        words = [*words[:limit], f"{len(words) - limit:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def p_digits(p: float) -> str:
    if p < 0.001:
        return "<0.001"
    # Three decimals would hide which side of 0.05 it lies on.
    return f"{p:.4f}" if round(p, 3) == 0.05 else f"{p:.3f}"


def p_phrase(p: float) -> str:
    if math.isnan(p):
        return "p undefined"
    return "p < 0.001" if p < 0.001 else f"p = {p_digits(p)}"


def rates_by_noise(conditions: Iterable[Condition]) -> dict[str, str]:
    rates: dict[str, list[str]] = {}
    for noise, rate in conditions:
        rates.setdefault(noise, []).extend([f"{rate:g}"] if rate else [])
    return {noise: ", ".join(each) for noise, each in rates.items()}


def describe_conditions(conditions: Iterable[Condition]) -> str:
    """`symmetric 0.2, 0.4; real`."""
    return "; ".join(" ".join(each).strip() for each in rates_by_noise(conditions).items())
