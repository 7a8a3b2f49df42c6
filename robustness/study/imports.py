"""The files and packages that a module imports, found without running it."""

import ast
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

_NOT_FOLLOWED = sys.stdlib_module_names | {"__main__"}


def imported_by(module: str) -> tuple[set[Path], set[str]]:
    """The user's own files that `module` reaches, and the top-level names of all packages.

    An installed package is not entered, since its version stands for its code.
    """
    files: set[Path] = set()
    packages: set[str] = set()
    waiting, seen = [module], set()
    while waiting:
        name = waiting.pop()
        package = name.partition(".")[0]
        if name in seen or (package in _NOT_FOLLOWED and name != module):
            continue
        seen.add(name)
        packages.add(package)
        if package == "robustness" and name != module:
            continue
        for found, spec in _on_the_way_to(name):
            file = Path(spec.origin) if spec.origin and spec.has_location else None
            if file is None or file in files:
                continue
            if not {"site-packages", "dist-packages"} & set(file.parts):
                files.add(file)
                is_package = spec.submodule_search_locations is not None
                waiting += _imports(file, found if is_package else found.rpartition(".")[0])
            elif found == module:
                files.add(file)
    return files, packages


def _on_the_way_to(module: str) -> Iterator[tuple[str, ModuleSpec]]:
    """Each package that holds the module, then the module. A last part that is none is left out."""
    found, *rest = module.split(".")
    spec = find_spec(found)
    while spec:
        yield found, spec
        if not rest or not spec.submodule_search_locations:
            return
        found += f".{rest[0]}"
        spec = PathFinder.find_spec(rest.pop(0), list(spec.submodule_search_locations))


def _imports(file: Path, package: str) -> Iterator[str]:
    try:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                origin = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{origin}.{alias.name}" for alias in node.names)
    except (SyntaxError, ValueError, ImportError):
        return  # a compiled module, or a broken one, which importing it will report
