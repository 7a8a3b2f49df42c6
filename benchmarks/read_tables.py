"""How the time and memory of reading a CSV grow with its rows."""

import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from robustness.tables.reading import read_table

SIZES = 100_000, 1_000_000


def write(path: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    numbers = {f"x{i}": rng.normal(size=rows).round(4) for i in range(15)}
    words = {name: rng.choice(["red", "green", "blue"], rows) for name in ["a", "b", "c", "label"]}
    pyarrow.csv.write_csv(pa.table({"id": np.arange(rows), **numbers, **words}), path)


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def measure(path: Path) -> tuple[float, float]:
    memory, start = peak_megabytes(), time.process_time()
    read_table(path, "label")
    return time.process_time() - start, peak_megabytes() - memory


if __name__ == "__main__":
    results = []
    # A fresh process for each step, since a process's peak memory never falls.
    pool = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with pool, tempfile.TemporaryDirectory() as folder:
        for rows in SIZES:
            path = Path(folder, "table.csv")
            pool.apply(write, (path, rows))
            seconds, megabytes = pool.apply(measure, (path,))
            results.append((seconds, megabytes))
            size = path.stat().st_size / 1e6
            print(
                f"{rows:,} rows, {size:.0f} MB: {seconds:.1f} CPU-s, {megabytes:.0f} MB of memory"
            )
    times, memory = np.divide(results[1], results[0])
    print(f"Ten times the rows: {times:.1f} times the time, {memory:.1f} times the memory")
