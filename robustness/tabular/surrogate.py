"""The model whose doubt decides which rows instance-dependent noise flips."""

import warnings

import numpy as np
from threadpoolctl import threadpool_limits

from robustness.tabular.encoding import Features, Floats, Labels


def surrogate_probabilities(
    features: Features, labels: Labels, classes: int, *others: Features
) -> list[Floats]:
    """A logistic regression's probabilities for its training rows, then for each of `others`."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model = make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True),
        StandardScaler(),
        LogisticRegression(max_iter=1000),
    )
    parts = []
    # One thread, so that the flips do not depend on the machine's core count.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(features.values, labels)
        for part in (features, *others):
            probabilities = np.zeros((len(part), classes))
            probabilities[:, model.classes_] = model.predict_proba(part.values)
            # Rounded, so that last-digit differences between CPUs hardly ever move a flip.
            parts.append(probabilities.round(8))
    return parts
