"""`robustness tune`: freeze a study's tuned configs in a file that travels with it."""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from robustness.errors import InputError
from robustness.store.configs import TunedConfig, write_configs
from robustness.store.files import require_writable
from robustness.store.store import Store
from robustness.study.cell import Cell
from robustness.study.loading import load_study
from robustness.study.tabular import TabularStudy
from robustness.tabular.track import TabularTrack
from robustness.track import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", metavar="NAME|FILE.toml")
    parser.add_argument("--output", type=Path, help="default: the study's `tuning.configs` file")
    parser.add_argument("-n", type=int, default=1, metavar="WORKERS", dest="workers")
    parser.add_argument("--robustness-store", type=Path, default=".robustness", metavar="DIR")
    parser.add_argument("--robustness-data", type=Path, metavar="DIR")


def run(options: argparse.Namespace) -> int:
    study = _study(options)
    if not options.output and not study.tuning.configs:
        raise InputError(f"give --output, or set `tuning.configs` in {study.file}")
    output = options.output or study.file.parent / str(study.tuning.configs)
    require_writable(output.parent)
    cells = {study.tuning_name(cell): cell for cell in study.cells if cell.params == "tuned"}
    _track(options).prepare(list(cells.values()))
    configs = {}
    # A forked process can hang once OpenMP has run in its parent.
    with ProcessPoolExecutor(max(options.workers, 1), multiprocessing.get_context("spawn")) as pool:
        for name, config in zip(
            cells, pool.map(partial(_tune, options), cells.values()), strict=True
        ):
            configs[name] = config
            print(f"{len(configs)}/{len(cells)} {name}", flush=True)
    write_configs(output, configs)
    print(f"Wrote {output}")
    return 0


def _study(options: argparse.Namespace) -> TabularStudy:
    study = load_study(options.study, data_dir=options.robustness_data)
    if not isinstance(study, TabularStudy):
        raise InputError(f"{study.file} is not a tabular study")
    return study


def _track(options: argparse.Namespace) -> TabularTrack:
    study = _study(options)
    # The file being rewritten must not answer for the search.
    afresh = study.model_copy(update={"tuning": study.tuning.model_copy(update={"configs": None})})
    return TabularTrack(afresh, Workspace(Store(options.robustness_store), options.robustness_data))


def _tune(options: argparse.Namespace, cell: Cell) -> TunedConfig:
    return _track(options).tuned_config(cell)
