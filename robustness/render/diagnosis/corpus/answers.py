"""The answers about a corpus, for its page and for the terminal."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from robustness.diagnosis.corpus.diagnosis import ENOUGH_CHECKS, Basis, CorpusDiagnosis
from robustness.diagnosis.corpus.suspects import Fault, SuspectSpan
from robustness.diagnosis.corpus.words import Numbers
from robustness.render.diagnosis import text
from robustness.render.diagnosis.corpus.marking import change, in_sentence, type_name
from robustness.render.diagnosis.terminal import answer_lines, opening_lines, wrap
from robustness.render.formats.document import Block, Chapter, Paragraph, TextTable
from robustness.render.formats.terminal import shortened
from robustness.tables.remarks import Remarks, counted

QUESTIONS = (
    "1. How noisy?",
    "2. Which spans are suspect?",
    "3. Which strings are tagged inconsistently?",
    "4. What was corrected?",
)
_MOST_OF_A_KIND, _MOST_STRINGS, _MOST_IN_TERMINAL = 10, 25, 5


@dataclass(frozen=True)
class CorpusReport:
    found: CorpusDiagnosis
    path: Path
    column: int
    encoder: str
    to_check: Numbers
    remarks: Remarks

    @cached_property
    def extent(self) -> str:
        words, mentions = self.found.words, int((self.found.given % 2).sum())
        return (
            f"{self.path}: {counted(len(words.sentences), 'sentence')}, "
            f"{counted(len(words), 'word')}, {counted(mentions, 'mention')}, "
            f"{Path(self.encoder).name}, seed {self.found.seed}"
        )


def page_answers(found: CorpusDiagnosis) -> dict[str, list[Block]]:
    kinds: list[Block] = [
        Chapter(kind.capitalize(), [_suspect_table(found, own[:_MOST_OF_A_KIND])])
        for kind in Fault
        if (own := [each for each in _shown(found) if each.kind is kind])
    ]
    return _answers(found, kinds)


def summary(report: CorpusReport) -> list[str]:
    found = report.found
    lines = opening_lines(report.extent, report.remarks.notes, report.remarks.warnings)
    worst = [
        Paragraph(
            f"Sentence {each.sentence}, {each.kind}, {' -> '.join(change(found, each))}: "
            f"{shortened(in_sentence(found, each, 4), 200)}"
        )
        for each in _shown(found)[:_MOST_IN_TERMINAL]
    ]
    for question, blocks in _answers(found, worst).items():
        lines += ["", *answer_lines(question, blocks, "on the page", longest=40)]
    if len(report.to_check):
        lines += ["", *wrap(text.next_checks(len(report.to_check), "sentence"))]
    return lines


def loading_lines(folder: Path) -> list[str]:
    return [
        *wrap(f"Saved the model in {folder}. It has not been scored: that takes clean test tags."),
        "",
        "from transformers import pipeline",
        f'tag = pipeline("token-classification", {str(folder)!r}, aggregation_strategy="first")',
    ]


def level_answer(found: CorpusDiagnosis) -> str:
    if (rate := found.rate) is None:
        return (
            "Cannot tell. Taggers learn too little from this corpus to judge it: on documents that "
            f"they did not see, their entity F1 is {text.share(found.agreement)}."
        )
    if found.basis is Basis.UNCHECKED:
        return (
            "Cannot be measured without checks. The taggers' doubts amount to a noise level of "
            f"{text.share(rate.estimate)}, which is only a guess."
        )
    return f"The noise level is about {text.share(rate.estimate)} (range {text.span(rate)})."


def _answers(found: CorpusDiagnosis, suspects: Sequence[Block]) -> dict[str, list[Block]]:
    noise, spans, strings, corrections = QUESTIONS
    answers: dict[str, list[Block]] = {
        noise: [Paragraph(level_answer(found)), Paragraph(_level_grounds(found))]
    }
    if last := found.last_round:
        bought = text.round_answer(last, "sentence", "faulty one")
        answers[text.ROUND_QUESTION] = [Paragraph(bought)]
    return answers | {
        spans: [Paragraph(_suspects_answer(found)), *suspects],
        strings: _strings(found),
        corrections: [Paragraph(_corrections_answer(found))],
    }


def _level_grounds(found: CorpusDiagnosis) -> str:
    meaning = "The noise level is 1 - entity F1 against the true tags."
    checks, faulty = int(found.is_checked.sum()), int(found.is_changed[found.is_checked].sum())
    checked = f"Of {counted(checks, 're-checked sentence')}, {faulty:,} had a wrong tag."
    if found.basis is Basis.CHECKED:
        return (
            f"{meaning} {checked} They are taken to be picked at random or from our lists, not by "
            "your own suspicion. A consistent mistake in sentences unlike them is not seen."
        )
    advice = f"Check at least {ENOUGH_CHECKS} sentences, and give them as --rechecked."
    advice = f"{checked} {advice}" if checks else advice
    if found.basis is Basis.NO_SIGNAL:
        return f"{advice} More sentences help too, or an --encoder for the corpus's language."
    return (
        f"{meaning} Taggers that did not see a document differ from its tags by "
        f"{text.share(1 - found.agreement)}, which includes their own errors, and misses a mistake "
        f"made so consistently that they learn it. The truth can be 0, or three times the guess. "
        f"{advice}"
    )


def _shown(found: CorpusDiagnosis) -> list[SuspectSpan]:
    return [] if found.basis is Basis.NO_SIGNAL else found.open_suspects


def _suspects_answer(found: CorpusDiagnosis) -> str:
    if found.basis is Basis.NO_SIGNAL:
        return "None can be singled out: the order in suspects.csv says little."
    counts = Counter(each.kind for each in found.flagged)
    kinds = ", ".join(f"{counts[kind]:,} {kind}" for kind in Fault)
    rest = " in sentences not yet re-checked" if found.rounds else ""
    return (
        f"Flagged: {counted(counts.total(), 'span')}{rest} ({kinds}). suspects.csv ranks these and "
        "fainter doubts, each judged by taggers that did not see it."
    )


def _suspect_table(found: CorpusDiagnosis, suspects: Sequence[SuspectSpan]) -> TextTable:
    rows = [
        [str(each.sentence), in_sentence(found, each, 8), *change(found, each), f"{each.score:.2f}"]
        for each in suspects
    ]
    return TextTable(["Sentence", "In its sentence", "Given", "Suggested", "Score"], rows)


def _strings(found: CorpusDiagnosis) -> list[Block]:
    if not (strings := found.mixed_strings):
        return [Paragraph("None: each string is tagged the same way wherever it stands alone.")]
    rows = [
        [
            each.text,
            ", ".join(f"{type_name(found, t)} {len(at):,}" for t, at in each.sentences.items()),
            ", ".join(map(str, list(each.sentences.values())[1][:3])),
        ]
        for each in strings[:_MOST_STRINGS]
    ]
    answer = (
        f"{counted(len(strings), 'string')}, all in inconsistent.csv. Some rightly so: a name can "
        "be a place here and a team there."
    )
    return [Paragraph(answer), TextTable(["String", "Tagged as", "Exceptions in sentences"], rows)]


def _corrections_answer(found: CorpusDiagnosis) -> str:
    made = Counter(found.is_checked[s.sentence] for s in found.suspects if s.is_corrected)
    if not made:
        return "Nothing: corrected.conll is a copy of your file."
    answer = (
        f"{counted(made.total(), 'span')} in {counted(found.is_changed.sum(), 'sentence')}: "
        f"{made[True]:,} by your checks and {made[False]:,} by the model. corrected.conll differs "
        "from your file in those tags alone."
    )
    if made[False] and found.basis is not Basis.CHECKED:
        answer += (
            f" With under {ENOUGH_CHECKS} checks only the surest are changed, and on good tags "
            "that can do harm."
        )
    return answer
