"""How much each voter counts. Those who only repeat one another share one voice.

A voice is one over the number of voters that say the same, each by its squared correlation.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse

from robustness.learning.examples import MISSING
from robustness.learning.features import Floats, Labels

FEWEST_TO_COMPARE = 30
#: Of a voter's mistakes, the variance is taken to be at least this, so the flawless are not alike.
_LEAST_VARIANCE = 0.05
_BATCH_RULES = 500


def beyond_chance(votes: Labels, labels: Labels) -> tuple[Floats, Floats]:
    """Each voter's gain over chance, and the most it could gain. Their ratio is Cohen's kappa."""
    rows, voters = np.nonzero(votes != MISSING)
    cast, count = votes[rows, voters], votes.shape[1]
    chance = np.bincount(labels, minlength=votes.max(initial=0) + 1)[cast] / len(labels)
    gains = np.bincount(voters, (cast == labels[rows]) - chance, count)
    return np.asarray(gains, float), np.asarray(np.bincount(voters, 1 - chance, count), float)


def follows(votes: Labels, labels: Labels, errors: float = 4) -> NDArray[np.bool_]:
    """The voters whose kappa with the labels is above about so many standard errors."""
    gains, most = beyond_chance(votes, labels)
    return np.asarray(gains * np.sqrt((votes != MISSING).sum(axis=0)) > errors * most)


def rule_voices(fired: sparse.csr_array, named: Labels) -> Floats:
    """Rules are alike if they name one class on the same rows, or two classes on opposite rows."""
    columns, shares = fired.tocsc(), np.asarray(fired.mean(axis=0)).ravel()
    variances, alike = (shares * (1 - shares)).clip(1e-12), np.zeros(len(named))
    for start in range(0, len(named), _BATCH_RULES):
        some = slice(start, start + _BATCH_RULES)
        together = (columns[:, some].T @ columns).toarray() / fired.shape[0]
        covariance = together - np.outer(shares[some], shares)
        covariance *= np.where(named[some, None] == named, 1, -1)
        alike[some] = covariance.clip(0) ** 2 @ (1 / variances) / variances[some]
    return np.asarray(1 / alike.clip(1))


def annotator_voices(votes: Labels, beliefs: Floats) -> Floats:
    """Annotators are alike if they leave the features' answer on the same rows.

    Good ones do so too where that answer is wrong. So only the clearer half of each class counts,
    less what the features' own doubt explains, and nothing if the features predict no annotator.
    """
    answers, sure = beliefs.argmax(axis=1), beliefs.max(axis=1)
    is_clear = sure >= np.take(ndimage.median(sure, answers, range(beliefs.shape[1])), answers)
    votes, answers, doubt = votes[is_clear], answers[is_clear], 1 - sure[is_clear].mean()
    sizes, voices = (votes != MISSING).sum(axis=0), np.ones(votes.shape[1])
    if not follows(votes, answers).any():
        return voices
    compared = np.flatnonzero(sizes >= FEWEST_TO_COMPARE)
    votes = votes[:, compared]
    rows, voters = places = np.nonzero(votes != MISSING)
    departs = votes[places] != answers[rows]
    centred = departs - (np.bincount(voters, departs, len(compared)) / sizes[compared])[voters]
    cast = sparse.csr_array((np.ones(len(rows)), places), votes.shape)
    errors = sparse.csr_array((centred, places), votes.shape)
    shared = (cast.T @ cast).toarray()
    covariance = (errors.T @ errors).toarray() - doubt * (1 - doubt) * shared
    variances = np.maximum(covariance.diagonal(), _LEAST_VARIANCE * sizes[compared])
    alike = (covariance.clip(0) ** 2 / np.outer(variances, variances)).clip(max=1)
    np.fill_diagonal(alike, 1)
    voices[compared] = 1 / (alike * (shared >= FEWEST_TO_COMPARE)).sum(axis=1)
    return voices
