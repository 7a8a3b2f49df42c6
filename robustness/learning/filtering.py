"""What the mitigations that drop rows have in common."""

import numpy as np
from numpy.typing import NDArray

from robustness.errors import Unsupported
from robustness.learning.examples import Examples
from robustness.learning.features import Floats

Mask = NDArray[np.bool_]


def sparing_classes(examples: Examples, keep: Mask) -> Mask:
    """A class that would lose every row keeps them all: the filter could not see it."""
    left = np.bincount(examples.labels, keep, examples.classes)
    return np.asarray(keep | (left[examples.labels] == 0))


def points(examples: Examples) -> Floats:
    """The rows as numbers on one scale, for distances. Text alone is its topics and embeddings."""
    from robustness.learning.judges.views import Viewer

    if not len(examples.features.categorical):
        raise Unsupported("there is no column by which to compare the rows")
    views = Viewer(examples.features)(examples.features)
    return (views.scaled if views.scaled.shape[1] else np.hstack(views.meanings)).astype(float)
