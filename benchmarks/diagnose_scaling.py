"""How `robustness diagnose` grows from 5,000 rows by 50 columns to ten times the rows.

    python benchmarks/diagnose_scaling.py [--classes N] [--rows N ...]

Each size is the whole command in a process of its own, from a CSV file with 20% wrong labels. CPU
time is measured as well as the clock, since only the first holds on a busy machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from tabulate import tabulate

from robustness.tabular.noise import symmetric


def measure(rows: int, classes: int, folder: Path) -> list[float]:
    """CPU seconds, clock seconds and peak megabytes."""
    features, labels = make_classification(
        rows, 50, n_informative=15, n_classes=classes, flip_y=0, random_state=0
    )
    labels = symmetric(labels, 0.2, np.random.default_rng(0), classes)
    table = folder / "table.csv"
    frame = pd.DataFrame(features.round(5)).add_prefix("x")
    frame.assign(label=labels).to_csv(table, index=False)
    command = ["robustness", "diagnose", str(table), "--target=label", f"--report-dir={folder}"]
    start = time.monotonic()
    with subprocess.Popen([sys.executable, "-m", *command], stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"diagnose failed on {rows:,} rows")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return [usage.ru_utime + usage.ru_stime, time.monotonic() - start, peak]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--classes", type=int, default=2)
    parser.add_argument("--rows", type=int, nargs="+", default=[5_000, 50_000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        figures = [measure(rows, options.classes, Path(folder)) for rows in options.rows]
    lines = [[f"{rows:,} rows", *each] for rows, each in zip(options.rows, figures, strict=True)]
    lines.append(["last / first", *np.divide(figures[-1], figures[0])])
    print(tabulate(lines, ["", "CPU s", "clock s", "peak MB"], "github", floatfmt=".1f"))


if __name__ == "__main__":
    main()
