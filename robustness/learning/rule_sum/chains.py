"""Markov chains over the log-odds of the true class, given labels that were flipped at one rate.

    log-odds = offset + the judges' weighted evidence + a linear trend + a sum of rules

Each rule adds one level to the rows above its limit, and another to the rest.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_softmax, softmax

from robustness.learning.features import Floats, Labels
from robustness.learning.judges.views import Matrix

_RULES, _PARAMETER_MOVES, _SLOPE_MOVES = 6, 2, 15
#: More rows leave less doubt to average over, so the chains share a budget of rows.
_CHAINS, _CHAIN_ROWS = (2, 8), 16_000
#: A standard normal on a grid, so that a rule's two levels can be summed out.
_LEVELS = np.array([-2, -1, -0.4, 0, 0.4, 1, 2], np.float32)
_LEVEL_PRIOR = log_softmax(np.log(np.gradient(_LEVELS)) - _LEVELS**2 / 2)[:, None]
#: The first rule tends to matter most.
_RULE_SIZES = np.arange(1, _RULES + 1, dtype=np.float32) ** -0.5


class Regressors(NamedTuple):
    """A column of each for each row."""

    evidence: Matrix
    trends: Matrix
    rules: Matrix


class Draws(NamedTuple):
    """A row of each for each draw."""

    offsets: Matrix
    judge_weights: Matrix
    slopes: Matrix
    rises: Matrix

    def log_odds(self, inputs: Regressors) -> Matrix:
        judged = self.offsets + self.judge_weights @ inputs.evidence
        return judged + self.slopes @ inputs.trends + self.rises @ inputs.rules


class _Parameters(NamedTuple):
    offset: Matrix
    judge_weights: Matrix
    trend_scale: Matrix
    rule_scale: Matrix
    rate: Matrix

    @classmethod
    def of(cls, normals: Matrix) -> "_Parameters":
        """The priors, as functions of standard normals with a row for each chain."""
        rate, offset, judges, trend, rules = normals.T[:5, :, None]
        weights = 1.5 * np.exp(judges) * softmax(normals[:, 5:], axis=1)
        scales = 1.5 * np.exp(trend), 4 * np.exp(0.7 * rules)
        return cls(1.5 * offset, weights, *scales, expit(2 * rate) / 2)


class Chains:
    def __init__(
        self, labels: Labels, inputs: Regressors, rule_prior: Floats, rng: np.random.Generator
    ) -> None:
        self._signs, self._inputs, self._rng = (2 * labels - 1).astype(np.float32), inputs, rng
        self._count = count = int(np.clip(_CHAIN_ROWS // len(labels), *_CHAINS))
        self._rule_prior = np.log(rule_prior + 1e-300)
        self._normals = 0.3 * rng.standard_normal((count, 5 + len(inputs.evidence)), np.float32)
        self._normals[:, 0] = 0.6  # a rate of 0.38
        self._steps, self._slope_step = np.full(self._normals.shape[1], 0.5), 0.3
        self._slopes = np.zeros((count, len(inputs.trends)), np.float32)
        #: For each slot and chain: its rule, the level below the limit and the rise at it.
        self._rules = np.zeros((_RULES, count), np.int64)
        self._bases, self._rises = np.zeros((2, _RULES, count, 1), np.float32)
        self._trend, self._rule_sum = np.zeros((2, count, len(labels)), np.float32)

    def sweep(self, adapt: bool) -> Draws:
        """One draw from each chain. They are the posterior's only once the steps stop adapting."""
        for slot in range(_RULES):
            self._redraw_rule(slot)
        self._move_slopes(adapt)
        self._move_parameters(adapt)
        now = _Parameters.of(self._normals)
        rises = np.zeros((self._count, len(self._inputs.rules)), np.float32)
        np.add.at(
            rises, (np.arange(self._count), self._rules), now.rule_scale.T * self._rises[..., 0]
        )
        offsets = now.offset + now.rule_scale * self._bases.sum(axis=0)
        return Draws(offsets, now.judge_weights, now.trend_scale * self._slopes, rises)

    def _redraw_rule(self, slot: int) -> None:
        """Gibbs: one product scores every rule at every level."""
        self._rule_sum -= self._effect(slot)
        now, levels = _Parameters.of(self._normals), _RULE_SIZES[slot] * _LEVELS
        log_odds = self._log_odds(now, self._trend)[:, None] + (now.rule_scale * levels)[..., None]
        fits = self._log_likelihoods(log_odds, now.rate[:, None])
        flat = fits.reshape(self._count * len(levels), -1)
        upper = (self._inputs.rules @ flat.T).T.reshape(self._count, len(levels), -1)
        sides = np.stack([fits.sum(axis=2, keepdims=True) - upper, upper]) + _LEVEL_PRIOR
        best = sides.max(axis=2)
        summed = np.log(np.exp(sides - best[:, :, None]).sum(axis=2)) + best
        self._rules[slot] = rules = self._pick(summed.sum(axis=0) + self._rule_prior)
        low, high = levels[self._pick(sides[:, np.arange(self._count), :, rules])].T[..., None]
        self._bases[slot], self._rises[slot] = low, high - low
        self._rule_sum += self._effect(slot)

    def _move_slopes(self, adapt: bool) -> None:
        """Crank-Nicolson steps, which keep the normal prior however many slopes there are."""
        now = _Parameters.of(self._normals)
        fit = self._fit(now, self._trend)
        for _ in range(_SLOPE_MOVES):
            fresh = self._rng.standard_normal(self._slopes.shape, np.float32)
            slopes = (1 - self._slope_step**2) ** 0.5 * self._slopes + self._slope_step * fresh
            trend = slopes @ self._inputs.trends
            taken = self._accept(fit, self._fit(now, trend))
            self._slopes[taken], self._trend[taken] = slopes[taken], trend[taken]
            if adapt:
                self._slope_step = min(self._slope_step * _adaptation(taken), 1)

    def _move_parameters(self, adapt: bool) -> None:
        """Metropolis, one at a time."""

        def log_density(normals: Matrix) -> Floats:
            return self._fit(_Parameters.of(normals), self._trend) - (normals**2).sum(axis=1) / 2

        density = log_density(self._normals)
        for index in list(range(len(self._steps))) * _PARAMETER_MOVES:
            moved = self._normals.copy()
            moved[:, index] += self._steps[index] * self._rng.standard_normal(self._count)
            taken = self._accept(density, log_density(moved))
            self._normals[taken] = moved[taken]
            if adapt:
                self._steps[index] *= _adaptation(taken)

    def _accept(self, here: Floats, there: Floats) -> NDArray[np.bool_]:
        """The chains that move. `here` takes their new value."""
        taken = there - here > -self._rng.exponential(size=self._count)
        here[taken] = there[taken]
        return taken

    def _pick(self, log_chances: Any) -> Labels:
        """A place along the last axis."""
        return np.asarray((log_chances + self._rng.gumbel(size=log_chances.shape)).argmax(axis=-1))

    def _effect(self, slot: int) -> Matrix:
        above = self._inputs.rules[self._rules[slot]]
        return np.asarray(self._bases[slot] + self._rises[slot] * above)

    def _log_odds(self, given: _Parameters, trend: Matrix) -> Matrix:
        judged = given.offset + given.judge_weights @ self._inputs.evidence
        return judged + given.trend_scale * trend + given.rule_scale * self._rule_sum

    def _fit(self, given: _Parameters, trend: Matrix) -> Floats:
        fits = self._log_likelihoods(self._log_odds(given, trend), given.rate)
        return np.asarray(fits.sum(axis=1), float)

    def _log_likelihoods(self, log_odds: Matrix, rate: Matrix) -> Matrix:
        """Of each row's label, over that of a coin's toss, so that sums keep their digits."""
        return np.log(1 + (1 - 1e-6 - 2 * rate) * np.tanh(log_odds * (self._signs / 2)))


def _adaptation(taken: NDArray[np.bool_]) -> float:
    """Steps grow or shrink until about a third of them are taken."""
    return float(np.exp((taken.mean() - 0.35) / 2))
