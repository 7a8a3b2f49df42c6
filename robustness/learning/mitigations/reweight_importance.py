import numpy as np

from robustness.learning.anchors import clean_chances, transition_matrix
from robustness.learning.filtering import sparing_classes
from robustness.learning.mitigations import mitigation
from robustness.learning.parameters import Percentile
from robustness.learning.training import Fit, Training


@mitigation(version=1, cost=5)
def reweight_importance(training: Training, percentile: Percentile | None = None) -> Fit:
    """Weight a row by its label's chance without noise over that with it (Liu and Tao, 2016).

    The paper has two classes, and takes the flip rates from the most extreme probabilities, which
    is `percentile=100`. With more classes the same ratio comes from the whole transition matrix.
    """
    noisy, given = training.out_of_fold(), (np.arange(len(training.labels)), training.labels)
    matrix = transition_matrix(noisy, percentile)
    clean = clean_chances(noisy, matrix)
    weights = clean[given] / np.maximum((clean @ matrix)[given], 1e-15)
    counts = weights > 1e-6
    keep = sparing_classes(training.examples, counts)
    return training.fit(weights=np.where(counts, weights, 1), keep=keep)
