"""The table of what the `robustness` fixture measured."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from tabulate import tabulate

_COLUMNS = ["model", "noise", "seeds", "clean F1", "noisy F1", "degradation", "95% interval"]


def summary_lines(calls_by_test: Mapping[str, Sequence[Mapping[str, Any]]]) -> list[str]:
    tests = sorted(calls_by_test)
    rows = [_row(call) for test in tests for call in calls_by_test[test]]
    header, *body = tabulate(rows, _COLUMNS, "plain", disable_numparse=True).splitlines()
    lines = [f"  {header}"]
    for test in tests:
        lines += [test, *(f"  {body.pop(0)}" for _ in calls_by_test[test])]
    return lines


def _row(call: Mapping[str, Any]) -> list[str]:
    low, high = call["interval"]
    return [
        call["model"][:22],
        call["condition"],
        str(call["seeds"]),
        f"{call['clean_score']:.3f}",
        f"{call['score']:.3f}",
        f"{call['degradation']:+z.3f}",
        "-" if math.isnan(low) else f"{low:+z.3f} to {high:+z.3f}",
    ]
