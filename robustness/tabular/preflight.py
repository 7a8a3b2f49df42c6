"""Find what is wrong with a study's data and parts before any training starts."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter, ValidationError

from robustness.errors import InputError, Unavailable
from robustness.learning.learners.base import FitSettings
from robustness.learning.trainer import Trainer
from robustness.study.cell import Cell
from robustness.study.plugins import load_part
from robustness.study.schema import Part
from robustness.tabular.noise import OFFERED_TO_NOISE

if TYPE_CHECKING:
    from robustness.tabular.track import TabularTrack


def preflight(track: "TabularTrack", cells: Sequence[Cell]) -> list[str]:
    """Returns a warning for each setting that will not do what it says."""
    study, cautions = track.study, []
    for name in dict.fromkeys(cell.model for cell in cells):
        _check_model(track, [cell for cell in cells if cell.model == name])
        cautions += [f"Warning: model {name!r}: {each}." for each in _cautions(track, name)]
    for noise in study.noise:
        _check_call(track, noise, 3, OFFERED_TO_NOISE)
    for mitigation in study.mitigations_by_name.values():
        _check_call(track, mitigation, 1, (), ["check"] if mitigation.checks else [])
    # One cell for each dataset and seed, then for each noise kind whose settings depend on data.
    for cell in {(cell.dataset, cell.seed): cell for cell in cells}.values():
        with suppress(Unavailable):
            _ = track.split(cell).rows
            track.costs.measure(cell.dataset)
    for cell in {(cell.dataset, cell.condition): cell for cell in cells}.values():
        kind = study.noise_by_name.get(cell.noise)
        if kind and kind.shipped_name and kind.params:
            try:
                with suppress(Unavailable):
                    _ = track.noisy_labels(cell, track.split(cell)).train
            except (TypeError, ValueError) as error:
                where = f"{study.file}: {kind.name} with {kind.params} on {cell.dataset}"
                raise InputError(f"{where}: {error}") from None
    return cautions


def _cautions(track: "TabularTrack", name: str) -> Iterator[str]:
    model = track.study.models_by_name[name]
    yield from track.learners[name].cautions(model.params)
    space = track.study.tuning.space if model.space is None else model.space
    for parameter, span in space.items():
        if (span.low, span.high) == (0, 1) and span.is_whole:
            yield f"`{parameter}` is drawn as 0 or 1 only; for fractions, write 0.0 and 1.0"


def _check_model(track: "TabularTrack", cells: Sequence[Cell]) -> None:
    cell = cells[0]
    model, learner = track.study.models_by_name[cell.model], track.learners[cell.model]
    candidates = track.configs.candidates(cell)
    try:
        trainer = Trainer(learner, FitSettings(2, 1, 0, {}))
        trainer = trainer.with_params(candidates[0] if candidates else {}).with_params(model.params)
        params = trainer.settings.params
        _check_on_some_shape(track, cells, params)
        if any(map(track.on_gpu, cells)):
            learner.check_for_gpu(params)
    except Exception as error:  # each library refuses parameters with an error class of its own
        where = f"{track.study.file}: model {model.name!r}: "
        raise InputError(where + str(error).removeprefix(where)) from None


def _check_on_some_shape(
    track: "TabularTrack", cells: Sequence[Cell], params: Mapping[str, Any]
) -> None:
    """Parameters such as constraints and class weights suit only so many columns or classes."""
    learner = track.learners[cells[0].model]
    try:
        return learner.check(params, classes=max(params.get("num_class", 2), 2))
    except Exception as error:
        refusal = error
    for name in dict.fromkeys(cell.dataset for cell in cells):
        with suppress(Unavailable):
            shape = track.dataset(name).shape
            try:
                return learner.check(params, shape.numeric + len(shape.levels), shape.classes)
            except Exception as error:
                refusal = error
    raise refusal


def _check_call(
    track: "TabularTrack",
    part: Part,
    positional: int,
    offered: Sequence[str],
    given: Sequence[str] = (),
) -> None:
    function: Any = load_part(part, track.study.file)
    where = f"{track.study.file}: {part.what} {part.name!r}"
    try:
        signature = inspect.signature(function)
        asked = {name: None for name in signature.parameters if name in offered}
        signature.bind(*[None] * positional, **asked, **dict.fromkeys(given), **part.params)
    except TypeError as error:
        raise InputError(f"{where}: {error}") from None
    # Users' annotations may be anything, so only ours are enforced.
    for name, value in part.params.items() if part.shipped_name else ():
        try:
            TypeAdapter(signature.parameters[name].annotation).validate_python(value, strict=True)
        except ValidationError as error:
            raise InputError(f"{where}: {name} = {value!r}: {error.errors()[0]['msg']}") from None
