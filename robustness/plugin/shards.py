"""Split a study into parts of about equal cost, the same way on every machine."""

import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from robustness.plugin.options import Shard
from robustness.plugin.progress import Workload
from robustness.store.store import Store
from robustness.study.cell import Cell
from robustness.study.study import Study
from robustness.track import Track, Workspace, open_track


def split_study(study: Study, total: int, cells: Sequence[Cell] | None = None) -> list[set[Cell]]:
    """Cells that share a tuning or a clean twin stay together, so neither is done twice."""
    # Costed against an empty store: what one machine has finished must not move the boundaries.
    with tempfile.TemporaryDirectory() as empty:
        track = open_track(study, Workspace(Store(Path(empty))))
        needs = {cell: track.work(cell).needs for cell in (study.cells if cells is None else cells)}
        groups = [(_seconds(track, each), each) for each in _linked(needs)]
    shards: list[set[Cell]] = [set() for _ in range(total)]
    loads = [0.0] * min(total, len(groups))
    for seconds, group in sorted(groups, key=lambda costed: -costed[0]):
        lightest = loads.index(min(loads))
        shards[lightest].update(group)
        loads[lightest] += seconds
    return shards


def cells_of_shard(study: Study, shard: Shard) -> set[Cell]:
    # No shard beyond the number of cells can get one, however many are asked for.
    shards = split_study(study, min(shard.total, len(study.cells)))
    return shards[shard.number - 1] if shard.number <= len(shards) else set()


def _seconds(track: Track, cells: Sequence[Cell]) -> float:
    """Cells that the study's reference holds cost nothing."""
    return round(Workload(track, [cell for cell in cells if not track.stored(cell)], []).seconds, 6)


def _linked(needs: Mapping[Cell, Sequence[str]]) -> list[list[Cell]]:
    """Tuning on noisy labels makes chains: a tuning joins seeds, and a twin joins tunings."""
    from scipy.cluster.hierarchy import DisjointSet

    links = DisjointSet(need for names in needs.values() for need in names)
    for first, *others in needs.values():
        for other in others:
            links.merge(first, other)
    groups: dict[str, list[Cell]] = defaultdict(list)
    for cell, (first, *_) in needs.items():
        groups[links[first]].append(cell)
    return list(groups.values())
