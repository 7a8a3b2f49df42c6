"""Panels of curves, bars and points. Margins are fixed: a layout engine would double the time."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from robustness.analysis.mitigations import Gain
from robustness.analysis.ranking import Ranking
from robustness.analysis.statistics import Estimate
from robustness.exhibits import Plot
from robustness.render.formats.document import Figure
from robustness.render.formats.pictures import COLOURS, INK, MARKERS, PAGE_WIDTH
from robustness.render.formats.terminal import shortened
from robustness.study.cell import Condition

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

_PANEL_HEIGHT = 2.4
#: The mean width of a letter, in inches, in the widest font that a browser is likely to choose.
_LETTER = 0.07
_PER_ROW, _BARS_PER_ROW, _LONGEST_NAME = 3, 44, 32
#: Not those of the first models, and no black, on which an interval would vanish.
_BAR_COLOURS = [COLOURS[index] for index in (4, 5, 7, 3, 2, 1, 0)]
_HATCHES = ("", "////", "....", "xxxx")

Points = dict[Condition, dict[str, Estimate]]


@dataclass(frozen=True)
class _PanelGrid:
    """Panels that share a y axis, under one legend."""

    titles: list[str]
    #: The legend's, in its order.
    names: list[str]
    y_label: str
    per_row: int = _PER_ROW

    @property
    def size(self) -> tuple[float, float]:
        return self._width, self._shape[0] * _PANEL_HEIGHT + self._legend_height

    def add_axes(self, canvas: "Canvas", zero: bool = True) -> list["Axes"]:
        (rows, columns), (width, height) = self._shape, self.size
        top = 1 - (self._legend_height + 0.25) / height
        layout = canvas.add_gridspec(
            rows, columns, left=0.75 / width, right=0.99, bottom=0.55 / height, top=top
        )
        layout.update(wspace=0.08, hspace=0.45)
        grid: list[Axes] = []
        for index, title in enumerate(self.titles):
            first = grid[0] if grid else None
            axes = canvas.add_subplot(layout[divmod(index, columns)], sharey=first)
            # A given height spares matplotlib measuring every tick label to place the title.
            axes.set_title(shortened(title, 40), y=1.0)
            axes.grid(axis="y")
            if zero:
                axes.axhline(0, color=INK, linewidth=0.6)
            axes.locator_params(axis="y", nbins=5)
            if index % columns:
                axes.tick_params(labelleft=False)
            else:
                axes.set_ylabel(self.y_label)
            grid.append(axes)
        return grid

    def add_legend(self, canvas: "Canvas", handles: Mapping[str, Any]) -> None:
        shown = [name for name in self.names if name in handles]
        labels = [shortened(name, _LONGEST_NAME) for name in shown]
        marks = [handles[name] for name in shown]
        canvas.legend(marks, labels, loc="upper center", ncols=self._legend_columns)

    @property
    def _shape(self) -> tuple[int, int]:
        return math.ceil(len(self.titles) / self.per_row), min(len(self.titles), self.per_row)

    @property
    def _width(self) -> float:
        return min(PAGE_WIDTH, 3 + 9 * self._shape[1] / self.per_row)

    @property
    def _legend_columns(self) -> int:
        letters = min(max(map(len, self.names), default=0), _LONGEST_NAME)
        return int(self._width / (0.6 + _LETTER * letters))

    @property
    def _legend_height(self) -> float:
        return 0.15 + 0.2 * math.ceil(len(self.names) / self._legend_columns)


def degradation_curves(rankings: Sequence[Ranking], score: str) -> Figure:
    """A panel for each noise kind. Real noise and its twins have no rate, and share a panel."""
    panels: dict[str, Points] = {}
    for ranking in rankings:
        if damage := ranking.damage:
            noise, rate = ranking.condition
            points = panels.setdefault(f"{noise} noise" if rate else "real and simulated noise", {})
            points[ranking.condition] = {
                n: damage.sample.estimate(n) for n in damage.sample.columns
            }
    names = list(
        dict.fromkeys(name for each in rankings for name in each.experiment.design.columns)
    )
    caption = (
        f"Clean {score} minus noisy {score}; lower is better. Bars are 95% intervals over "
        "datasets or label sets, and with only one over seeds. The tests are paired, so bars can "
        "overlap where a difference is significant."
    )
    grid = _PanelGrid(list(panels), names, f"{score} lost")
    return Figure.of("degradation", caption, grid.size, partial(_draw_curves, grid, panels))


def mitigation_bars(gains: Sequence[Gain], score: str) -> Figure:
    panels: dict[str, list[Gain]] = {}
    for gain in gains:
        panels.setdefault(str(gain.condition), []).append(gain)
    names = list(dict.fromkeys(gain.mitigation for gain in gains))
    caption = f"Gain in {score} over no mitigation, with 95% intervals of the paired difference."
    places = len({gain.model for gain in gains}) * (len(names) + 1)
    per_row = max(1, min(_PER_ROW, _BARS_PER_ROW // places))
    grid = _PanelGrid(list(panels), names, f"{score} gained", per_row)
    return Figure.of("mitigations", caption, grid.size, partial(_draw_bars, grid, panels))


def track_plots(name: str, plots: Sequence[Plot], caption: str) -> Figure:
    labels = list(dict.fromkeys(series.label for plot in plots for series in plot.series))
    grid = _PanelGrid([plot.title for plot in plots], labels, plots[0].y_label)
    return Figure.of(name, caption, grid.size, partial(_draw_plots, grid, plots))


def _draw_curves(grid: _PanelGrid, panels: dict[str, Points], canvas: "Canvas") -> None:
    handles: dict[str, Any] = {}
    for axes, points in zip(grid.add_axes(canvas), panels.values(), strict=True):
        handles |= _curves(axes, points, grid.names)
    grid.add_legend(canvas, handles)


def _curves(axes: "Axes", points: Points, names: Sequence[str]) -> dict[str, Any]:
    conditions = sorted(points, key=lambda condition: condition.rate or 0)
    rated = conditions[0].rate is not None
    places = [condition.rate or index for index, condition in enumerate(conditions)]
    step = (max(places) * 0.06 if rated else 0.6) / len(names)
    handles = {}
    for index, name in enumerate(names):
        shift = (index - (len(names) - 1) / 2) * step
        curve = {
            place + shift: points[condition][name]
            for place, condition in zip(places, conditions, strict=True)
            if name in points[condition]
        }
        if not curve:
            continue
        colour, means = COLOURS[index % len(COLOURS)], [point.mean for point in curve.values()]
        if rated:
            axes.plot([0, *curve], [0, *means], color=colour, linewidth=1.4)
        handles[name] = axes.errorbar(
            list(curve),
            means,
            _half_widths(list(curve.values())),
            fmt=MARKERS[index % len(MARKERS)],
            color=colour,
            markersize=4.5,
            elinewidth=0.8,
        )[0]
    if rated:
        ticks = [0, *places[:: math.ceil(len(places) / 7)]]
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.set_xlabel("noise rate")
    else:
        _label_categories(axes, [condition.noise for condition in conditions])
    return handles


def _draw_bars(grid: _PanelGrid, panels: dict[str, list[Gain]], canvas: "Canvas") -> None:
    handles, names, width = {}, grid.names, 0.8 / len(grid.names)
    for axes, group in zip(grid.add_axes(canvas), panels.values(), strict=True):
        models = list(dict.fromkeys(gain.model for gain in group))
        for index, name in enumerate(names):
            if not (bars := [gain for gain in group if gain.mitigation == name]):
                continue
            shift = (index - (len(names) - 1) / 2) * width
            heights = [gain.effect.difference for gain in bars]
            handles[name] = axes.bar(
                [models.index(gain.model) + shift for gain in bars],
                [height.mean for height in heights],
                width * 0.9,
                yerr=_half_widths(heights),
                color=_BAR_COLOURS[index % len(_BAR_COLOURS)],
                hatch=_HATCHES[index // len(_BAR_COLOURS) % len(_HATCHES)],
                edgecolor="white",
                linewidth=0,
                error_kw={"linewidth": 1, "ecolor": INK},
            )
        _label_categories(axes, models)
    grid.add_legend(canvas, handles)


def _draw_plots(grid: _PanelGrid, plots: Sequence[Plot], canvas: "Canvas") -> None:
    handles: dict[str, Any] = {}
    for axes, plot in zip(grid.add_axes(canvas, zero=False), plots, strict=True):
        for label, style, x, y, names in plot.series:
            index = grid.names.index(label)
            colour, marker = COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)]
            if style != "level":
                [handles[label]] = axes.plot(x, y, ".-" if style == "line" else marker, c=colour)
            elif y:
                handles[label] = axes.axhline(y[0], color=INK, linestyle=":")
            for name, left, up in zip(names, x, y, strict=False):
                axes.text(left, up, f"{name} ", c=colour, rotation=45, ha="right", va="top")
        axes.margins(0.1, 0.2)
        axes.set(xlabel=plot.x_label, xlim=(0, None))
    grid.add_legend(canvas, handles)


def _label_categories(axes: "Axes", names: Sequence[str]) -> None:
    inches = axes.bbox.width / axes.figure.dpi
    letters = max(6, int(inches / len(names) / _LETTER))
    words = (name if len(name) <= letters else name.replace("_", "_ ") for name in names)
    labels = [textwrap.fill(each, letters, max_lines=2, placeholder="…") for each in words]
    axes.set_xticks(range(len(names)), labels)
    axes.set_xlim(-0.6, len(names) - 0.4)


def _half_widths(estimates: Sequence[Estimate]) -> list[float]:
    return [each.high - each.mean for each in estimates]
