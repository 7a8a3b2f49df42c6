"""Tells a table's header, titles and footers from its data, by how unlike the data they are."""

import re
import statistics
from collections import Counter
from collections.abc import Collection
from itertools import pairwise, zip_longest

from robustness.tables.dates import looks_like_date
from robustness.tables.names import tidy
from robustness.tables.numbers import looks_like_number
from robustness.tables.raw import MISSING

Cells = list[str]
#: A row's line number and its cells.
Row = tuple[int, Cells]

_MOST_TITLE_ROWS = 100
_SUMMARY = re.compile(
    r"((grand |sub-?)?totals?|sum|summe|gesamt|average|mean|median|count)\b.{0,20}|合计", re.I
)
_QUANTITY = re.compile(r"[-+]?\d[\d.,]* ?\D{1,7}")


def filled(cells: Cells) -> int:
    return sum(map(bool, cells))


class Profile:
    """What the first rows show of each column: that it holds figures, or a few recurring words."""

    def __init__(self, sample: list[Row]) -> None:
        self.lines = [line for line, _ in sample]
        self.rows = rows = [cells for _, cells in sample]
        self.usual_fill = statistics.median_high(map(filled, rows))
        self.usual_width = statistics.median_high(map(len, rows))
        self.left_edge = min(_first_filled(cells) for cells in rows)
        later_rows = rows[len(rows) // 2 :]
        self.in_use = {place for cells in later_rows for place, cell in enumerate(cells) if cell}
        self.copies = Counter(map(tuple, rows))
        #: For each column of figures, whether they come with a unit.
        self.figures: dict[int, bool] = {}
        self.levels: dict[int, Counter[str]] = {}
        for place, column in enumerate(zip_longest(*rows, fillvalue="")):
            counts = Counter(cell for cell in column if cell not in MISSING)
            bare = sum(count for cell, count in counts.items() if _is_figure(cell, False))
            with_units = sum(count for cell, count in counts.items() if _QUANTITY.fullmatch(cell))
            singles = sum(count == 1 for count in counts.values())
            if max(bare, with_units) >= 0.6 * counts.total() > 0:
                self.figures[place] = with_units > bare
            elif len(counts) > singles and singles <= 4 + 0.05 * counts.total():
                self.levels[place] = counts

    def fit(self, cells: Cells) -> tuple[int, int]:
        """How many of the cells are like their column, and how many are unlike it."""
        verdicts = [*self._figures_fit(cells), *self._levels_fit(cells)]
        return sum(verdicts), len(verdicts) - sum(verdicts)

    def _figures_fit(self, cells: Cells) -> list[bool]:
        return [
            _is_figure(cell, self.figures[place])
            for place, cell in enumerate(cells)
            if place in self.figures and cell not in MISSING
        ]

    def _levels_fit(self, cells: Cells) -> list[bool]:
        # A header recurs where files were joined, and then its names recur with it.
        copies = self.copies[tuple(cells)]
        rare = max(copies, 1) if copies <= 1 + len(self.rows) / 10 else 1
        return [
            self.levels[place][cell] > rare
            for place, cell in enumerate(cells)
            if place in self.levels and cell not in MISSING
        ]

    def is_foreign(self, cells: Cells) -> bool:
        """Words where figures belong, and nothing that looks like data."""
        return bool(self._figures_fit(cells)) and self.fit(cells)[0] == 0

    def is_footer(self, cells: Cells) -> bool:
        place = _first_filled(cells)
        first, sparse = cells[place], filled(cells) < self.usual_fill
        if any(self._levels_fit(cells)) or first in MISSING:
            return False
        if _SUMMARY.fullmatch(first):
            # A text that merely starts with "total" stands in a row as full as the others.
            return place in self.figures or sparse or " " not in first
        like, unlike = self.fit(cells)
        remark = place == self.left_edge and like <= unlike and 2 * filled(cells) <= self.usual_fill
        return remark or (self.is_foreign(cells) and len(cells) != self.usual_width)

    def find_header(self, wanted: Collection[str]) -> tuple[int | None, int]:
        """The header's place among the rows, if there is one, and the first data row's."""
        names = {tidy(name).casefold() for name in wanted}
        merits: dict[int, tuple[int, ...]] = {}
        first_data = None
        for place, cells in enumerate(self.rows[:_MOST_TITLE_ROWS]):
            like, unlike = self.fit(cells)
            wide = 2 * filled(cells) > self.usual_fill
            # A column of spam and ham may itself be called spam.
            named = self._names_a_column(cells, names, even_if_level=place == 0 and like == 1)
            if named or (wide and (unlike > like or like == 0 or self._is_numbered(cells))):
                merits[place] = named, *self._merit(place)
            elif like > unlike and wide:
                first_data = place if first_data is None else first_data
                if filled(cells) >= self.usual_fill or merits:
                    break
        if not merits:
            return None, first_data or 0
        header = max(merits, key=lambda place: merits[place])
        start = header + 1
        while start < min(header + 3, len(self.rows) - 1) and self.is_foreign(self.rows[start]):
            start += 1
        return header, start

    def _merit(self, place: int) -> tuple[int, ...]:
        """Among rows that could be the header: most names over the data, and fewest beside it."""
        cells = self.rows[place]
        is_caption = cells[_first_filled(cells)].endswith(":")
        # Export details come as a block with a blank line below; a header does not.
        ahead = range(place + 1, min(place + 6, len(self.rows)))
        above_gap = any(
            self.lines[later] > self.lines[later - 1] + 1 and self.is_foreign(self.rows[later])
            for later in ahead
        )
        over_data = [cell for column, cell in enumerate(cells) if cell and column in self.in_use]
        astray = filled(cells) - len(over_data)
        return not is_caption, not above_gap, len(set(over_data)), -astray, -place

    def _names_a_column(self, cells: Cells, names: set[str], even_if_level: bool) -> bool:
        copies = self.copies[tuple(cells)]
        return any(
            tidy(cell).casefold() in names
            and not _is_figure(cell, False)
            and (even_if_level or self.levels.get(place, Counter())[cell] <= copies)
            for place, cell in enumerate(cells)
        )

    def _is_numbered(self, cells: Cells) -> bool:
        """Names such as 0, 1, 2, or years, dates or wavelengths in order beside a word or two."""
        given = [cell for cell in cells if cell]
        if len(given) > 2 and given == [str(number) for number in range(len(given))]:
            return self.copies[tuple(cells)] == 1 and cells is self.rows[0]
        if not self.fit(cells)[1]:
            return False
        if len(given) > 4 and all(map(looks_like_date, given[1:-1])):
            return True
        numbers = [float(cell) for cell in given if re.fullmatch(r"\d+(\.\d+)?", cell)]
        steps = [after - before for before, after in pairwise(numbers)]
        in_order = all(step > 0 for step in steps) or all(step < 0 for step in steps)
        even = steps == [1] or (len(steps) > 1 and len(set(steps)) == 1)
        return in_order and (even or len(steps) > 5)


def _first_filled(cells: Cells) -> int:
    return next(place for place, cell in enumerate(cells) if cell)


def _is_figure(cell: str, with_unit: bool) -> bool:
    quantity = with_unit and _QUANTITY.fullmatch(cell) is not None
    return quantity or looks_like_number(cell) or looks_like_date(cell)
