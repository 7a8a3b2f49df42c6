import warnings

import numpy as np
import pandas as pd

from robustness.learning.examples import MISSING, has_vote
from robustness.learning.mitigations import mitigation
from robustness.learning.training import Fit, Training


@mitigation(version=1, libraries=["cleanlab"], cost=6)
def crowdlab(training: Training) -> Fit:
    """Train on cleanlab's consensus of votes and model (Goh, Tkachenko and Mueller, 2022)."""
    from cleanlab.multiannotator import get_label_quality_multiannotator

    votes, labels = training.examples.votes, training.labels.copy()
    assert votes is not None
    voted = has_vote(votes)
    cast = pd.DataFrame(np.where(votes == MISSING, np.nan, votes)[voted]).dropna(axis=1, how="all")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of annotators who share no row with others
        found = get_label_quality_multiannotator(
            cast,
            training.out_of_fold()[voted],
            return_detailed_quality=False,
            return_annotator_stats=False,
            verbose=False,
        )
    labels[voted] = found["label_quality"]["consensus_label"].to_numpy(int)
    return training.fit(labels=labels)
