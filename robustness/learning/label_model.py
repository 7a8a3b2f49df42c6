"""All that is known about each row's true class: its features, label, votes and the checks."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from robustness.learning.checks import CheckModel
from robustness.learning.consensus import Consensus
from robustness.learning.examples import MISSING, Examples
from robustness.learning.fairness import can_teach
from robustness.learning.features import Features, Floats, Labels, Rows
from robustness.learning.judges.ensemble import MOST_ROWS, judge_rows
from robustness.learning.noise_model import NoiseModel
from robustness.learning.progress import Progress, silent
from robustness.learning.votes import Reliability, Voters, reliability, vote_posterior


class LabelModel:
    """`others` are out-of-fold probabilities from elsewhere, such as the user's model.

    If they are to judge `alone`, none of our judges is trained. Ours read `features`, if given, in
    place of the examples' own. `sees_more` says that the last of the others may know what ours
    cannot read from the rows.
    """

    def __init__(
        self,
        examples: Examples,
        seed: int,
        others: Sequence[Floats] = (),
        progress: Progress = silent,
        jobs: int = 1,
        alone: bool = False,
        features: Features | None = None,
        sees_more: bool = False,
    ) -> None:
        self.examples, self._seed = examples, seed
        self.features = examples.features if features is None else features
        voters = None if examples.votes is None else Voters(examples)
        # No judge sees a checked label, so the checks also show how far judges can be trusted.
        self._labels = examples.labels if voters is None else voters.majority
        taught = replace(examples, features=self.features, labels=self._labels)
        self.ensemble, ours = judge_rows(taught, seed, progress, jobs, train=not alone)
        #: Judges by rows by classes: ours, then the others.
        self.opinions = np.concatenate([ours, *(o[None] for o in others)], dtype=np.float32)
        # A model that has learnt the voters' mistakes must not outweigh those who avoid them.
        self.consensus = Consensus(taught, self.opinions, sees_more and voters is None)
        if sees_more and not self.consensus.own_lead and np.isin(others[-1], (0, 1)).all():
            # As one judge among equals, a model that is always sure would outshout the rest.
            self.opinions = self.opinions[:-1]
            self.consensus = Consensus(taught, self.opinions)
        #: Each row's true class, judged from its features alone.
        self.beliefs = self.consensus.beliefs(self.opinions)
        #: The same with its label and votes, but without any check.
        self.unaided = self.consensus.posterior(self.opinions, self._labels)
        #: The noise that the features show. What votes show says nothing of mistakes they share.
        self.shown_rate = share_wrong(self.unaided, self._labels)
        if voters is not None:
            # Without signal the labels pass for one class and its noise, which overrules any vote.
            some = taught.sample(taught.weighed_rows, MOST_ROWS, seed)
            has_signal = NoiseModel(self._labels[some], list(self.opinions[:, some])).informative
            beliefs = self.beliefs if has_signal else None
            self.unaided = vote_posterior(voters, beliefs, self.unaided, self.shown_rate)

    @cached_property
    def posterior(self) -> Floats:
        """Each row's true class, from all that is known."""
        return self.after(self.examples.checked)

    def after(self, checked: Labels | None) -> Floats:
        """The posterior under other checks. No judge is trained again."""
        if checked is None or not (known := checked != MISSING).any():
            return self.unaided
        if can_teach(checked, self.examples.labels):
            return self._checks.posterior(checked)
        return np.where(known[:, None], np.eye(self.examples.classes)[checked], self.unaided)

    def with_checks(self, checked: Labels) -> "LabelModel":
        """As if it had been given these checks. No judge is trained again."""
        model = copy.copy(self)
        model.examples = replace(self.examples, checked=checked)
        model.posterior = self.after(checked)
        return model

    def to_check(self, count: int) -> Rows:
        """The unchecked rows that would teach most, best first."""
        nothing = np.full(len(self.examples), MISSING)
        checked = nothing if self.examples.checked is None else self.examples.checked
        lessons = checked if can_teach(checked, self.examples.labels) else nothing
        return self._checks.to_check(count, checked, lessons)

    @property
    def checks_seem_unrelated(self) -> bool:
        checked = self.examples.checked
        if checked is None or not can_teach(checked, self.examples.labels):
            return False
        return self._checks.seem_unrelated(checked)

    @property
    def reliability(self) -> Reliability | None:
        votes = self.examples.votes
        return None if votes is None else reliability(votes, self.posterior)

    @property
    def _checks(self) -> CheckModel:
        features, viewer = self.features, self.ensemble.viewer
        return CheckModel(features, viewer, self._labels, self.beliefs, self.unaided, self._seed)


def share_wrong(posterior: Floats, labels: Labels) -> float:
    return float(1 - posterior[np.arange(len(labels)), labels].mean())
