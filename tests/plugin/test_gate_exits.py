"""A run that is to compare never exits with 0 over a failed gate, or silently without its gates."""

import sys

import pytest

SUITE = """
import pytest
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB

def test_model(robustness):
    robustness({model}(), *load_iris(return_X_y=True), seeds=3)

{marker}
def test_other():
    pass
"""
MARKER = "@pytest.mark.regression"
ON_ITS_TEST = """
def pytest_collection_modifyitems(items):
    for item in items:
        if item.name == "test_other":
            item.add_marker("regression")
"""
ON_THE_GATES = """
import pytest

def pytest_collection_finish(session):
    for item in [item for item in session.items if "regression" in item.keywords]:
        {action}
"""


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    """Also loads what the runs below need, which pytester would unload after each."""
    folder = tmp_path_factory.mktemp("baseline")
    (folder / "test_mine.py").write_text(SUITE.format(model="GaussianNB", marker=""))
    for option in ("--robustness-save", "--robustness-compare"):
        arguments = [str(folder), f"--rootdir={folder}", f"{option}={folder / 'base.json'}"]
        assert pytest.main([*arguments, "--import-mode=importlib"]) == 0
    del sys.modules["test_mine"]
    return folder / "base.json"


@pytest.fixture
def compare(baseline, pytester):
    def run(*options, model="DummyClassifier", marker="", conftest=""):
        pytester.makepyfile(test_mine=SUITE.format(model=model, marker=marker), conftest=conftest)
        return pytester.runpytest_inprocess(f"--robustness-compare={baseline}", *options)

    return run


@pytest.mark.parametrize(
    ("options", "suite"),
    [
        (["-m", "not regression"], {"marker": MARKER}),
        (["-m", "not regression", "-o", "markers=regression: the suite's own"], {}),
        (["-m", "not regression", "-o", "markers=regression"], {}),
        (["-m", "not regression"], {"conftest": ON_ITS_TEST}),
        (["-m", "not regression_slow", "-k", "model"], {}),
        (["-k", "not gate"], {}),
        (["--deselect=regression::"], {}),
    ],
)
def test_a_selection_that_is_not_about_the_gates_keeps_them(compare, options, suite):
    result = compare(*options, **suite)
    assert result.ret == 1
    assert result.parseoutcomes()["failed"] == 2  # on clean labels and on noisy ones


@pytest.mark.parametrize(
    "action",
    [
        "item.add_marker(pytest.mark.skip)",
        "item.add_marker(pytest.mark.xfail)",
        "session.items.remove(item)",
    ],
)
@pytest.mark.parametrize(("model", "status"), [("DummyClassifier", 1), ("GaussianNB", 0)])
def test_the_exit_code_follows_the_summary_whatever_becomes_of_the_cases(
    compare, action, model, status
):
    result = compare(model=model, conftest=ON_THE_GATES.format(action=action))
    assert "failed" not in result.parseoutcomes()
    assert (result.ret, "FAILED: " in result.stdout.str()) == (status, bool(status))


def test_selecting_the_passing_gates_does_not_hide_the_failed_ones(compare):
    result = compare("-m", "regression or not regression", "-k", "model and not gate or comparable")
    result.assert_outcomes(passed=2, deselected=3)
    assert result.ret == 1


def test_gates_that_are_deselected_by_name_are_said_to_be_and_give_no_verdict(compare):
    result = compare("-m", "not regression")
    assert result.ret == 0
    result.stdout.fnmatch_lines(["The gates were deselected, so nothing was compared."])
    assert "FAILED" not in result.stdout.str()


def test_a_run_that_ends_itself_with_0_has_not_passed_its_gates(compare, pytester):
    leaves = "import pytest\ndef pytest_runtest_teardown():\n    pytest.exit('done', returncode=0)"
    result = compare("--robustness-save=new.json", model="GaussianNB", conftest=leaves)
    assert result.ret == pytest.ExitCode.INTERRUPTED
    assert not (pytester.path / "new.json").exists()


@pytest.mark.parametrize("option", ["--collect-only", "--setup-only", "--setup-plan", "--fixtures"])
def test_a_run_that_calls_no_test_gives_no_verdict(compare, option):
    result = compare(option)
    assert result.ret == 0
    assert "FAILED" not in result.stdout.str()


TWO_TESTS = """
import pytest
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB

def test_steady(robustness):
    robustness(GaussianNB(), *load_iris(return_X_y=True), seeds=2)

@pytest.mark.parametrize("rate", {rates})
def test_fragile(robustness, rate):
    {first}
    robustness(GaussianNB(), *load_iris(return_X_y=True), rate=rate, seeds=2)

def test_unrelated():
    pytest.skip()
"""


@pytest.mark.parametrize(
    ("first", "rates", "options"),
    [("assert False", [0.2], ["-n2"]), ("pytest.skip()", [0.2], []), ("pass", [], [])],
)
def test_a_test_that_did_not_finish_fails_a_comparison_of_two_files(bench, first, rates, options):
    for name, suite in {"base": ("pass", [0.2]), "new": (first, rates)}.items():
        bench.pytester.makepyfile(test_mine=TWO_TESTS.format(first=suite[0], rates=suite[1]))
        bench.pytester.runpytest_subprocess(f"--robustness-save={name}.json", *options)
    result = bench.cli("compare", "base.json", "new.json")
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*no result any more in 4 cells*"])
    assert "test_unrelated" not in (bench.path / "new.json").read_text()


@pytest.mark.parametrize(
    "narrowing",
    ["test_mine.py::test_model", "test_mine.py", "--ignore=sub", "--ignore-glob=*_more.py"],
)
def test_a_run_narrowed_by_path_does_not_shrink_the_baseline(baseline, pytester, narrowing):
    suite = SUITE.format(model="GaussianNB", marker="")
    pytester.makepyfile(**{"test_mine": suite, "sub/test_more": suite})
    save = ("--robustness-save=base.json", "--import-mode=importlib")
    assert pytester.runpytest_inprocess(*save).ret == 0
    result = pytester.runpytest_inprocess(*save, narrowing)
    result.stdout.fnmatch_lines(["Not saved: base.json holds 6 cells*"])
    (pytester.path / "sub/test_more.py").unlink()
    pytester.runpytest_inprocess(*save, "test_mine.py").stdout.fnmatch_lines(["Saved 6 cells*"])


def test_only_the_last_try_of_a_test_that_is_run_again_counts(compare):
    twice = """
from _pytest.runner import runtestprotocol

def pytest_runtest_protocol(item, nextitem):
    if item.name == "test_model":
        runtestprotocol(item, nextitem=nextitem)
        item._initrequest()
"""
    result = compare(model="GaussianNB", conftest=twice)
    result.stdout.fnmatch_lines(["*Results are identical in all 6 cells*"])
    assert "Added" not in result.stdout.str()


def test_saving_gates_that_can_never_fail_says_so(baseline, pytester):
    suite = SUITE.format(model="GaussianNB", marker="").replace("seeds=3", "seeds=[7]")
    pytester.makepyfile(test_mine=suite)
    result = pytester.runpytest_inprocess("--robustness-save=base.json")
    result.stdout.fnmatch_lines(["A gate on one cell can never fail: test_mine.py::test_model.*"])
