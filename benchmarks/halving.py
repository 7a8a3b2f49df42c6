"""Tune by random search and by successive halving, and compare their cost and their clean scores.

Both use the paper's candidates, seeds and tree counts. DATA holds tabular/NAME.parquet. Fits are
kept in FOLDER, so a stopped benchmark goes on where it was.

    python benchmarks/halving.py DATA FOLDER credit-g sick kr-vs-kp phoneme segment
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import tomli_w
from grid_speed import paper_on


def tune_and_score(search, arguments):
    folder = arguments.folder / search
    folder.mkdir(parents=True, exist_ok=True)
    study = paper_on(arguments.datasets)
    study["tuning"]["search"] = search
    (folder / "study.toml").write_text(tomli_w.dumps(study))
    options = ["-q", "-m", "clean", "-n", arguments.n, "--robustness-study=study.toml"]
    options.append(f"--robustness-data={arguments.data.resolve()}")
    subprocess.run([sys.executable, "-m", "robustness", "run", *options], cwd=folder, check=True)
    trials = (json.loads(path.read_text()) for path in folder.glob(".robustness/trials/*/*.json"))
    cells = pd.read_csv(folder / "reports/cells.csv")
    seconds = sum(trial["record"]["cpu_seconds"] for trial in trials)
    return seconds, cells.groupby(["dataset", "model"])["macro_f1"].mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("datasets", nargs="+")
    parser.add_argument("-n", default="2", help="workers")
    arguments = parser.parse_args()
    full_seconds, full = tune_and_score("random", arguments)
    halving_seconds, halving = tune_and_score("halving", arguments)
    print(pd.DataFrame({"random": full, "halving": halving, "loss": full - halving}).round(4))
    print(f"tuning took {full_seconds:.0f} and {halving_seconds:.0f} CPU-s")
    print(f"halving is {full_seconds / halving_seconds:.2f} times cheaper")
    print(f"and loses {(full - halving).mean():+.4f} mean clean macro-F1")


if __name__ == "__main__":
    main()
