"""`robustness submit`: a study as Slurm job arrays, with a last job that checks and reports."""

import argparse
import re
import shutil
import time
import uuid
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from robustness.errors import InputError
from robustness.plugin.blank_values import not_blank
from robustness.plugin.gpus import count_gpus
from robustness.plugin.shards import split_study
from robustness.store.files import require_writable
from robustness.store.store import Store
from robustness.store.submission import LAST_JOB, Submission
from robustness.study.loading import load_study
from robustness.study.study import Study
from robustness.track import Workspace, open_track

if TYPE_CHECKING:
    from robustness.cli.jobs import Array

#: Slurm may warn a job of its time limit two minutes ahead, and the warning requeues it.
_FEWEST_MINUTES = 3
_OWN_FLAGS = {"time": "--minutes", "cpus-per-task": "--cpus", "array": "--shards"}
#: The jobs' order, logs, shape and requeueing depend on these.
_RESERVED = (
    *_OWN_FLAGS,
    *("dependency", "output", "error", "open-mode", "signal", "chdir", "clusters"),
    *("nodes", "ntasks", "ntasks-per-node", "wrap", "wait", "test-only", "parsable", "quiet"),
    *("help", "usage", "version"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("study", metavar="NAME|FILE.toml")
    add("--shards", type=_count, default=8, metavar="N", help="CPU jobs, at most (default: 8)")
    add("--gpu-shards", type=_count, metavar="N", help="GPU jobs, at most, for cells marked gpu")
    add("--cpus", type=_count, default=4, metavar="N", help="cores for each job (default: 4)")
    add("--minutes", type=_count, default=240, metavar="N", help="a job's time (default: 240)")
    for flag, whom in (("--sbatch", "every job"), ("--gpu-sbatch", "the GPU jobs")):
        add(
            flag,
            type=_sbatch_option,
            action="append",
            default=[],
            metavar="KEY=VALUE",
            help=f"an sbatch option for {whom}, such as partition=long; repeatable",
        )
    add("--local", action="store_true", help="run the jobs here, in turn, without Slurm")
    add("--robustness-store", type=_folder, default=".robustness", metavar="DIR")
    add("--robustness-report-dir", type=_folder, default="reports", metavar="DIR")
    add("--robustness-data", type=_folder, metavar="DIR")


def run(options: argparse.Namespace) -> int:
    _check_options(options)
    from robustness.cli import jobs

    study = load_study(options.study, data_dir=options.robustness_data)
    if options.cpus < study.threads:
        raise InputError(f"--cpus must be at least the study's {study.threads} threads")
    shards = _shards(study, options)
    stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
    submission = Submission(options.robustness_store / "jobs" / stamp)
    *arrays, last = _arrays(study, shards, submission, options)
    for array in [] if options.local else [*arrays, last]:
        jobs.try_on_slurm(array)
    # This also downloads the data, which compute nodes often cannot.
    workspace = Workspace(Store(options.robustness_store), options.robustness_data)
    left_out = open_track(study, workspace).prepare(study.cells)
    submission.write_jobs({name: ids for each in shards.values() for name, ids in each.items()})

    for line in [*left_out, *_plan(study, shards, options)]:
        print(line, flush=True)
    print(f"Logs: {submission.folder}", flush=True)
    if options.local:
        succeeded = jobs.run_here(arrays, last)
        if submission.log(LAST_JOB).exists():
            print(submission.log(LAST_JOB).read_text(errors="replace"), end="")
        return 0 if succeeded else 1
    ids = jobs.send_to_slurm(arrays, last)
    queued = (f"{id_} ({array.name})" for id_, array in zip(ids, [*arrays, last], strict=True))
    print(f"Queued as {', '.join(queued)}. To stop them: scancel {' '.join(ids)}")
    print(f"The verdict will be in {submission.log(LAST_JOB)}")
    return 0


def _check_options(options: argparse.Namespace) -> None:
    if find_spec("submitit") is None:
        raise InputError(
            "this needs submitit. In pytest-robustness's source folder: pip install '.[slurm]'"
        )
    if options.local and (options.sbatch or options.gpu_sbatch):
        raise InputError("--sbatch and --gpu-sbatch have no effect with --local")
    if not options.local and not (shutil.which("sbatch") and shutil.which("srun")):
        raise InputError("Slurm's sbatch and srun are not on PATH. --local runs the jobs here.")
    if options.gpu_sbatch and not options.gpu_shards:
        raise InputError("--gpu-sbatch needs --gpu-shards")
    if options.local and options.gpu_shards and not count_gpus():
        raise InputError("--gpu-shards: nvidia-smi lists no GPU that CUDA_VISIBLE_DEVICES allows")
    if options.minutes < _FEWEST_MINUTES:
        raise InputError(f"--minutes must be at least {_FEWEST_MINUTES}")
    if options.robustness_data and not options.robustness_data.is_dir():
        raise InputError(f"--robustness-data: there is no folder {options.robustness_data}")
    # The store's path is written into the batch script, as the place of Slurm's logs.
    store = str(options.robustness_store)
    if not store.isprintable() or "%" in store or "\\" in store:
        raise InputError(
            f"Slurm cannot write logs under {store!r}. Choose a --robustness-store whose path has "
            "no %, backslash or control character."
        )
    require_writable(options.robustness_store / "jobs")
    require_writable(options.robustness_report_dir)


def _shards(study: Study, options: argparse.Namespace) -> dict[str, dict[str, list[str]]]:
    """For each array that has any work, its jobs' names and the ids of their cells."""
    on_gpu = [cell for cell in study.cells if options.gpu_shards and "gpu" in cell.markers]
    if options.gpu_shards and not on_gpu:
        raise InputError(f"--gpu-shards: no cell of {study.file} is marked gpu")
    on_cpu = [cell for cell in study.cells if not (on_gpu and "gpu" in cell.markers)]
    wanted = {"cpu": (on_cpu, options.shards), "gpu": (on_gpu, options.gpu_shards)}
    return {
        name: {
            f"{name}-{index}": sorted(cell.id for cell in shard)
            for index, shard in enumerate(split_study(study, min(total, len(cells)), cells))
            if shard
        }
        for name, (cells, total) in wanted.items()
        if cells
    }


def _arrays(
    study: Study,
    shards: dict[str, dict[str, list[str]]],
    submission: Submission,
    options: argparse.Namespace,
) -> "list[Array]":
    """The last job comes last."""
    from robustness.cli.jobs import Array, Job

    common = [
        f"--robustness-study={study.file}",
        f"--robustness-store={options.robustness_store}",
        f"--robustness-report-dir={options.robustness_report_dir}",
        *([f"--robustness-data={options.robustness_data}"] if options.robustness_data else []),
    ]

    def array(name: str, jobs: Sequence[str], cpus: int, *arguments: str) -> Array:
        sbatch = dict(options.sbatch + (options.gpu_sbatch if name == "gpu" else []))
        if name == "gpu":
            sbatch = _with_a_gpu(sbatch)
        members = [Job(submission.folder, job, [*common, *arguments]) for job in jobs]
        return Array(name, members, cpus, options.minutes, sbatch)

    # Even one worker is a process of its own, so that a crash costs one cell and not the job.
    workers = f"--numprocesses={options.cpus // study.threads}"
    device = {"cpu": "--robustness-device=cpu", "gpu": "--robustness-device=cuda"}
    report = ("--numprocesses=0", "--robustness-report-only", "--tb=no", "-rN")
    return [
        *(array(name, list(shards[name]), options.cpus, workers, device[name]) for name in shards),
        array(LAST_JOB, [LAST_JOB], 1, *report),
    ]


def _with_a_gpu(sbatch: dict[str, str | bool]) -> dict[str, str | bool]:
    """`gres` may ask for other things too, such as a scratch disk."""
    gres = str(sbatch.get("gres", ""))
    if re.search("gpu|shard|mps", gres) or any(key.startswith("gpus") for key in sbatch):
        return sbatch
    return sbatch | {"gres": f"{gres},gpu:1".lstrip(",")}


def _plan(
    study: Study, shards: dict[str, dict[str, list[str]]], options: argparse.Namespace
) -> list[str]:
    lines = []
    for name, jobs in shards.items():
        cells, asked = sum(map(len, jobs.values())), {"cpu": options.shards}.get(name)
        fewer = ", as they split no further" if len(jobs) < (asked or options.gpu_shards) else ""
        lines.append(f"{cells:,} cells in {len(jobs)} {name} job{'s' * (len(jobs) > 1)}{fewer}.")
    if "gpu" not in shards and (marked := sum("gpu" in cell.markers for cell in study.cells)):
        lines.append(f"{marked:,} cells are marked gpu and will run on CPUs; see --gpu-shards.")
    return lines


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r}: write a whole number from 1")
    return int(text)


def _folder(text: str) -> Path:
    return Path(not_blank(text)).expanduser().absolute()


def _sbatch_option(text: str) -> tuple[str, str | bool]:
    key, equals, value = text.removeprefix("--").partition("=")
    if (
        not re.fullmatch(r"[a-z][a-z0-9-]+", key)
        or not value.isprintable()
        or (equals and not value)
    ):
        raise argparse.ArgumentTypeError(
            f"{text!r}: write one long sbatch option on one line, such as mem=8G or exclusive"
        )
    # sbatch takes any unambiguous start of an option's name for the option.
    if reserved := next((name for name in _RESERVED if name.startswith(key)), None):
        advice = f"use {_OWN_FLAGS[reserved]}" if reserved in _OWN_FLAGS else "it cannot be set"
        raise argparse.ArgumentTypeError(f"{text!r}: submit relies on `{reserved}`; {advice}")
    return key, value if equals else True
