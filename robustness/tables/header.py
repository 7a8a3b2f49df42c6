"""Tells a table's header, titles and footers from its data, by how unlike the data they are."""

import re
import statistics
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise, zip_longest

from robustness.tables.dates import looks_like_date
from robustness.tables.names import tidy
from robustness.tables.numbers import looks_like_number
from robustness.tables.raw import MISSING

Cells = Sequence[str]

_MOST_TITLE_ROWS = 100
_SUMMARY = re.compile(
    r"((grand |sub-?)?totals?|sum|summe|gesamt|average|mean|median|count)\b.{0,20}|合计", re.I
)
_QUANTITY = re.compile(r"[-+]?\d[\d.,]* ?\D{1,7}")


def filled(cells: Cells) -> int:
    return sum(map(bool, cells))


class Profile:
    """What the first rows show of each column: that it holds figures, or a few recurring words."""

    def __init__(self, rows: Sequence[Cells]) -> None:
        self.rows = rows
        self.usual_fill = statistics.median_high(map(filled, rows))
        self.copies = Counter(map(tuple, rows))
        self.figures: set[int] = set()
        self.levels: dict[int, Counter[str]] = {}
        for place, column in enumerate(zip_longest(*rows, fillvalue="")):
            counts = Counter(cell for cell in column if cell not in MISSING)
            figures = sum(count for cell, count in counts.items() if _is_figure(cell))
            singles = sum(count == 1 for count in counts.values())
            if figures and figures >= 0.6 * counts.total():
                self.figures.add(place)
            elif len(counts) > singles and singles <= 4 + 0.05 * counts.total():
                self.levels[place] = counts

    def fit(self, cells: Cells) -> tuple[int, int]:
        """How many of the cells are like their column, and how many are unlike it."""
        verdicts = []
        # A header recurs where files were joined, and then its names recur with it.
        copies = self.copies[tuple(cells)]
        rare = copies if copies <= 1 + len(self.rows) / 10 else 1
        for place, cell in enumerate(cells):
            if cell in MISSING:
                continue
            if place in self.figures:
                verdicts.append(_is_figure(cell))
            elif place in self.levels:
                verdicts.append(self.levels[place][cell] > rare)
        return sum(verdicts), len(verdicts) - sum(verdicts)

    def is_foreign(self, cells: Cells) -> bool:
        like, unlike = self.fit(cells)
        return unlike > 0 and like == 0

    def is_footer(self, cells: Cells) -> bool:
        place, first = next((place, cell) for place, cell in enumerate(cells) if cell)
        in_sample = sum(row[place : place + 1] == [first] for row in self.rows)
        if _SUMMARY.fullmatch(first) and in_sample <= 1:
            # A text that merely starts with "total" stands in a row as full as the others.
            return place in self.figures or filled(cells) < self.usual_fill or " " not in first
        like, unlike = self.fit(cells)
        return like <= unlike and first not in MISSING and 2 * filled(cells) <= self.usual_fill

    def find_header(self, wanted: Collection[str]) -> tuple[int | None, int]:
        """The header's place among the rows, if there is one, and the first data row's."""
        names = {tidy(name).casefold() for name in wanted}
        scores: dict[int, tuple[bool, int]] = {}
        first_data = None
        for place, cells in enumerate(self.rows[:_MOST_TITLE_ROWS]):
            like, unlike = self.fit(cells)
            wide = 2 * filled(cells) > self.usual_fill or filled(cells) == self.usual_fill
            named = wide and self._names_a_column(cells, names)
            if named or (wide and (unlike > like or like == 0 or self._is_numbered(cells))):
                scores[place] = named, len(set(cells) - {""})
            elif like > unlike and wide:
                first_data = place if first_data is None else first_data
                if filled(cells) >= self.usual_fill or scores:
                    break
        if not scores:
            return None, first_data or 0
        header = max(scores, key=lambda place: (scores[place], -place))
        start = header + 1
        while start < min(header + 3, len(self.rows) - 1) and self.is_foreign(self.rows[start]):
            start += 1
        return header, start

    def _names_a_column(self, cells: Cells, names: set[str]) -> bool:
        return any(
            tidy(cell).casefold() in names
            and not _is_figure(cell)
            and self.levels.get(place, Counter())[cell] <= self.copies[tuple(cells)]
            for place, cell in enumerate(cells)
        )

    def _is_numbered(self, cells: Cells) -> bool:
        """Names such as 0, 1, 2, or years or wavelengths in order beside a word or two."""
        given = [cell for cell in cells if cell]
        if len(given) > 2 and given == [str(number) for number in range(len(given))]:
            return self.copies[tuple(cells)] == 1 and cells is self.rows[0]
        if all(map(looks_like_date, given[1:-1])) and len(given) > 4:
            return self.fit(cells)[1] > 0
        numbers = [float(cell) for cell in given if re.fullmatch(r"\d+(\.\d+)?", cell)]
        steps = [after - before for before, after in pairwise(numbers)]
        in_order = all(step > 0 for step in steps) or all(step < 0 for step in steps)
        even = len(steps) > 5 or (steps and set(steps) == {1.0})
        return bool(in_order and even) and self.fit(cells)[1] > 0


def _is_figure(cell: str) -> bool:
    return looks_like_number(cell) or looks_like_date(cell) or bool(_QUANTITY.fullmatch(cell))
