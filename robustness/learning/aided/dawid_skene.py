import numpy as np
from scipy.special import softmax

from robustness.learning.examples import MISSING, has_vote
from robustness.learning.features import Floats, Labels
from robustness.learning.mitigations import mitigation
from robustness.learning.training import Fit, Training

_ROUNDS = 50
#: Added to each count, so that a vote which an annotator never cast rules no class out.
_SMOOTHING = 0.1


@mitigation(version=1, libraries=["scipy"], cost=2)
def dawid_skene(training: Training) -> Fit:
    """Train on the classes that the votes make likely (Dawid and Skene, 1979)."""
    assert training.examples.votes is not None
    return training.fit(
        labels=likely_classes(training.examples.votes, training.labels, training.classes)
    )


def likely_classes(votes: Labels, labels: Labels, classes: int) -> Floats:
    """Expectation-maximisation with a confusion matrix for each voter, from the shares of votes.

    A rule names one class only, which would say nothing. So its silence counts as a vote too.
    """
    cast = votes[:, :, None] == np.arange(classes)
    is_rule = (cast.any(axis=0).sum(axis=1) == 1).all(where=cast.any(axis=(0, 2)))
    shares = np.where(cast.any(axis=(1, 2))[:, None], cast.sum(axis=1), np.eye(classes)[labels])
    start = shares = shares / shares.sum(axis=1, keepdims=True)
    if is_rule:
        cast = np.dstack([cast, votes == MISSING])
    flat = cast.reshape(len(votes), -1).astype(float)
    for _ in range(_ROUNDS):
        counts = (flat.T @ shares).reshape(*cast.shape[1:], classes) + _SMOOTHING
        logs = np.log(counts / counts.sum(axis=1, keepdims=True)).reshape(-1, classes)
        shares = softmax(flat @ logs + np.log(shares.mean(axis=0) + 1e-9), axis=1)
    return np.asarray(np.where(has_vote(votes)[:, None], shares, start))
