"""Split a study into parts of about equal cost, the same way on every machine."""

import tempfile
from collections import defaultdict
from pathlib import Path

from robustness.plugin.bench_run import open_track
from robustness.plugin.options import Shard
from robustness.store.store import Store
from robustness.study.cell import Cell
from robustness.study.study import Study
from robustness.track import Workspace


def split_study(study: Study, total: int) -> list[set[Cell]]:
    """Cells that share a tuning or a clean twin stay together, so neither is done twice."""
    # Costed against an empty store: what one machine has finished must not move the boundaries.
    with tempfile.TemporaryDirectory() as empty:
        track = open_track(study, Workspace(Store(Path(empty))))
        groups: dict[str, list[Cell]] = defaultdict(list)
        seconds: dict[str, dict[str, float]] = defaultdict(dict)
        for cell in study.cells:
            work = track.work(cell)
            name = work.needs[0] if work.needs else work.unit
            groups[name].append(cell)
            seconds[name] |= work.fits
        cost = {
            name: sum(seconds[name].values()) + sum(track.tuning_left(cells).values())
            for name, cells in groups.items()
        }
    shards: list[set[Cell]] = [set() for _ in range(total)]
    loads = [0.0] * total
    for name in sorted(groups, key=lambda name: -round(cost[name], 6)):
        lightest = loads.index(min(loads))
        shards[lightest].update(groups[name])
        loads[lightest] += round(cost[name], 6)
    return shards


def cells_of_shard(study: Study, shard: Shard) -> set[Cell]:
    return split_study(study, shard.total)[shard.number - 1]
