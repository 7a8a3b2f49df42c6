"""Each row's true class from several annotators or rules (Dawid and Skene, 1979).

The features are each row's prior. An annotator with few votes is taken to be like the crowd. A
rule, which only ever names one class, counts by how much more often it fires on that class than on
the others.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import softmax

from robustness.learning.balance import class_weights
from robustness.learning.examples import MISSING, Examples, has_vote
from robustness.learning.features import Floats, Labels
from robustness.learning.likelihood import evidence_of
from robustness.learning.voices import (
    FEWEST_TO_COMPARE,
    annotator_voices,
    beyond_chance,
    follows,
    rule_voices,
)

#: For each class, the crowd's habits count as this many of an annotator's own votes.
_CROWD_VOTES = 3.0
_ROUNDS = 8
#: A column that names one class alone on at least this many rows is a rule.
_FEWEST_FIRINGS = 10
_NEARLY_ALL = 0.95
#: With more votes a row than this, one of them matches an independent label by chance.
_FEW_VOTES = 3.5
UNRELATED = "agree with the labels no more than by chance"
#: Their labels are wrong about as often as right, so nothing tells the two cases apart.
UNLESS_SUSPECTS = "Votes on suspects alone can look the same, and are fine."


@dataclass(frozen=True)
class Reliability:
    """For each column of the votes."""

    votes: Labels
    #: The expected share of its votes that are right, drawn towards the crowd's where they are few.
    accuracy: Floats


class Voters:
    """The columns of the votes, and the given label as the last."""

    def __init__(self, examples: Examples) -> None:
        assert examples.votes is not None
        self.classes = classes = examples.classes
        self.unvoted = ~has_vote(examples.votes)
        self.label_repeats = _label_repeats_votes(examples)
        self._votes = votes = _with_labels(examples, self.label_repeats)
        self.cast = _cast(votes, classes)
        used = np.asarray(self.cast.sum(axis=0)).reshape(-1, classes)
        self.is_rule = ((used > 0).sum(axis=1) == 1) & (used.sum(axis=1) >= _FEWEST_FIRINGS)
        #: The class that each names most.
        self.named = used.argmax(axis=1)
        rules, self._rule_voices = np.flatnonzero(self.is_rule), np.ones(len(used))
        fired = self.cast[:, rules * classes + self.named[rules]]
        self._rule_voices[rules] = rule_voices(fired, self.named[rules])
        # One who answers every row blindly would tip every tie the same way.
        self._is_blind = ~follows(votes, examples.labels, errors=2)
        self._is_blind &= used.sum(axis=1) > _NEARLY_ALL * len(votes)
        given = np.eye(classes)[examples.labels]
        #: The class with the most voices. The given label has half a voice more, to settle a tie.
        self.majority: Labels = (self.tally(self._rule_voices) + given / 2).argmax(axis=1)

    def voices(self, beliefs: Floats) -> Floats:
        """The annotators' too, which take the features to tell."""
        voices = self._rule_voices.copy()
        voices[~self.is_rule] = annotator_voices(self._votes[:, ~self.is_rule], beliefs)
        return voices

    def tally(self, voices: Floats) -> Floats:
        counted = (voices * ~self._is_blind)[:, None]
        return np.asarray(self.cast @ np.kron(counted, np.eye(self.classes)))


def vote_posterior(
    voters: Voters, beliefs: Floats | None, without_votes: Floats, shown_rate: float
) -> Floats:
    """`beliefs` are None if the features tell nothing. Unvoted rows start from `without_votes`."""
    classes, unvoted = voters.classes, voters.unvoted
    if beliefs is None:
        counts = np.bincount(voters.majority, minlength=classes)
        beliefs = np.tile(counts / counts.sum(), (len(unvoted), 1))
    elif voters.label_repeats:
        # Real voters fall back on the common classes, and here no other label would show it.
        leaning = beliefs * class_weights(beliefs, shown_rate) ** (1 - unvoted.mean())
        beliefs = np.asarray(leaning / leaning.sum(axis=1, keepdims=True))
    cast, is_rule, voices = voters.cast, voters.is_rule, voters.voices(beliefs)
    prior, right = evidence_of(beliefs), np.eye(classes)
    # The rules whose silence counts. A label that was made from them has counted it already.
    heard = is_rule & (not voters.label_repeats)
    posterior = softmax(prior + voters.tally(voices), axis=1)
    for _ in range(_ROUNDS):
        # By voter, vote and true class.
        counts = (cast.T @ posterior).reshape(-1, classes, classes)
        crowd = counts[~is_rule].sum(axis=0) + right + 1 / classes
        chances = counts + _CROWD_VOTES * crowd / crowd.sum(axis=0)
        chances /= chances.sum(axis=1, keepdims=True)
        chances[is_rule] = (counts[is_rule] + 0.5 + 2 * right) / (posterior.sum(axis=0) + 1)
        logs = voices[:, None, None] * np.log(chances)
        firing = chances[heard, voters.named[heard]].clip(max=0.99)
        silence = voices[heard, None] * np.log1p(-firing)
        logs[heard] -= silence[:, None]
        evidence = prior + cast @ logs.reshape(-1, classes)
        # Left to these rounds, a lone label would drift wherever the prior leans.
        evidence[unvoted] = np.log(without_votes[unvoted] + 1e-12)
        posterior = softmax(evidence + silence.sum(axis=0), axis=1)
    return np.asarray(posterior)


def reliability(votes: Labels, posterior: Floats) -> Reliability:
    rows, voters = np.nonzero(votes != MISSING)
    cast = np.bincount(voters, minlength=votes.shape[1])
    right = np.bincount(voters, posterior[rows, votes[rows, voters]], votes.shape[1])
    crowd = right.sum() / max(cast.sum(), 1)
    return Reliability(cast, np.where(cast > 0, (right + 2 * crowd) / (cast + 2), np.nan))


def opinions_on(examples: Examples) -> Labels:
    """How many each row has, with its label. A label that only repeats the votes is none."""
    if examples.votes is None:
        return np.ones(len(examples), np.int64)
    votes = _with_labels(examples, _label_repeats_votes(examples))
    return np.asarray((votes != MISSING).sum(axis=1))


def seem_unrelated(votes: Labels, labels: Labels) -> bool:
    """Whether the votes agree with the labels as little as those on other rows would."""
    count = np.count_nonzero(has_vote(votes))
    if count < FEWEST_TO_COMPARE or follows(votes, labels).any():
        return False
    gain, most = np.sum(beyond_chance(votes, labels), axis=1)
    return bool(gain < most * min(3 / np.sqrt(count), 0.2))


def holds_votes(feature: Labels, votes: NDArray[np.integer]) -> bool:
    """A rule, which names one class, can be run on new rows too, and so does not count."""
    cast = votes != MISSING
    return len(np.unique(votes[cast])) > 1 and bool((feature == votes)[cast].mean() > _NEARLY_ALL)


def _with_labels(examples: Examples, label_repeats: bool) -> Labels:
    """The given label is one more vote. If it only repeats them, just where there is none."""
    assert examples.votes is not None
    votes, labels = examples.votes, examples.labels
    is_repeated = has_vote(votes) & label_repeats
    return np.column_stack([votes, np.where(is_repeated, MISSING, labels)])


def _label_repeats_votes(examples: Examples) -> bool:
    """Whether it is their majority, one of the columns, or always one of a row's few votes."""
    assert examples.votes is not None
    votes, labels, classes = examples.votes, examples.labels, examples.classes
    tally = _cast(votes, classes) @ np.tile(np.eye(classes), (votes.shape[1], 1))
    voted = has_vote(votes)
    outvoted = np.count_nonzero(tally[np.arange(len(labels)), labels] < tally.max(axis=1))
    is_majority = outvoted <= 0.01 * np.count_nonzero(voted)
    repeats = votes == labels[:, None]
    is_picked = repeats.any(axis=1)[voted].all() and tally.sum() <= _FEW_VOTES * voted.sum()
    return bool(is_majority or is_picked or repeats.mean(axis=0).max() > 0.99)


def _cast(votes: Labels, classes: int) -> sparse.csr_array:
    """A row for each row, and a column for each voter and class."""
    rows, voters = np.nonzero(votes != MISSING)
    places = (rows, voters * classes + votes[rows, voters])
    return sparse.csr_array((np.ones(len(rows)), places), (len(votes), votes.shape[1] * classes))
