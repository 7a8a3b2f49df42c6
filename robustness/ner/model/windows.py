"""Tokenise a corpus once, and cut the encoder's inputs out of it."""

import random
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robustness.ner.data.corpus import Sentence

CONTEXT_DROPOUT = 0.5
_PREDICTION_SUBWORDS = {"cpu": 1_500, "cuda": 40_000}


class Window(NamedTuple):
    ids: list[int]
    #: Where the first subword of each classified word stands in `ids`.
    positions: list[int]


class Subwords:
    """All of a corpus as one run of subwords. It holds no labels."""

    def __init__(self, text: Sequence[Sentence], tokenizer: Any, limit: int) -> None:
        probe = tokenizer("a", return_special_tokens_mask=True)
        special = probe["special_tokens_mask"]
        self._opening = probe["input_ids"][: special.index(0)]
        self._closing = probe["input_ids"][len(special) - special[::-1].index(0) :]
        self._separator = _first_given(tokenizer.sep_token_id, tokenizer.eos_token_id)
        self.padding = (_first_given(tokenizer.pad_token_id) or [0])[0]
        self._room = limit - len(self._opening) - len(self._closing) - 2 * len(self._separator)

        self.sentences = [sentence.words for sentence in text]
        words = [word for sentence in text for word in sentence.words]
        distinct = list(dict.fromkeys(words))
        pieces = tokenizer(
            [[word] for word in distinct],
            is_split_into_words=True,
            add_special_tokens=False,
            split_special_tokens=True,
            verbose=False,
        )["input_ids"]
        unknown = _first_given(tokenizer.unk_token_id, self.padding)
        longest = max(1, self._room // 4)
        ids_of = {w: ids[:longest] or unknown for w, ids in zip(distinct, pieces, strict=True)}
        self._ids = list(chain.from_iterable(ids_of[word] for word in words))
        self._word_start = [0, *accumulate(len(ids_of[word]) for word in words)]
        self._first_word = [0, *accumulate(len(sentence.words) for sentence in text)]
        self._document = [sentence.document for sentence in text]
        self._document_words: dict[int, tuple[int, int]] = {}
        for place, document in enumerate(self._document):
            start, _ = self._document_words.get(document, (self._first_word[place], 0))
            self._document_words[document] = (start, self._first_word[place + 1])

    @property
    def vocabulary(self) -> list[int]:
        """Every subword that a window of this corpus can hold."""
        return sorted({*self._ids, *self._opening, *self._closing, *self._separator, self.padding})

    def windows(
        self, places: Sequence[int], context: int, shared: int, rng: random.Random | None = None
    ) -> list[Window]:
        """Windows that classify the words of these sentences, in order.

        Up to `shared` neighbours get one window. With `rng`, as in training, the context on either
        side is dropped half of the time.
        """
        windows: list[Window] = []
        for run in self.runs(places, shared):
            before, after = (
                0 if rng and rng.random() < CONTEXT_DROPOUT else context for _ in range(2)
            )
            if self._length(run[0]) > self._room:
                windows += self._overlapping(run[0])
            else:
                windows.append(self._window(run, before, after))
        return windows

    def runs(self, places: Sequence[int], shared: int) -> Iterator[list[int]]:
        """Groups of neighbours in one document that fit one window."""
        run: list[int] = []
        length = 0
        for place in places:
            length += len(self._separator) + self._length(place)
            if run and (
                len(run) == shared
                or place != run[-1] + 1
                or self._document[place] != self._document[run[0]]
                or length > self._room
            ):
                yield run
                run, length = [], len(self._separator) + self._length(place)
            run.append(place)
        if run:
            yield run

    def counts(self, place: int) -> list[int]:
        """How many subwords each word of a sentence has."""
        starts = self._word_start[self._first_word[place] : self._first_word[place + 1] + 1]
        return [end - start for start, end in pairwise(starts)]

    def padded(self, windows: Sequence[Window]) -> tuple[NDArray, NDArray, list[int]]:
        """The ids, their attention mask, and where each word starts among the flattened ids."""
        width = max(len(window.ids) for window in windows)
        ids = np.full((len(windows), width), self.padding)
        mask = np.zeros_like(ids)
        positions: list[int] = []
        for row, window in enumerate(windows):
            ids[row, : len(window.ids)] = window.ids
            mask[row, : len(window.ids)] = 1
            positions += [row * width + position for position in window.positions]
        return ids, mask, positions

    def _length(self, place: int) -> int:
        starts = self._word_start
        return starts[self._first_word[place + 1]] - starts[self._first_word[place]]

    def _window(self, run: list[int], before: int, after: int) -> Window:
        starts = self._word_start
        body: list[int] = []
        positions: list[int] = []
        for place in run:
            first, end = self._first_word[place], self._first_word[place + 1]
            body += self._separator if body else []
            positions += [len(body) + start - starts[first] for start in starts[first:end]]
            body += self._ids[starts[first] : starts[end]]
        first, end = self._first_word[run[0]], self._first_word[run[-1] + 1]
        document_start, document_end = self._document_words[self._document[run[0]]]
        left, right = _shared_out(
            self._room - len(body),
            starts[first] - starts[max(document_start, first - before)],
            starts[min(document_end, end + after)] - starts[end],
        )
        head, tail = list(self._opening), list(self._closing)
        if left:
            head += self._ids[starts[first] - left : starts[first]] + self._separator
        if right:
            tail[:0] = self._separator + self._ids[starts[end] : starts[end] + right]
        return Window(head + body + tail, [len(head) + position for position in positions])

    def _overlapping(self, place: int) -> Iterator[Window]:
        """An over-long sentence in pieces, each with the sentence's own words around it."""
        starts = self._word_start
        first, end = self._first_word[place], self._first_word[place + 1]
        word = first
        while word < end:
            stop = word + 1
            while stop < end and starts[stop + 1] - starts[word] <= self._room // 2:
                stop += 1
            left, right = _shared_out(
                self._room - (starts[stop] - starts[word]),
                starts[word] - starts[first],
                starts[end] - starts[stop],
            )
            begin = starts[word] - left
            ids = self._opening + self._ids[begin : starts[stop] + right] + self._closing
            yield Window(ids, [len(self._opening) + start - begin for start in starts[word:stop]])
            word = stop


def passes(lengths: Sequence[int], overhead: int) -> list[list[int]]:
    """Group windows by length, so that padding plus `overhead` subwords a pass is least.

    The batch stays one optimiser step, so its gradient is that of the padded batch.
    """
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    # A pass only ever ends where the length changes.
    ends = [n for n in range(1, len(order)) if lengths[order[n]] != lengths[order[n - 1]]]
    best: dict[int, tuple[int, int]] = {0: (0, 0)}
    for end in [*ends, len(order)]:
        width = lengths[order[end - 1]]
        best[end] = min(
            (cost + overhead + (end - start) * width, start) for start, (cost, _) in best.items()
        )
    groups, end = [], len(order)
    while end:
        start = best[end][1]
        groups.append(order[start:end])
        end = start
    return groups


def prediction_passes(windows: Sequence[Window], device: str) -> list[list[int]]:
    """Group windows of like length, as many as the device takes well at once."""
    groups: list[list[int]] = [[]]
    for number in sorted(range(len(windows)), key=lambda each: len(windows[each].ids)):
        if len(groups[-1]) * len(windows[number].ids) > _PREDICTION_SUBWORDS[device]:
            groups.append([])
        groups[-1].append(number)
    return groups


def word_order(windows: Sequence[Window], groups: list[list[int]]) -> NDArray[np.intp]:
    """Puts words that were read group by group back in the windows' order."""
    first = [0, *accumulate(len(window.positions) for window in windows)]
    return np.argsort([word for n in chain(*groups) for word in range(first[n], first[n + 1])])


def _shared_out(room: int, left: int, right: int) -> tuple[int, int]:
    """Trim two sides to the room, the longer one first."""
    left = min(left, max(room // 2, room - right))
    return left, min(right, room - left)


def _first_given(*ids: int | None) -> list[int]:
    return [each for each in ids if each is not None][:1]
