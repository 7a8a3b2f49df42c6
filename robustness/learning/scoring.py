"""From a predictor to its outputs for each row, and from those to the metrics."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robustness.errors import InputError
from robustness.learning import metrics
from robustness.learning.examples import Examples
from robustness.learning.features import Features, Floats, Labels
from robustness.learning.training import Fit, Predictor

#: By the names that the store's fit records have for them.
Outputs = Mapping[str, NDArray[Any]]


@dataclass
class Scores:
    values: dict[str, float | None]
    #: Why a metric that this cell should have is None.
    undefined: dict[str, str] = field(default_factory=dict)


def probabilities_of(predictor: Predictor, features: Features, classes: int) -> Floats:
    """A mitigation's own predictor gets the rows as the user gave them, and is not trusted."""
    rows = features if isinstance(predictor, Fit) else features.X
    found = np.asarray(predictor.probabilities(rows), dtype=float)
    if found.shape != (len(features), classes) or not np.isfinite(found).all():
        raise InputError(f"`probabilities` must give {classes} finite numbers for each row")
    if not isinstance(predictor, Fit) and not np.allclose(abs(found).sum(axis=1), 1, atol=0.01):
        warnings.warn(
            f"{type(predictor).__name__}.probabilities gives rows that are not shares of 1, so its "
            "calibration and losses mean little.",
            stacklevel=1,
        )
    return found


def outputs_of(predictor: Predictor, train: Examples, test: Features) -> Outputs:
    outputs: dict[str, Any] = {"train_label": train.labels}
    for part, features in (("train", train.features), ("test", test)):
        if isinstance(predictor, Fit):
            predicted, probabilities = predictor.model.classify(features, predictor.trees)
        else:
            probabilities = probabilities_of(predictor, features, train.classes)
            predicted = probabilities.argmax(axis=1)
        outputs[f"{part}_predicted"] = predicted
        if probabilities is not None and part == "train":
            outputs["train_loss"] = metrics.row_losses(probabilities, train.labels)
        elif probabilities is not None:
            outputs["test_confidence"] = probabilities.max(axis=1)
    if isinstance(predictor, Fit):
        if predictor.model.is_users and not predictor.trees:
            # A user's model is judged by its own answers, whatever threshold lies behind them.
            outputs["test_likeliest"] = outputs["test_predicted"]
            outputs["test_predicted"] = predictor.model.predict(test)
        outputs["importances"] = predictor.model.importances(predictor.trees)
    return {name: values for name, values in outputs.items() if values is not None}


def score(
    outputs: Outputs, truth: Labels, flipped: NDArray[np.bool_], clean: Outputs | None
) -> Scores:
    """`clean` comes from the fit on clean labels, and is None for that fit itself."""
    predicted = outputs["test_predicted"]
    scores = Scores(dict(metrics.macro_scores(truth, predicted)))
    scores.values |= dict.fromkeys(("ece", "mislabel_auprc", "importance_stability"))
    if "test_confidence" in outputs and "train_loss" in outputs:
        confidence = outputs["test_confidence"].astype(float)
        likeliest = outputs.get("test_likeliest", predicted)
        scores.values["ece"] = metrics.calibration_error(truth, likeliest, confidence)
        scores.values["mislabel_auprc"] = metrics.mislabel_auprc(flipped, outputs["train_loss"])
    else:
        reason = "the model gives no probabilities"
        scores.undefined |= dict.fromkeys(("ece", "mislabel_auprc"), reason)
    if clean is None:
        return scores
    before, after = clean.get("importances"), outputs.get("importances")
    if before is None or after is None or before.shape != after.shape:
        source = "the model" if before is None else "what the mitigation returns"
        scores.undefined["importance_stability"] = f"{source} gives no importances"
    elif (rho := metrics.importance_stability(before, after)) is None:
        scores.undefined["importance_stability"] = "the importances do not differ between features"
    else:
        scores.values["importance_stability"] = rho
    return scores
