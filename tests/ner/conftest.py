from types import SimpleNamespace

import pytest

from robustness.ner.data import downloads
from tests.ner import toy


@pytest.fixture(autouse=True)
def _no_public_downloads(monkeypatch, tmp_path):
    """An address without a scheme fails before any connection is made."""
    monkeypatch.setattr(downloads, "HOST", "no-host")
    monkeypatch.setattr(downloads.pooch.core, "time", SimpleNamespace(sleep=lambda seconds: None))
    monkeypatch.setenv("ROBUSTNESS_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    torch = pytest.importorskip("torch", reason="training needs the ner extra")
    pytest.importorskip("transformers", reason="training needs the ner extra")
    torch.set_num_threads(1)
    return toy.write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def open_track(tmp_path, encoder):
    """Opens a study on the toy corpus. Tracks of one test share their store."""
    toy.write_corpus(tmp_path)
    return lambda *parts, **named: toy.open_track(
        tmp_path, toy.study_text(encoder, *parts, **named)
    )


@pytest.fixture
def trainings(monkeypatch, encoder):
    """The sentences and the weights of every call of `Task.fit`, which still trains."""
    from robustness.ner.methods.task import Task

    calls, fit = [], Task.fit

    def recorded(task, sentences, weights=None, **options):
        calls.append((list(sentences), weights))
        return fit(task, sentences, weights, **options)

    monkeypatch.setattr(Task, "fit", recorded)
    return calls
