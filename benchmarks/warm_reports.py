"""Time and memory of `--report-ranking` when every result is stored.

The quick study is really run, and kept in FOLDER. The paper's grid, and that grid with ten times
the seeds, are filled with copies of its records: reading and reporting a record costs the same
whatever was trained for it.

    python benchmarks/warm_reports.py FOLDER
"""

import argparse
import itertools
import os
import subprocess
import sys
import time
import tomllib
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import tomli_w

from robustness.store.configs import TunedConfig
from robustness.store.store import Store
from robustness.study.loading import load_study
from robustness.tabular.track import TabularTrack
from robustness.track import Workspace

PAPER = Path(__file__).resolve().parents[1] / "bench/studies/paper.toml"
REPEATS = 3


def run(folder, study, *options):
    """Wall seconds and peak megabytes. A failed check is no fault here: the records are copies."""
    command = [sys.executable, "-m", "robustness", "run", f"--robustness-study={study}", *options]
    start = time.perf_counter()
    with (folder / "output.txt").open("w") as output:
        _, _, usage = os.wait4(subprocess.Popen(command, cwd=folder, stdout=output).pid, 0)
    seconds, printed = time.perf_counter() - start, (folder / "output.txt").read_text()
    if "Full report" not in printed or "incomplete" in printed.lower():
        sys.exit(printed)
    return seconds, usage.ru_maxrss / 1024


def fill(study, quick):
    alike = defaultdict(list)
    for cell in quick.study.cells:
        alike[cell.model, cell.noise, cell.mitigation].append(quick.stored(cell))
    originals = {kind: itertools.cycle(records) for kind, records in alike.items()}
    track = TabularTrack(study, quick.workspace)
    for cell in study.cells:
        if track.configs.frozen(cell) is None:
            track.configs.freeze(TunedConfig(track.configs.key(cell), {"depth": 6}))
        record = replace(
            next(originals[cell.model, cell.noise, cell.mitigation]),
            key=cell.key,
            fingerprint=track.fingerprint(cell, track.configs.frozen(cell)),
            point=cell.point,
            realised_rate=cell.rate,
            split=f"{cell.dataset}/{cell.seed}",
            flips=f"{cell.dataset}/{cell.seed}/{cell.condition}",
        )
        track.workspace.store.write_cell(record)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(exist_ok=True)
    run(folder, "quick")
    quick = TabularTrack(load_study("quick"), Workspace(Store(folder / ".robustness")))
    tenfold = tomllib.loads(PAPER.read_text()) | {"seeds": list(range(42, 72))}
    (folder / "tenfold.toml").write_text(tomli_w.dumps(tenfold))
    costs = {}
    for name in ("quick", "paper", "tenfold.toml"):
        study = load_study(name, folder)
        if name != "quick":
            fill(study, quick)
        runs = sorted(run(folder, name, "-n0", "--report-ranking") for _ in range(REPEATS))
        seconds, megabytes = costs[name] = runs[REPEATS // 2]
        print(
            f"{name}: {len(study.cells):,} cells, {seconds:.1f} s, {megabytes:.0f} MB", flush=True
        )
    longer, larger = (a / b for a, b in zip(costs["tenfold.toml"], costs["paper"], strict=True))
    print(f"ten times the cells take {longer:.1f} times the time and {larger:.1f} times the memory")


if __name__ == "__main__":
    main()
