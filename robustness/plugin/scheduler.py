"""xdist's `Scheduling` protocol over our work queue."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import pytest

from robustness.plugin.work_queue import Unit, WorkQueue

#: A worker starts a case only once it knows the next. This empty case follows every unit, so that
#: no real one is held back.
FILLER = "robustness-filler"

Worker = Any


class Scheduler:
    def __init__(
        self, workers: int, our_units: Callable[[], list[Unit]], has_gpu: Callable[[Worker], bool]
    ) -> None:
        self._expected = workers
        self._our_units = our_units
        self._has_gpu = has_gpu
        self._indices: dict[Worker, dict[str, int]] = {}
        self._running: dict[Worker, Unit | None] = {}
        self._groups: dict[str, str] = {}
        self._queue: WorkQueue | None = None

    @property
    def nodes(self) -> list[Worker]:
        return list(self._running)

    @property
    def collection_is_completed(self) -> bool:
        return self._queue is not None or len(self._indices) >= self._expected

    @property
    def tests_finished(self) -> bool:
        return self._queue is not None and not self.has_pending

    @property
    def has_pending(self) -> bool:
        return bool(self._queue) or any(self._running.values())

    def add_node(self, node: Worker) -> None:
        self._running[node] = None

    def add_node_collection(
        self,
        node: Worker,
        collection: Sequence[str],
        group_names: Sequence[str | None] | None = None,
    ) -> None:
        indices = {case: index for index, case in enumerate(collection)}
        if any(indices.keys() != other.keys() for other in self._indices.values()):
            raise pytest.UsageError("the workers collected different cases; did a file change?")
        self._indices[node] = indices
        self._groups = {
            c: name for c, name in zip(collection, group_names or (), strict=False) if name
        }

    def schedule(self) -> None:
        if self._queue is None:
            self._queue = WorkQueue(self._all_units())
        for node, indices in self._indices.items():
            if self._running[node] or node.shutting_down:
                continue
            if unit := self._queue.take(self._has_gpu(node)):
                self._running[node] = unit
                node.send_runtest_some([*(indices[case] for case in unit.cases), len(indices) - 1])

    def mark_test_complete(self, node: Worker, item_index: int, duration: float = 0) -> None:
        unit = self._running[node]
        if unit is None or item_index != self._indices[node][unit.cases[0]]:
            return  # the filler
        assert self._queue is not None
        self._queue.case_finished(unit)
        del unit.cases[0]
        if not unit.cases:
            self._running[node] = None
            self.schedule()

    def mark_test_pending(self, item: str) -> None:
        assert self._queue is not None
        self._queue.put_back(Unit([item]))
        self.schedule()

    def remove_pending_tests_from_node(self, node: Worker, indices: Sequence[int]) -> None:
        raise NotImplementedError("this scheduler never takes cases back from a worker")

    def remove_node(self, node: Worker) -> str | None:
        """The case that the worker died in, which fails and is not tried again."""
        unit = self._running.pop(node)
        self._indices.pop(node, None)
        if unit is None:
            return None
        assert self._queue is not None
        crashed = unit.cases.pop(0)
        self._queue.put_back(unit)
        self.schedule()
        return crashed

    def _all_units(self) -> list[Unit]:
        collected = next(iter(self._indices.values()))
        units = self._our_units()
        for unit in units:
            unit.cases = [case for case in unit.cases if case in collected]
        ours = {case for unit in units for case in unit.cases}
        # Other cases go file by file, or by their xdist group, which suits every --dist mode.
        others = defaultdict(list)
        for case in list(collected)[:-1]:
            if case not in ours:
                others[self._groups.get(case) or case.partition("::")[0]].append(case)
        return [unit for unit in [*units, *map(Unit, others.values())] if unit.cases]
