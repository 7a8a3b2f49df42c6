"""What a finished cell leaves behind. Both tracks write the same record."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class CellRecord:
    key: str
    #: Names the key together with all else that can change the result: versions, device, config.
    fingerprint: str
    #: `Cell.point` when the record was made, for people who read the store.
    point: dict[str, Any]
    #: The track's headline metric, which `metrics` holds under its own name too.
    score: float
    #: None marks a metric that is undefined here; `details["undefined"]` may say why, by name.
    metrics: dict[str, float | None]
    realised_rate: float
    device: str
    #: Digests of the rows in each part and of the labels trained on. Cells can be paired only if
    #: these agree.
    split: str
    flips: str
    #: Names of the fit records behind the result; the last one was scored.
    fits: list[str]
    versions: dict[str, str]
    #: JSON values particular to the track; docs/store.md lists them.
    details: dict[str, Any] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)
