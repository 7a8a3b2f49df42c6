"""How noisy: a rate with a range, overall and by class."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit
from scipy.stats import beta
from scipy.stats import t as student

from robustness.diagnosis.calibration import rechecked_rate
from robustness.learning.examples import MISSING
from robustness.learning.features import Floats, Labels
from robustness.learning.label_model import LabelModel
from robustness.learning.noise_model import NoiseModel
from robustness.learning.votes import opinions_on

_LITTLE = 0.05
#: Models miss some clear rows of any table, and more of a hard one. A low end is no evidence of
#: noise below this share of the rows, or this share of the high end.
_NEGLIGIBLE, _NEGLIGIBLE_OF_HIGH = 0.005, 0.1
#: The disagreement that stays unexplained is overlap, or noise near the class boundary. Nothing in
#: the data tells which. Up to this share of it counts as noise, and less the more is explained...
_BOUNDARY_SHARE = 0.6
#: ...but no more than this share of the rows, since on a hard table most of it is overlap.
_MOST_AT_BOUNDARY = 0.1
#: Votes prove a label wrong when they make that this likely.
_OUTVOTED = 0.9


class Certainty(StrEnum):
    """How far the data tell noise from class overlap."""

    #: Even if every disagreement is a wrong label, there are few.
    LITTLE = "little"
    #: The range's low end is at least half its high end.
    MEASURED = "measured"
    #: There is noise, but much of the disagreement may be overlap.
    PARTIAL = "partial"
    #: Overlap alone would explain the disagreement.
    CONFOUNDED = "confounded"
    #: The features do not predict the labels at all, and most rows have no second opinion.
    NO_SIGNAL = "no signal"


@dataclass(frozen=True)
class Rate:
    estimate: float
    low: float
    high: float


class UnaidedEstimate:
    """What the features and the votes show of the noise, without any check."""

    def __init__(self, model: LabelModel) -> None:
        self._labels, opinions = model.examples.labels, opinions_on(model.examples)
        voted = opinions > 1
        self.features = features = NoiseModel(self._labels, list(model.opinions))
        doubt = 1 - model.unaided[np.arange(len(self._labels)), self._labels]
        #: The rows whose label can be judged. Without the features, a few votes settle nothing.
        self.judged = features.informative | (voted & (voted.mean() >= 0.5))
        #: One vote against one label, with no feature to settle it, does not say which is wrong.
        self.is_tied = (opinions <= 2) & (not features.informative)
        #: Each row's part in the noise that overlap cannot explain.
        self._proven = features.explained * (features.proven_share if features.informative else 0)
        self._disputed = features.disagrees.astype(float)
        if (votes := model.examples.votes) is not None:
            if not features.informative:
                cast, agreeing = (votes != MISSING).sum(axis=1), votes == self._labels[:, None]
                self._disputed = 1 - agreeing.sum(axis=1) / np.maximum(cast, 1)
            self._disputed = np.maximum(self._disputed, doubt)
            self._proven = max(self._proven, doubt * (voted & (doubt > _OUTVOTED)), key=np.sum)
        # Where there is no second opinion, the features alone must show the noise.
        alone, shown = 1 - voted.mean(), _explained(doubt.mean(), features)
        #: The estimate without the part of it that is a convention.
        self.explained = float(alone * shown + (1 - alone) * doubt.mean())
        estimate = self.explained + alone * _at_boundary(shown, features.disagrees.mean())
        high = _share_range(max(self._disputed.sum(), doubt.sum()), len(doubt))[1]
        self._proven = self._proven * _share_beyond_groups(self._proven, model.examples.groups)
        #: From the noise that overlap cannot explain, up to all disagreement with the models.
        self.rate = rate_around(estimate, _unless_negligible(self._proven.mean(), high), high)

    def certainty(self, rate: Rate, rechecked: bool) -> Certainty:
        if not (self.judged.any() or rechecked):
            return Certainty.NO_SIGNAL
        if rate.high <= _LITTLE:
            return Certainty.LITTLE
        if rate.low >= rate.high / 2:
            return Certainty.MEASURED
        return Certainty.PARTIAL if rate.low > 0 else Certainty.CONFOUNDED

    def class_rates(self, overall: Rate, scores: Floats, known: NDArray[np.bool_]) -> list[Rate]:
        """For each class, the share of the rows labelled so that belong to another."""
        # Re-checks that lower the overall rate lower every class's proof with it.
        kept = min(overall.estimate / max(self.rate.estimate, 1e-9), 1)
        proven = self._proven * kept * (overall.low > 0)
        # Wrong labels in a large class can agree with the models, which lean towards that class.
        possible = np.maximum(self._disputed, scores)
        shifts, rates = _shifts_to_ends(overall, scores, known), []
        for label in range(self.features.classes):
            members = self._labels == label
            rows = members & ~known
            count, found = int(rows.sum()), scores[members & known].sum()
            low = _share_range(proven[rows].sum(), count)[0]
            high = _share_range(possible[rows].sum(), count)[1]
            low = _unless_negligible(low, high)
            if known.any() and count:
                # Checks can move the overall range beyond what the models dispute in any class.
                lowest, highest = expit(_odds(scores[rows].mean()) + shifts)
                low, high = min(low, lowest), max(high, highest)
            ends = (found + count * np.array([low, high])) / members.sum()
            rates.append(rate_around(scores[members].mean(), *ends))
        return rates


def _shifts_to_ends(overall: Rate, scores: Floats, known: NDArray[np.bool_]) -> Floats:
    """In log-odds, from the unchecked rows' rate to theirs at each end of the range."""
    totals = np.array([overall.low, overall.high, overall.estimate]) * len(scores)
    odds = _odds((totals - scores[known].sum()) / max((~known).sum(), 1))
    return odds[:2] - odds[2]


def _odds(shares: Floats) -> Floats:
    return np.asarray(logit(np.clip(shares, 1e-4, 1 - 1e-4)))


def _explained(doubt: float, features: NoiseModel) -> float:
    """`doubt` is the label model's rate. It is sharp where noise is even, and too low elsewhere."""
    # A free matrix finds uneven noise, but also takes overlap for noise where it proves none.
    excess = max(features.explained.mean() - doubt, 0)
    return float(doubt + excess * (1 + features.proven_share) / 2)


def _share_beyond_groups(proven: Floats, groups: Labels | None) -> float:
    """A group that is unlike the others is misjudged as a whole, so its rows are one witness."""
    if groups is None or not proven.any() or (count := len(np.unique(groups))) < 2:
        return 1
    deviations = proven - proven.mean()
    shared = (np.bincount(groups, deviations) ** 2).sum() * count / (count - 1)
    spread = np.sqrt(max(shared - (deviations**2).sum(), 0))
    return float(max(1 - student.ppf(0.975, count - 1) * spread / proven.sum(), 0))


def _at_boundary(explained: float, disagreement: float) -> float:
    rest = max(disagreement - explained, 0)
    return min(_BOUNDARY_SHARE * rest * rest / max(disagreement, 1e-9), _MOST_AT_BOUNDARY)


def aided_rate(
    scores: Floats, known: NDArray[np.bool_], wrong: NDArray[np.bool_], unaided: Rate, seed: int
) -> Rate:
    """No row's score has seen that row's own check."""
    # A consistent mistake, which only checks reveal, can lie far above the unaided range.
    prior = (unaided.low, unaided.estimate, max(unaided.high, float(scores.mean())))
    low, estimate, high = rechecked_rate(scores, known, wrong, prior, seed)
    return Rate(estimate, max(_unless_negligible(low, high), float(wrong.mean())), high)


def own_rate(
    scores: Floats, known: NDArray[np.bool_], wrong: NDArray[np.bool_], unaided: Rate, seed: int
) -> Rate:
    """After checks that speak for their own rows alone. The high end allows that they are fair."""
    high = max(unaided.high, aided_rate(scores, known, wrong, unaided, seed).high)
    return rate_around(np.where(known, wrong, scores).mean(), max(unaided.low, wrong.mean()), high)


def _unless_negligible(low: float, high: float) -> float:
    return low if low >= max(_NEGLIGIBLE, _NEGLIGIBLE_OF_HIGH * high) else 0.0


def _share_range(hits: float, rows: int) -> tuple[float, float]:
    """Clopper and Pearson's 95% interval."""
    low = beta.ppf(0.025, hits, rows - hits + 1) if hits > 0 else 0.0
    high = beta.ppf(0.975, hits + 1, rows - hits) if hits < rows else 1.0
    return float(low), float(high)


def rate_around(estimate: float, low: float, high: float) -> Rate:
    return Rate(float(estimate), float(min(low, estimate)), float(max(high, estimate)))
