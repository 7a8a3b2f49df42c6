"""The `robustness` console script. Each command is a module with `add_arguments` and `run`."""

import argparse
import importlib
import io
import sys
from collections.abc import Sequence
from pathlib import Path

from robustness.errors import InputError, StoreWriteError
from robustness.plugin.blank_values import EMPTY, not_blank

COMMANDS = {
    "run": "run a study, or the grid on your own table, from any folder",
    "diagnose": "find the wrong labels of a table or a CoNLL file, and what to check and train",
    "inspect": "show how a table or a CoNLL file is read",
    "init": "write a commented study file and a first test",
    "tune": "write a study's tuned configs to a file",
    "compare": "gate one saved run against another, and draw the scores of several",
    "merge": "join the stores of several shards or machines",
    "submit": "send a study to Slurm in shards, with a last job that checks and reports",
}
_MAY_BE_EMPTY = ("missing", "not_missing", "pytest_args")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="robustness", description="Models under label noise.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary, add_help=False)
    name = parser.parse_args(arguments[:1]).command
    command = importlib.import_module(f"robustness.cli.{name}")
    parser = argparse.ArgumentParser(
        prog=f"robustness {name}", description=COMMANDS[name], allow_abbrev=False
    )
    # For every command's options. `Path("")` would be the current folder.
    parser.register("type", Path, lambda text: Path(not_blank(text)).expanduser())
    command.add_arguments(parser)
    # A command that declares `pytest_args` is handed whatever it does not know itself.
    if parser.get_default("pytest_args") is None:
        options = parser.parse_args(arguments[1:])
    else:
        options, unknown = parser.parse_known_args(arguments[1:])
        options.pytest_args = unknown
    for key, value in vars(options).items():
        if key not in _MAY_BE_EMPTY and "" in (value if isinstance(value, list) else [value]):
            parser.error(f"{key.replace('_', '-')}: {EMPTY}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that lacks a label's letters should not lose the whole answer.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = int(command.run(options))
        sys.stdout.flush()
        return status
    except (InputError, StoreWriteError) as error:
        print(f"robustness {name}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as under `head`
        sys.stdout = io.StringIO()
        return 141
