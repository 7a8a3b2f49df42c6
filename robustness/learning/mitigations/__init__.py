"""One file a mitigation, named in `names.py`. Each imports its libraries only when it runs."""

import pkgutil
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from robustness.errors import InputError, suggest
from robustness.names import MITIGATIONS, NO_MITIGATION

Function = TypeVar("Function", bound=Callable[..., Any])


class Declaration(NamedTuple):
    version: int = 1
    libraries: tuple[str, ...] = ()
    cost: int = 1
    reads_rate: bool = False


def mitigation(
    *, version: int = 1, libraries: Iterable[str] = (), cost: int = 1, reads_rate: bool = False
) -> Callable[[Function], Function]:
    """Declare what a mitigation needs. A function without this serves too, with the defaults.

    Args:
        version: Raise it when the method changes, and its cells run again.
        libraries: The distributions whose versions can change its result, beside the model's.
        cost: The full fits that it adds to the plain one, for the estimate of the time left.
        reads_rate: Whether it needs the true noise rate. Only a study can then run it.

    >>> @mitigation(cost=5)
    ... def drop_disputed(training):
    ...     return training.fit(keep=training.out_of_fold().argmax(axis=1) == training.labels)
    """

    def declare(function: Function) -> Function:
        vars(function)["declaration"] = Declaration(version, tuple(libraries), cost, reads_rate)
        return function

    return declare


def declaration(function: Callable[..., Any] | None) -> Declaration:
    return getattr(function, "declaration", Declaration())


def find_mitigation(name: str | Callable[..., Any]) -> Callable[..., Any] | None:
    """Ours by name, or the user's as a function or as `module:function` from the current folder."""
    if callable(name) or name == NO_MITIGATION:
        return name if callable(name) else None
    if name not in MITIGATIONS:
        if ":" not in str(name):
            valid = [NO_MITIGATION, *MITIGATIONS]
            raise InputError(f"unknown mitigation {name!r}. {suggest(str(name), valid)}")
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(MITIGATIONS.get(name, name))
    except Exception as error:  # the user's module may raise anything while it loads
        raise InputError(f"cannot import {name!r}: {type(error).__name__}: {error}") from None
