"""The judges' opinions and a few sharp rules, averaged over all the ways that fit the labels.

When a label is nearly a coin's toss, the judges can only afford smooth trends. A model that knows
that a true class is often certain can also find the one cut that decides it.
"""

import numpy as np
from scipy.special import expit

from robustness.learning.examples import sampler
from robustness.learning.features import Features, Floats
from robustness.learning.judges.ensemble import Opinions
from robustness.learning.judges.views import Matrix
from robustness.learning.label_model import LabelModel
from robustness.learning.likelihood import evidence_of
from robustness.learning.progress import Progress, silent
from robustness.learning.rule_sum.chains import Chains, Draws, Regressors
from robustness.learning.rule_sum.terms import Terms

#: With less noise or more rows, the judges alone do about as well, and sooner.
_LEAST_RATE, _MOST_ROWS = 0.25, 10_000
#: Time and memory grow with rows times columns: one-hot ones, gap flags and topics too.
_MOST_COLUMNS = 300
_SWEEPS, _BURN_IN = 24, 6
_BATCH_ROWS = 5_000


class RuleSum:
    def __init__(self, label_model: LabelModel, seed: int, progress: Progress = silent) -> None:
        examples, opinions, rng = label_model.examples, label_model.opinions, sampler(seed)
        self._viewer = viewer = label_model.ensemble.viewer
        points = viewer(label_model.features).scaled
        self._terms = Terms(points, viewer.sources[0], rng)
        odds = _log_odds(opinions)
        self._centres, self._spreads = odds.mean(axis=1), odds.std(axis=1).clip(1e-4)
        inputs = self._inputs(opinions, points)
        chains, draws = Chains(examples.labels, inputs, self._terms.rule_prior, rng), []
        for sweep in range(_SWEEPS):
            draws.append(chains.sweep(adapt=sweep < _BURN_IN))
            progress("Weighing rules", sweep + 1, _SWEEPS)
        self._draws = Draws(*map(np.vstack, zip(*draws[_BURN_IN:], strict=True)))
        #: As `beliefs` gives them, of the rows that it was fitted on.
        self.own_beliefs = self._beliefs(inputs)

    @staticmethod
    def suits(label_model: LabelModel) -> bool:
        """Its likelihood counts each row of a table once, flipped at the same high rate."""
        examples, viewer = label_model.examples, label_model.ensemble.viewer
        return bool(
            examples.classes == 2
            and len(examples) <= _MOST_ROWS
            and examples.groups is None
            and (examples.weights is None or not np.ptp(examples.weights))
            and label_model.consensus.has_one_rate
            and label_model.shown_rate >= _LEAST_RATE
            and len(viewer.sources[0]) <= _MOST_COLUMNS
            and np.ptp(viewer(label_model.features).scaled, axis=0).any()
        )

    def beliefs(self, opinions: Opinions, features: Features) -> Floats:
        """Each row's true class, judged from its features alone."""
        parts = []
        for rows in np.array_split(np.arange(len(features)), len(features) // _BATCH_ROWS + 1):
            points = self._viewer(features.take(rows)).scaled
            parts.append(self._beliefs(self._inputs(opinions[:, rows], points)))
        return np.vstack(parts)

    def _beliefs(self, inputs: Regressors) -> Floats:
        second = expit(self._draws.log_odds(inputs), dtype=float).mean(axis=0)
        return np.column_stack([1 - second, second])

    def _inputs(self, opinions: Opinions, points: Matrix) -> Regressors:
        evidence = (_log_odds(opinions) - self._centres[:, None]) / self._spreads[:, None]
        return Regressors(evidence, self._terms.trends(points), self._terms.rules(points))


def _log_odds(opinions: Opinions) -> Opinions:
    return np.asarray(np.diff(evidence_of(opinions), axis=2)[:, :, 0], np.float32)
