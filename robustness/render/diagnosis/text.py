"""The sentences of a diagnosis, which its page and the terminal share."""

from robustness.diagnosis.choice import AUTO, FOLDS, Choice
from robustness.diagnosis.confusions import Kind
from robustness.diagnosis.diagnosis import TableDiagnosis
from robustness.diagnosis.noise import NoiseSummary
from robustness.diagnosis.rates import Certainty, Rate
from robustness.diagnosis.rounds import LastRound
from robustness.names import NO_MITIGATION
from robustness.tables.remarks import counted, listed

QUESTIONS = ("How noisy?", "Of which kind?", "Which rows to re-check?", "What to train?")
ROUND_QUESTION = "What did the last round buy?"
VOTES_QUESTION = "How reliable is each annotator?"
_FEW_UNFLAGGED = 30
_SIGNIFICANT = 0.05


def share(value: float) -> str:
    return f"{value:.1%}" if 0 < value < 0.0995 else f"{value:.0%}"


def span(rate: Rate) -> str:
    return f"{share(rate.low)} to {share(rate.high)}"


def extent(diagnosis: TableDiagnosis) -> str:
    table = diagnosis.table
    return (
        f"{counted(len(table.labels), 'row')}, {counted(table.features.shape[1], 'feature')}, "
        f"{counted(len(diagnosis.noise.classes), 'class')}, seed {diagnosis.seed}"
    )


def rate_answer(noise: NoiseSummary) -> str:
    rate, estimate = noise.rate, share(noise.rate.estimate)
    if noise.certainty is Certainty.NO_SIGNAL:
        return (
            "Cannot tell. The features predict the labels no better than the class shares do, so "
            "wrong labels look like right ones."
        )
    if noise.certainty is Certainty.LITTLE:
        return f"Little noise shows: about {estimate} of the labels (range {span(rate)})."
    if noise.certainty is Certainty.MEASURED or noise.is_taught:
        return f"About {estimate} of the labels are wrong (range {span(rate)})."
    if noise.certainty is Certainty.PARTIAL:
        return (
            f"Some labels are wrong, but noise cannot be fully told from class overlap: the range "
            f"is {span(rate)}, and the best guess {estimate}."
        )
    return (
        f"Noise cannot be told from class overlap here: anything from {span(rate)} of the labels "
        f"may be wrong. The best guess, {estimate}, is only a guess."
    )


def rate_grounds(noise: NoiseSummary, option: str = "--rechecked") -> list[str]:
    """`option` is what takes the re-checks."""
    if not (rechecks := noise.rechecks):
        return _unaided_grounds(noise, option)
    found = f"Of {counted(rechecks.rows, 're-checked row')}, {rechecks.wrong:,} had a wrong label."
    if not noise.is_taught:
        return [
            f"{found} The answers are too few or too alike to correct other rows, but the high end "
            "allows that they are a fair sample. Unless they are, or come from our lists, move "
            "them into the labels. Then re-check 100 random rows."
        ]
    grounds = [
        f"{found} Without them the range was {span(rechecks.unaided)}. They are taken to be right, "
        "and picked at random or from our lists, not by your own suspicion. A consistent mistake "
        "in rows unlike them is not seen."
    ]
    if rechecks.unflagged < _FEW_UNFLAGGED:
        grounds.append(
            "Hardly any were unflagged rows, so the rate among those is extrapolated. Re-check "
            "50 random rows as well."
        )
    return grounds


def _unaided_grounds(noise: NoiseSummary, option: str) -> list[str]:
    advice = f"Re-check 100 random rows and give them as {option} to narrow the range."
    if noise.certainty is Certainty.NO_SIGNAL:
        return [advice]
    grounds = [
        f"Models that did not see a row disagree with {share(noise.disagreement)} of the labels. "
        "The high end counts all of that as noise, with a margin, and the low end only what "
        "persists among the clearest rows. A mistake made so consistently that models learn it is "
        "not seen."
    ]
    if noise.annotators:
        grounds = [
            "The estimate comes from the votes together with the features. Models that did not see "
            f"a row disagree with {share(noise.disagreement)} of the labels. A mistake that most "
            "annotators share is not seen."
        ]
    return grounds if noise.certainty is Certainty.LITTLE else [*grounds, advice]


def near_copies_warning(noise: NoiseSummary) -> str | None:
    if not noise.near_copies:
        return None
    return (
        f"About {share(noise.near_copies)} of the texts have a near copy with the same label. If "
        "copies were labelled as one, they hide its mistake, and more labels are wrong than shows "
        "here. Give each set of copies one group."
    )


def round_answer(last: LastRound, unit: str = "row", fault: str = "wrong label") -> str:
    if not last.rows:
        return "Nothing: it holds no answer that was not known before."
    if last.p_value >= _SIGNIFICANT:
        verdict = "That is within chance."
    else:
        verdict = f"That is a clear {'gain' if last.right_after > last.right_before else 'loss'}."
    rate = last.before
    before = f" The rate was {share(rate.estimate)} ({span(rate)}) before." if rate else ""
    return (
        f"Its {counted(last.rows, unit)} held {counted(last.wrong, fault)}, and changed the best "
        f"guess for {counted(last.changed, f'unchecked {unit}')}.{before} Of the round's own "
        f"{unit}s, each guessed without its answer, {last.right_after:,} are right now and "
        f"{last.right_before:,} were before. {verdict} Unless they were picked at random, this "
        f"says how doubtful {unit}s fare, not all {unit}s."
    )


def kind_answer(noise: NoiseSummary) -> str:
    if noise.kind is Kind.CONCENTRATED:
        verb = "stands" if len(noise.confusions) == 1 else "stand"
        caveat = " Classes that overlap can too." * (noise.certainty is not Certainty.MEASURED)
        found = counted(len(noise.confusions), "confusion")
        return f"Uneven: {found} {verb} out among clear rows.{caveat}"
    if noise.kind is Kind.SPREAD:
        return (
            "No confusion stands out: among clear rows the wrong labels look evenly spread. A "
            "class with few clear rows could still differ."
        )
    return "Not identifiable: too little noise is proven, or shows among rows whose class is clear."


def suspects_answer(noise: NoiseSummary, where: str = "suspects.csv") -> str:
    if noise.certainty is Certainty.NO_SIGNAL:
        return f"No row can be singled out: the order in {where} reflects little but class size."
    flagged = len(noise.open_suspects)
    ranked = f"{where} ranks all rows, each judged by models that did not see it."
    if not flagged:
        return f"No {'other ' if noise.rechecks else ''}row is flagged. {ranked}"
    answer = f"Flagged: {counted(flagged, 'row')}{' not yet re-checked' if noise.rechecks else ''}."
    if noise.relabelled:
        answer += f" The best guess relabels {noise.relabelled:,} of them."
    if noise.certainty in (Certainty.CONFOUNDED, Certainty.LITTLE):
        answer += " They may all be hard rows with right labels."
    return f"{answer} {ranked}"


def next_checks(count: int, unit: str) -> str:
    return (
        f"diagnosis.html takes you through the {counted(count, unit)} that would teach most, "
        "by keyboard, and saves the file that --rechecked takes."
    )


def gutting_warning(noise: NoiseSummary) -> str | None:
    gutted = [each for each in noise.classes if each.gutted]
    if not gutted or noise.certainty is Certainty.NO_SIGNAL:
        return None
    flagged, rows = sum(c.flagged for c in gutted), sum(c.rows for c in gutted)
    return (
        f"Removing the flagged rows would gut {listed(c.name for c in gutted)}: {flagged:,} of "
        f"{rows:,} rows are flagged. Re-check them; do not drop or relabel them unseen."
    )


def choice_answer(diagnosis: TableDiagnosis) -> str:
    choice, first = diagnosis.choice, "Look for better features first"
    if diagnosis.noise.certainty is Certainty.NO_SIGNAL:
        return f"{first}: no recipe can learn much. Else train {choice.chosen}."
    if choice.is_near_chance:
        return f"{first}: the best score is little above guessing. {_recipe_answer(choice)}"
    return _recipe_answer(choice)


def _recipe_answer(choice: Choice) -> str:
    others = [c.recipe for c in choice.candidates if c.tied and c.recipe != choice.chosen]
    answer = f"Train {choice.chosen}."
    if choice.unconfirmed_by:
        return (
            f"{answer} It leads the plain recipes in a score that favours it, and the "
            f"{choice.unconfirmed_by} alone do not confirm that."
        )
    if not others:
        return f"{answer} It scored clearly higher than every other recipe on these rows."
    if len(others) <= 2:
        answer += f" It ties with {', and with '.join(map(str, others))}."
    else:
        answer += f" It ties with {len(others)} of the {len(choice.candidates) - 1} other recipes."
    if choice.mitigation_helps:
        return f"{answer} No recipe without a mitigation is among them."
    if choice.chosen.mitigation == NO_MITIGATION:
        return f"{answer} No mitigation clearly helps."
    plain = next(recipe for recipe in others if recipe.mitigation == NO_MITIGATION)
    return f"{answer} No mitigation clearly helps, so plain {plain.model} is a fair choice too."


def score_note(diagnosis: TableDiagnosis) -> str:
    table = diagnosis.table
    folds = f"{FOLDS}-fold cross-validation"
    if table.times is not None:
        folds = "predicting later rows from earlier ones"
    elif table.groups is not None:
        folds += " by group"
    return (
        f"The score is not true F1. It is macro-F1 against the noisy labels, with doubted labels "
        f"discounted, from {folds} ({counted(diagnosis.choice.rows, 'row')} scored). Use it only "
        f"to compare recipes. It favours {AUTO}, whose models also doubt the labels, so a lead of "
        f"{AUTO} counts as clear only if it holds without them."
    )
