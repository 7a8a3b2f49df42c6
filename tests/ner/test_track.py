import gc
import json
import re
import subprocess
import sys
import types

import pytest

from robustness.errors import InputError, Unsupported
from robustness.names import METHODS
from robustness.ner import preflight
from robustness.ner.data.corpus import Corpus, Sentence
from robustness.study.loading import load_study
from tests.ner import toy

SHORT = "epochs = 2\nbatch_size = 32"
BOUNDS = 'methods = ["oracle_subset", "oracle_stopping", "extra_clean_data"]'
ALL_METHODS = """methods = [
    { name = "confident_learning", params = { folds = 2 } },
    { name = "crossweigh", params = { rounds = 1, folds = 2 } },
    { name = "l2r", params = { batch_size = 32, check_every = 1 } },
    "coregularisation",
    { name = "bond", params = { noisy_epochs = 1, threshold = 0.3 } },
    { name = "msr", params = { steps = 4, threshold = 0.1, student_rate = 0.01 } },
    "oracle_subset",
    { name = "extra_clean_data", params = { epochs = 1 } },
]"""


def test_no_method_sees_a_clean_label(tmp_path, encoder, monkeypatch):
    """With other clean labels, every method ends with the very same weights. The bounds do not."""
    from robustness.ner import fits

    last = []
    predict = fits._tag_numbers
    monkeypatch.setattr(fits, "_tag_numbers", lambda t, s: last.append(t) or predict(t, s))

    def trained_weights(folder, true_tag):
        folder.mkdir()
        for name, rows in (("train", toy.sentences(80, 1, 0.2)), ("test", toy.sentences(20, 2))):
            changed = [[(word, true_tag(tag), noisy) for word, tag, noisy in each] for each in rows]
            toy.write_conll(folder / f"{name}.conll", changed)
        tuned = f"{ALL_METHODS}\ntuning = {{ learning_rate = [0.01, 0.02], seed = 2 }}"
        track = toy.open_track(folder, toy.study_text(encoder, tuned, SHORT))
        toy.run(track, toy.find_cell(track, noise="clean"))
        weights = {}
        for cell in track.study.cells[1:]:
            toy.run(track, cell)
            weights[cell.mitigation] = last.pop().head.weight.tolist()
        return weights

    first = trained_weights(tmp_path / "first", lambda tag: tag)
    second = trained_weights(tmp_path / "second", lambda tag: tag.replace("PER", "LOC"))
    assert {name for name in first if first[name] == second[name]} == {"none", *METHODS}
    assert len({str(each) for each in first.values()}) == 9  # and none of them is the baseline


def test_no_clean_label_can_be_reached_from_a_task(open_track):
    fits = toy.fits_of(open_track())
    seen, queue, tagged = set(), [fits.task()], []
    while queue:
        each = queue.pop()
        if id(each) in seen or isinstance(each, type | types.ModuleType | types.FunctionType):
            continue
        seen.add(id(each))
        assert not isinstance(each, Corpus)
        tagged += [each] if isinstance(each, Sentence) and each.tags else []
        queue += gc.get_referents(each)
    assert set(tagged) == {*fits.labels.train, *fits.labels.validation}


def test_one_baseline_serves_the_bounds_and_the_teacher(open_track, trainings):
    msr = ', { name = "msr", params = { steps = 1 } }]'
    track = open_track(BOUNDS.replace("]", msr), SHORT)
    records = {c.mitigation: toy.run(track, c) for c in reversed(track.study.cells[1:])}
    fits = toy.fits_of(track)
    correct = len(fits.labels.train) - len(toy.planted(fits))
    # The noisy baseline, the clean twin, the extra clean sentences and the oracle subset.
    assert [len(sentences) for sentences, _ in trainings] == [136, 136, 24, correct]
    assert set(trainings[2][0]) == set(fits.corpus.validation)
    by_epoch = records["oracle_stopping"].details.method["test_f1_by_epoch"]
    assert by_epoch[-1] == pytest.approx(records["none"].score, abs=1e-4)
    assert max(by_epoch) == pytest.approx(records["oracle_stopping"].score, abs=1e-4)
    assert all(map(track.stored, track.study.cells))
    assert not list(track.workspace.store.folder.glob("checkpoints/*"))


def test_oracle_stopping_can_look_within_an_epoch(open_track):
    scores = []
    for checks in (1, 3):
        top = f'methods = [{{ name = "oracle_stopping", params.checks_per_epoch = {checks} }}]'
        track = open_track(top, "epochs = 2")
        notes = toy.run(track, toy.find_cell(track, "oracle_stopping")).details.method
        scores.append(by_check := notes["test_f1_by_epoch"])
        assert notes["best_epoch"] == (by_check.index(max(by_check)) + 1) / checks
    assert len(set(scores[1])) > 2
    assert scores[1][2::3] == scores[0]


def test_readings_between_epochs_leave_the_baseline_as_it_is(open_track):
    plain, read = (
        toy.fits_of(open_track(top, SHORT)).baseline() for top in ("", f"{BOUNDS}\ncurves = true")
    )
    assert plain.name != read.name
    assert (plain.test, plain.validation_score) == (read.test, read.validation_score)


def test_a_many_fold_method_resumes_at_the_fold_where_it_stopped(
    open_track, trainings, monkeypatch
):
    from robustness.ner.methods.task import Task

    methods = 'methods = [{ name = "crossweigh", params = { rounds = 1, folds = 4 } }]'
    track = open_track(methods, SHORT)
    toy.run(track, track.study.cells[0])
    trainings.clear()
    fit = Task.fit

    def interrupted(*given):
        if len(trainings) == 2:
            raise KeyboardInterrupt
        return fit(*given)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Task, "fit", interrupted)
        toy.run(track, toy.find_cell(track, "crossweigh"))
    toy.run(open_track(methods, SHORT), toy.find_cell(track, "crossweigh"))
    assert len(trainings) == 4 + 1


def test_tuning_goes_by_noisy_validation_and_its_winner_is_the_baseline(open_track, trainings):
    track = open_track("tuning = { learning_rate = [1e-6, 0.01], seed = 1 }", "epochs = 3")
    cell = toy.find_cell(track)
    assert len(track.tuning_left([cell])) == 2
    record = toy.run(track, cell)
    assert record.details.tuning.params == {"learning_rate": 0.01}
    assert record.details.tuning.validation_score < 0.95 < record.score
    assert len(trainings) == 2 * 2  # two candidates, on the noisy and on the clean labels
    assert not track.tuning_left([cell])


def test_a_users_method_is_imported_searched_and_keyed_by_its_code(open_track, tmp_path):
    module = f"own_{tmp_path.name}"
    (tmp_path / f"{module}.py").write_text(
        "def first(task, count):\n    return task.fit(task.train[:count])\n"
        "def nothing(task):\n    return None\n"
        "def empty(task):\n    return task.fit([])\n"
    )
    methods = f"""methods = [
        {{ name = "first", import = "{module}:first", search = {{ count = [0, 1, 130] }} }},
        {{ name = "nothing", import = "{module}:nothing" }},
        {{ name = "empty", import = "{module}:empty" }},
    ]"""
    track = open_track(methods, "epochs = 3")
    track.prepare(track.study.cells)
    record = toy.run(track, toy.find_cell(track, "first"))
    assert record.details.method["params"] == {"count": 130}
    assert f"{module} (code)" in record.versions
    with pytest.raises(TypeError, match="must return a tagger"):
        toy.run(track, toy.find_cell(track, "nothing"))
    with pytest.raises(Unsupported, match="no training sentence"):
        toy.run(track, toy.find_cell(track, "empty"))


def test_records_have_curves_and_no_word(open_track):
    track = open_track("curves = true", "epochs = 4")
    record = toy.run(track, toy.find_cell(track))
    curves = record.details.curves
    # The planted errors cannot be learnt, so the model ends at the truth.
    assert len(curves["clean"]) == 4
    assert curves["clean"][-1] > 0.97
    assert curves["noisy"][-1] == pytest.approx(1 - record.realised_rate, abs=0.03)
    words = set(re.findall(r"\w+", json.dumps(record.to_json()))) - {"rate"}  # a key
    assert not [name for names in toy.NAMES.values() for name in names if name in words]


def test_a_record_holds_until_what_made_it_changes(open_track, tmp_path, monkeypatch):
    track = open_track("", "epochs = 1")
    toy.run(track, toy.find_cell(track, noise="clean"))

    def is_stored(top="", training="epochs = 1"):
        other = open_track(top, training)
        return other.stored(toy.find_cell(other, noise="clean")) is not None

    assert is_stored(BOUNDS)
    assert not is_stored(training="epochs = 2")
    with monkeypatch.context() as patch:
        patch.setattr("robustness.ner.track.installed_version", lambda name: "another")
        assert not is_stored()
    toy.write_corpus(tmp_path, train=161)
    assert not is_stored()


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ('name = "bond", params = { treshold = 0.5 }', "Did you mean 'threshold'"),
        ('name = "crossweigh", search = { folds = [5, 1] }', "folds: .* or equal to 2; got 1"),
        ('name = "bond", params = { noisy_epochs = 6 }', "below the study's 6 epochs"),
        ('name = "own", import = "absent_module:method"', "cannot import"),
    ],
)
def test_bad_method_settings_are_refused_before_training(open_track, method, message):
    track = open_track(f"methods = [{{ {method} }}]")
    with pytest.raises(InputError, match=message):
        track.prepare(track.study.cells)


def test_without_the_extra_one_message_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(preflight, "find_spec", lambda name: None)
    track = toy.open_track(toy.write_corpus(tmp_path), toy.study_text("some/encoder"))
    with pytest.raises(InputError, match=r"pip install '\.\[ner\]'"):
        track.prepare(track.study.cells)


def test_planning_imports_no_torch(tmp_path):
    script = f"""
import pathlib, sys
from robustness.ner.track import NerTrack
from robustness.store.store import Store
from robustness.study.loading import load_study
from robustness.track import Workspace
study = load_study({str(load_study("noisebench").file)!r})
track = NerTrack(study, Workspace(Store(pathlib.Path({str(tmp_path)!r}))))
assert all(track.work(cell).fits and not track.stored(cell) for cell in study.cells)
assert not {{"torch", "transformers"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_method_may_empty_its_params_and_its_corpus_be_renamed(tmp_path, encoder):
    (tmp_path / "popping.py").write_text(
        "def method(task, options):\n"
        "    tagger = task.fit(task.train[: options.pop('count')])\n"
        "    assert len(tagger.probabilities(iter(task.train[:1]))) == len(task.train[0].words)\n"
        "    return tagger\n"
    )
    own = '{ name = "own", import = "popping:method", params = { options = { count = 9 } } }'
    text = toy.study_text(encoder, f"methods = [{own}]", "epochs = 1").replace("[1]", "[1, 2]")
    track = toy.open_track(toy.write_corpus(tmp_path), text)
    for cell in track.study.cells:
        toy.run(track, cell)
    renamed = toy.open_track(tmp_path, text.replace('"toy"', '"news"'))
    cell = toy.find_cell(renamed, "own")
    assert "news (test tags and types)" in renamed.amended(cell, renamed.stored(cell)).versions
