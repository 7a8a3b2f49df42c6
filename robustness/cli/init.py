"""`robustness init`: a study file and a first test to start from."""

import argparse
import shlex
from pathlib import Path

from robustness.errors import InputError
from robustness.store.files import require_writable, write_atomically

_FILES = {"study.toml": "study.toml", "test_robustness.py": "test_robustness.py.txt"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, nargs="?", default=Path(), help="default: this one")


def run(options: argparse.Namespace) -> int:
    require_writable(options.folder)
    study, test = (options.folder / name for name in _FILES)
    if taken := [str(path) for path in (study, test) if path.exists()]:
        raise InputError(f"nothing was written, so as not to overwrite {' and '.join(taken)}")
    for name, template in _FILES.items():
        content = (Path(__file__).with_name("templates") / template).read_bytes()
        write_atomically(options.folder / name, content)
    print(f"Wrote {study} and {test}. Try:\n")
    print(f"    pytest {shlex.quote(str(test))}")
    print(f"    robustness run --robustness-study={shlex.quote(str(study))}")
    return 0
