"""From a fit's per-row outputs to a cell's metrics."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robustness.tabular import metrics
from robustness.tabular.encoding import Labels
from robustness.tabular.training import Fit


@dataclass
class Scores:
    values: dict[str, float | None]
    #: Why a metric that this cell should have is None.
    undefined: dict[str, str] = field(default_factory=dict)

    def leave_out(self, metric: str, reason: str) -> None:
        self.values[metric] = None
        self.undefined[metric] = reason


def score_fit(fit: Fit, truth: Labels, flipped: NDArray[np.bool_], clean: Fit | None) -> Scores:
    """`clean` is the twin's fit, and None for the twin itself."""
    outputs: Any = fit.record.arrays
    scores = Scores(dict(metrics.macro_scores(truth, outputs["test_predicted"])))
    scores.values |= dict.fromkeys(("ece", "mislabel_auprc", "importance_stability"))
    if "test_confidence" in outputs:
        confidence = outputs["test_confidence"].astype(float)
        scores.values["ece"] = metrics.calibration_error(
            truth, outputs["test_predicted"], confidence
        )
        scores.values["mislabel_auprc"] = metrics.mislabel_auprc(flipped, fit.losses)
    else:
        for metric in ("ece", "mislabel_auprc"):
            scores.leave_out(metric, "the model gives no probabilities")
    if clean is None:
        return scores
    if "importances" not in outputs or "importances" not in clean.record.arrays:
        scores.leave_out("importance_stability", "the model gives no importances")
        return scores
    rho = metrics.importance_stability(clean.record.arrays["importances"], outputs["importances"])
    scores.values["importance_stability"] = rho
    if rho is None:
        scores.leave_out("importance_stability", "the importances do not differ between features")
    return scores
