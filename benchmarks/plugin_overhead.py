"""What the plugin adds to the pytest run of a project that does not use it.

python benchmarks/plugin_overhead.py
"""

import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

PAIRS = 30
WITHOUT = ("-p", "no:robustness.plugin.hooks")


def cpu_seconds(folder, *options):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "pytest", *options]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_other.py").write_text("def test_sum():\n    assert 1 + 1 == 2\n")
        cpu_seconds(folder)
        pairs = [(cpu_seconds(folder), cpu_seconds(folder, *WITHOUT)) for _ in range(PAIRS)]
    added = statistics.median(loaded - bare for loaded, bare in pairs)
    alone = statistics.median(bare for _, bare in pairs)
    print(f"the plugin adds {added * 1000:.0f} ms to {alone * 1000:.0f} ms of CPU time")
    print(f"a ratio of {1 + added / alone:.3f}, by the median of {PAIRS} pairs of runs")


if __name__ == "__main__":
    main()
