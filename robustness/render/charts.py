"""The report's figures. Margins are fixed in inches: a layout engine would double the time."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from robustness.analysis.comparison import Comparison
from robustness.analysis.mitigations import Gain
from robustness.analysis.ranking import Ranking
from robustness.analysis.statistics import Estimate
from robustness.analysis.wording import p_phrase
from robustness.render.document import Figure
from robustness.render.pictures import COLOURS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

_WIDTH = 10.0
_PANEL_HEIGHT = 2.6
_PER_ROW = 3
_MARKERS = "os^Dv<>Ph"
_INK = "#1c2330"


def degradation_curves(rankings: Sequence[Ranking], score: str) -> Figure:
    """A panel for each noise kind. Real noise and its twins have no rate, and share a panel."""
    panels: dict[str, list[Ranking]] = defaultdict(list)
    for ranking in sorted(rankings, key=lambda each: each.condition.rate or 0):
        noise, rate = ranking.condition
        panels[f"{noise} noise" if rate else "real and simulated noise"].append(ranking)
    names = list(dict.fromkeys(name for each in rankings for name in each.contest.panel.columns))

    def draw(canvas: "Canvas") -> None:
        handles = {}
        grid = _grid(canvas, list(panels), len(names), f"{score} lost")
        for axes, group in zip(grid, panels.values(), strict=True):
            handles |= _curves(axes, group, names)
        _legend(canvas, {name: handles[name] for name in names})

    caption = (
        f"Degradation: clean {score} minus noisy {score}; lower is more robust. Bars are 95% "
        "intervals over datasets (over seeds, corrected, for one dataset). The tests are paired, "
        "so bars can overlap where a difference is significant."
    )
    return Figure("degradation", caption, draw, _size(len(panels), len(names)))


def mitigation_bars(gains: Sequence[Gain], score: str) -> Figure:
    panels: dict[str, list[Gain]] = defaultdict(list)
    for gain in gains:
        panels[str(gain.condition)].append(gain)
    names = list(dict.fromkeys(gain.mitigation for gain in gains))

    def draw(canvas: "Canvas") -> None:
        handles = {}
        grid = _grid(canvas, list(panels), len(names), f"{score} gained")
        for axes, group in zip(grid, panels.values(), strict=True):
            models = list(dict.fromkeys(gain.model for gain in group))
            width = 0.8 / len(names)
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
                    color=COLOURS[(index + 4) % len(COLOURS)],
                    error_kw={"linewidth": 1, "ecolor": _INK},
                )
            _label_categories(axes, models)
        _legend(canvas, handles)

    caption = f"Gain in {score} over no mitigation, with 95% intervals of the paired difference."
    return Figure("mitigations", caption, draw, _size(len(panels), len(names)))


def critical_difference(ranking: Ranking, comparisons: Mapping[str, Comparison]) -> Figure:
    """Demšar's diagram, side by side for each metric on which Friedman rejects."""
    count = max(len(comparison.order) for comparison in comparisons.values())

    def draw(canvas: "Canvas") -> None:
        for index, (metric, comparison) in enumerate(comparisons.items()):
            axes = canvas.add_axes((index / len(comparisons), 0, 1 / len(comparisons), 1))
            _rank_axis(axes, comparison, f"{metric}: Friedman {p_phrase(comparison.p)}", count)

    caption = (
        f"Mean ranks under {ranking.condition} (verdict: {ranking.verdict}); 1 is best. Nemenyi "
        "does not tell apart contenders that a thick bar joins."
    )
    name = "-".join(["critical-difference", *ranking.condition.markers])
    return Figure(name, caption, draw, (_WIDTH / 2 * len(comparisons), 0.19 * (count + 5.2)))


def _curves(axes: "Axes", group: Sequence[Ranking], names: Sequence[str]) -> dict[str, Any]:
    rated = group[0].condition.rate is not None
    places = [each.condition.rate or index for index, each in enumerate(group)]
    step = (max(places) * 0.08 if rated else 0.6) / len(names)
    handles = {}
    for index, name in enumerate(names):
        shift = (index - (len(names) - 1) / 2) * step
        points = {
            place + shift: each.damage.sample.estimate(name)
            for place, each in zip(places, group, strict=True)
            if each.damage and name in each.damage.means
        }
        if not points:
            continue
        colour, means = COLOURS[index % len(COLOURS)], [point.mean for point in points.values()]
        if rated:
            axes.plot([0, *points], [0, *means], color=colour, linewidth=1.4)
        handles[name] = axes.errorbar(
            list(points),
            means,
            _half_widths(list(points.values())),
            fmt=_MARKERS[index % len(_MARKERS)],
            color=colour,
            markersize=4.5,
            elinewidth=0.8,
        )[0]
    if rated:
        ticks = [0, *places[:: math.ceil(len(places) / 7)]]
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.set_xlabel("noise rate")
    else:
        _label_categories(axes, [each.condition.noise for each in group])
    return handles


def _rank_axis(axes: "Axes", comparison: Comparison, title: str, rows: int) -> None:
    """One row for each contender, so that no label can collide with another."""
    order, ranks = comparison.order, comparison.mean_ranks
    last, threshold = len(order), comparison.critical_difference
    margin = 0.75 * (last - 1)
    axes.set(xlim=(1 - margin, last + 0.15 * (last - 1)), ylim=(rows + 1.6, -3.6))
    axes.set_axis_off()
    axes.text(1 - margin * 0.95, -2.6, title, weight="bold", va="center")
    axes.text(0.97, -1.4, f"critical difference {threshold:.2f}  ", ha="right", va="center")
    lines = [[(1, -1.4), (1 + threshold, -1.4)], [(1, 0), (last, 0)]]
    lines += [[(end, -1.6), (end, -1.2)] for end in (1, 1 + threshold)]
    for rank in range(1, last + 1):
        lines.append([(rank, 0), (rank, -0.15)])
        axes.text(rank, -0.2, str(rank), ha="center", va="bottom", size=8)
    for row, name in enumerate(order):
        lines.append([(ranks[name], 0), (ranks[name], row + 1.9), (1, row + 1.9)])
        label = f"{_short(name, 22)} ({ranks[name]:.2f})  "
        axes.text(0.97, row + 1.9, label, ha="right", va="center")
    _draw_lines(axes, lines, 0.8)
    groups = _joined(comparison)
    pad = 0.02 * (last - 1)
    heights = [0.2 + 1.4 * (index + 1) / (len(groups) + 1) for index in range(len(groups))]
    bars = [
        [(ranks[first] - pad, height), (ranks[final] + pad, height)]
        for (first, final), height in zip(groups, heights, strict=True)
    ]
    _draw_lines(axes, bars, min(3.0, 10 / max(1, len(bars))))


def _joined(comparison: Comparison) -> list[tuple[str, str]]:
    """The ends of each longest run of contenders that holds no significant pair."""
    reach = {pair.first: pair.second for pair in comparison.pairs if not pair.significant}
    runs: dict[str, str] = {}
    for first, final in reach.items():
        runs.setdefault(final, first)
    return [(first, final) for final, first in runs.items()]


def _draw_lines(axes: "Axes", lines: Sequence[Sequence[tuple[float, float]]], width: float) -> None:
    points = [point for line in lines for point in (*line, (math.nan, math.nan))]
    axes.plot([x for x, _ in points], [y for _, y in points], color=_INK, linewidth=width)


def _shape(panels: int) -> tuple[int, int]:
    return math.ceil(panels / _PER_ROW), min(panels, _PER_ROW)


def _legend_height(entries: int) -> float:
    return 0.15 + 0.2 * math.ceil(entries / 4)


def _size(panels: int, entries: int) -> tuple[float, float]:
    rows, columns = _shape(panels)
    return min(_WIDTH, 3 + 3 * columns), rows * _PANEL_HEIGHT + _legend_height(entries)


def _grid(canvas: "Canvas", titles: Sequence[str], entries: int, label: str) -> list["Axes"]:
    rows, columns = _shape(len(titles))
    width, height = canvas.get_size_inches()
    top = 1 - (_legend_height(entries) + 0.25) / height
    layout = canvas.add_gridspec(
        rows, columns, left=0.75 / width, right=0.99, bottom=0.55 / height, top=top
    )
    layout.update(wspace=0.08, hspace=0.45)
    grid: list[Axes] = []
    for index, title in enumerate(titles):
        axes = canvas.add_subplot(layout[divmod(index, columns)], sharey=grid[0] if grid else None)
        # A given height spares matplotlib measuring every tick label to place the title.
        axes.set_title(_short(title, 40), y=1.0)
        axes.grid(axis="y")
        axes.axhline(0, color=_INK, linewidth=0.6)
        axes.locator_params(axis="y", nbins=5)
        if index % columns:
            axes.tick_params(labelleft=False)
        else:
            axes.set_ylabel(label)
        grid.append(axes)
    return grid


def _legend(canvas: "Canvas", handles: Mapping[str, Any]) -> None:
    labels = [_short(name, 22) for name in handles]
    canvas.legend(list(handles.values()), labels, loc="upper center", ncols=4)


def _label_categories(axes: "Axes", names: Sequence[str]) -> None:
    width = max(6, 45 // len(names))
    labels = [textwrap.fill(_short(name, 3 * width), width) for name in names]
    axes.set_xticks(range(len(names)), labels)
    axes.set_xlim(-0.6, len(names) - 0.4)


def _half_widths(estimates: Sequence[Estimate]) -> list[float]:
    return [each.high - each.mean for each in estimates]


def _short(name: str, limit: int) -> str:
    return name if len(name) <= limit else f"{name[: limit - 1]}…"
