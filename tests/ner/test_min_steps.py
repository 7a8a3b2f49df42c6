"""`min_steps`: a smaller training set does not mean fewer steps."""

from collections import Counter

import pytest

from robustness.errors import InputError
from robustness.study.ner import FineTuning
from tests.ner import toy

METHODS = """methods = [
    "oracle_subset",
    { name = "extra_clean_data", params = { epochs = 1 } },
    { name = "confident_learning", params = { folds = 2 } },
    { name = "crossweigh", params = { rounds = 1, folds = 2 } },
    { name = "l2r", params = { batch_size = 32, patience = 1, check_every = 1 } },
    "coregularisation",
    { name = "bond", params = { noisy_epochs = 1, teacher_every = 1 } },
    { name = "msr", params = { steps = 2, check_every = 4, patience = 1, threshold = 0.0 } },
]"""


def test_no_training_from_scratch_takes_fewer_steps(open_track, monkeypatch):
    from robustness.ner.model.optimiser import Optimiser
    from robustness.ner.model.tagger import Tagger

    steps, step = Counter(), Optimiser.step
    monkeypatch.setattr(Optimiser, "step", lambda o, *loss: (steps.update([o]), step(o, *loss)))
    # Never better than at first, so that early stopping would end a run at its second check.
    monkeypatch.setattr(Tagger, "score", lambda *_: 0.5)
    track = open_track(METHODS, "epochs = 2\nbatch_size = 48\nmin_steps = 16")
    taken, notes = {}, {}
    for cell in track.study.cells:
        notes[cell.mitigation] = toy.run(track, cell).details.method
        taken[cell.mitigation] = list(steps.values())
        steps.clear()
    # 136 sentences are three batches, so two epochs would be six steps.
    assert taken["none"] == taken["bond"] == [16]
    assert taken.pop("extra_clean_data") == [1]  # it goes on from the baseline
    assert [len(taken[name]) for name in ("confident_learning", "crossweigh", "msr")] == [3, 3, 2]
    assert {count for counts in taken.values() for count in counts} == {16}
    assert len(notes["bond"]["confident_shares"]) == 1  # half of the epochs, as without a minimum
    assert notes["msr"]["names_taught"] == 1


def test_without_a_minimum_the_settings_are_those_that_stores_know():
    assert not {"min_steps", "packed"} & FineTuning().model_dump().keys()
    assert FineTuning(min_steps=5).model_dump()["min_steps"] == 5


def test_the_methods_seeds_must_be_the_studys(tmp_path):
    with pytest.raises(InputError, match="method_seeds: 2 is not among"):
        toy.open_track(toy.write_corpus(tmp_path), toy.study_text("a/b", "method_seeds = [2]"))


def test_l2r_checks_as_often_as_its_stretched_epochs_say(open_track, monkeypatch):
    from robustness.ner.methods.l2r import l2r
    from robustness.ner.model.tagger import Tagger

    task, checks = toy.fits_of(open_track(training="epochs = 2\nmin_steps = 20")).task(), []
    monkeypatch.setattr(Tagger, "score", lambda *_: checks.append(1) or 0.5)
    l2r(task, batch_size=48, check_every=1.0)
    assert len(checks) == 2
