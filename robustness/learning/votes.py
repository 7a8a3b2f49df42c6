"""Each row's true class from several annotators or rules (Dawid and Skene, 1979).

The features are each row's prior, which keeps voters who err alike from confirming each other. An
annotator with few votes is taken to be like the crowd. A rule, which only ever names one class,
counts by how much more often it fires on that class than on the others, and rules that fire
together share one voice.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import softmax

from robustness.learning.examples import MISSING, Examples
from robustness.learning.features import Floats, Labels
from robustness.learning.likelihood import evidence_of

#: For each class, the crowd's habits count as this many of an annotator's own votes.
_CROWD_VOTES = 3.0
_ROUNDS = 8
#: A column that names one class alone on at least this many rows is a rule.
_FEWEST_FIRINGS = 10
_FEWEST_TO_COMPARE = 30
UNRELATED = "agree with the labels no more than by chance"


@dataclass(frozen=True)
class Reliability:
    """For each column of the votes."""

    votes: Labels
    #: The expected share of its votes that are right, drawn towards the crowd's where they are few.
    accuracy: Floats


class _Voters:
    """The columns of the votes, and the given label as the last."""

    def __init__(self, examples: Examples) -> None:
        votes, classes = _with_labels(examples), examples.classes
        self.cast = _cast(votes, classes)
        used = np.asarray(self.cast.sum(axis=0)).reshape(-1, classes)
        self.is_rule = ((used > 0).sum(axis=1) == 1) & (used.sum(axis=1) >= _FEWEST_FIRINGS)
        #: The class that each names most.
        self.named = used.argmax(axis=1)
        rules, self.voices = np.flatnonzero(self.is_rule), np.ones(len(used))
        fired = self.cast[:, rules * classes + self.named[rules]]
        self.voices[rules] = _voices(fired, self.named[rules])
        self.tally = self.cast @ np.kron(self.voices[:, None], np.eye(classes))


def weighed_majority(examples: Examples) -> Labels:
    """The class with the most voices. The given label has half a voice more, to settle a tie."""
    given = np.eye(examples.classes)[examples.labels]
    return np.asarray((_Voters(examples).tally + given / 2).argmax(axis=1))


def has_vote(examples: Examples) -> NDArray[np.bool_]:
    assert examples.votes is not None
    return np.asarray((examples.votes != MISSING).any(axis=1))


def vote_posterior(examples: Examples, beliefs: Floats, without_votes: Floats) -> Floats:
    """`beliefs` come from the features alone. A row with no vote starts from `without_votes`."""
    voters, classes, unvoted = _Voters(examples), examples.classes, ~has_vote(examples)
    cast, is_rule, voices = voters.cast, voters.is_rule, voters.voices
    prior, right = evidence_of(beliefs), np.eye(classes)
    # The rules whose silence counts. A label that was made from them has counted it already.
    heard = is_rule & (not _label_repeats_votes(examples))
    posterior = softmax(prior + voters.tally, axis=1)
    for _ in range(_ROUNDS):
        # By voter, vote and true class.
        counts = (cast.T @ posterior).reshape(-1, classes, classes)
        crowd = counts[~is_rule].sum(axis=0) + right + 1 / classes
        chances = counts + _CROWD_VOTES * crowd / crowd.sum(axis=0)
        chances /= chances.sum(axis=1, keepdims=True)
        chances[is_rule] = (counts[is_rule] + 0.5 + 2 * right) / (posterior.sum(axis=0) + 1)
        logs = voices[:, None, None] * np.log(chances)
        silence = voices[heard, None] * np.log1p(
            -chances[heard, voters.named[heard]].clip(max=0.99)
        )
        logs[heard] -= silence[:, None]
        evidence = prior + cast @ logs.reshape(-1, classes)
        # Left to these rounds, a lone label would drift wherever the prior leans.
        evidence[unvoted] = np.log(without_votes[unvoted] + 1e-12)
        posterior = softmax(evidence + silence.sum(axis=0), axis=1)
    return np.asarray(posterior)


def _voices(fired: sparse.csr_array, named: Labels) -> Floats:
    """One over the number of rules that say the same, each by its squared correlation."""
    shares = np.asarray(fired.mean(axis=0)).ravel()
    covariance = (fired.T @ fired).toarray() / fired.shape[0] - np.outer(shares, shares)
    variances = (shares * (1 - shares)).clip(1e-12)
    alike = covariance.clip(0) ** 2 / np.outer(variances, variances) * (named[:, None] == named)
    return np.asarray(1 / alike.sum(axis=1).clip(1))


def reliability(votes: Labels, posterior: Floats) -> Reliability:
    rows, voters = np.nonzero(votes != MISSING)
    cast = np.bincount(voters, minlength=votes.shape[1])
    right = np.bincount(voters, posterior[rows, votes[rows, voters]], votes.shape[1])
    crowd = right.sum() / max(cast.sum(), 1)
    return Reliability(cast, np.where(cast > 0, (right + 2 * crowd) / (cast + 2), np.nan))


def judged_twice(examples: Examples) -> NDArray[np.bool_]:
    """The rows with a second opinion. A vote that the label only repeats is none."""
    if examples.votes is None:
        return np.zeros(len(examples), bool)
    return np.asarray((_with_labels(examples) != MISSING).sum(axis=1) > 1)


def seem_unrelated(votes: Labels, labels: Labels) -> bool:
    """Whether the votes agree with the labels as little as those on other rows would."""
    rows, voters = np.nonzero(votes != MISSING)
    if (count := len(np.unique(rows))) < _FEWEST_TO_COMPARE:
        return False
    cast, sizes = votes[rows, voters], np.bincount(voters).clip(1)
    chance = np.bincount(labels, minlength=cast.max() + 1)[cast] / len(labels)
    gain = (cast == labels[rows]) - chance
    # Cohen's kappa against some of its standard errors: of each voter, and of all together.
    own = np.bincount(voters, gain) > np.bincount(voters, 1 - chance) * 4 / np.sqrt(sizes)
    return not own.any() and bool(gain.sum() < (1 - chance).sum() * min(3 / np.sqrt(count), 0.2))


def _with_labels(examples: Examples) -> Labels:
    """The given label is one more vote. If it only repeats them, just where there is none."""
    assert examples.votes is not None
    votes, labels = examples.votes, examples.labels
    is_repeated = has_vote(examples) & _label_repeats_votes(examples)
    return np.column_stack([votes, np.where(is_repeated, MISSING, labels)])


def _label_repeats_votes(examples: Examples) -> bool:
    """Whether it is their majority, or one of them."""
    assert examples.votes is not None
    votes, labels, classes = examples.votes, examples.labels, examples.classes
    tally = _cast(votes, classes) @ np.tile(np.eye(classes), (votes.shape[1], 1))
    outvoted = np.count_nonzero(tally[np.arange(len(labels)), labels] < tally.max(axis=1))
    is_majority = outvoted <= 0.01 * np.count_nonzero(tally.any(axis=1))
    return bool(is_majority or (votes == labels[:, None]).mean(axis=0).max() > 0.99)


def _cast(votes: Labels, classes: int) -> sparse.csr_array:
    """A row for each row, and a column for each voter and class."""
    rows, voters = np.nonzero(votes != MISSING)
    places = (rows, voters * classes + votes[rows, voters])
    return sparse.csr_array((np.ones(len(rows)), places), (len(votes), votes.shape[1] * classes))
