"""What `robustness submit` gave each job, and what each job says became of its cells."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from robustness.errors import StoreWriteError
from robustness.store.files import read_document, write_atomically

FORMAT = 1
#: The name of the job that runs the checks and writes the reports.
LAST_JOB = "report"
_KIND = "submitted jobs"


@dataclass(frozen=True)
class Receipt:
    cell: str
    status: Literal["ok", "failed", "skipped"]
    #: The record's fingerprint, or the reason that there is none.
    detail: str


class Submission:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def write_jobs(self, cells_by_job: Mapping[str, Sequence[str]]) -> None:
        document = {"kind": _KIND, "format": FORMAT, "jobs": cells_by_job}
        write_atomically(self.folder / "jobs.json", json.dumps(document).encode())

    @cached_property
    def jobs(self) -> dict[str, list[str]]:
        """The ids of each job's cells."""
        return read_document(self.folder / "jobs.json", _KIND, FORMAT, dict[str, list[str]], "jobs")

    @cached_property
    def job_of(self) -> dict[str, str]:
        return {cell: job for job, cells in self.jobs.items() for cell in cells}

    def log(self, job: str) -> Path:
        return self.folder / f"{job}.log"

    def add_receipt(self, job: str, receipt: Receipt) -> None:
        path = self._receipts_path(job)
        try:
            with path.open("a", encoding="utf-8") as file:
                # The break comes first, to close a line that a killed attempt left unfinished.
                file.write("\n" + json.dumps({"format": FORMAT, **asdict(receipt)}))
        except OSError as error:
            raise StoreWriteError(f"cannot write {path}: {error.strerror}") from None

    def receipts(self, job: str) -> dict[str, Receipt]:
        """By cell id. Where a job was requeued, its last attempt counts."""
        path, parser, receipts = self._receipts_path(job), TypeAdapter(Receipt), {}
        for line in path.read_bytes().splitlines() if path.exists() else []:
            try:
                receipt = parser.validate_json(line)
            except ValidationError:
                continue
            receipts[receipt.cell] = receipt
        return receipts

    def _receipts_path(self, job: str) -> Path:
        return self.folder / f"{job}.jsonl"
