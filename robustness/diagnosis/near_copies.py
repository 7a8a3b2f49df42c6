"""Texts that nearly repeat another and share its label, so that each vouches for the other."""

import numpy as np

from robustness.learning.examples import Examples, sampler
from robustness.learning.judges.ensemble import MOST_ROWS

_PROBES, _FEWEST_FOUND = 300, 15
#: The cosine of two texts' term weights.
_NEAR = 0.8
#: Copies that were labelled one by one agree less often, and so do show the noise.
_AS_ONE = 0.97


def share_of_near_copies(examples: Examples, seed: int) -> float:
    """Estimated from a sample. A copy in the row's own group does no harm, and does not count."""
    if examples.features.encoding.text is None:
        return 0.0
    rows = sampler(seed).permutation(len(examples))[:MOST_ROWS]
    words, labels = examples.features.take(rows).words, examples.labels[rows]
    units = rows if examples.groups is None else examples.groups[rows]
    alike = (words[:_PROBES] @ words.T).toarray() * (units[:_PROBES, None] != units)
    is_near, agrees = alike.max(axis=1) > _NEAR, labels[alike.argmax(axis=1)] == labels[:_PROBES]
    if is_near.sum() < _FEWEST_FOUND or agrees[is_near].mean() < _AS_ONE:
        return 0.0
    return float(np.mean(is_near))
