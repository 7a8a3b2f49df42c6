"""One sheet of an Excel or OpenDocument workbook, as text cells."""

import contextlib
import re
import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from robustness.errors import InputError, suggest
from robustness.tables.grid import read_grid
from robustness.tables.header import Row
from robustness.tables.limits import require_bytes, require_size
from robustness.tables.names import tidy
from robustness.tables.options import ReadOptions
from robustness.tables.raw import Raw, cell_text
from robustness.tables.remarks import Remarks, listed, quoted


def read_workbook(
    path: Path, options: ReadOptions, wanted: Collection[str], remarks: Remarks
) -> Raw:
    try:
        _require_small_enough(path)
        # From an open file, so that the content decides the format and not the extension.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet = _choose_sheet(book, options.sheet, wanted, remarks)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"not a workbook that can be opened ({error}). If it is a zip archive, unpack it; if "
            "it has a password, save a copy without."
        ) from None
    return read_grid(_rows(sheet), options, wanted, remarks)


def _require_small_enough(path: Path) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away can exhaust memory."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        require_bytes(sum(entry.file_size for entry in archive.infolist()))
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as sheet:
                    corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
                if corner:
                    letters = enumerate(reversed(corner[1]))
                    require_size(int(corner[2]), sum((c - 64) * 26**power for power, c in letters))


def _choose_sheet(
    book: CalamineWorkbook, chosen: str | None, wanted: Collection[str], remarks: Remarks
) -> CalamineSheet:
    if chosen is not None:
        by_number = {str(number): name for number, name in enumerate(book.sheet_names, 1)}
        name = chosen if chosen in book.sheet_names else by_number.get(chosen)
        if name is None:
            hint = suggest(chosen, book.sheet_names)
            raise InputError(f"--sheet: there is no sheet {quoted(chosen)}. {hint}")
        return _sheet(book, name)
    visible = [
        each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible
    ]
    sheets = [sheet for name in visible if (sheet := _sheet(book, name)).height]
    if not sheets:
        raise InputError("there is no table in it")
    names = {tidy(name).casefold() for name in wanted}

    def merit(sheet: CalamineSheet) -> tuple[bool, int]:
        top = {tidy(str(cell)).casefold() for row in sheet.to_python(nrows=30) for cell in row}
        return names <= top, sheet.height * sheet.width

    best = max(sheets, key=merit)
    if others := [sheet.name for sheet in sheets if sheet is not best]:
        remarks.notes.append(f"Read sheet {quoted(best.name)}, not {listed(others)} (--sheet).")
    return best


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    # Cells merged downwards show one value for all their rows, and store it in the first.
    with contextlib.suppress(MergedCellsNotSupported):
        for (top, left), (bottom, right) in sheet.merged_cell_ranges:
            if left == right and rows and left < len(rows[0]):
                for row in rows[top + 1 : bottom + 1]:
                    row[left] = rows[top][left]
    for number, row in enumerate(rows, 1):
        yield number, [cell_text(cell) for cell in row]
