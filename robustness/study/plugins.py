"""Import the code behind a part, and say which code that is, without importing it if possible."""

import functools
import importlib.metadata
import pkgutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from robustness.errors import InputError
from robustness.study.digest import digest, file_digest
from robustness.study.imports import imported_by
from robustness.study.schema import Part

_CODE = " (code)"


def load_part(part: Part, study_file: Path) -> Any:
    """Modules beside the study file can be imported too."""
    if part.import_path and not _is_imported_as_named(module := _module_of(part, study_file)):
        raise InputError(f"the code of {module} has changed since this run began. Run again.")
    try:
        return pkgutil.resolve_name(part.target)
    except Exception as error:  # the user's module may raise anything while it loads
        raise InputError(
            f"{study_file}: {part.what} {part.name!r}: cannot import {part.target!r}: "
            f"{type(error).__name__}: {error}"
        ) from None


def code_versions(part: Part, study_file: Path) -> dict[str, str]:
    """The content of a plug-in's files and the versions of its packages; nothing for ours."""
    return _module_versions(_module_of(part, study_file)) if part.import_path else {}


def code_has_changed(stored: Mapping[str, str], current: Mapping[str, str]) -> list[str]:
    """The plug-ins whose files differ between two sets of versions."""
    changed = (name for name in stored if current.get(name, stored[name]) != stored[name])
    return [name.removesuffix(_CODE) for name in changed if name.endswith(_CODE)]


def imports_us(part: Part, study_file: Path) -> bool:
    return bool(part.import_path) and "robustness" in _reached(_module_of(part, study_file))[1]


@functools.cache
def installed_version(*distributions: str) -> str:
    """The version of a library that is published under any of these names."""
    found = (
        next(iter(importlib.metadata.distributions(name=name)), None) for name in distributions
    )
    return "+".join(sorted({each.version for each in found if each})) or "not installed"


def _module_of(part: Part, study_file: Path) -> str:
    _search_beside(study_file)
    module, colon, _ = part.target.partition(":")
    _require_unshadowed(module, study_file)
    return module if colon else module.rpartition(".")[0]


def _search_beside(study_file: Path) -> None:
    if str(study_file.parent) not in sys.path:
        sys.path.append(str(study_file.parent))


@functools.cache
def _require_unshadowed(module: str, study_file: Path) -> None:
    """`python -m` looks in the current folder first, and the `robustness` script does not."""
    name = module.partition(".")[0]
    beside, here = (folder.resolve() / f"{name}.py" for folder in (study_file.parent, Path.cwd()))
    if beside.is_file() and here.is_file() and beside.read_bytes() != here.read_bytes():
        spec = find_spec(name)
        if spec and spec.origin and Path(spec.origin).resolve() == here.resolve():
            raise InputError(f"{study_file}: {here} hides {beside}. Run from the study's folder.")


@functools.cache
def _reached(module: str) -> tuple[set[Path], set[str]]:
    files, packages = imported_by(module)
    if files and not all(map(find_spec, packages)):
        # It may add to `sys.path` as it runs. What it raises is reported when it is loaded.
        with suppress(Exception):
            importlib.import_module(module)
        return imported_by(module)
    return files, packages


@functools.cache
def _module_versions(module: str) -> dict[str, str]:
    files, packages = _reached(module)
    # Our own methods have versions, so that an upgrade refits only what it changes.
    packages = packages if module.partition(".")[0] == "robustness" else packages - {"robustness"}
    owners = (owner for name in packages for owner in _distributions_by_package().get(name, []))
    versions = {owner: installed_version(owner) for owner in sorted(owners)}
    if files:
        versions[module + _CODE] = digest(sorted(map(file_digest, files)))[:10]
    return versions


@functools.cache
def _is_imported_as_named(module: str) -> bool:
    """A worker names the code as it starts, and may import it hours later."""
    return _module_versions(module) == _module_versions.__wrapped__(module)


_distributions_by_package = functools.cache(importlib.metadata.packages_distributions)
