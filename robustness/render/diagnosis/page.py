"""A diagnosis as a document: the answers in brief, then each with its evidence."""

from typing import TYPE_CHECKING

from robustness.diagnosis.diagnosis import TableDiagnosis
from robustness.diagnosis.noise import NoiseSummary
from robustness.diagnosis.rates import Certainty
from robustness.render.diagnosis import tables, text
from robustness.render.diagnosis.answers import answers
from robustness.render.diagnosis.review import review_chapter
from robustness.render.diagnosis.snippet import snippet
from robustness.render.formats.document import (
    Block,
    Bullets,
    Chapter,
    Code,
    Document,
    Figure,
    Paragraph,
    Tone,
)
from robustness.render.formats.pictures import COLOURS
from robustness.render.formats.terminal import shortened_within
from robustness.tables.remarks import counted, quoted

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_MOST_SUSPECTS = 25
_MOST_DRAWN_CLASSES = 15
_TONES: dict[Certainty, Tone] = {Certainty.LITTLE: "good", Certainty.MEASURED: "neutral"}
_MITIGATIONS = [
    "auto trains on each row's likely true class, and answers together with the judging models.",
    "early_stop keeps only the rounds that helped on held-out noisy labels.",
    "reweight_estimated gives a tenth of the weight to as many rows as seem to be wrong.",
    "prune leaves out the rows that confident learning (cleanlab) flags.",
    "robust_loss trains with generalised cross-entropy, under which disbelieved labels fade.",
]


def diagnosis_document(diagnosis: TableDiagnosis) -> Document:
    noise, table = diagnosis.noise, diagnosis.table
    tone = _TONES.get(noise.certainty, "neutral" if noise.is_taught else "warning")
    copies = text.near_copies_warning(noise)
    brief = [text.kind_answer(noise), text.suspects_answer(noise), text.choice_answer(diagnosis)]
    bullets = [f"{q} {answer}" for q, answer in zip(text.QUESTIONS[1:], brief, strict=True)]
    found = answers(noise, diagnosis.keys, _MOST_SUSPECTS)
    if noise.certainty is not Certainty.NO_SIGNAL:
        next(iter(found.values())).insert(2, _rate_figure(noise))
    chapters = [Chapter(question, content) for question, content in found.items()]
    if len(diagnosis.to_check):
        rows = counted(len(diagnosis.to_check), "row")
        bullets.append(f"Press Enter to go through the {rows} that would teach most.")
        chapters.append(review_chapter(diagnosis))
    chapters.append(Chapter(f"4. {text.QUESTIONS[3]}", _choice(diagnosis)))
    if table.notes:
        chapters.append(Chapter("How the table was read", [Bullets(table.notes)]))
    blocks: list[Block] = [
        Paragraph(text.rate_answer(noise), "warning" if copies else tone),
        Bullets(bullets),
        *(Paragraph(warning, "warning") for warning in filter(None, [copies, *table.warnings])),
        *chapters,
    ]
    title = f"Label noise in {quoted(str(table.labels.name))}"
    return Document(title, blocks, f"{diagnosis.evidence.sources.table}: {text.extent(diagnosis)}")


def _choice(diagnosis: TableDiagnosis) -> list[Block]:
    return [
        Paragraph(text.choice_answer(diagnosis)),
        Code(snippet(diagnosis), "python"),
        Paragraph(text.score_note(diagnosis)),
        tables.recipe_table(diagnosis),
        Bullets(_MITIGATIONS),
    ]


def _rate_figure(noise: NoiseSummary) -> Figure:
    shown = tables.noisiest_first(noise)[:_MOST_DRAWN_CLASSES]
    names = ["all rows", *(quoted(shortened_within(each.name, 30)) for each in shown)]
    rates = [noise.rate, *(each.rate for each in shown)]

    def draw(canvas: "Canvas") -> None:
        canvas.set_layout_engine("constrained")
        axes = canvas.subplots()
        for place, rate in enumerate(rates):
            colour = COLOURS[0] if place else COLOURS[1]
            axes.hlines(place, 100 * rate.low, 100 * rate.high, colour, linewidth=7, alpha=0.35)
            axes.plot(100 * rate.estimate, place, "o", color=colour, clip_on=False)
        axes.set_yticks(range(len(names)), names)
        axes.set(xlim=(0, None), ylim=(len(names) - 0.5, -0.5), xlabel="wrong labels (%)")
        axes.grid(axis="x")

    which = (
        "each label" if len(shown) == len(noise.classes) else f"the {len(shown)} noisiest labels"
    )
    caption = f"The estimate and its range, for all rows and for {which}."
    return Figure("noise-by-class", caption, draw, (7.5, 0.8 + 0.25 * len(names)))
