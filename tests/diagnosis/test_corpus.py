"""A corpus's diagnosis on arrays, without an encoder."""

import itertools

import numpy as np
import pytest

from robustness.api.corpus.answers import read_checked_rounds
from robustness.api.corpus.reading import TaggedCorpus, read_corpus
from robustness.diagnosis.corpus.consistency import mixed_strings
from robustness.diagnosis.corpus.correction import TagModel
from robustness.diagnosis.corpus.diagnosis import Basis, CorpusDiagnosis
from robustness.diagnosis.corpus.level import expected_level
from robustness.diagnosis.corpus.network import held_out_probabilities
from robustness.diagnosis.corpus.spans import agreement, likeliest_tags
from robustness.diagnosis.corpus.suspects import suspect_spans
from robustness.diagnosis.corpus.words import Words
from robustness.errors import InputError
from robustness.learning.examples import MISSING
from robustness.ner.data.tags import inventory, rewrite
from robustness.ner.metrics import noise_level
from robustness.render.diagnosis.corpus.answers import CorpusReport
from robustness.render.diagnosis.corpus.page import corpus_document
from robustness.render.formats.html import to_html
from robustness.tables.remarks import Remarks
from tests.diagnosis.samples import press, save

TAGS = inventory(["LOC", "PER"])


def corpus_of(*sentences):
    """Each is its words, a bar and its tags."""
    words, tags = zip(*(each.split("|") for each in sentences), strict=True)
    text = Words([tuple(each.split()) for each in words], np.zeros(len(words), int))
    return TaggedCorpus(text, [tuple(each.split()) for each in tags])


def sure_of(tags, chance=0.9, count=5):
    rest = (1 - chance) / (count - 1)
    return (np.eye(count)[tags] * (chance - rest) + rest).astype(np.float32)


def test_decoding_finds_the_best_of_all_well_formed_taggings():
    rng = np.random.default_rng(0)
    words = Words([("w",) * n for n in rng.integers(1, 5, 30)], np.zeros(30, int))
    chances = rng.dirichlet(np.ones(5), len(words)).astype(np.float32)
    found = likeliest_tags(words, chances, np.zeros(len(words), int))
    for sentence, length in enumerate(words.lengths):
        rows, every = chances[words.of(sentence)], itertools.product(TAGS, repeat=length)
        valid = [[*map(TAGS.index, tags)] for tags in every if rewrite(tags) == tags]
        best = max(valid, key=lambda tags: rows[range(len(tags)), tags].prod())
        assert found[words.of(sentence)].tolist() == best


def test_the_level_of_sure_tags_is_the_tracks_noise_level():
    rng = np.random.default_rng(1)
    given, true = ([rewrite(rng.choice(TAGS, 4)) for _ in range(200)] for _ in range(2))
    corpus = TaggedCorpus(Words([("w",) * 4] * 200, np.zeros(200, int)), given)
    numbers, truth = corpus.numbers(given), corpus.numbers(true)
    wanted = pytest.approx(noise_level(true, given))
    assert expected_level(corpus.words, numbers, sure_of(truth, 1)) == wanted
    assert 1 - agreement(numbers, truth) == wanted


def test_each_kind_of_fault_is_named_and_the_surest_comes_first():
    corpus = corpus_of(
        "a b c|O O O", "a b c|O B-PER O", "a b c|B-LOC I-LOC O", "a b c|O B-LOC O", "a|B-PER"
    )
    truth = corpus.numbers(
        [each.split() for each in ("O B-PER I-PER", "O O O", "B-PER I-PER O", "O B-LOC I-LOC")]
        + [["B-PER"]]
    )
    given, sureness = corpus.numbers(corpus.labels), (0.7, 0.9, 0.8, 0.99, 0.9999)
    chances = np.vstack([sure_of(truth[corpus.words.of(n)], p) for n, p in enumerate(sureness)])
    found = suspect_spans(corpus.words, given, chances, truth)
    assert [(s.sentence, s.start, s.end, s.kind, s.suggested) for s in found if s.score > 0.5] == [
        (3, 1, 3, "wrong boundary", (1, 2)),
        (1, 1, 2, "no mention", (0,)),
        (2, 0, 2, "wrong type", (3, 4)),
        (0, 1, 3, "missing mention", (3, 4)),
    ]
    assert [s.is_corrected for s in found] == [s.score > 0.5 for s in found]
    assert 4 not in {s.sentence for s in found}


def test_strings_are_compared_where_they_stand_alone():
    corpus = corpus_of(
        "New York|B-LOC I-LOC",
        "in New York|O O O",
        "New York York|B-LOC I-LOC B-PER",
        "New York Times|B-PER I-PER I-PER",
        "new york New|O O O",
        "York|B-PER",
    )
    found = mixed_strings(corpus.words, corpus.numbers(corpus.labels))
    assert {each.text: each.sentences for each in found} == {
        "New York": {1: [0, 2], 0: [1]},
        "York": {3: [2, 5], 0: [1]},
    }


@pytest.mark.parametrize(
    ("documents", "whole"),
    [(np.arange(600) // 37, 37), (np.zeros(600, int), 20), (np.arange(600) // 590, 20)],
    ids=["documents", "no marks", "one long document"],
)
def test_folds_keep_documents_or_else_neighbours_whole(documents, whole):
    words = Words([("a", "b")] * 600, documents)
    folds = words.folds(0)[words.starts]
    assert all(len(set(folds[start : start + whole])) == 1 for start in range(0, 600, whole))
    assert np.ptp(np.bincount(folds, minlength=5)) <= whole
    assert (folds != words.folds(1)[words.starts]).any()


def test_a_held_out_tagger_learns_the_rule_and_none_of_its_own_folds_tags():
    rng = np.random.default_rng(0)
    words = Words([("Aa",)] * 400, np.arange(400))
    features = rng.normal(size=(400, 4)).astype(np.float32)
    tags, held = (features[:, 0] > 0).astype(int), np.arange(400) < 100
    found = held_out_probabilities(words, features, tags, 3, held, 0)
    assert (found.argmax(1) == tags[held]).mean() > 0.95
    spoilt = np.where(held, 1 - tags, tags)
    assert (held_out_probabilities(words, features, spoilt, 3, held, 0) == found).all()


@pytest.fixture(scope="module")
def consistent_mistake():
    """A third of the names are of a kind that is never tagged, so no tagger doubts them."""
    rng = np.random.default_rng(0)
    kinds = rng.integers(3, size=600)
    words = Words([("met", f"N{n}", "there") for n in range(600)], np.arange(600) // 10)
    truth, given = np.zeros((2, 600, 3), int)
    truth[:, 1], given[:, 1] = np.array([1, 3, 3])[kinds], np.array([1, 3, 0])[kinds]
    features = rng.normal(size=(600, 3, 3)).astype(np.float32)
    features[:, 1] += 12 * np.eye(3, dtype=np.float32)[kinds]
    model = TagModel(words, given.ravel(), features.reshape(-1, 3), sure_of(given.ravel(), 0.97))
    return model, truth.ravel()


def test_checks_mend_a_consistent_mistake_in_unchecked_sentences(consistent_mistake):
    model, truth = consistent_mistake
    level = 1 - agreement(model.given, truth)
    before = CorpusDiagnosis(model, TAGS)
    assert (before.basis, before.flagged) == (Basis.UNCHECKED, [])
    assert (before.corrected == model.given).all()

    picked = before.to_check(60)
    checked = np.where(np.isin(model.words.sentence, picked), truth, MISSING)
    after = CorpusDiagnosis(model, TAGS, [checked])
    assert level > 0.18
    assert agreement(after.corrected, truth) > 0.99
    assert after.rate.low < level < after.rate.high
    assert after.rate.estimate == pytest.approx(level, abs=0.04)
    last = after.last_round
    assert (last.rows, last.right_before + last.wrong) == (60, 60)
    assert last.right_after >= 58
    assert sorted([*picked, *after.to_check(10_000)]) == list(range(600))


def test_a_few_corrections_alone_mend_only_their_own_sentences(consistent_mistake):
    model, truth = consistent_mistake
    faulty = np.unique(model.words.sentence[model.given != truth])[:20]
    checked = np.where(np.isin(model.words.sentence, faulty), truth, MISSING)
    found = CorpusDiagnosis(model, TAGS, [checked])
    assert np.flatnonzero(found.is_changed).tolist() == faulty.tolist()
    assert found.last_round.before is None  # it was only a guess


def test_checks_that_find_nothing_allow_for_no_noise_and_for_what_they_could_miss():
    corpus = corpus_of(*[f"N{n} left|B-PER O" for n in range(600)])
    given = corpus.numbers(corpus.labels)
    model = TagModel(corpus.words, given, np.zeros((1200, 1), np.float32), sure_of(given, 0.99))
    rate = CorpusDiagnosis(model, TAGS, [np.where(np.arange(1200) < 60, given, MISSING)]).rate
    # Thirty right mentions in a row turn up one time in twenty if this share is wrong.
    assert (rate.low, rate.high > 1 - 0.05 ** (1 / 30)) == (0, True)


def test_taggers_that_learn_nothing_give_no_level_and_change_nothing(consistent_mistake):
    model, _ = consistent_mistake
    blind = TagModel(model.words, model.given, model.features, sure_of(model.given * 0 + 1, 0.9999))
    found = CorpusDiagnosis(blind, TAGS)
    assert (found.basis, found.rate, found.flagged) == (Basis.NO_SIGNAL, None, [])
    assert (found.corrected == model.given).all()


SMALL = ("Ann left|B-PER O", "to Rome|O O", "hi|O", "hi|O", "Oslo|B-LOC")


def rounds_of(tmp_path, *files, remarks=None):
    paths = [tmp_path / f"{number}.txt" for number in range(len(files))]
    for path, text in zip(paths, files, strict=True):
        path.write_text(text)
    return read_checked_rounds(paths, corpus_of(*SMALL), 2, remarks or Remarks())


def test_a_stray_value_in_an_unused_column_of_tags_is_passed_over(tmp_path):
    [checked] = rounds_of(tmp_path, "Ann B-PER ?\nleft O O\n\nto O O\nRome B-LOC O\n\nhi O O\n")
    assert checked.tolist() == [3, 0, 0, 1, 0, MISSING, MISSING]


def test_rounds_add_up_from_sheets_and_from_conll_files(tmp_path):
    remarks = Remarks()
    sheet = "Sentence;Checked\n1.0;O S-PER\n0;B-PER O\n4;\n"
    first, second = rounds_of(
        tmp_path, sheet, "to O\nRome I-LOC\n\nhi O\n\nhi O\n", remarks=remarks
    )
    assert first.tolist() == [3, 0, 0, 3, *[MISSING] * 3]
    assert second.tolist() == [3, 0, 0, 1, 0, 0, MISSING]
    [warning] = remarks.warnings
    assert "replaces it; the first is sentence 1" in warning


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("row,checked\n1,O O\n", "needs the columns 'sentence'"),
        ("sentence,checked\n5,O\n", "line 2: there is no sentence '5'"),
        ("sentence,checked\n0.5,O O\n", "there is no sentence '0.5'"),
        ("sentence,checked\n0,O\n", "has 2 words, and 'checked' has 1 tag"),
        ("sentence,checked\n0,PER O\n", "'PER' is not a tag"),
        ("sentence,checked\n0,B-per O\n", "Did you mean 'PER'"),
        ("sentence,given,checked\n0,O O,O O\n", "as it was before the re-check"),
        ("sentence,checked\n2,O\n2,B-LOC\n", "listed before"),
        ("sentence,checked\n2,\n3,\n", "no sentence has re-checked tags"),
        ("sentence,checked,robustness_format\n2,O,2\n", "Upgrade"),
        ("sentence,text,checked\n1,Ann left,O O\n", "is not sentence 1 of the corpus"),
        ("to O O\nRome O B-LOC\n", "column 2 only repeats the corpus.s tags, and column 3"),
        (
            "to O ?\nRome O B-LOC\n" + "\nhi O O\n" * 3,
            "column 2 only repeats the corpus.s tags, and column 3",
        ),
        ("hi O\n\nBob B-PER\n", "line 3: no sentence of the corpus"),
    ],
)
def test_a_bad_file_of_checks_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        rounds_of(tmp_path, text)


@pytest.mark.parametrize(
    ("rounds", "warning"),
    [
        ([["B-PER"] * 20], "No check changed a tag"),
        ([["O"] * 5 + ["B-PER"] * 95], "nearly all sentences count as checked"),
        ([["O"] * 15, ["O"] * 14 + ["B-PER"]], "Nearly every re-checked sentence had a wrong tag"),
        ([["O"] * 27 + ["B-PER"] * 3], None),
    ],
)
def test_checks_that_would_mislead_get_a_warning(tmp_path, rounds, warning):
    corpus, numbers = corpus_of(*[f"N{n}|B-PER" for n in range(100)]), itertools.count()
    paths = [tmp_path / f"{number}.conll" for number in range(len(rounds))]
    for path, tags in zip(paths, rounds, strict=True):
        path.write_text("".join(f"N{next(numbers)} {tag}\n\n" for tag in tags))
    read_checked_rounds(paths, corpus, 2, remarks := Remarks())
    assert [warning in each for each in remarks.warnings] == [True] * bool(warning)


@pytest.mark.parametrize("text", ["Ann B-PER B-PER\nleft O O\n", "Ann B-PER O\nleft O B-VP\n"])
def test_a_further_column_that_corrects_nothing_is_passed_over(tmp_path, text):
    assert rounds_of(tmp_path, text)[0][:2].tolist() == [3, 0]


def test_the_copy_that_an_answer_went_to_is_named(tmp_path):
    rounds_of(tmp_path, "to O\nRome O\n\nhi B-PER\n", remarks=(remarks := Remarks()))
    assert "went to sentence 2" in remarks.warnings[0]


@pytest.mark.parametrize("text", ["José B-PER\nran O\n\n", "sentence;checked;by\n0;O O;José\n"])
def test_checks_in_a_guessed_encoding_get_a_warning_that_names_no_option(tmp_path, text, recwarn):
    (path := tmp_path / "checks.txt").write_bytes(text.encode("latin-1"))
    read_checked_rounds([path], corpus_of("José ran|B-PER O"), 2, remarks := Remarks())
    assert not recwarn
    [warning] = remarks.warnings
    assert "not UTF-8" in warning
    assert "--encoding" not in warning


def test_sentences_are_retagged_by_keyboard_and_saved_for_the_next_round(page, tmp_path):
    corpus = corpus_of(
        "=Ann <img/src=x> met Bob|B-PER O O O",
        "in New York City|O B-LOC I-LOC I-LOC",
        "skipped|O",
        "Rome fell|B-LOC O",
    )
    given = corpus.numbers(corpus.labels)
    seen = np.where(np.arange(len(given)) == 3, 3, given)
    model = TagModel(
        corpus.words, given, np.zeros((len(given), 1), np.float32), sure_of(seen, 0.99)
    )
    found = CorpusDiagnosis(model, TAGS)
    report = CorpusReport(found, tmp_path / "c.conll", 2, "tiny", np.arange(4), Remarks())
    (tmp_path / "page.html").write_text(to_html(corpus_document(report), {}), encoding="utf-8")
    page.goto((tmp_path / "page.html").as_uri())
    page.locator("#review").scroll_into_view_if_needed()
    assert page.locator("img").count() == 0
    assert "Suggested: [Bob]PER (missing mention)" in page.inner_text("#review-label")

    press(page, "a", "Enter")
    press(page, "ArrowRight", "Shift+ArrowLeft", "2", "ArrowRight", "1", "Enter")
    assert page.inner_text("#review-place") == "3 of 4: sentence 2"
    press(page, "2", "ArrowDown", "0")  # the skipped sentence's edit is dropped
    page.click("#review-words [data-word='1']")
    press(page, "1", "Enter", "ArrowUp")
    page.reload()
    page.locator("#review").scroll_into_view_if_needed()
    assert page.locator("#review-words mark").all_text_contents() == ["fellLOC"]
    saved = save(page, tmp_path)

    assert saved.name == "rechecked-01.csv"
    assert '"=' not in saved.read_text(encoding="utf-8-sig")
    [checked] = read_checked_rounds([saved], corpus, 2, Remarks())
    assert checked.tolist() == [3, 0, 0, 3, 0, 3, 4, 1, MISSING, 0, 1]


def test_a_guessed_encoding_is_one_of_the_reports_warnings(tmp_path, recwarn):
    file, remarks = tmp_path / "corpus.conll", Remarks()
    file.write_bytes("José B-PER\nran O\n\n".encode("latin-1") * 20)
    read_corpus(file, None, remarks)
    [warning] = remarks.warnings
    assert "corpus.conll is not UTF-8" in warning
    assert not recwarn
