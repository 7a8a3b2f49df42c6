"""`robustness submit` through submitit's local executor, and what it would hand to Slurm."""

import json
import os
import pickle
import shlex
import sys
from types import SimpleNamespace

import pytest

from robustness.cli.main import main
from robustness.plugin.submitted import settled_outcomes
from robustness.store.long_table import Absence
from robustness.store.submission import Receipt, Submission
from tests.bench_project import TINY, BenchProject
from tests.cli.test_merge import record_of

pytest.importorskip("submitit", reason="submit needs the slurm extra")
pytestmark = pytest.mark.skipif(os.name != "posix", reason="submitit needs POSIX signals")

MODELS = """
import os, pathlib, signal
from sklearn.naive_bayes import GaussianNB

class Doomed(GaussianNB):
    '''Logs each fit. While the file `kill` exists, a weighted fit takes its whole job down.'''

    def fit(self, X, y, sample_weight=None):
        if sample_weight is not None and pathlib.Path("kill").exists():
            os.kill(os.getppid(), signal.SIGKILL)  # the job's pytest, whose worker this is
            os._exit(1)
        with open("fits.log", "a") as log:
            print(hash((X.sum(), *y, sample_weight is None)), file=log)
        return super().fit(X, y, sample_weight)
"""
STUDY = """
datasets = ["breast-cancer"]
models = [{ name = "doomed", import = "doomed:Doomed" }]
noise = ["symmetric"]
rates = [0.4]
seeds = [1]
mitigations = ["reweight"]
"""
WITH_GPU = TINY.replace('["breast-cancer"]', '[{ name = "kc1", gpu = true }, "breast-cancer"]')

#: Answers as Slurm's commands do, and logs each call with the batch script that it was given.
SLURM = f"""#!{sys.executable} -IS
import json, os, sys
name, arguments = os.path.basename(sys.argv[0]), sys.argv[1:]
script = open(arguments[0]).read() if arguments[0].endswith(".sh") else ""
with open("slurm.log", "a") as log:
    print(json.dumps([name, arguments, script]), file=log)
if name == "sinfo":
    print("1-02:30:00")
elif os.environ.get("REFUSE", "\\0") in script + " ".join(arguments):
    sys.exit("sbatch: error: refused")
elif "--test-only" in arguments:
    print("sbatch: Job 1 to start at noon on nodes n1 in partition main", file=sys.stderr)
elif script:
    array = script.split("job-name=robustness-")[1].split()[0]
    print("Submitted batch job", dict(cpu=11, gpu=22, report=33)[array])
"""


class Slurm:
    def __init__(self, folder):
        self._log = folder / "slurm.log"

    def calls(self):
        lines = self._log.read_text().splitlines() if self._log.exists() else []
        return [json.loads(line) for line in lines]

    def queued(self):
        """The options of each batch script, as a shell-like reader gets them back."""
        return [
            dict(
                shlex.split(line)[1].removeprefix("--").partition("=")[::2]
                for line in script.splitlines()
                if line.startswith("#SBATCH")
            )
            for *_, script in self.calls()
            if script
        ]


@pytest.fixture
def bench(tmp_path, monkeypatch):
    """Without pytester, which unloads what a test imports; numpy's parts cannot load twice."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return BenchProject(SimpleNamespace(path=tmp_path))


@pytest.fixture
def slurm(bench, monkeypatch):
    programs = bench.path / "bin"
    programs.mkdir()
    for name in ("sbatch", "srun", "sinfo", "scancel"):
        (programs / name).write_text(SLURM)
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(programs))
    bench.write_study(WITH_GPU)
    return Slurm(bench.path)


def submit(*arguments):
    try:
        return main(["submit", "study.toml", *arguments])
    except SystemExit as refusal:
        return refusal.code


def test_a_killed_job_is_reported_and_the_same_command_finishes_it(bench, capfd):
    (bench.path / "doomed.py").write_text(MODELS)
    bench.write_study(STUDY)
    (bench.path / "kill").touch()

    assert submit("--local", "--cpus=1") == 1

    output = capfd.readouterr().out
    assert "cpu-0 failed\nreport failed" in output
    assert "1 of 3 cells have no result.\n  cpu-0: see " in output
    assert list(bench.cells()["status"]) == ["ok", "ok", "missing"]
    before = bench.fits()
    (bench.path / "kill").unlink()

    assert submit("--local", "--cpus=1") == 0

    assert "INCOMPLETE" not in capfd.readouterr().out
    assert list(bench.cells()["status"]) == ["ok"] * 3
    assert before.items() < bench.fits().items()
    trained = (bench.path / "fits.log").read_text().split()
    assert len(trained) == len(set(trained))


def test_the_cells_of_a_reference_count_as_finished(bench, capfd):
    bench.write_study("""
        reference = "remedies"
        datasets = ["german"]
        models = [{ name = "bayes", import = "sklearn.naive_bayes:GaussianNB" }]
    """)
    assert submit("--local", "--shards=1", "--cpus=1") == 0
    assert "INCOMPLETE" not in capfd.readouterr().out
    assert {"bayes", "lightgbm"} <= set(bench.cells().query("status == 'ok'")["model"])


@pytest.mark.parametrize(
    ("option", "gres"),
    [
        ("gres=lscratch:10", "lscratch:10,gpu:1"),
        ("gres-flags=enforce-binding", "gpu:1"),
        ("gres=gpu:a100:2", "gpu:a100:2"),
        ("gpus-per-node=1", None),
    ],
)
def test_a_gpu_job_asks_for_a_gpu_whatever_else_it_asks_for(slurm, option, gres):
    assert submit("--gpu-shards=1", f"--gpu-sbatch={option}") == 0
    assert slurm.queued()[1].get("gres") == gres


def test_gpu_cells_get_their_own_array_and_the_report_waits_for_both(bench, slurm, capfd):
    options = ["--shards=2", "--gpu-shards=5", "--cpus=3", "--sbatch=partition=short"]
    assert submit(*options, "--gpu-sbatch=partition=a100", "--sbatch=exclusive") == 0

    cpu, gpu, last = slurm.queued()
    assert (cpu["array"], cpu["cpus-per-task"], cpu["partition"]) == ("0-1%2", "3", "short")
    assert (gpu["gres"], gpu["partition"], gpu["exclusive"]) == ("gpu:1", "a100", "")
    assert (last["dependency"], last["partition"]) == ("afterany:11:22", "short")
    assert "gres" not in cpu | last
    [folder] = (bench.store.folder / "jobs").iterdir()
    jobs = json.loads((folder / "jobs.json").read_text())["jobs"]
    assert {cell.rpartition("-seed")[0] for cell in jobs.pop("gpu-0")} == {
        f"kc1-xgboost-{noise}" for noise in ("clean", "symmetric-rate20", "symmetric-rate40")
    }
    assert sorted(map(len, jobs.values())) == [3, 6]
    on_gpu = pickle.loads((folder / "submitit/22_submitted.pkl").read_bytes()).function
    assert "--robustness-device=cuda" in on_gpu.arguments
    output = capfd.readouterr().out
    assert "3 cells in 1 gpu job, as they split no further." in output
    assert "scancel 11 22 33" in output


def test_a_missing_file_of_tuned_configs_is_named_before_jobs_are_queued(bench, slurm, capfd):
    bench.write_study(TINY.replace("tuning = {", 'tuning = { configs = "absent.json",'))
    assert submit("--shards=1") == 0
    assert "there is no absent.json of tuned configs" in capfd.readouterr().out


def test_users_text_stays_text_in_the_batch_script(bench, slurm):
    text = """it's "$(touch made)" `a` #;"""
    assert submit(f"--sbatch=comment={text}", f"--robustness-store={text}") == 0
    assert [options["comment"] for options in slurm.queued()] == [text, text]
    command = slurm.calls()[-1][2].splitlines()[-1]
    assert shlex.split(command)[-1].startswith(f"{bench.path / text}/jobs/")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--shards=0"], "write a whole number from 1"),
        (["--minutes=2"], "at least 3"),
        (["--minutes=1591"], "partition main allows 1590 minutes"),
        (["--sbatch=comment=a\ntouch made"], "on one line"),
        (["--sbatch=mem 8G"], "such as mem=8G"),
        (["--sbatch=time=5"], "use --minutes"),
        (["--sbatch=dep=singleton"], "relies on `dependency`"),
        (["--gpu-sbatch=partition=a100"], "needs --gpu-shards"),
        (["--gpu-shards=1", "--gpu-sbatch=partition=closed"], "Slurm refuses the gpu job"),
        (["--local", "--sbatch=mem=8G"], "no effect with --local"),
        (["--robustness-store=a\ntouch made"], "Slurm cannot write logs under"),
        (["--robustness-store=100%j"], "Slurm cannot write logs under"),
        (["--robustness-report-dir=study.toml"], "is a file, not a folder"),
        (["--robustness-data=nowhere"], "there is no folder"),
    ],
)
def test_bad_options_are_refused_before_anything_is_queued(
    bench, slurm, capfd, monkeypatch, arguments, message
):
    monkeypatch.setenv("REFUSE", "closed")
    assert submit(*arguments) == 2
    assert message in capfd.readouterr().err
    assert slurm.queued() == []
    assert not bench.store.folder.exists()


@pytest.mark.parametrize(
    ("study", "argument", "message"),
    [
        (TINY, "--gpu-shards=1", "is marked gpu"),
        (TINY + "threads = 4", "--cpus=2", "the study's 4 threads"),
        (STUDY.replace("doomed:", "absent:"), "--cpus=1", "cannot import 'absent:Doomed'"),
    ],
    ids=["no gpu cell", "too few cores", "no such plug-in"],
)
def test_a_study_that_cannot_run_is_refused(bench, slurm, capfd, study, argument, message):
    bench.write_study(study)
    assert submit(argument) == 2
    assert message in capfd.readouterr().err
    assert slurm.queued() == []


def test_what_is_not_installed_is_named(bench, capfd, monkeypatch):
    monkeypatch.setenv("PATH", str(bench.path))
    assert submit() == 2
    assert "sbatch and srun are not on PATH" in capfd.readouterr().err
    monkeypatch.setitem(sys.modules, "submitit", None)
    assert submit("--local") == 2
    assert "pip install '.[slurm]'" in capfd.readouterr().err


def test_shards_are_withdrawn_if_the_last_job_cannot_be_queued(slurm, capfd, monkeypatch):
    monkeypatch.setenv("REFUSE", "afterany")
    assert submit("--gpu-shards=1") == 2
    assert slurm.calls()[-1][:2] == ["scancel", ["11", "22"]]
    assert "all are withdrawn" in capfd.readouterr().err


def test_the_last_job_takes_only_what_the_jobs_vouch_for(bench):
    study = bench.write_study(TINY.replace("[1]", "[1, 2]"))
    submission = Submission(bench.path / "jobs")
    submission.write_jobs({"cpu-0": [cell.id for cell in study.cells]})
    for cell in study.cells:
        # LightGBM's seeds disagree on their config, and every cell has a record of older code too.
        tuning = {"name": cell.model, "key": cell.model, "params": {"l2": 1}}
        tuning["params"]["l2"] += cell.seed * (cell.model == "lightgbm")
        for fingerprint in ("old", "new"):
            bench.store.write_cell(record_of(cell.key, fingerprint, tuning))
    for cell in study.cells[:9]:
        submission.add_receipt("cpu-0", Receipt(cell.id, "failed", "in a first attempt"))
        submission.add_receipt("cpu-0", Receipt(cell.id, "ok", "new"))
    with (submission.folder / "cpu-0.jsonl").open("a") as receipts:
        receipts.write('\n{"format": 1, "cell": "cut sho')
    submission.add_receipt("cpu-0", Receipt(study.cells[9].id, "failed", "ValueError"))

    outcomes = list(settled_outcomes(study, bench.store, submission, {}.get).values())

    assert outcomes[:6] == [Absence("failed", "the jobs used different tuned configs")] * 6
    assert [record.fingerprint for record in outcomes[6:9]] == ["new"] * 3
    assert outcomes[9] == Absence("failed", "ValueError")
    assert outcomes[10:] == [Absence("missing", "job cpu-0 did not finish it")] * 2


@pytest.mark.parametrize("visible", ["2,3", "GPU-8932f937", None])
def test_a_local_job_sees_the_gpus_that_its_caller_sees(bench, monkeypatch, visible):
    from robustness.cli.jobs import Array, Job, run_here

    spy = "import os\nprint(os.environ.get('CUDA_VISIBLE_DEVICES'), flush=True)\nos._exit(0)"
    (bench.path / "spy.py").write_text(spy)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible or "")
    if visible is None:
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    job = Job(bench.path, "gpu-0", ["-p", "spy", "-s"])
    Submission(bench.path).log("gpu-0").parent.mkdir(exist_ok=True)
    run_here([], Array("gpu", [job], 1, 3, {}))
    assert Submission(bench.path).log("gpu-0").read_text().split() == [str(visible)]


def test_local_gpu_jobs_are_refused_when_no_gpu_is_visible(slurm, monkeypatch, capsys):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert submit("--local", "--gpu-shards=1") == 2
    assert "lists no GPU" in capsys.readouterr().err
