from typing import Annotated

import numpy as np
from pydantic import Field

from robustness.learning.examples import Examples
from robustness.learning.features import Labels
from robustness.learning.filtering import points, sparing_classes
from robustness.learning.mitigations import mitigation
from robustness.learning.training import Fit, Training

_FOLDS = 4


@mitigation(version=1, cost=2)
def ensemble_filter(training: Training, votes: Annotated[int, Field(ge=1, le=3)] = 2) -> Fit:
    """Refit without the rows that `votes` of three unlike models get wrong out of fold.

    Brodley and Friedl's (1999) majority filter, and with 3 votes their consensus filter. A tree
    with five rows or more to a leaf stands for their pruned C4.5, and a logistic regression for
    their linear machine. The third model is the nearest neighbour.
    """
    keep = objections(training.examples, training.seed) < votes
    return training.fit(keep=sparing_classes(training.examples, keep))


def objections(examples: Examples, seed: int) -> Labels:
    """For each row, how many of the three models answer with another class than its label."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.tree import DecisionTreeClassifier

    X, labels, counts = points(examples), examples.labels, np.zeros(len(examples), np.int64)
    tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=5, random_state=seed)
    for train, held_out in examples.folds(_FOLDS, seed):
        if len(np.unique(labels[train])) < 2:
            continue
        weights = None if examples.weights is None else examples.weights[train]
        for model in (
            tree.fit(X[train], labels[train], weights),
            LogisticRegression(max_iter=1000).fit(X[train], labels[train], weights),
            KNeighborsClassifier(1, algorithm="brute").fit(X[train], labels[train]),
        ):
            counts[held_out] += model.predict(X[held_out]) != labels[held_out]
    return counts
