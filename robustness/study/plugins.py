"""Import the code behind a part, and say which code that is without importing it."""

import functools
import importlib.metadata
import pkgutil
import sys
from pathlib import Path
from typing import Any

from robustness.errors import InputError
from robustness.study.digest import digest, file_digest
from robustness.study.imports import imported_by
from robustness.study.schema import Part


def load_part(part: Part, study_file: Path) -> Any:
    """Modules beside the study file can be imported too."""
    if part.import_path:
        _search_beside(study_file)
    try:
        return pkgutil.resolve_name(part.target)
    except Exception as error:  # the user's module may raise anything while it loads
        raise InputError(
            f"{study_file}: {part.what} {part.name!r}: cannot import {part.target!r}: "
            f"{type(error).__name__}: {error}"
        ) from None


def code_versions(part: Part, study_file: Path) -> dict[str, str]:
    """The content of a plug-in's files and the versions of its packages; nothing for ours."""
    if not part.import_path:
        return {}
    _search_beside(study_file)
    module, colon, _ = part.import_path.partition(":")
    return _module_versions(module if colon else module.rpartition(".")[0])


@functools.cache
def installed_version(*distributions: str) -> str:
    """The version of a library that is published under any of these names."""
    found = (
        next(iter(importlib.metadata.distributions(name=name)), None) for name in distributions
    )
    return "+".join(sorted({each.version for each in found if each})) or "not installed"


def _search_beside(study_file: Path) -> None:
    if str(study_file.parent) not in sys.path:
        sys.path.append(str(study_file.parent))


@functools.cache
def _module_versions(module: str) -> dict[str, str]:
    files, packages = imported_by(module)
    owners = (owner for name in packages for owner in _distributions_by_package().get(name, []))
    versions = {owner: installed_version(owner) for owner in sorted(owners)}
    if files:
        versions[f"{module} (code)"] = digest(sorted(map(file_digest, files)))[:10]
    return versions


_distributions_by_package = functools.cache(importlib.metadata.packages_distributions)
