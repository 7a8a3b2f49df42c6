"""From a study's name or file to validated settings."""

import pkgutil
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from charset_normalizer import from_path
from pydantic import ValidationError

from robustness.errors import InputError, suggest
from robustness.names import STUDY_CLASSES
from robustness.study.inheritance import inherit, references
from robustness.study.schema import BadValue
from robustness.study.study import Study


def shipped_studies() -> dict[str, Path]:
    folder = Path(str(files("robustness.bench"))) / "studies"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_study(
    name_or_file: str | Path, folder: Path = Path(), data_dir: Path | None = None
) -> Study:
    """Read a shipped study by name, or a TOML file whose path starts from `folder`."""
    file = _locate(str(name_or_file), folder)
    return parse_study(_read_settings(file), file, data_dir)


def parse_study(settings: Mapping[str, Any], file: Path, data_dir: Path | None = None) -> Study:
    if "reference" in settings:
        base = _reference_settings(str(settings["reference"]), file)
        if settings.get("track", theirs := base.get("track", "tabular")) != theirs:
            raise InputError(f"{file}: reference: its track is {theirs}, not {settings['track']}")
        settings = inherit(settings, base)
    settings = {"name": file.stem, "track": "tabular", **settings}
    track = str(settings["track"])
    if track not in STUDY_CLASSES:
        raise InputError(f"{file}: track: unknown track {track!r}. {suggest(track, STUDY_CLASSES)}")
    study_class: type[Study] = pkgutil.resolve_name(STUDY_CLASSES[track])
    try:
        return study_class.model_validate(settings, context={"file": file, "data_dir": data_dir})
    except ValidationError as error:
        lines = (f"{file}: {_describe(problem)}" for problem in error.errors())
        raise InputError("\n".join(lines)) from None


def _reference_settings(name: str, file: Path) -> dict[str, Any]:
    if name not in references():
        hint = suggest(name, references())
        raise InputError(f"{file}: reference: no results ship for {name!r}. {hint}")
    return _read_settings(shipped_studies()[name])


def _locate(name_or_file: str, folder: Path) -> Path:
    shipped = shipped_studies()
    if name_or_file in shipped:
        return shipped[name_or_file]
    file = (folder / Path(name_or_file).expanduser()).resolve()
    if file.is_file():
        return file
    known = [*shipped, *(path.name for path in file.parent.glob("*.toml"))]
    raise InputError(
        f"{name_or_file!r} is neither a shipped study nor a file. {suggest(file.name, known)}"
    )


def _read_settings(file: Path) -> dict[str, Any]:
    # A short file holds too little text to tell one code page from another.
    text = from_path(file, cp_isolation=["ascii", "utf_8", "utf_16"]).best()
    if text is None:
        raise InputError(f"{file}: not valid TOML: save it as UTF-8")
    try:
        return tomllib.loads(str(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file}: not valid TOML: {error}") from None


def _describe(problem: Mapping[str, Any]) -> str:
    key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in problem["loc"])
    cause = problem.get("ctx", {}).get("error")
    if isinstance(cause, BadValue) and cause.key:
        key += f".{cause.key}"
    if cause is not None:
        message = str(cause)
    elif problem["type"] == "missing":
        message = "this key is required"
    elif problem["type"] == "literal_error":
        valid = problem["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        message = f"{problem['input']!r} is not valid. {suggest(str(problem['input']), valid)}"
    else:
        message = f"{problem['msg'][0].lower()}{problem['msg'][1:]}; got {problem['input']!r}"
    return f"{key.lstrip('.')}: {message}" if key else message
