"""Tuned configs, in the store and in files that travel with a study."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from robustness.store.files import read_document, write_atomically

FORMAT = 1


@dataclass(frozen=True)
class TunedConfig:
    #: The study's tuning key. It has no library version, so a config stays frozen across a bump.
    key: str
    #: The searched parameters only; those that the study fixes are laid over them.
    params: dict[str, Any]
    validation_score: float | None = None


def read_configs(path: Path) -> dict[str, TunedConfig]:
    """The file's configs by their key."""
    configs = read_document(path, "tuned configs", FORMAT, dict[str, TunedConfig], "configs")
    return {config.key: config for config in configs.values()}


def write_configs(path: Path, by_name: Mapping[str, TunedConfig]) -> None:
    lines = (f"  {json.dumps(name)}: {json.dumps(asdict(each))}" for name, each in by_name.items())
    body = ",\n".join(lines)
    text = f'{{"kind": "tuned configs", "format": {FORMAT}, "configs": {{\n{body}\n}}}}\n'
    write_atomically(path, text.encode())
