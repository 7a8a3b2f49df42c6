"""Decide which cases a free worker gets next. Knows nothing of xdist."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from robustness.track import Work


@dataclass(eq=False)
class Unit:
    """Cases that go to one worker together."""

    cases: list[str]
    needs: tuple[str, ...] = ()
    gpu: bool = False
    fits: dict[str, float] = field(default_factory=dict)


def units_of(work_by_case: Mapping[str, Work]) -> list[Unit]:
    """Costliest first, judged by all that waits on the same shared steps; ties keep their order."""
    units: dict[str, Unit] = {}
    for case, work in work_by_case.items():
        unit = units.setdefault(work.unit, Unit([], work.needs, work.gpu))
        unit.cases.append(case)
        unit.fits |= work.fits
    behind: dict[str, float] = defaultdict(float)
    for unit in units.values():
        for need in unit.needs:
            behind[need] += sum(unit.fits.values())

    def urgency(unit: Unit) -> list[float]:
        costs = [behind[need] for need in unit.needs] or [sum(unit.fits.values())]
        return [-cost for cost in costs]

    return sorted(units.values(), key=urgency)


class WorkQueue:
    def __init__(self, units: Iterable[Unit]) -> None:
        self._waiting = list(units)
        self._under_way: Counter[str] = Counter()
        self._done: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def take(self, has_gpu: bool) -> Unit | None:
        """A unit that need not wait for another; failing that, one that can share in its steps."""
        preferences = [(True, True), (False, True), (True, False), (False, False)]
        for gpu, must_be_free in preferences:
            if gpu and not has_gpu:
                continue
            for index, unit in enumerate(self._waiting):
                if unit.gpu == gpu and not (must_be_free and self._would_wait(unit)):
                    self._under_way.update(unit.needs)
                    return self._waiting.pop(index)
        return None

    def case_finished(self, unit: Unit) -> None:
        self._done.update(unit.needs)

    def put_back(self, unit: Unit) -> None:
        """Its worker died. What is left of the unit goes first."""
        self._under_way.subtract(unit.needs)
        if unit.cases:
            self._waiting.insert(0, unit)

    def _would_wait(self, unit: Unit) -> bool:
        return any(self._under_way[need] > 0 and need not in self._done for need in unit.needs)
