"""Tables and plots that a track adds to the report, as plain values for `render` to draw."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

#: A table's entry, or the parts that it is joined from. Floats are rounded; None is undefined.
Entry = str | float | None | tuple[str | float | None, ...]


class Series(NamedTuple):
    label: str
    #: A level is one value of y, across the plot.
    style: Literal["line", "points", "level"]
    x: Sequence[float]
    y: Sequence[float]
    #: Written beside the points.
    names: Sequence[str] = ()


class Plot(NamedTuple):
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]


class Exhibit(NamedTuple):
    """A table, under its plots if it has any."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Entry]]
    caption: str
    plots: Sequence[Plot] = ()
    plots_caption: str = ""
    folded: bool = False


class TrackSection(NamedTuple):
    """What a track adds to the report. It describes; only the rankings test."""

    title: str
    introduction: str
    exhibits: Sequence[Exhibit]
