import pytest

from robustness.study.imports import imported_by

FILES = {
    "own_parts.py": "import json, numpy\nfrom own_package.deep import thing",
    "own_package/__init__.py": "",
    "own_package/deep.py": "def thing():\n    from . import lazy\n    from .circle import other",
    "own_package/lazy.py": "from sklearn.tree import DecisionTreeClassifier",
    "own_package/circle.py": "import own_parts\nimport not_installed\nraise SystemExit",
    "own_package/unused.py": "import scipy",
    "own_broken.py": "def (",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "own_package").mkdir()
    for name, source in FILES.items():
        (tmp_path / name).write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


def test_own_files_are_followed_without_running_and_packages_are_named(folder):
    files, packages = imported_by("own_parts")
    reached = FILES.keys() - {"own_package/unused.py", "own_broken.py"}
    assert files == {folder / name for name in reached}
    assert packages == {"own_parts", "own_package", "numpy", "sklearn", "not_installed"}


def test_a_file_that_does_not_parse_still_counts(folder):
    assert imported_by("own_broken") == ({folder / "own_broken.py"}, {"own_broken"})
