"""How figures are written, in every format. What is undefined reads as a dash."""

import math

from robustness.analysis.wording import p_digits

UNDEFINED = "-"


def number(value: float | None, digits: int = 3) -> str:
    return _formatted(value, f"z.{digits}f")


def signed(value: float | None) -> str:
    return _formatted(value, "+z.3f")


def percent(value: float | None) -> str:
    return _formatted(value, "z.0%")


def interval(low: float, high: float) -> str:
    return UNDEFINED if math.isnan(low) else f"[{signed(low)}, {signed(high)}]"


def p_value(value: float | None) -> str:
    return UNDEFINED if value is None or math.isnan(value) else p_digits(value)


def _formatted(value: float | None, spec: str) -> str:
    return UNDEFINED if value is None or math.isnan(value) else format(value, spec)
