"""The noise's transition matrix, read off anchor rows: those that are surest of each class."""

import numpy as np

from robustness.learning.features import Floats


def transition_matrix(noisy: Floats, percentile: float | None) -> Floats:
    """Row i is the chance of each label in class i (Patrini et al., 2017, equations 12 and 13).

    `noisy` holds each row's chances of each noisy label. A class's anchor stands at `percentile`
    of its column. For a class too rare to lead there it is the very surest row, as the paper has
    it for CIFAR-100. A class that does not lead even there is taken to keep its label.
    """
    matrix = np.eye(noisy.shape[1])
    if percentile is None:
        # The paper's 97 is for ten classes. With more, it lies among a class's least sure rows.
        percentile = 100 - 3 * min(10 / len(matrix), 1)
    for label, column in enumerate(noisy.T):
        order = np.argsort(column, kind="stable")
        anchors = noisy[order[[int(percentile / 100 * (len(order) - 1)), -1]]]
        if len(leading := anchors[anchors.argmax(axis=1) == label]):
            matrix[label] = leading[0] / leading[0].sum()
    return matrix


def clean_chances(noisy: Floats, matrix: Floats) -> Floats:
    """The chances of each true class that `matrix` turns into `noisy`, with none below 0."""
    clean = np.maximum(noisy @ np.linalg.pinv(matrix), 0)
    return np.asarray(clean / np.maximum(clean.sum(axis=1, keepdims=True), 1e-15))
