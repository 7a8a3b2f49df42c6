"""All that is said about a corpus's tags."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from robustness.diagnosis.corpus.consistency import MixedString, mixed_strings
from robustness.diagnosis.corpus.correction import TagModel
from robustness.diagnosis.corpus.level import checked_level, expected_level
from robustness.diagnosis.corpus.selection import sentences_to_check
from robustness.diagnosis.corpus.spans import agreement, likeliest_tags
from robustness.diagnosis.corpus.suspects import SuspectSpan, suspect_spans
from robustness.diagnosis.corpus.words import FOLDS, Matrix, Numbers, Words
from robustness.diagnosis.rates import Rate
from robustness.diagnosis.rounds import LastRound, sign_test
from robustness.learning.examples import MISSING

#: What our files call a sentence's number, which counts from 0.
SENTENCE = "sentence"
#: With fewer checked sentences, the level is a guess and only the surest corrections are made.
ENOUGH_CHECKS = 30
#: Even on a very noisy corpus, a smaller share of the sentences that we list are faulty.
NEARLY_ALL = 0.95
#: Below this entity F1 on held-out tags, the tagger's doubts say more of it than of the tags.
_LEAST_AGREEMENT = 0.4
#: Until there are enough checks, a tag gives way only to one that is this much likelier.
_CAUTION = 4


class Basis(StrEnum):
    """What the noise level rests on."""

    NO_SIGNAL = "no signal"
    UNCHECKED = "unchecked"
    CHECKED = "checked"


@dataclass(frozen=True)
class CorpusDiagnosis:
    """Each part is worked out when it is first asked for."""

    model: TagModel
    #: By number, as in `spans`.
    tag_names: Sequence[str]
    #: All true tags that were known after each round, and MISSING elsewhere.
    rounds: Sequence[Numbers] = ()
    seed: int = 0

    @property
    def words(self) -> Words:
        return self.model.words

    @property
    def given(self) -> Numbers:
        return self.model.given

    @cached_property
    def checked(self) -> Numbers:
        return self.rounds[-1] if self.rounds else np.full(len(self.words), MISSING)

    @cached_property
    def is_checked(self) -> NDArray[np.bool_]:
        """By sentence."""
        return self.checked[self.words.starts] != MISSING

    @cached_property
    def is_changed(self) -> NDArray[np.bool_]:
        """By sentence."""
        return self._differ(self.corrected, self.given)

    @cached_property
    def agreement(self) -> float:
        """Entity F1 of the held-out taggers against the given tags."""
        return agreement(self.given, self._best(self.model.probabilities))

    @cached_property
    def basis(self) -> Basis:
        if self.is_checked.sum() >= ENOUGH_CHECKS or self.is_checked.all():
            return Basis.CHECKED
        return Basis.UNCHECKED if self.agreement >= _LEAST_AGREEMENT else Basis.NO_SIGNAL

    @cached_property
    def chances(self) -> Matrix:
        return self._chances(self.checked)

    @cached_property
    def teaches(self) -> bool:
        """A few corrections alone would teach that all tags are wrong."""
        if self.basis is Basis.CHECKED or not self.is_checked.any():
            return True
        return bool(self._differ(self.checked, self.given)[self.is_checked].mean() < NEARLY_ALL)

    @cached_property
    def corrected(self) -> Numbers:
        guess = self.given if self.basis is Basis.NO_SIGNAL else self._guess(self.chances)
        return np.where(self.checked == MISSING, guess, self.checked)

    @cached_property
    def rate(self) -> Rate | None:
        if self.basis is Basis.NO_SIGNAL:
            return None
        if self.basis is Basis.CHECKED:
            guesses = self._held_out(self.is_checked, np.full(len(self.words), MISSING))
            return checked_level(self.words, self.given, self.chances, guesses, self.is_checked)
        estimate = expected_level(self.words, self.given, self.chances)
        # Even clean tags leave doubt, so only errors that checks found set a floor.
        found = np.where(self.checked == MISSING, self.given, self.checked)
        low = min(estimate, 1 - agreement(self.given, found))
        return Rate(estimate, low, max(estimate, 1 - self.agreement))

    @cached_property
    def suspects(self) -> list[SuspectSpan]:
        return suspect_spans(self.words, self.given, self.chances, self.corrected)

    @cached_property
    def open_suspects(self) -> list[SuspectSpan]:
        return [each for each in self.suspects if not self.is_checked[each.sentence]]

    @cached_property
    def flagged(self) -> list[SuspectSpan]:
        """Unchecked, and more likely wrong than right."""
        if self.basis is Basis.NO_SIGNAL:
            return []
        return [each for each in self.open_suspects if each.score > 0.5]

    @cached_property
    def mixed_strings(self) -> list[MixedString]:
        return mixed_strings(self.words, self.given)

    @cached_property
    def last_round(self) -> LastRound | None:
        """In sentences. One is right if all its tags are."""
        if not self.rounds:
            return None
        before = CorpusDiagnosis(self.model, self.tag_names, self.rounds[:-1], self.seed)
        own = self._differ(self.checked, before.checked)
        guesses = self._guess(self._held_out(own, before.checked))
        was_right, is_right = (
            ~self._differ(tags, self.checked)[own] for tags in (before.corrected, guesses)
        )
        return LastRound(
            int(own.sum()),
            int(self.is_changed[own].sum()),
            before.rate if before.basis is Basis.CHECKED else None,
            int(self._differ(before.corrected, self.corrected)[~self.is_checked].sum()),
            int(was_right.sum()),
            int(is_right.sum()),
            sign_test(was_right, is_right),
        )

    def to_check(self, count: int) -> Numbers:
        return sentences_to_check(self.words, self.chances, self.is_checked, count, self.seed)

    def _held_out(self, sentences: NDArray[np.bool_], instead: Numbers) -> Matrix:
        """The chances, with each of these sentences guessed as if its answer were `instead`."""
        chances = self.chances.copy()
        order = np.random.default_rng(self.seed).permutation(np.flatnonzero(sentences))
        for fold in range(min(FOLDS, len(order))):
            is_held = np.isin(self.words.sentence, order[fold::FOLDS])
            known = np.where(is_held, instead, self.checked)
            chances[is_held] = self._chances(known, np.flatnonzero(is_held))
        return chances

    def _chances(self, checked: Numbers, rows: Numbers | None = None) -> Matrix:
        return self.model.chances(checked, rows, self.teaches)

    def _guess(self, chances: Matrix) -> Numbers:
        return self._best(chances, 1 if self.basis is Basis.CHECKED else _CAUTION)

    def _best(self, chances: Matrix, favour: float = 1) -> Numbers:
        return likeliest_tags(self.words, chances, self.given, favour)

    def _differ(self, first: Numbers, second: Numbers) -> NDArray[np.bool_]:
        return self.words.totals(first != second) > 0
