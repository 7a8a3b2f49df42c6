"""Versioned files that are either whole or absent."""

import contextlib
import json
import os
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from robustness.errors import InputError, StoreWriteError

Shape = TypeVar("Shape")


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


def read_document(
    path: Path, kind: str, newest: int, shape: type[Shape], field: str | None = None
) -> Shape:
    """A JSON file of ours that a user has named, or one `field` of it, checked against `shape`."""
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path} is not a file of {kind}: not valid JSON ({error})") from None
    is_ours = isinstance(document, dict) and isinstance(document.get("format"), int)
    if not is_ours or document.get("kind") != kind:
        raise InputError(f"{path} is not a file of {kind}")
    require_format(document, newest, path)
    try:
        return TypeAdapter(shape).validate_python(document.get(field) if field else document)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise InputError(f"{path} is damaged at {place}: {problem['msg']}") from None


def require_writable(folder: Path) -> None:
    """Find out now, not after hours of training. Creates nothing."""
    nearest = next(path for path in [folder, *folder.absolute().parents] if path.exists())
    if not nearest.is_dir():
        raise InputError(f"cannot write to {folder}: {nearest} is a file, not a folder")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"cannot write to {folder}: no permission")
