"""A copy of a user's model that starts from nothing, and does the same on every call."""

import copy
import random
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from inspect import ismodule
from typing import Any

import numpy as np


def untrained(model: Any) -> Any:
    """`clone` leaves what a plain class holds as it is, so that is looked through as well."""
    fresh = _clone(model)
    for part in filter(_is_trained, parts_of(fresh)):
        # A copy of a trained CatBoost model hangs once it is trained again.
        if getattr(part, "warm_start", False) or is_catboost(part):
            part.__dict__ = vars(_clone(part))
    if (part := next(filter(_is_trained, parts_of(fresh)), None)) is not None:
        state = "is already trained" if part is fresh else f"holds a trained {type(part).__name__}"
        warnings.warn(
            f"{type(model).__name__} {state}. If its `fit` goes on from there, it may have seen "
            "the test rows. Pass a model that was never fitted.",
            stacklevel=1,
        )
    return fresh


def parts_of(model: Any) -> Iterator[Any]:
    """All that has `fit` within a model, itself included. What the user froze is left out."""
    from sklearn.frozen import FrozenEstimator

    waiting, seen = [model], set()
    while waiting:
        part = waiting.pop()
        if id(part) in seen or isinstance(part, type | FrozenEstimator):
            continue
        seen.add(id(part))
        if isinstance(part, dict | list | tuple):
            waiting += part.values() if isinstance(part, dict) else part
        elif hasattr(part, "fit"):
            yield part
            held = _attributes(part)
            # One step further too, for a model that keeps its parts in a helper without `fit`.
            helpers = (each for each in held if not hasattr(each, "fit") and not callable(each))
            waiting += [*held, *(inner for each in helpers for inner in _attributes(each))]


def is_catboost(part: Any) -> bool:
    return any(kind.__module__ == "catboost.core" for kind in type(part).__mro__)


def seeded(estimator: Any, seed: int) -> Any:
    """Give every `random_state` that was left open the seed, so that a run can be repeated."""
    if hasattr(estimator, "get_params") and hasattr(estimator, "set_params"):
        unset = [
            name
            for name, value in estimator.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        if unset:
            estimator.set_params(**dict.fromkeys(unset, seed))
    return estimator


@contextmanager
def global_seed(seed: int) -> Iterator[None]:
    """For code that draws from the generators that all share. They are put back afterwards."""
    with ExitStack() as afterwards:
        afterwards.callback(random.setstate, random.getstate())
        afterwards.callback(np.random.set_state, np.random.get_state())
        # Not the plain seed: a model's draws must not follow those of the split.
        stream = int(np.random.SeedSequence(seed).generate_state(1)[0])
        random.seed(stream)
        np.random.seed(stream)
        if torch := sys.modules.get("torch"):
            afterwards.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(stream)
        yield


def global_seed_if_alone(seed: int) -> AbstractContextManager[None]:
    """Threads share the global generators, and would put back each other's seeds."""
    is_alone = threading.current_thread() is threading.main_thread()
    return global_seed(seed) if is_alone else nullcontext()


def _attributes(part: Any) -> list[Any]:
    return [] if ismodule(part) else list(getattr(part, "__dict__", {}).values())


def _clone(model: Any) -> Any:
    from sklearn.base import clone

    if type(model) in (list, tuple):
        return type(model)(map(_clone, model))
    try:
        return clone(model, safe=False)
    except (RuntimeError, TypeError):
        # Its constructor, or that of a part, copies a parameter, as CatBoost's does, or alters it.
        return _rebuilt(model) if hasattr(model, "get_params") else copy.deepcopy(model)


def _rebuilt(model: Any) -> Any:
    params = {name: _clone(value) for name, value in model.get_params(deep=False).items()}
    try:
        rebuilt = type(model)(**params)
    except TypeError:
        return copy.deepcopy(model)
    kept = rebuilt.get_params(deep=False)
    unaltered = all(repr(kept.get(name)) == repr(value) for name, value in params.items())
    return rebuilt if unaltered else copy.deepcopy(model)


def _is_trained(part: Any) -> bool:
    """Only what predicts counts: a wrapper may well hold a transformer that was fitted before."""
    if not hasattr(part, "predict") or hasattr(part, "steps"):
        return False
    if is_catboost(part):
        return bool(part.is_fitted())
    if hasattr(part, "__sklearn_is_fitted__"):
        return bool(part.__sklearn_is_fitted__())
    state = getattr(part, "__dict__", {})
    return any(name[0] != "_" == name[-1] and state[name] is not None for name in state)
