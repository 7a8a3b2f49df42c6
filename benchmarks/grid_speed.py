"""The paper's protocol, cold and with tuning, by the bench and by a plain joblib script.

Both get two workers. Run it on an idle machine. DATA holds tabular/NAME.parquet.

    python benchmarks/grid_speed.py DATA credit-g sick kr-vs-kp phoneme
"""

import argparse
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

import pandas as pd
import psutil
import tomli_w

HERE = Path(__file__).resolve().parent


def paper_on(datasets):
    """The paper's main and mitigation arms."""
    study = tomllib.loads((HERE.parent / "bench/studies/paper.toml").read_text())
    arms = [arm for arm in study["arms"] if "mitigations" in arm]
    return study | {"datasets": datasets, "arms": arms, "claims": []}


def timed(command, folder):
    """Wall seconds, and the CPU seconds of the command with all its workers."""
    start, cpu = time.perf_counter(), {}
    with (folder / "output.txt").open("a") as output:
        process = psutil.Popen(command, cwd=folder, stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            try:
                for each in [process, *process.children(recursive=True)]:
                    cpu[each.pid] = sum(each.cpu_times()[:2])
            except psutil.NoSuchProcess:
                pass
            time.sleep(0.5)
    if process.returncode:
        sys.exit((folder / "output.txt").read_text())
    return time.perf_counter() - start, sum(cpu.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda text: Path(text).resolve())
    parser.add_argument("datasets", nargs="+")
    parser.add_argument("--keep", type=Path, help="a new folder to leave the results in")
    parser.add_argument("--seeds", type=int, nargs="+", default=[42, 43, 44])
    arguments = parser.parse_args()
    study = paper_on(arguments.datasets) | {"seeds": arguments.seeds}
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(exist_ok=not arguments.keep)
        (folder / "study.toml").write_text(tomli_w.dumps(study))
        bench = ["-m", "robustness", "run", "-n", "2", "--robustness-study=study.toml"]
        commands = {
            "bench": [*bench, f"--robustness-data={arguments.data}"],
            "script": [HERE / "plain_script.py", "study.toml", arguments.data, "script.csv"],
        }
        wall = {}
        for name, command in commands.items():
            wall[name], cpu = timed([sys.executable, *command], folder)
            busy = cpu / wall[name] / 2
            print(f"{name}: {wall[name]:.0f} s, {cpu:.0f} CPU-s, {busy:.0%} busy", flush=True)
        ours, theirs = (
            pd.read_csv(folder / name, index_col="id")["macro_f1"]
            for name in ("reports/cells.csv", "script.csv")
        )
    print(f"the bench is {wall['script'] / wall['bench']:.2f} times as fast")
    print(f"the same macro-F1 in {((ours - theirs).abs() < 1e-6).sum()} of {len(theirs)} cells")


if __name__ == "__main__":
    main()
