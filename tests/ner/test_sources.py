"""Downloads, from a server of our own, and the joins, on invented text."""

import functools
import hashlib
import json
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from robustness.errors import InputError
from robustness.ner.data import downloads, noisebench, wikigold
from robustness.ner.data.conll import read_conll
from robustness.ner.data.corpus import RawSentence, hold_out, tags_of
from robustness.ner.data.loading import load_corpus
from robustness.study.ner_corpora import CorpusSource
from tests.ner import toy
from tests.shared_data import DATA, needs_shared_data

INDEX = "noisebench/english/index.txt"


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Publishes content at a file's pinned path. Without `pin`, the real checksum stays."""
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    server = HTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setattr(downloads, "HOST", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def publish(name, text, pin=True):
        entry = downloads.FILES[name]
        path = tmp_path / "site" / entry["address"]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        if pin:
            sha256 = hashlib.sha256(text.encode()).hexdigest()
            monkeypatch.setitem(entry, "sha256", sha256)
        return path

    yield publish
    server.shutdown()
    server.server_close()


def put(folder, name, text):
    path = folder / "ner" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def test_a_file_is_downloaded_once_into_the_named_cache(serve, tmp_path):
    served = serve(INDEX, "docstart\n")
    assert downloads.fetch(INDEX, None) == tmp_path / "cache" / "ner" / INDEX
    served.unlink()
    assert downloads.fetch(INDEX, None).read_text() == "docstart\n"


def test_a_changed_or_absent_download_is_refused_and_not_kept(serve):
    with pytest.raises(
        InputError, match=f"404(?s:.*)Try again later, or save it as DIR/ner/{INDEX}"
    ):
        downloads.fetch(INDEX, None)
    serve(INDEX, "something else", pin=False)
    with pytest.raises(InputError, match="SHA256"):
        downloads.fetch(INDEX, None)
    assert not (downloads.cache_folder() / INDEX).exists()


def test_a_download_outlasts_a_busy_server_and_a_cut_body(serve, monkeypatch):
    serve(INDEX, "docstart\n")
    send = SimpleHTTPRequestHandler.do_GET
    replies = [
        lambda handler: handler.send_error(503),
        lambda handler: (handler.send_head().close(), handler.wfile.write(b"doc")),
        send,
    ]
    monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", lambda handler: replies.pop(0)(handler))
    assert downloads.fetch(INDEX, None).read_text() == "docstart\n"
    assert not replies


def test_the_data_folder_comes_first_and_is_checked(serve, tmp_path):
    serve(INDEX, "docstart\n").unlink()
    local = put(tmp_path, INDEX, "docstart\r\n")
    assert downloads.fetch(INDEX, tmp_path) == downloads.fetch(INDEX, tmp_path / "ner") == local
    local.write_text("7\n")
    with pytest.raises(InputError, match="is not the published file"):
        downloads.fetch(INDEX, tmp_path)


@needs_shared_data
def test_wikigold_is_rebuilt_from_its_two_sources(serve):
    folder = DATA / "ner" / "open" / "wikigold"
    original = (folder / "wikigold.conll.txt").read_text(encoding="utf-8")
    serve("open/wikigold/wikigold.conll.txt", original, pin=False)
    file = read_conll(folder / "train.tsv")
    sentences = [
        {"str_words": words, "tags": [wikigold.BOND_TAGS.index(tag) for tag in tags]}
        for words, tags in zip(file.words, file.labels(3), strict=True)
    ]
    serve("open/wikigold/train.json", json.dumps(sentences), pin=False)
    serve("open/wikigold/test.json", "[{}]", pin=False)
    assert wikigold.wikigold_file("train", None).read_bytes() == file.path.read_bytes()
    with pytest.raises(InputError, match=r"test\.json is not the published file"):
        wikigold.wikigold_file("test", None)


@pytest.mark.parametrize(
    ("corpus", "message"),
    [("noisebench", "eng.train and eng.testb.*NIST"), ("noisebench-german", "deu.train.*LDC")],
)
def test_missing_text_says_where_to_get_it(corpus, message):
    with pytest.raises(InputError, match=f"{message}.*--robustness-data"):
        load_corpus(CorpusSource(name=corpus), None)


TEXT = "-DOCSTART- X O\n\nUlm-Graz X O\nwins X O\n\nagain X O\n\nEnd X O\n"
PATCH = "3c3,5\n< Ulm-Graz\n---\n> Ulm\n> -\n> Graz\n5d6\n< \n"


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.partition("\n\n")[2],
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("O\n\nUlm", "O\nUlm"),
    ],
)
def test_patches_split_words_and_merge_sentences(tmp_path, text):
    blocks = noisebench.patched_blocks(put(tmp_path, "text", text), put(tmp_path, "patch", PATCH))
    expected = [("-DOCSTART-",), ("Ulm", "-", "Graz", "wins", "again"), ("End",)]
    assert [words for _, words in blocks] == expected


def test_other_text_is_refused_by_line_without_quoting_it(tmp_path):
    text = put(tmp_path, "eng.train", TEXT.replace("Ulm-Graz", "Secret"))
    with pytest.raises(InputError, match=r"eng\.train, line 3: this is not the line") as raised:
        noisebench.patched_blocks(text, put(tmp_path, "patch", PATCH))
    assert "Secret" not in str(raised.value)
    assert "Ulm" not in str(raised.value)


def test_german_labels_join_the_users_text(serve, tmp_path, monkeypatch):
    def labels(*sentences):
        return "\n".join("".join(f"<word>\t{t}\n" for t in each.split()) for each in sentences)

    serve("noisebench/german/clean.deu", labels("O", "I-LOC I-LOC O", "O", "B-PER"))
    serve("noisebench/german/noise_expert.deu", labels("O", "O B-LOC O", "O", "B-PER"))
    serve("noisebench/german/noise_llm.deu", labels("O", "B-ORG B-ORG O", "O", "O"))
    monkeypatch.setattr(noisebench, "_GERMAN_TRAINING_BLOCKS", 2)
    marker = "-DOCSTART- -X- -X- -X- O\n\n"
    text = f"{marker}Bad x x x O\nTölz x x x O\nlacht x x x O\n\n{marker}Jörg x x x O\n"
    put(tmp_path, "conll03/deu.train", text)
    put(tmp_path, "conll03/deu.testb", f"{marker}Köln x NE I-NC I-LOC\n")
    with pytest.warns(UserWarning, match="2006 revision"):
        corpus = noisebench.load_german(tmp_path)
    assert [each.words for each in corpus.text] == [("Bad", "Tölz", "lacht"), ("Jörg",), ("Köln",)]
    parts = [tags_of(part) for part in (corpus.train, corpus.validation, corpus.test)]
    assert parts == [[("B-LOC", "I-LOC", "O")], [("B-PER",)], [("B-LOC",)]]
    assert corpus.label_sets["llm"] == [("B-ORG", "I-ORG", "O"), ("O",)]
    put(tmp_path, "conll03/deu.train", text.replace("lacht x x x O\n", ""))
    with pytest.raises(InputError, match=r"deu\.train, line 3: this sentence has 2 words"):
        noisebench.load_german(tmp_path)


def own_corpus(folder, **keys):
    entry = {"name": "own", "train": "train.conll", "test": "test.conll", **keys}
    context = {"file": folder / "study.toml"}
    return load_corpus(CorpusSource.model_validate(entry, context=context), None)


def test_a_label_set_may_be_a_column_or_a_file(tmp_path):
    toy.write_corpus(tmp_path)
    rows = [[(word, noisy) for word, _, noisy in each] for each in toy.sentences(160, 1, 0.2)]
    toy.write_conll(tmp_path / "crowd.conll", rows)
    corpus = own_corpus(tmp_path, noisy_labels={"column": 3, "file": "crowd.conll"})
    assert corpus.label_sets["column"] == corpus.label_sets["file"]
    assert corpus.label_sets["file"] != tags_of(corpus.train + corpus.validation)
    assert [len(part) for part in (corpus.train, corpus.validation, corpus.test)] == [136, 24, 40]


def test_without_markers_every_sentence_stands_alone(tmp_path):
    for name in ("train.conll", "dev.conll", "test.conll"):
        (tmp_path / name).write_text("a B-X\n\nb O\n")
    corpus = own_corpus(tmp_path, validation="dev.conll")
    assert [each.document for each in corpus.text] == list(range(6))


@pytest.mark.parametrize(
    ("test", "keys", "message"),
    [
        ("a O\n", {}, "test.conll has no mentions"),
        ("a B-person\n", {}, "shares no entity type"),
        ("a B-PER\n", {"noisy_labels": {"x": 2}}, "column 2 is both the true tags"),
        ("a B-PER\n", {"noisy_labels": {"x": 4}}, "there are no tags in column 4"),
        ("a B-PER\n", {"noisy_labels": {"x": "test.conll"}}, r"test\.conll, line 1: the word"),
    ],
)
def test_a_corpus_that_cannot_be_meant_is_refused(tmp_path, test, keys, message):
    toy.write_corpus(tmp_path)
    (tmp_path / "test.conll").write_text(test)
    with pytest.raises(InputError, match=message):
        own_corpus(tmp_path, **keys)


def test_validation_takes_whole_documents_or_else_the_last_sentences():
    rows = [RawSentence(number // 5, (str(number),), ("O",)) for number in range(100)]
    train, validation = hold_out(rows, 0.2)
    assert len(validation) == 20
    assert not {row.document for row in train} & {row.document for row in validation}
    one_document = [row._replace(document=0) for row in rows]
    assert hold_out(one_document, 0.2) == (one_document[:80], one_document[80:])
