import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from robustness.errors import Unsupported
from robustness.learning.examples import sampler
from robustness.learning.features import Floats, Labels, Rows
from robustness.learning.filtering import sparing_classes
from robustness.learning.learners.base import TrainingData
from robustness.learning.mitigations import mitigation
from robustness.learning.parameters import Percentile
from robustness.learning.training import Fit, Training

_READINGS = 20
_NO_ROUNDS = "the area under the margin needs one of our boosting models, read round by round"
_TIED_TO_THE_CLASSES = {"objective", "loss_function", "scale_pos_weight", "class_weights"}


@mitigation(version=1, cost=3)
def area_under_margin(training: Training, percentile: Percentile = 99) -> Fit:
    """Refit without the rows that are learned as slowly as rows mislabelled on purpose.

    From Pleiss et al. (2020). One row in `classes + 1` is moved to a class that does not exist,
    and `percentile` of these threshold samples' areas is the bar for all others. A second run,
    with other threshold samples, judges the first ones. Boosting rounds stand for epochs, and the
    first half of them for those before the learning rate drops.
    """
    if not training.trainer.learner.boosts:
        raise Unsupported(_NO_ROUNDS)
    if tied := _TIED_TO_THE_CLASSES & training.trainer.settings.params.keys():
        raise Unsupported(f"`{min(tied)}` leaves no room for the class of the threshold samples")
    rows = sampler(training.seed).permutation(len(training.labels))
    count = max(len(rows) // (len(np.unique(training.labels)) + 1), 1)
    first, second = rows[:count], rows[-count:]
    keep, again = (
        areas > np.percentile(areas[planted], percentile)
        for planted in (first, second)
        for areas in [areas_with(training, planted)]
    )
    keep[first] = again[first]
    return training.fit(keep=sparing_classes(training.examples, keep))


def areas_with(training: Training, threshold_samples: Rows) -> Floats:
    labels = training.labels.copy()
    labels[threshold_samples] = training.classes
    examples = replace(training.examples, labels=labels, classes=training.classes + 1)
    half = math.ceil(training.trainer.settings.trees / 2)
    trainer = training.trainer.varied(classes=examples.classes, trees=half)
    model = trainer.fit(TrainingData.of(examples))
    if not (count := model.count_rounds(examples.features)):
        raise Unsupported(_NO_ROUNDS)
    rounds = np.unique(np.ceil(np.arange(1, _READINGS + 1) * count / _READINGS))
    fits = (Fit(model, examples, int(each)) for each in rounds)
    return mean_margins((fit.probabilities(examples.features) for fit in fits), labels)


def mean_margins(stages: Iterable[Floats], labels: Labels) -> Floats:
    """The label's logit less the largest other one, averaged over the stages' probabilities."""
    rows, margins = np.arange(len(labels)), []
    for chances in stages:
        logits = np.log(np.maximum(chances, 1e-300))
        own = logits[rows, labels]
        logits[rows, labels] = -np.inf
        margins.append(own - logits.max(axis=1))
    return np.asarray(np.mean(margins, axis=0))
