"""Free text as users have it: beside other columns, short and repeated, and without spaces."""

import pickle

import numpy as np
import pandas as pd
import pytest

import robustness
from robustness import RobustClassifier
from robustness.errors import InputError
from robustness.learning import text
from robustness.learning.examples import Examples
from robustness.learning.features import Encoding, Features
from robustness.learning.text import TextEncoding
from robustness.learning.text_weights import weighed_features
from robustness.tables.schema import fit_schema
from robustness.tables.table import is_free_text
from tests.learning.planted import blobs, texts


def words(count, seed):
    letters = np.random.default_rng(seed).choice([*"abcdefghiklmnoprstu"], (count, 6))
    return ["".join(each) for each in letters]


def names(rows, seed=0):
    """Two words each, which say nothing of any class."""
    return [" ".join(each) for each in np.random.default_rng(seed).choice(words(60, 7), (rows, 2))]


def faint_texts(rows, seed=0):
    """Three words of its class's hundred, and six of anyone's."""
    rng, known = np.random.default_rng(seed), np.reshape(words(300, 1), (3, 100))
    y = rng.integers(3, size=rows)
    return [" ".join([*rng.choice(known[c], 3), *rng.choice(known.ravel(), 6)]) for c in y], y


def fitted(X, y):
    return RobustClassifier(random_state=0).fit(X, y)


def test_names_and_addresses_do_not_drown_the_text_beside_them():
    notes, truth = faint_texts(1_600)
    X = pd.DataFrame({"name": names(1_600), "note": notes, "street": names(1_600, 1)})
    y = robustness.corrupt(truth[:600], "symmetric", 0.2)
    alone = fitted(X[["note"]][:600], y).score(X[["note"]][600:], truth[600:])
    model = pickle.loads(pickle.dumps(fitted(X[:600], y)))
    assert model.score(X[600:], truth[600:]) > alone - 0.02 > 0.5
    renamed = X[600:].assign(name="someone else", street=None)
    assert np.allclose(model.predict_proba(renamed), model.predict_proba(X[600:]), atol=1e-4)


def test_names_beside_numbers_change_nothing():
    rows, truth = blobs(400, gap=2)
    X, y = pd.DataFrame(rows, columns=[*"abcde"]), robustness.corrupt(truth, "symmetric", 0.2)
    named = X.assign(customer=names(400))
    with_names, without = fitted(named, y), fitted(X, y)
    assert np.array_equal(with_names.predict_proba(named), without.predict_proba(X))
    assert robustness.diagnose(named, y).noise_rate == without.diagnosis_.noise_rate


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_class_that_only_the_text_shows_is_kept(seed):
    rows, y = blobs(1_000, classes=2, seed=seed)
    X = pd.DataFrame(rows, columns=[*"abcd"]).assign(note=names(1_000, seed))
    X.loc[:9, "note"], y[:10] = X["note"][:10] + " lawyer court", 2
    assert (fitted(X, y).predict(X[:10].assign(note="kim lawyer court")) == 2).mean() > 0.8


def test_text_that_tells_the_class_only_with_another_column_is_kept():
    notes, topic = texts(900)
    X = pd.DataFrame({"note": notes, "plan": np.random.default_rng(1).choice([*"abc"], 900)})
    y = (topic + X["plan"].map(ord)) % 3
    assert fitted(X[:600], y[:600]).score(X[600:], y[600:]) > 0.9


def test_texts_are_weighed_on_fewer_rows_than_there_are_topics():
    notes, y = texts(200)
    X = pd.DataFrame({"note": notes, "name": names(200)})
    model = RobustClassifier(random_state=0).fit(X, y, sample_weight=np.arange(200) < 70)
    assert model.score(X[70:], y[70:]) > 0.95


def weighed(frame, y, embeddings=None, **more):
    frame = frame.astype({name: "string" for name in frame if name != "size"})
    features = Features(frame, Encoding.with_text(frame, embeddings))
    return weighed_features(Examples(features, y, 3, **more), 0)


def test_luck_seldom_keeps_a_column_that_tells_nothing():
    frame, rng = pd.DataFrame({"size": range(200), "name": names(200)}), np.random.default_rng(0)
    kept = [weighed(frame, rng.integers(3, size=200)).encoding.text for _ in range(40)]
    assert sum(map(bool, kept)) <= 3


def test_a_name_that_only_tells_the_group_is_left_out():
    groups, kept = np.arange(300) // 5, 0
    for seed in range(20):
        frame = pd.DataFrame({"size": range(300), "name": np.take(words(60, seed), groups)})
        y = np.random.default_rng(seed).integers(3, size=60)[groups]
        assert weighed(frame, y).encoding.text
        kept += bool(weighed(frame, y, groups=groups).encoding.text)
    assert kept <= 4  # luck is allowed about one in twenty


def test_a_column_counts_if_only_its_embedding_tells_the_class(monkeypatch):
    y = np.random.default_rng(0).integers(3, size=150)
    frame = pd.DataFrame({"name": names(150), "rare": [chr(0x4E00 + row) for row in range(150)]})
    meanings, asked = dict(zip(frame["rare"], np.eye(3)[y], strict=True)), []

    class Encoder:
        def encode(self, cells, **_):
            asked.extend(cells)
            return np.array([meanings.get(cell, [1, 0, 0]) for cell in cells], np.float32)

    monkeypatch.setattr(text, "sentence_encoder", lambda name: Encoder())
    features = weighed(frame, y, "stand-in")
    assert np.array_equal(features.values[:, -6:], np.eye(6)[y + 3])
    assert len(asked) < 1.1 * frame.size
    assert np.array_equal(Features(features.X, features.encoding).values, features.values)


def test_one_chinese_character_can_tell_the_class():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=500)
    codes = np.insert(rng.integers(3, 2_000, (500, 8)), 4, y, axis=1)
    lines = ["".join(map(chr, 0x4E00 + row)) for row in codes]
    assert fitted(lines[:300], y[:300]).score(lines[300:], y[300:]) > 0.95


def shops(rows, seed=0):
    """A few shops recur often, and a fifth of the rows has one of its own."""
    rng, odds = np.random.default_rng(seed), 1 / (np.arange(1_500) + 10) ** 1.25
    known = [
        f"{word} {['bakery', 'garage', 'hotel'][n % 3]}" for n, word in enumerate(words(1_500, 2))
    ]
    picked = rng.choice(1_500, rows, p=odds / odds.sum())
    return np.take(known, picked), picked % 3


@pytest.mark.filterwarnings("ignore:.*repeat an earlier row")
@pytest.mark.parametrize(
    ("kind", "dtype"),
    [("shops", "str"), ("paths", "str"), ("paths", "category"), ("sentences", "category")],
)
def test_a_frame_of_one_column_is_read_like_the_column(kind, dtype):
    cells, y = shops(1_000) if kind == "shops" else texts(1_000)
    cells = [cell.replace(" ", "/") for cell in cells] if kind == "paths" else cells
    X = pd.DataFrame({"what": cells}, dtype=dtype)
    assert fitted(X[:700], y[:700]).score(X[700:], y[700:]) > 0.97


@pytest.mark.parametrize(
    ("name", "cells", "reading"),
    [
        ("customer", [f"CUST-NL-{n:05}" for n in range(600)], "id"),
        ("hash", [f"{hash((n, 1)) % 16**12:x}-{hash((n, 2)) % 16**4:x}" for n in range(600)], "id"),
        ("user_id", [name.replace(" ", ".") for name in names(600)], "id"),
        ("city", np.take(names(100), np.arange(600) % 100), "category"),
        ("branch", [f"Branch {n if n < 100 else n % 50}" for n in range(600)], "category"),
        (
            "town",
            np.take(words(200, 0), [n if n < 200 else n % 50 for n in range(600)]),
            "category",
        ),
        ("shop", shops(600)[0], "text"),
        ("declared", pd.Categorical(shops(600)[0]), "category"),
    ],
)
def test_codes_and_recurring_levels_are_no_text(name, cells, reading):
    frame = pd.DataFrame({name: cells})
    if name in (schema := fit_schema(frame)).dropped:
        assert schema.dropped[name] == reading
    else:
        assert ("text" if is_free_text(schema.apply(frame)[name]) else "category") == reading


@pytest.mark.filterwarnings("ignore:.*(gives the label away|Equal rows)")
def test_train_reads_shop_names_as_words_for_auto_alone(tmp_path):
    cells, y = shops(900)
    table = pd.DataFrame({"shop": cells, "label": y})
    table[:600].to_csv(path := tmp_path / "t.csv", index=False)
    model = robustness.train(path, "label", mitigation="auto")
    assert (model.predict(table[600:]) == y[600:]).mean() > 0.97
    assert robustness.train(path, "label", model="lightgbm").features["shop"].dtype == "category"


@pytest.mark.filterwarnings("ignore:.*gives the label away")
def test_equal_rows_that_were_labelled_one_by_one_are_pointed_out(tmp_path, recwarn):
    cells, y = shops(600)

    def is_warned(labels, **options):
        recwarn.clear()
        pd.DataFrame({"shop": cells, "label": labels}).to_csv(tmp_path / "t.csv", index=False)
        robustness.train(tmp_path / "t.csv", "label", model="lightgbm", **options)
        return any("--duplicates keep" in str(each.message) for each in recwarn)

    noisy = robustness.corrupt(y, "symmetric", 0.2)
    assert (is_warned(noisy), is_warned(y), is_warned(noisy, duplicates="keep")) == (1, 0, 0)


def test_a_batch_of_missing_texts_is_predicted_like_empty_ones():
    model = fitted(*texts(100))
    assert np.array_equal(model.predict_proba([None, np.nan]), model.predict_proba(["", ""]))
    with pytest.raises(InputError, match="trained on a list of texts"):
        model.predict(np.ones((2, 3)))


def test_an_emoji_is_a_word():
    rng, labels = np.random.default_rng(0), np.arange(600) % 2
    words = rng.choice([f"word{number}" for number in range(300)], (600, 8))
    texts = [" ".join(each) + "😀😡"[label] for each, label in zip(words, labels, strict=True)]
    model = RobustClassifier(random_state=0).fit(texts[:400], labels[:400])
    assert model.score(texts[400:], labels[400:]) > 0.95


def test_the_vocabulary_has_the_words_of_classes_that_come_in_turn(monkeypatch):
    monkeypatch.setattr("robustness.learning.text.MOST_ROWS", 50)
    texts = pd.DataFrame({"text": ["good film", "dull plot"] * 50})
    assert TextEncoding(texts).words(pd.DataFrame({"text": ["good", "dull"]}))[:, :-1].sum(1).all()
