"""What to train: every recipe cross-validated on the noisy labels."""

import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from robustness.errors import InputError, Unsupported
from robustness.learning.examples import MISSING, Examples
from robustness.learning.features import Floats, Labels, Rows
from robustness.learning.label_model import LabelModel
from robustness.learning.mitigations import declaration, find_mitigation
from robustness.learning.mitigations.auto import auto
from robustness.learning.progress import Progress, silent
from robustness.learning.recipes import LIBRARIES, Recipe, default_trainer, training_for
from robustness.learning.scoring import probabilities_of
from robustness.learning.training import Predictor, Training
from robustness.names import CORE_MITIGATIONS, NO_MITIGATION

FOLDS = 3
MOST_ROWS = 20_000
#: A lead this small is a tie however many rows confirm it, and does not pay for a mitigation.
NEGLIGIBLE_LEAD = 0.003
AUTO = "auto"
#: The model for a table of free text alone, on which trees are slow and fall behind.
LINEAR = "linear"
#: `auto` costs as much as a library's other recipes together, and its judges do most of the work.
_WITH_AUTO = ("lightgbm", LINEAR)
_RESAMPLES, _ENOUGH_CHECKS = 400, 50
_PERIODS = 30
#: Of the way from guessing to a perfect score.
_LITTLE_LEARNED = 0.1

Witness = Literal["labels", "checked rows"]


@dataclass(frozen=True)
class Candidate:
    recipe: Recipe
    #: Macro-F1 against the given labels, each shared with other classes as far as it is doubted.
    score: float
    #: Macro-F1 against the given labels as they stand.
    noisy_macro_f1: float
    #: Whether resampling the rows cannot tell it from the highest score.
    tied: bool

    def as_dict(self) -> dict[str, Any]:
        scores = {"score": self.score, "noisy_macro_f1": self.noisy_macro_f1, "tied": self.tied}
        return self.recipe._asdict() | scores


@dataclass(frozen=True)
class Choice:
    chosen: Recipe
    #: Highest score first.
    candidates: list[Candidate]
    #: The rows that were predicted and scored.
    rows: int
    #: Even the highest score is little more than guessing gives.
    is_near_chance: bool
    #: `auto` leads the plain recipes clearly in a score that favours it, but not on these alone.
    unconfirmed_by: Witness | None = None

    @property
    def mitigation_helps(self) -> bool:
        return not any(c.tied and c.recipe.mitigation == NO_MITIGATION for c in self.candidates)


def mitigations_to_try(own: Iterable[str] = ()) -> list[str]:
    """None, each core mitigation that does without the true rate, and those asked for."""
    for name in own:
        if declaration(find_mitigation(name)).reads_rate:
            raise InputError(f"{name} reads the true noise rate, which only a study knows")
    ours = (name for name in CORE_MITIGATIONS if not declaration(find_mitigation(name)).reads_rate)
    return list(dict.fromkeys([NO_MITIGATION, *ours, *own]))


def recipe_training(model: str | None, examples: Examples, seed: int) -> Training:
    """Without a model, the one that `RobustClassifier` would choose."""
    if model == LINEAR and not _is_text_alone(examples):
        raise InputError(f"the model {LINEAR!r} is for tables that hold nothing but free text")
    if model is None or model == LINEAR:
        return Training(default_trainer(examples, seed), examples)
    return training_for(model, examples, seed)


def run_recipe(training: Training, mitigation: Callable[..., Any] | None) -> Predictor:
    """`auto` learns from the checks. For the others they just replace the given labels."""
    return (training if mitigation is auto else training.corrected()).run(mitigation)


def compare_recipes(
    model: LabelModel, mitigations: Sequence[str], seed: int, progress: Progress = silent
) -> Choice:
    rows, predicted = cross_validate(model.examples, mitigations, seed, progress)
    return choose(model.examples.take(rows), model.posterior[rows], predicted, seed)


def cross_validate(
    examples: Examples, mitigations: Sequence[str], seed: int, progress: Progress = silent
) -> tuple[Rows, dict[Recipe, Labels]]:
    """The rows that were predicted, and what each recipe that can be trained predicted."""
    sample = examples.sample(np.arange(len(examples)), MOST_ROWS, seed)
    folds = [(sample[a], sample[b]) for a, b in examples.take(sample).forecasts(FOLDS, seed)]
    unseen, predicted = [examples.features.take(held_out) for _, held_out in folds], {}
    models = [LINEAR] if _is_text_alone(examples) else list(LIBRARIES)
    for index, model in enumerate(models):
        whole = [recipe_training(model, examples.take(train), seed) for train, _ in folds]
        # Shared by the mitigations, and so are its plain and out-of-fold fits.
        corrected = [each.corrected() for each in whole]
        for step, name in enumerate(mitigations, index * len(mitigations) + 1):
            if name != AUTO or model in _WITH_AUTO:
                with contextlib.suppress(Unsupported):
                    trainings = whole if name == AUTO else corrected
                    fits = (each.run(find_mitigation(name)) for each in trainings)
                    found = list(map(probabilities_of, fits, unseen, repeat(examples.classes)))
                    predicted[Recipe(model, name)] = np.vstack(found).argmax(axis=1)
            progress("Comparing recipes", step, len(models) * len(mitigations))
    tried = {recipe.mitigation for recipe in predicted}
    if untried := set(mitigations) - tried - set(CORE_MITIGATIONS):
        raise InputError(f"none of {', '.join(models)} can be trained with {min(untried)}")
    return np.concatenate([held_out for _, held_out in folds]), predicted


def choose(
    examples: Examples, posterior: Floats, by_recipe: Mapping[Recipe, Labels], seed: int
) -> Choice:
    """Scoring the given labels alone would favour a recipe that copies their mistakes."""
    recipes, predicted = list(by_recipe), np.array([*by_recipe.values()])
    once, one_hot = np.ones(len(examples)), np.eye(examples.classes)
    scores = _macro_f1(posterior, predicted, once)
    noisy = _macro_f1(one_hot[examples.labels], predicted, once)
    order = np.argsort(-scores, kind="stable")
    close = scores[order[0]] - scores <= NEGLIGIBLE_LEAD
    tied = close | _not_behind(order[0], examples, posterior, predicted, seed)
    unconfirmed, rows = np.zeros(len(recipes), bool), _independent_rows(examples)
    if recipes[order[0]].mitigation == AUTO:
        # The judges that doubt the labels are a part of `auto`, so they cannot vouch for its lead.
        some = examples.take(rows).corrected()
        truth = one_hot[some.labels]
        unconfirmed = ~tied & _not_behind(order[0], some, truth, predicted[:, rows], seed)
    is_plain = np.array([recipe.mitigation == NO_MITIGATION for recipe in recipes])
    chosen = next((at for at in order if close[at] and is_plain[at]), order[0])
    tied |= unconfirmed
    candidates = [
        Candidate(recipes[at], float(scores[at]), float(noisy[at]), bool(tied[at])) for at in order
    ]
    chance = 1 / examples.classes
    is_near_chance = bool(scores.max() < chance + _LITTLE_LEARNED * (1 - chance))
    unconfirmed_by: Witness | None = None
    if unconfirmed[is_plain].any() and not (tied & ~unconfirmed)[is_plain].any():
        unconfirmed_by = "checked rows" if len(rows) < len(examples) else "labels"
    return Choice(recipes[chosen], candidates, len(examples), is_near_chance, unconfirmed_by)


def _is_text_alone(examples: Examples) -> bool:
    encoding = examples.features.encoding
    return not encoding.levels or encoding.is_number is not None  # or one sparse matrix


def _independent_rows(examples: Examples) -> Rows:
    """The checked rows if there are enough, and otherwise all with their labels as they stand."""
    if examples.checked is not None and (examples.checked != MISSING).sum() >= _ENOUGH_CHECKS:
        return np.flatnonzero(examples.checked != MISSING)
    return np.arange(len(examples))


def _not_behind(
    leader: int, examples: Examples, truth: Floats, predicted: Labels, seed: int
) -> NDArray[np.bool_]:
    """The recipes that resampling, by group and by period, cannot put behind the leader."""
    if examples.times is not None:
        # Rows that are close in time err together, but a few periods show too little spread.
        both = (examples.groups, examples.parts(_PERIODS, seed))
        drawn = (replace(examples, groups=units, times=None) for units in both)
        return np.logical_or(*(_not_behind(leader, each, truth, predicted, seed) for each in drawn))
    _, sizes, member = examples.grouping()
    rng, even = np.random.default_rng(seed), np.full(len(sizes), 1 / len(sizes))
    draws = (rng.multinomial(len(sizes), even)[member].astype(float) for _ in range(_RESAMPLES))
    resampled = np.array([_macro_f1(truth, predicted, weights) for weights in draws])
    return np.asarray(np.quantile(resampled[:, [leader]] - resampled, 0.025, axis=0) <= 0)


def _macro_f1(truth: Floats, predicted: Labels, weights: Floats) -> Floats:
    """For each recipe. `truth` gives every row's share in every class."""
    rows, classes = np.arange(len(truth)), truth.shape[1]
    support = weights @ truth
    present = support > 0
    scores = []
    for guesses in predicted:
        hits = np.bincount(guesses, weights * truth[rows, guesses], classes)
        claimed = np.bincount(guesses, weights, classes)
        scores.append(np.mean(2 * hits[present] / (support + claimed)[present]))
    return np.array(scores)
