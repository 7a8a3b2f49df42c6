"""`robustness merge`: join the stores of shards into one."""

import argparse
import warnings
from pathlib import Path

from robustness.store.files import require_writable
from robustness.store.merging import merge_stores
from robustness.store.store import DamagedRecordWarning


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("stores", nargs="+", type=Path, metavar="STORE")
    parser.add_argument(
        "--robustness-store",
        type=Path,
        default=".robustness",
        metavar="DIR",
        help="the store to merge into (default: .robustness)",
    )


def run(options: argparse.Namespace) -> int:
    require_writable(options.robustness_store)
    with warnings.catch_warnings(action="ignore", category=DamagedRecordWarning):
        merge = merge_stores(options.stores, options.robustness_store)
    for path in merge.damaged:
        print(f"Left out, as damaged: {path}")
    print(
        f"Copied {merge.copied:,} record{'s' * (merge.copied != 1)} into "
        f"{options.robustness_store}; {merge.already_there:,} were there already."
    )
    return 0
