"""`robustness diagnose CORPUS.conll`, with the tiny encoder."""

import contextlib
import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest

from robustness.api.corpus import reading
from robustness.cli.main import main
from robustness.ner import preflight
from robustness.ner.data.conll import read_conll
from robustness.ner.data.corpus import Sentence
from robustness.ner.metrics import noise_level
from tests.ner import toy

ROWS = list(toy.sentences(160, seed=1, error_share=0.1))
FAULTY = {n for n, rows in enumerate(ROWS) if any(true != given for _, true, given in rows)}


def diagnose(folder, encoder, *options, reports="reports"):
    arguments = [folder / "c.conll", "--column=3", f"--encoder={encoder}", *options]
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        code = main(["diagnose", f"--report-dir={folder / reports}", *map(str, arguments)])
    assert code == 0
    return printed.getvalue()


@pytest.fixture(scope="module")
def folder(tmp_path_factory, encoder):
    folder = tmp_path_factory.mktemp("diagnosis")
    toy.write_conll(folder / "c.conll", ROWS)
    (folder / "printed").write_text(diagnose(folder, encoder))
    return folder


def test_planted_errors_lead_the_suspects_with_their_true_type(folder):
    suspects = pd.read_csv(folder / "reports" / "suspects.csv")
    assert suspects["score"].is_monotonic_decreasing
    worst = suspects[: len(FAULTY)]
    assert set(worst["sentence"]) == FAULTY
    assert set(worst["kind"]) == {"wrong type"}
    for each in worst.itertuples():
        words, true, given = zip(*ROWS[each.sentence][each.start : each.end], strict=True)
        assert (each.text, each.given, each.suggested) == (
            " ".join(words),
            given[0][2:],
            true[0][2:],
        )
    facts = json.loads((folder / "reports" / "diagnosis.json").read_bytes())
    assert (facts["certainty"], len(facts["to_check"])) == ("unchecked", 100)
    printed = (folder / "printed").read_text()
    assert "Cannot be measured without checks" in printed
    assert max(map(len, printed.splitlines())) <= 100


def test_rounds_of_checks_correct_the_corpus_without_another_slow_step(
    folder, encoder, monkeypatch
):
    from robustness.api.corpus import fitting

    shutil.copytree(folder / "reports", folder / "rounds")
    for name in ("word_states", "held_out_probabilities"):
        monkeypatch.setattr(fitting, name, None)
    files = []
    for number in (1, 2):
        facts = json.loads((folder / "rounds" / "diagnosis.json").read_bytes())
        lines = [f"{n},{' '.join(row[1] for row in ROWS[n])}" for n in facts["to_check"][:20]]
        files.append(folder / f"rechecked-{number}.csv")
        files[-1].write_text("\n".join(["sentence,checked", *lines]))
        printed = diagnose(folder, encoder, "--rechecked", *files, reports="rounds")
    facts = json.loads((folder / "rounds" / "diagnosis.json").read_bytes())
    assert (facts["certainty"], facts["rechecked"]["sentences"]) == ("checked", 40)
    assert "Its 20 sentences held" in printed
    file = read_conll(folder / "c.conll")
    level = noise_level(file.labels(2), file.labels(3))
    assert facts["noise_rate"] == pytest.approx(level, abs=0.02)
    right = toy.write_conll(folder / "right", [[(w, t, t) for w, t, _ in rows] for rows in ROWS])
    assert (folder / "rounds" / "corrected.conll").read_bytes() == right.read_bytes()


def test_a_killed_training_goes_on_to_the_same_model_and_transformers_loads_it(
    folder, encoder, monkeypatch
):
    import torch
    from transformers import AutoModel, pipeline

    from robustness.ner.model import journal
    from robustness.ner.model.optimiser import Optimiser

    def train(name):
        options = [f"--save-model={folder / name}", "--epochs=6", "--learning-rate=0.01"]
        diagnose(folder, encoder, *options, reports=f"{name}-reports")
        return (folder / name / "model.safetensors").read_bytes()

    for name in ("whole", "resumed"):
        shutil.copytree(folder / "reports", folder / f"{name}-reports")
    whole, steps, step = train("whole"), [], Optimiser.step

    def killed_once(optimiser, loss):
        steps.append(None)
        if len(steps) == 14:
            raise SystemExit
        step(optimiser, loss)

    monkeypatch.setattr(Optimiser, "step", killed_once)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):  # noqa: PT012
        patch.setattr(journal, "SAVE_EVERY_SECONDS", 0)
        train("resumed")
    assert train("resumed") == whole
    assert len(steps) == 60 + 1

    tag = pipeline("token-classification", str(folder / "whole"), aggregation_strategy="first")
    found = tag("shares of texba inc fell")
    assert [(each["word"], each["entity_group"]) for each in found] == [("texba inc", "ORG")]
    before = AutoModel.from_pretrained(encoder).get_input_embeddings().weight
    after, used = tag.model.get_input_embeddings().weight.cpu(), toy.VOCABULARY.index("inc")
    assert torch.equal(after[len(toy.VOCABULARY) :], before[len(toy.VOCABULARY) :])
    assert not torch.equal(after[used], before[used])


def test_a_words_state_is_the_mean_of_its_subwords_in_any_batch(encoder):
    import torch
    from transformers import AutoModel, AutoTokenizer

    from robustness.ner.model.encoder import Backbone
    from robustness.ner.model.states import word_states

    texts = [("we", "flew", "to", "tonba"), ("raba", "spoke"), ("texba", "inc") * 40]
    backbone = Backbone(str(encoder), [Sentence(n, n, w, ()) for n, w in enumerate(texts)])
    states = word_states(backbone.new_encoder(), backbone.subwords, range(3))
    inputs = AutoTokenizer.from_pretrained(encoder)("raba spoke", return_tensors="pt")
    with torch.no_grad():
        own = AutoModel.from_pretrained(encoder)(**inputs).last_hidden_state[0].numpy()
    assert len(states) == 86
    assert states[4:6, -24:] == pytest.approx(np.stack([own[1:3].mean(0), own[3]]), abs=0.005)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a B-X\n\n" * 9, [], "pip install '.[ner]'"),
        ("a O\n\n" * 9, [], "has no mentions"),
        ("a B-X\n" * 9, [], "1 sentence, too few for 5 folds"),
        ("a B-X\n\n" * 21, [], "21 words, and with 1 entity type the limit is 20"),
        ("a B-X\n\n" * 9, ["--column=3"], "no tags in column 3"),
        ("a B-X\n\n" * 9, ["--column=0"], "no tags in column 0"),
        ("a B-X\n\n" * 9, ["--epochs=2"], "give --save-model"),
        ("a B-X\n\n" * 9, ["--save-model=m", "--learning-rate=nan"], "a number above 0"),
        ("a B-X\n\n" * 9, ["--encoder=./gone"], "there is no folder"),
        ("a B-X\n\n" * 9, ["--encoder=.", "--save-model=."], "would overwrite the encoder"),
        ("a B-X\n\n" * 9, ["--vote-columns=a"], "--vote-columns is for a table"),
        ("a B-X\n\n" * 9, ["--target=a", "--column=2"], "--target is for a table"),
        ("a B-X\n\n" * 9, ["--rechecked=gone.csv"], "--rechecked gone.csv: cannot be read"),
        ("a B-X\n\n" * 9, ["--report-dir=."], "would be overwritten"),
    ],
)
def test_bad_input_is_refused_before_any_work(
    tmp_path, monkeypatch, capsys, text, options, message
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(preflight, "find_spec", lambda name: None)
    monkeypatch.setattr(reading, "MAX_WORDS", 20)
    (tmp_path / "corrected.conll").write_text(text)
    assert main(["diagnose", "corrected.conll", *options]) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["corrected.conll"]


@pytest.mark.parametrize("family", ["distilbert", "roberta", "modernbert", "electra"])
def test_the_saved_model_answers_as_the_trained_tagger_does(family, encoder, tmp_path):
    """ModernBERT's head has more than one layer, and ELECTRA's embeddings are narrow."""
    import torch
    import transformers as library

    from robustness.ner.model.encoder import Backbone
    from robustness.ner.model.states import word_states
    from robustness.ner.saved_model import ModelTrainer, schedule

    tokenizer = library.AutoTokenizer.from_pretrained(encoder)
    sizes = {"hidden_size": 24, "num_hidden_layers": 1, "num_attention_heads": 2}
    special = dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id"], 0)
    if family == "modernbert":
        special |= {"cls_token_id": 2, "sep_token_id": 3}
    config = library.AutoConfig.for_model(family, vocab_size=len(tokenizer), **sizes, **special)
    library.AutoModel.from_config(config).save_pretrained(tmp_path / "encoder")
    tokenizer.save_pretrained(tmp_path / "encoder")

    text = [Sentence(0, 0, ("we", "flew", "today"), ("O", "B-X", "I-X"))]
    backbone = Backbone(str(tmp_path / "encoder"), text)
    assert word_states(backbone.new_encoder(), backbone.subwords, [0]).shape == (3, 48)
    trainer = ModelTrainer(backbone, ["X"], schedule(24, epochs=2, rate=0.003), seed=0)
    tagger = trainer.train(text, tmp_path, lambda *_: None)
    trainer.save(tagger, tmp_path / "model")
    saved = library.AutoModelForTokenClassification.from_pretrained(tmp_path / "model")
    with torch.no_grad():
        logits = saved(tokenizer("we flew today", return_tensors="pt")["input_ids"]).logits
    assert logits[0, 1:-1].softmax(-1).numpy() == pytest.approx(
        tagger.probabilities(text), abs=1e-5
    )
    assert saved.config.id2label == {0: "O", 1: "B-X", 2: "I-X"}
