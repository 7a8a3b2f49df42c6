"""Versioned files that are either whole or absent."""

import contextlib
import os
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from robustness.errors import InputError


class StoreWriteError(OSError):
    """The disk is full, or the place is not writable."""


def write_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise StoreWriteError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def require_format(document: Mapping[str, Any], newest: int, path: Path) -> None:
    if document["format"] > newest:
        raise InputError(
            f"{path} has format {document['format']}, and this pytest-robustness reads up to "
            f"{newest}. Upgrade pytest-robustness."
        )
