"""The one way from labels to a model: what a mitigation is given, and what it returns."""

import contextlib
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike

from robustness.errors import InputError, Unsupported
from robustness.learning.copies import global_seed_if_alone
from robustness.learning.examples import Examples, Fold
from robustness.learning.features import Features, Floats, Labels
from robustness.learning.learners.base import FittedModel, TrainingData
from robustness.learning.losses import Loss, TargetLoss
from robustness.learning.metrics import row_losses
from robustness.learning.mitigations import declaration
from robustness.learning.trainer import Trainer

Stage = Literal["whole", "pilot", "stop"]

FOLDS = 5
#: A smaller share of a soft label is left out, or every row would be repeated for every class.
_SMALLEST_SHARE = 1e-3


class Predictor(Protocol):
    def probabilities(self, rows: Any) -> Floats:
        """A column for each class. `rows` are of the same kind as `Training.X`."""


@dataclass(eq=False, repr=False)
class Fit:
    """A trained model, after `trees` rounds or whole. A pickled one leaves its `examples` out."""

    model: FittedModel
    examples: Examples
    trees: int | None = None

    def probabilities(self, rows: Any) -> Floats:
        """A column for each class. `rows` are of the same kind as `Training.X`."""
        features, encoding = rows if isinstance(rows, Features) else None, self.model.encoding
        if features is None or (encoding and features.encoding is not encoding):
            features = Features(rows if features is None else features.X, encoding)
        if (probabilities := self.model.probabilities(features, self.trees)) is None:
            raise Unsupported("the model gives no probabilities")
        return probabilities

    def answers(self, features: Features) -> Labels:
        """The predicted classes, also of a model without probabilities."""
        return self.model.classify(features, self.trees)[0]

    @property
    def losses(self) -> Floats:
        """Each training row's log-loss against its noisy label."""
        chances = self.probabilities(self.examples.features)
        return _as_stored(row_losses(chances, self.examples.labels))

    @property
    def predicted(self) -> Labels:
        """The class predicted for each training row."""
        return self.answers(self.examples.features)

    def __getstate__(self) -> dict[str, Any]:
        return {"model": self.model, "trees": self.trees}


@dataclass(eq=False)
class Training:
    """Noisy rows and a learner. `X`, `labels`, `classes`, `seed` and `examples` describe the rows.

    Early stopping watches the `validation` rows, and without them the last fold of the examples.
    """

    trainer: Trainer
    examples: Examples
    validation: Examples | None = None
    true_rate: float | None = None
    pilot_trees: int = 100
    patience: int = 50

    def __post_init__(self) -> None:
        self.labels = self.examples.labels.copy()
        self.labels.flags.writeable = False
        self._out_of_fold: dict[int, Floats] = {}
        self.classes, self.seed = self.examples.classes, self.trainer.settings.seed

    @property
    def X(self) -> Any:
        """A copy of the rows, in the container that they came in."""
        return self.examples.features.take(np.arange(len(self.labels))).X

    @property
    def rate(self) -> float | None:
        """The true noise rate, which only a study knows."""
        return self.true_rate

    def corrected(self) -> "Training":
        """With the checked labels in place of those that were given."""
        examples = self.examples.corrected()
        return self if examples is self.examples else replace(self, examples=examples)

    def weighed(self) -> "Training":
        """Even without weight a row would move the folds, the bins and the estimates of noise."""
        rows = self.examples.weighed_rows
        is_whole = len(rows) == len(self.examples)
        return self if is_whole else replace(self, examples=self.examples.take(rows))

    def reading(self, features: Features) -> "Training":
        """On the same rows in another encoding, of which no cache holds a fit."""
        if features is self.examples.features:
            return self
        return Training(self.trainer, replace(self.examples, features=features))

    def run(self, mitigation: Callable[..., Any] | None, /, **params: Any) -> Predictor:
        """What a mitigation makes of the rows that have weight; for None, the plain fit."""
        if mitigation is None:
            return self.weighed().fit()
        name = getattr(mitigation, "__name__", mitigation)
        if declaration(mitigation).reads_rate and self.true_rate is None:
            raise Unsupported(f"{name} reads the true noise rate, which only a study knows")
        with global_seed_if_alone(self.seed):
            predictor: Predictor = mitigation(self.weighed(), **params)
        if not hasattr(predictor, "probabilities"):
            raise InputError(
                f"mitigation {name!r} must return a fit, such as `training.fit(weights=...)`, or "
                f"an object with `probabilities(rows)`, not {type(predictor).__name__}"
            )
        return predictor

    def fit(
        self,
        *,
        labels: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        keep: ArrayLike | None = None,
        loss: Loss | None = None,
        params: Mapping[str, Any] | None = None,
        trees: int | None = None,
        _repeat: bool = False,
    ) -> Fit:
        """Train in full. With no argument this is the plain fit, which is done only once.

        Args:
            labels: Another class for each row, or soft labels: a row's share in each class. A row
                is then repeated with these weights. For a model that takes none, or that counts
                rows to encode a category, one label is drawn by them.
            weights: A weight for each row.
            keep: True for the rows to train on.
            loss: In place of log-loss, for XGBoost and LightGBM.
            params: Laid over the model's parameters.
            trees: In place of its number of rounds.
        """
        if all(each is None for each in (labels, weights, keep, loss, params, trees)):
            return self._plain("whole")
        if loss and not self.trainer.learner.takes_loss:
            raise Unsupported("only the shipped models `xgboost` and `lightgbm` take another loss")
        trainer = self.trainer.with_params(_built_in(dict(params or {})))
        if trees and not trainer.learner.tree_counts:
            warnings.warn("`trees` does not reach this model. Set it in `params`.", stacklevel=2)
        if keep is not None and np.asarray(keep).dtype.kind in "iu" and np.max(keep) > 1:
            warnings.warn("`keep` is read as True or False, not as row numbers.", stacklevel=2)
        trainer = trainer.varied(trees=int(trees or trainer.settings.trees))
        data = replace(self._changed(labels, weights, keep), loss=loss)
        if np.ndim(labels) != 2:  # type: ignore[arg-type]
            return self._fit(trainer, data)
        # Repeated for each class, every category would look alike.
        if _repeat or not trainer.learner.counts_rows(trainer.settings.params, data.features):
            with contextlib.suppress(Unsupported):
                return self._fit(trainer, data)
        edges = np.cumsum(np.asarray(labels), axis=1)
        draws = np.random.default_rng(self.seed).random((len(edges), 1)) * edges[:, -1:]
        return self._fit(trainer, self._changed((edges <= draws).sum(axis=1), weights, keep))

    def fit_targets(self, loss: TargetLoss, beliefs: Callable[[], Floats], steps: int = 1) -> Fit:
        """Train under a loss with any model: one that takes no loss learns its soft labels.

        These come from `beliefs` at first, and in each further step from the fit before it.
        """
        with contextlib.suppress(Unsupported):
            return self.fit(loss=loss)
        fit = self.fit(labels=loss.targets(beliefs(), self.labels))
        for _ in range(steps - 1):
            chances = _as_stored(fit.probabilities(self.examples.features))
            fit = self.fit(labels=loss.targets(chances, self.labels))
        return fit

    def pilot(self) -> Fit:
        """The plain fit after its first `pilot_trees` rounds; all of it if it has no rounds."""
        return self._plain("pilot")

    def early_stopped(self) -> Fit:
        """The plain fit at the round with the best log-loss on noisy labels that were held out."""
        return self._plain("stop")

    def out_of_fold(self, folds: int = FOLDS) -> Floats:
        """Each row's class probabilities, from a fit that saw neither it nor its group or time."""
        if folds not in self._out_of_fold:
            probabilities = np.empty((len(self.labels), self.classes))
            for fold in self.examples.folds(folds, self.seed):
                probabilities[fold[1]] = _as_stored(self._held_out(fold))
            self._out_of_fold[folds] = probabilities
        return self._out_of_fold[folds].copy()

    # The grid puts its cache round the next three.

    def _fit(self, trainer: Trainer, data: TrainingData) -> Fit:
        return Fit(trainer.fit(data), self.examples)

    def _plain(self, stage: Stage) -> Fit:
        model, trees = self._plain_model, self.pilot_trees
        if stage == "whole":
            return Fit(model, self.examples)
        if stage == "stop":
            watched = model if self.validation else self._last_fold[1]
            if not watched.rounds or watched.validation_losses is None:
                raise Unsupported("the model gives no staged predictions")
            trees = best_round(watched.validation_losses, self.patience)
        rounds = model.count_rounds(self.examples.features) or 0
        return Fit(model, self.examples, trees if trees < rounds else None)

    def _held_out(self, fold: Fold) -> Floats:
        if not self.validation and np.array_equal(fold[1], self._last_fold[0][1]):
            model = self._last_fold[1]
        else:
            model = self.trainer.fit(TrainingData.of(self.examples.take(fold[0])))
        return Fit(model, self.examples).probabilities(self.examples.features.take(fold[1]))

    @cached_property
    def _plain_model(self) -> FittedModel:
        return self.trainer.fit(TrainingData.of(self.examples, self.validation))

    @cached_property
    def _last_fold(self) -> tuple[Fold, FittedModel]:
        """One fit serves both early stopping and `out_of_fold`."""
        fold = self.examples.folds(FOLDS, self.seed)[-1]
        return fold, self.trainer.fit(TrainingData.of(*map(self.examples.take, fold)))

    def _changed(self, labels: Any, weights: Any, keep: Any) -> TrainingData:
        count, given = len(self.labels), self.labels if labels is None else np.asarray(labels)
        is_soft = given.shape == (count, self.classes)
        checked = {"labels": None if is_soft else given, "weights": weights, "keep": keep}
        for name, values in checked.items():
            if values is not None and np.shape(values) != (count,):
                raise ValueError(f"`{name}` needs one value for each of {count} rows")
        rows = np.arange(count) if keep is None else np.flatnonzero(keep)
        if not len(rows):
            raise ValueError("`keep` leaves no row to train on")
        if not is_soft and not np.isin(given[rows], np.arange(self.classes)).all():
            raise ValueError(f"`labels` must be classes from 0 to {self.classes - 1}")
        factors = [np.asarray(w, float) for w in (weights, self.examples.weights) if w is not None]
        if is_soft:
            kept, chosen = np.nonzero(given[rows] >= _SMALLEST_SHARE)
            rows = rows[kept]
        shares = [each[rows] for each in factors] + ([given[rows, chosen]] if is_soft else [])
        return TrainingData(
            self.examples.features.take(rows),
            (chosen if is_soft else given[rows]).astype(np.int64),
            np.prod(shares, axis=0) if shares else None,
        )


def best_round(losses: Floats, patience: int) -> int:
    """How many rounds early stopping keeps: the best before `patience` rounds bring no gain."""
    best = 0
    for current, loss in enumerate(losses):
        if loss < losses[best]:
            best = current
        elif current - best >= patience:
            break
    return best + 1


def _built_in(value: Any) -> Any:
    """NumPy's own numbers, as a search gives them, cannot be written into a record."""
    if isinstance(value, dict):
        return {_built_in(key): _built_in(each) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_built_in, value))
    return value.item() if isinstance(value, np.generic) else value


def _as_stored(values: Floats) -> Floats:
    """Rounded as the grid's cache holds them, so that a mitigation does the same without it."""
    return values.astype(np.float32).astype(float)
