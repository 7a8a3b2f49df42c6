"""A folder of small, immutable records, each named by its fingerprint."""

import io
import json
import warnings
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robustness.errors import InputError
from robustness.store.configs import TunedConfig
from robustness.store.files import require_format, write_atomically
from robustness.store.provenance import provenance
from robustness.store.records import CellRecord

if TYPE_CHECKING:
    from numpy.typing import NDArray

FORMAT = 1


class DamagedRecordWarning(UserWarning):
    """A record could not be read. It counts as absent, so its work is done again."""


@dataclass(frozen=True)
class FitRecord:
    """The outcome of one training: facts as JSON values, per-row outputs as arrays."""

    facts: dict[str, Any]
    arrays: "Mapping[str, NDArray[Any]]" = field(default_factory=dict)


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read_cell(self, key: str, fingerprint: str) -> CellRecord | None:
        name = f"cells/{key}-{fingerprint}"
        with _absent_if_unreadable(self.folder / f"{name}.json"):
            return CellRecord.from_json(document) if (document := self.read_json(name)) else None
        return None

    def write_cell(self, record: CellRecord) -> None:
        self.write_json(f"cells/{record.key}-{record.fingerprint}", record.to_json())

    def read_config(self, key: str) -> TunedConfig | None:
        return TunedConfig(**stored) if (stored := self.read_json(f"configs/{key}")) else None

    def write_config(self, config: TunedConfig) -> None:
        self.write_json(f"configs/{config.key}", asdict(config))

    def read_skip(self, key: str) -> str | None:
        return (self.read_json(f"skips/{key}") or {}).get("reason")

    def write_skip(self, key: str, reason: str) -> None:
        """Kept only so that a later report can say why the cell has no result."""
        self.write_json(f"skips/{key}", {"reason": reason})

    def cell_fingerprints(self) -> dict[str, list[str]]:
        """For each cell key, the fingerprints that it has been stored under."""
        fingerprints = defaultdict(list)
        for path in self.folder.glob("cells/*-*.json"):
            key, _, fingerprint = path.stem.partition("-")
            fingerprints[key].append(fingerprint)
        return dict(fingerprints)

    def count_json(self, folder: str) -> int:
        return sum(1 for _ in (self.folder / folder).glob("*.json"))

    def read_json(self, name: str) -> dict[str, Any] | None:
        path = self.folder / f"{name}.json"
        with _absent_if_unreadable(path):
            text = path.read_text(encoding="utf-8")
            return _opened(json.loads(text), path)
        return None

    def write_json(self, name: str, body: Mapping[str, Any]) -> None:
        text = json.dumps({"format": FORMAT, "record": body}, allow_nan=False)
        write_atomically(self.folder / f"{name}.json", text.encode())

    def read_fit(self, fingerprint: str) -> FitRecord | None:
        import numpy as np

        path = self._fit_path(fingerprint)
        with _absent_if_unreadable(path), path.open("rb") as file, np.load(file) as archive:
            # NumPy before 2.2 saves the argument `allow_pickle` as one more array.
            arrays = {name: archive[name] for name in archive.files if name != "allow_pickle"}
            return FitRecord(_opened(json.loads(arrays.pop("facts").item()), path), arrays)
        return None

    def write_fit(self, fingerprint: str, record: FitRecord) -> None:
        import numpy as np

        origin = provenance().model_dump(by_alias=True, exclude_unset=True)
        facts = {"format": FORMAT, "record": {**record.facts, "provenance": origin}}
        content = io.BytesIO()
        text = np.array(json.dumps(facts).encode())
        np.savez_compressed(content, allow_pickle=False, facts=text, **record.arrays)
        write_atomically(self._fit_path(fingerprint), content.getvalue())

    def fit_once(self, fingerprint: str, train: Callable[[], FitRecord]) -> FitRecord:
        """The stored fit, trained now if no process has done so or is doing so."""
        if record := self.read_fit(fingerprint):
            return record
        with self.lock(fingerprint):
            if record := self.read_fit(fingerprint):
                return record
            record = train()
            self.write_fit(fingerprint, record)
            return record

    @contextmanager
    def lock(self, name: str, wait: bool = True) -> Iterator[bool]:
        """Yields whether the lock is held. The system frees it when its process dies."""
        from filelock import FileLock, Timeout  # slow to import, and reading takes no lock

        lock = FileLock(self.folder / "locks" / name)
        try:
            lock.acquire(blocking=wait)
        except Timeout:
            yield False
            return
        try:
            yield True
        finally:
            lock.release()

    def _fit_path(self, fingerprint: str) -> Path:
        return self.folder / "fits" / f"{fingerprint}.npz"


def _opened(document: dict[str, Any], path: Path) -> dict[str, Any]:
    require_format(document, FORMAT, path)
    return document["record"]


@contextmanager
def _absent_if_unreadable(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        pass
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        warnings.warn(f"{path} is damaged and counts as absent", DamagedRecordWarning, stacklevel=1)
