"""Join stores by copying, unless they disagree."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from robustness.errors import InputError
from robustness.store.files import write_atomically
from robustness.store.store import Store

_PATTERNS = ("configs/*.json", "cells/*.json", "skips/*.json", "trials/*/*.json", "fits/*.npz")
#: What must agree between two records of one name. Fits and trials matter only through these.
_RESULTS = {"configs": ("params",), "cells": ("metrics", "split", "flips")}


@dataclass
class Merge:
    copied: int = 0
    already_there: int = 0
    damaged: list[Path] = field(default_factory=list)


def merge_stores(sources: Sequence[Path], destination: Path) -> Merge:
    """Nothing is written if any two records conflict. The sources are left as they are."""
    for source in sources:
        if not any(_names(source)):
            raise InputError(f"{source} is not a result store: it holds no records")
    outcome = Merge()
    first_seen: dict[Path, tuple[Path, Any]] = {}
    conflicts = []
    for folder in [destination, *sources]:
        for name in _names(folder):
            if (result := _result(Store(folder), name)) is None:
                outcome.damaged.append(folder / name)
            elif name not in first_seen:
                first_seen[name] = (folder, result)
            elif first_seen[name][1] == result:
                outcome.already_there += 1
            else:
                conflicts.append(f"  {name} differs between {first_seen[name][0]} and {folder}")
    if conflicts:
        more = [f"  and {len(conflicts) - 5} more"] if len(conflicts) > 5 else []
        raise InputError("\n".join([_CONFLICT, *conflicts[:5], *more]))
    for name, (folder, _) in first_seen.items():
        if folder != destination:
            write_atomically(destination / name, (folder / name).read_bytes())
            outcome.copied += 1
    return outcome


_CONFLICT = (
    "nothing was merged: the stores hold different results for the same work. Run all shards with "
    "the same versions on the same kind of machine, or freeze the configs with `robustness tune`."
)


def _names(folder: Path) -> Iterator[Path]:
    for pattern in _PATTERNS:
        yield from (path.relative_to(folder) for path in sorted(folder.glob(pattern)))


def _result(store: Store, name: Path) -> str | None:
    """None if the record is damaged."""
    if name.suffix == ".npz":
        return "" if store.read_fit(name.stem) else None
    if (record := store.read_json(name.with_suffix("").as_posix())) is None:
        return None
    return json.dumps([record[key] for key in _RESULTS.get(name.parts[0], ())], sort_keys=True)
