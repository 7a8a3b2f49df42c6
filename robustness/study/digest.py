"""Stable names for settings and content."""

import hashlib
import json
from pathlib import Path

from robustness.errors import InputError


def digest(*settings: object) -> str:
    """A short name for JSON-like values, the same in every process and for any key order."""
    text = json.dumps(settings, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


def require_unchanged(path: Path | None, content: str | None) -> None:
    """Ask after reading. Results would otherwise be stored under the name of the old content."""
    if path and content and file_digest(path) != content:
        raise InputError(f"{path} has changed since this run began. Run again.")
