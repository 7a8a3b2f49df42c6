"""Scores across saved runs, for the terminal and as a page with a picture for each model."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from robustness.analysis.gates import named
from robustness.analysis.history import Course, History
from robustness.analysis.wording import counted, listing
from robustness.render.formats import numbers
from robustness.render.formats.document import (
    Block,
    Bullets,
    Chapter,
    Document,
    Figure,
    Paragraph,
    TextTable,
)
from robustness.render.formats.pictures import COLOURS, MARKERS, PAGE_WIDTH
from robustness.render.formats.terminal import grouped_lines, shortened, table_lines, wrap
from robustness.study.cell import NO_MITIGATION

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_PER_ROW = 4
#: An axis spans at least this, or a change in the fourth decimal would fill the panel.
_SMALLEST_SPAN = 0.05
_CAPTION = (
    "Mean score over datasets, rates and seeds. Follow each line on its own: two recipes may have "
    "run on different datasets and rates."
)


def history_lines(history: History) -> list[str]:
    lines = [*table_lines(_runs_table(history), indent=0), ""]
    lines += [line for each in (_extent(history), *_remarks(history)) for line in wrap(each, "", 2)]
    changed = [course for course in history.courses if len(set(course.scores)) > 1]
    if changed:
        rows = {model: list(map(_row, courses)) for model, courses in _by_model(changed).items()}
        lines += ["", *grouped_lines(_columns(history), rows)]
    if same := len(history.courses) - len(changed):
        lines.append(f"The same in every run: {same:,} of {counted(len(history.courses), 'mean')}.")
    return lines


def history_document(history: History) -> Document:
    blocks: list[Block] = [Paragraph(_extent(history)), _runs_table(history)]
    if remarks := _remarks(history):
        blocks.append(Bullets(remarks))
    for model, courses in _by_model(history.courses).items():
        table = TextTable(_columns(history), list(map(_row, courses)))
        blocks.append(Chapter(model, [_figure(history, model, courses), table]))
    return Document("Scores across saved runs", blocks)


def _extent(history: History) -> str:
    if not (cells := sum(course.cells for course in history.courses)):
        return "No cell has a score in every run on the same split and flips, so there is no mean."
    return (
        f"Mean scores over the {counted(cells, 'cell')} common to all {len(history.runs)} runs. "
        "They are untested, and rank no recipes: these may have run on different datasets or rates."
    )


def _remarks(history: History) -> list[str]:
    remarks = []
    if history.partial:
        remarks.append(f"Left out, since a run has no score for them: {named(history.partial)}.")
    if history.mismatched:
        remarks.append(f"Left out, since their data or flips differ: {named(history.mismatched)}.")
    if retuned := history.retuned:
        remarks.append(f"Not tuned alike in all runs: {listing(retuned, 3)}.")
    return remarks


def _runs_table(history: History) -> TextTable:
    libraries = history.changed_libraries
    rows = [
        [str(number), name, *(run.versions.get(each, numbers.UNDEFINED) for each in libraries)]
        for number, (name, run) in enumerate(zip(history.names, history.runs, strict=True), start=1)
    ]
    return TextTable(["run", "file", *libraries], rows, "With every version that differs.")


def _columns(history: History) -> list[str]:
    return ["recipe", "noise", "cells", *(f"run {n + 1}" for n in range(len(history.runs)))]


def _row(course: Course) -> list[str]:
    scores = map(numbers.number, course.scores)
    return [_recipe(course), course.noise, f"{course.cells:,}", *scores]


def _recipe(course: Course) -> str:
    name = "no mitigation" if course.mitigation == NO_MITIGATION else course.mitigation
    return f"{name}, untuned" if course.params == "default" else name


def _by_model(courses: Sequence[Course]) -> dict[str, list[Course]]:
    by_model = defaultdict(list)
    for course in courses:
        by_model[course.model].append(course)
    return by_model


def version_axis(history: History, model: str) -> tuple[str, list[str]]:
    """Its title and ticks: the versions that differ, but for those of rival libraries."""
    is_library = any(model in run.versions for run in history.runs)  # any other may build on one
    rivals = {course.model for course in history.courses} - {model} if is_library else set()
    libraries = [name for name in history.changed_libraries if name not in rivals]
    if len(libraries) > 2:  # more would not fit under a panel
        libraries = [model] if model in libraries else []
    versions = (
        " / ".join(shortened(run.versions.get(name, numbers.UNDEFINED), 14) for name in libraries)
        for run in history.runs
    )
    ticks = [f"{n}: {text}" if text else str(n) for n, text in enumerate(versions, start=1)]
    return f"run: {' / '.join(libraries)} version" if libraries else "run", ticks


def _figure(history: History, model: str, courses: list[Course]) -> Figure:
    rows = math.ceil(len({course.noise for course in courses}) / _PER_ROW)
    height = max(3.3 * rows, 0.6 + 0.2 * len(set(map(_recipe, courses))))
    draw = partial(_draw, courses, *version_axis(history, model))
    return Figure(f"history-{model}", _CAPTION, draw, (PAGE_WIDTH, height))


def _draw(courses: list[Course], title: str, ticks: list[str], canvas: "Canvas") -> None:
    noises = list(dict.fromkeys(course.noise for course in courses))
    recipes = list(dict.fromkeys(map(_recipe, courses)))
    canvas.set_layout_engine("constrained")
    lines, shape = {}, (math.ceil(len(noises) / _PER_ROW), min(len(noises), _PER_ROW))
    for place, noise in enumerate(noises, start=1):
        axes = canvas.add_subplot(*shape, place, title=noise)
        for course in (each for each in courses if each.noise == noise):
            turn, colour = divmod(recipes.index(_recipe(course)), len(COLOURS))
            marker = MARKERS[turn % len(MARKERS)]
            [lines[_recipe(course)]] = axes.plot(
                course.scores, marker=marker, markersize=4, color=COLOURS[colour]
            )
        low, high = axes.get_ylim()
        room = max(_SMALLEST_SPAN - (high - low), 0) / 2
        axes.set(ylim=(low - room, high + room), xlim=(-0.3, len(ticks) - 0.7))
        axes.set_ylabel("" if (place - 1) % _PER_ROW else "score")
        shown = range(len(ticks))[:: -math.ceil(len(ticks) / 10)][::-1]
        slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(shown, [ticks[at] for at in shown], **(slant if title != "run" else {}))
        axes.grid(axis="y")
    canvas.supxlabel(title, fontsize="medium")
    canvas.legend(lines.values(), lines, loc="outside right upper")
