"""Find or download the published annotation files, and check them."""

import os
import tomllib
from pathlib import Path

import pooch

from robustness.errors import InputError
from robustness.store.downloads import HOST, checksum, download

#: Each file's `address` below `HOST`, and its `sha256`.
FILES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def cache_folder() -> Path:
    return Path(os.environ.get("ROBUSTNESS_CACHE") or pooch.os_cache("pytest-robustness")) / "ner"


def find_local(name: str, data_dir: Path | None) -> Path | None:
    """The file in the data folder, which may hold `ner` or be that folder itself."""
    places = [data_dir / "ner" / name, data_dir / name] if data_dir else []
    return next((path for path in places if path.is_file()), None)


def fetch(name: str, data_dir: Path | None) -> Path:
    """A published file: from the data folder, from the cache, or downloaded into the cache."""
    url, sha256 = f"{HOST}/{FILES[name]['address']}", FILES[name].get("sha256")
    if local := find_local(name, data_dir):
        if sha256 and checksum(local.read_bytes()) != sha256:
            raise InputError(f"{local} is not the published file. Replace it with {url}.")
        return local
    try:
        return download(url, cache_folder() / name, sha256)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot download {url}: {error}\nTry again later, or save it as DIR/ner/{name} and "
            "pass --robustness-data=DIR."
        ) from None
