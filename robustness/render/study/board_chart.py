"""The leaderboards' picture. Lengths are in inches."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from robustness.analysis.leaderboard import Leaderboard
from robustness.render.formats.document import Figure
from robustness.render.formats.pictures import COLOURS, GREY, INK
from robustness.render.formats.terminal import shortened
from robustness.render.study import board_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

_DOTS_WIDTH, _BOARD_GAP, _ROW_HEIGHT = 1.7, 0.15, 0.19
#: The mean width of a bold letter, in the widest font that a browser is likely to choose.
_BOLD_LETTER = 0.08
#: Room for a board's title, and for its axis.
_ABOVE_BOARD, _BELOW_BOARD = 0.3, 0.35
_PER_ROW, _MOST_RECIPES, _LONGEST_NAME = 3, 18, 32
_CHOSEN = COLOURS[2]


class _BoardRow(NamedTuple):
    label: str
    score: float
    clean_score: float
    colour: str


class _Board(NamedTuple):
    title: str
    rows: list[_BoardRow]


def leaderboard_dots(boards: Sequence[Leaderboard], score: str) -> Figure:
    panels = [_Board(board_text.board_title(board), _board_rows(board)) for board in boards]
    lines = [panels[start : start + _PER_ROW] for start in range(0, len(panels), _PER_ROW)]
    caption = (
        f"Mean {score} under noise (dot) and of the same model on clean labels (ring), in the "
        "observed order. Green is recommended."
    )
    if any(len(board.entries) > _MOST_RECIPES for board in boards):
        caption += f" Each board shows its best {_MOST_RECIPES}."
    caption = " ".join([caption, *board_text.mark_notes(boards)])
    size = (
        (_indent(lines) + _DOTS_WIDTH + _BOARD_GAP) * len(lines[0]),
        sum(map(_line_height, lines)),
    )
    return Figure.of("leaderboard", caption, size, partial(_draw_boards, lines))


def _board_rows(board: Leaderboard) -> list[_BoardRow]:
    chosen = board_text.chosen_recipe(board)
    return [
        _BoardRow(
            f"{board_text.marked(entry, _LONGEST_NAME)}  {entry.score:.3f}",
            *(entry.score, entry.clean_score),
            _CHOSEN if entry.recipe == chosen else GREY if entry.told_the_rate else INK,
        )
        for _, entry in board_text.leading_entries(board, _MOST_RECIPES, chosen)
    ]


def _indent(lines: list[list[_Board]]) -> float:
    """Room for the longest label."""
    letters = max(len(row.label) for line in lines for board in line for row in board.rows)
    return 0.1 + _BOLD_LETTER * letters


def _line_height(boards: list[_Board]) -> float:
    return _ABOVE_BOARD + _ROW_HEIGHT * max(len(board.rows) for board in boards) + _BELOW_BOARD


def _draw_boards(lines: list[list[_Board]], canvas: "Canvas") -> None:
    """All on one scale."""
    width, height = canvas.get_size_inches()
    indent, top, first = _indent(lines), height - _ABOVE_BOARD, None
    for line in lines:
        for column, (title, rows) in enumerate(line):
            left, tall = column * width / len(lines[0]), _ROW_HEIGHT * len(rows)
            corner = ((left + indent) / width, (top - tall) / height)
            axes = canvas.add_axes((*corner, _DOTS_WIDTH / width, tall / height), sharex=first)
            first = first or axes
            heading = ((left + 0.1) / width, (top + 0.1) / height)
            canvas.text(*heading, shortened(title, 44), weight="bold", color=INK)
            _dots(axes, rows)
        top -= _line_height(line)


def _dots(axes: "Axes", rows: list[_BoardRow]) -> None:
    _, scores, clean, colours = zip(*rows, strict=True)
    places = range(len(rows))
    axes.hlines(places, scores, clean, color=GREY, linewidth=0.8)
    axes.plot(clean, places, "o", color=GREY, markerfacecolor="white", markersize=4.5)
    axes.scatter(scores, places, 26, list(colours), zorder=3)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.margins(x=0.08)
    axes.locator_params(axis="x", nbins=4)
    axes.grid(axis="x")
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
    beside: dict[str, Any] = {
        "transform": axes.get_yaxis_transform(),
        "ha": "right",
        "va": "center",
    }
    for at, row in enumerate(rows):
        weight = "bold" if row.colour == _CHOSEN else "normal"
        axes.text(-0.02, at, row.label, color=row.colour, weight=weight, **beside)
