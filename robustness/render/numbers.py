"""How figures are written, in every format. What is undefined reads as a dash."""

import math

UNDEFINED = "-"


def number(value: float | None, digits: int = 3) -> str:
    return _formatted(value, f"z.{digits}f")


def signed(value: float | None, digits: int = 3) -> str:
    return _formatted(value, f"+z.{digits}f")


def percent(value: float | None) -> str:
    return _formatted(value, "z.0%")


def p_value(value: float | None) -> str:
    if value is not None and value < 0.001:
        return "<0.001"
    # Three decimals would hide which side of 0.05 it lies on.
    return number(value, 4 if value is not None and round(value, 3) == 0.05 else 3)


def _formatted(value: float | None, spec: str) -> str:
    return UNDEFINED if value is None or math.isnan(value) else format(value, spec)
