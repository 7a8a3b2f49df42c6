"""The peak memory of a worker on one of the paper's datasets, beside that of an idle worker.

Each library gets the search space's hungriest corner in place of tuning: depth 10, leaves of one
row, 500 trees. One worker then runs a noisy cell of each, with its clean fit, one after another.
DATA holds tabular/NAME.parquet.

    python benchmarks/worker_memory.py DATA adult
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import tomli_w
from grid_speed import paper_on

HUNGRIEST = {
    "depth": 10,
    "min_leaf_rows": 1,
    "learning_rate": 0.1,
    "row_share": 1.0,
    "column_share": 1.0,
    "l2": 0.1,
}


def peak_megabytes(command, folder):
    """The most that any process so far has held, so call it for the smaller job first."""
    subprocess.run([sys.executable, *command], cwd=folder, check=True)
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda text: Path(text).resolve())
    parser.add_argument("dataset")
    parser.add_argument("--trees", type=int, default=500)
    arguments = parser.parse_args()
    study = paper_on([arguments.dataset]) | {"trees": arguments.trees}
    study["models"] = [{"name": name, "params": HUNGRIEST} for name in study["models"]]
    cells = "symmetric-rate40-seed42-early_stop and not asymmetric"
    options = ["-q", "-n", "1", "-k", cells, f"--robustness-data={arguments.data}"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "study.toml").write_text(tomli_w.dumps(study))
        idle = peak_megabytes(["-c", "import catboost, lightgbm, pytest, xgboost"], folder)
        run = ["-m", "robustness", "run", "--robustness-study=study.toml", *options]
        peak = peak_megabytes(run, folder)
    print(f"peak {peak:.0f} MB, {peak / idle:.1f} times the {idle:.0f} MB of the libraries alone")


if __name__ == "__main__":
    main()
