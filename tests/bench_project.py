"""Runs the real bench through pytester, the way `robustness run` does."""

import json
import sys
import textwrap
from pathlib import Path

import pandas as pd
import pytest

from robustness.plugin.gpus import count_gpus
from robustness.store.store import Store
from robustness.study.loading import load_study

BENCH = Path(__file__).resolve().parents[1] / "bench"

needs_gpu = pytest.mark.skipif(not count_gpus(), reason="needs a GPU")

#: Six cells that train in a fraction of a second.
TINY = """
datasets = ["breast-cancer"]
models = ["lightgbm", "xgboost"]
noise = ["symmetric"]
rates = [0.2, 0.4]
seeds = [1]
trees = 10
tuning = { candidates = 2, trees = 5 }
"""


class BenchProject:
    def __init__(self, pytester):
        self.pytester = pytester
        self.path = pytester.path
        self.store = Store(self.path / ".robustness")
        self.reports = self.path / "reports"

    def write_study(self, text):
        (self.path / "study.toml").write_text(textwrap.dedent(text), encoding="utf-8")
        return load_study(self.path / "study.toml")

    def arguments(self, *extra):
        """Options in `extra` override the study, store and report folder given here."""
        return [
            str(BENCH),
            *("-c", str(BENCH / "installed.ini"), "-o", f"cache_dir={self.path / '.cache'}"),
            "--robustness-study=study.toml",
            f"--robustness-store={self.store.folder}",
            f"--robustness-report-dir={self.reports}",
            *extra,
        ]

    def run(self, *extra, timeout=300):
        return self.pytester.runpytest_subprocess(*self.arguments(*extra), timeout=timeout)

    def cli(self, *arguments, timeout=300, **options):
        command = (sys.executable, "-m", "robustness", *arguments)
        return self.pytester.run(*command, timeout=timeout, **options)

    def cells(self):
        return pd.read_csv(self.reports / "cells.csv")

    def scores_on(self, device, *extra):
        """Of a run in which every cell must train on this device."""
        assert self.run("-m", "not confound", f"--robustness-device={device}", *extra).ret == 0
        cells = self.cells().set_index(["dataset", "noise", "mitigation"])
        assert set(cells["device"]) == {device}
        return cells["score"].to_dict()

    def fits(self):
        """When each stored fit and tuning trial was written, by file name."""
        paths = [*self.store.folder.glob("fits/*.npz"), *self.store.folder.glob("trials/*/*.json")]
        return {path.name: path.stat().st_mtime_ns for path in paths}

    def records(self):
        paths = sorted(self.store.folder.glob("cells/*.json"))
        return [json.loads(path.read_text())["record"] for path in paths]
