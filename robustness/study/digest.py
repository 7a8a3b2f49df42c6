"""Stable names for settings and content."""

import hashlib
import json
from pathlib import Path


def digest(*settings: object) -> str:
    """A short name for JSON-like values, the same in every process and for any key order."""
    text = json.dumps(settings, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]
