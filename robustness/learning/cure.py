"""From a model of the labels to a classifier: a student of the posterior, beside the judges."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from robustness.errors import Unsupported
from robustness.learning.balance import best_cut, class_weights
from robustness.learning.consensus import Consensus
from robustness.learning.examples import MISSING, some_rows
from robustness.learning.fairness import can_teach
from robustness.learning.features import Encoding, Features, Floats
from robustness.learning.judges.ensemble import MOST_ROWS, Ensemble, judge_rows
from robustness.learning.label_model import LabelModel
from robustness.learning.learners.lightgbm import LightGBM
from robustness.learning.progress import Progress, silent
from robustness.learning.recipes import FEWEST_ROWS
from robustness.learning.rule_sum.model import RuleSum
from robustness.learning.scoring import probabilities_of
from robustness.learning.text_weights import weighed_features
from robustness.learning.training import FOLDS, Fit, Predictor, Training

#: A smaller share of a soft label is left out, since each repeats its row.
_SMALLEST_SHARE = 0.1
_CHECKED_WEIGHT = 3.0
_SURE = 0.9
_BATCH_ROWS = 100_000


@dataclass(frozen=True)
class CuredModel:
    encoding: Encoding
    ensemble: Ensemble
    #: The user's model on the given labels, where it is one of the judges.
    own_judge: Fit | None
    consensus: Consensus
    #: Answers in place of the consensus, where it suits the labels.
    rule_sum: RuleSum | None
    student: Fit
    student_share: float
    class_weights: Floats
    #: As AdaBoost's probabilities are, which the class weights would swamp.
    student_is_flat: bool

    def probabilities(self, rows: Any) -> Floats:
        features = Features(rows.X if isinstance(rows, Features) else rows, self.encoding)
        everyone = np.arange(len(features))
        batches = np.array_split(everyone, math.ceil(len(everyone) / _BATCH_ROWS))
        return np.vstack([self._probabilities(features.take(batch)) for batch in batches])

    def _probabilities(self, features: Features) -> Floats:
        opinions = self.ensemble(features)
        if self.own_judge:
            opinions = np.concatenate(
                [opinions, chances_of(self.own_judge, features, opinions.shape[2])[None]]
            )
        if self.rule_sum:
            beliefs = self.rule_sum.beliefs(opinions, features)
        else:
            beliefs = self.consensus.beliefs(opinions)
        if self.student_is_flat:
            leaning = _normalised(beliefs * self.class_weights)
            return _normalised(_mixed(leaning, self.student, features, self.student_share))
        mixed = _mixed(beliefs, self.student, features, self.student_share)
        return _normalised(mixed * self.class_weights)


def model_labels(training: Training, progress: Progress = silent, jobs: int = 1) -> LabelModel:
    """The model is a judge too, unless it is much like one of ours."""
    others, features = [], weighed_features(training.examples, training.seed)
    sees_more = not training.trainer.learner.encodes
    if not isinstance(training.trainer.learner, LightGBM):
        try:
            others = [training.reading(features).out_of_fold()]
        except Unsupported:
            others = [_answers_out_of_fold(training.reading(features))] if sees_more else []
    return LabelModel(
        training.examples,
        training.seed,
        others,
        progress,
        jobs,
        features=features,
        sees_more=sees_more,
    )


def _answers_out_of_fold(training: Training) -> Floats:
    examples = training.examples
    answers = np.empty(len(examples), np.int64)
    for train, rows in examples.folds(FOLDS, training.seed):
        fit = Training(training.trainer, examples.take(train)).fit()
        answers[rows] = fit.answers(examples.features.take(rows))
    return np.asarray(np.eye(examples.classes)[answers])


def cure(
    training: Training, progress: Progress = silent, jobs: int = 1
) -> tuple[Predictor, LabelModel | None]:
    """With a model of the labels if it covers every row. Too few rows get the plain fit."""
    weighed = training.weighed()
    if len(weighed.examples) < FEWEST_ROWS:
        return Training(weighed.trainer, weighed.examples.corrected()).fit(), None
    label_model = model_labels(weighed, progress, jobs)
    return cured(weighed, label_model, progress, jobs), label_model if weighed is training else None


def chances_of(predictor: Predictor, features: Features, classes: int) -> Floats:
    """A model without probabilities is sure of its answer."""
    try:
        return probabilities_of(predictor, features, classes)
    except Unsupported:
        assert isinstance(predictor, Fit)
        return np.asarray(np.eye(classes)[predictor.answers(features)])


def cured(
    training: Training, label_model: LabelModel, progress: Progress = silent, jobs: int = 1
) -> CuredModel:
    training = training.reading(label_model.features)
    examples, posterior = training.examples, label_model.posterior
    is_checked = np.zeros(len(examples), bool)
    if examples.checked is not None and can_teach(examples.checked, examples.labels):
        is_checked = examples.checked != MISSING
    is_aided = is_checked.any() or examples.votes is not None
    ensemble, consensus, beliefs = label_model.ensemble, label_model.consensus, label_model.beliefs
    own_judge = rule_sum = None
    if not is_aided and RuleSum.suits(label_model):
        rule_sum = RuleSum(label_model, training.seed, progress)
        beliefs = vars(rule_sum).pop("own_beliefs")  # so that the fitted model does not keep them
    weights = np.where(is_checked, _CHECKED_WEIGHT, 1.0)
    progress("Training on the corrected labels", 0, 1)
    student = _student(training, _trimmed(posterior), weights if is_checked.any() else None)
    progress("Training on the corrected labels", 1, 1)
    if is_aided:
        # The judges learnt labels that are now known to be worse than the posterior's.
        labels = (posterior / np.sqrt(posterior.mean(axis=0) + 1e-9)).argmax(axis=1)
        weights *= posterior[np.arange(len(labels)), labels]
        weights *= 1 if examples.weights is None else examples.weights
        relabelled = replace(examples, labels=labels, weights=weights)
        ensemble, opinions = judge_rows(relabelled, training.seed, progress, jobs)
        if leads := bool(consensus.own_lead):  # the user's model knows what ours cannot learn
            opinions = np.concatenate([opinions, label_model.opinions[-1:]])
            own_judge = student
        consensus = Consensus(relabelled, opinions, leads)
        beliefs = consensus.beliefs(opinions)
    elif len(label_model.opinions) > len(ensemble):
        own_judge = training.fit()
    # Where classes overlap the student overfits, and beyond their rows the judges fall behind.
    share = 0.5 * beliefs.max(axis=1).mean() ** 4
    share = 1 - (1 - share) * min(MOST_ROWS / len(examples), 1) ** 0.25
    balance = best_cut(beliefs) if rule_sum else class_weights(beliefs, label_model.shown_rate)
    encoding, is_flat = examples.features.encoding, _is_never_sure(student, training)
    return CuredModel(
        encoding, ensemble, own_judge, consensus, rule_sum, student, share, balance, is_flat
    )


def _student(training: Training, labels: Floats, weights: Floats | None) -> Fit:
    """For a model that takes no weights, a checked row counts like any other.

    Trimmed labels repeat only the rows in doubt, which CatBoost's categories bear.
    """
    if weights is not None:
        with suppress(Unsupported):
            return training.fit(labels=labels, weights=weights, _repeat=True)
    return training.fit(labels=labels, _repeat=True)


def _is_never_sure(student: Fit, training: Training) -> bool:
    if not training.trainer.learner.is_users:
        return False
    some = training.examples.features.take(some_rows(len(training.labels), 1_000))
    return bool(chances_of(student, some, training.classes).max() < _SURE)


def _trimmed(posterior: Floats) -> Floats:
    least = np.minimum(_SMALLEST_SHARE, posterior.max(axis=1, keepdims=True))
    return _normalised(np.where(posterior >= least, posterior, 0))


def _normalised(chances: Floats) -> Floats:
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))


def _mixed(beliefs: Floats, student: Fit, features: Features, share: float) -> Floats:
    try:
        chances = student.probabilities(features)
    except Unsupported:
        chances = 0.5 * np.eye(beliefs.shape[1])[student.answers(features)] + 0.5 * beliefs
    return np.asarray((1 - share) * beliefs + share * chances)
