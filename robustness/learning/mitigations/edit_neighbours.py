import numpy as np

from robustness.learning.examples import Examples
from robustness.learning.filtering import Mask, points, sparing_classes
from robustness.learning.mitigations import mitigation
from robustness.learning.parameters import Count
from robustness.learning.training import Fit, Training

_FOLDS = 10


@mitigation(version=1, cost=1)
def edit_neighbours(training: Training, neighbours: Count = 3) -> Fit:
    """Refit without the rows that their nearest neighbours outvote (Wilson, 1972).

    A tie keeps the row. With groups or times, the neighbours come from the other nine of ten folds.
    """
    keep = not_outvoted(training.examples, neighbours, training.seed)
    return training.fit(keep=sparing_classes(training.examples, keep))


def not_outvoted(examples: Examples, neighbours: int, seed: int) -> Mask:
    from sklearn.neighbors import NearestNeighbors

    X, labels, rows = points(examples), examples.labels, np.arange(len(examples))
    is_loose = examples.groups is None and examples.times is None
    votes = np.zeros((len(labels), examples.classes))
    for voters, judged in [(rows, rows)] if is_loose else examples.folds(_FOLDS, seed):
        if count := min(neighbours, len(voters) - is_loose):
            # Asked about no rows, it finds the neighbours of its own, each but for itself.
            index = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(X[voters])
            nearest = index.kneighbors(None if is_loose else X[judged], return_distance=False)
            np.add.at(votes, (judged[:, None], labels[voters[nearest]]), 1)
    return np.asarray(votes[np.arange(len(labels)), labels] == votes.max(axis=1))
