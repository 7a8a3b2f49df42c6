"""Several windows to a row, so that a batch takes one pass and next to no padding.

Each window attends to itself alone and counts its own positions, so no output changes.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from robustness.errors import InputError
from robustness.ner.model.windows import Window

_HIDDEN = -1e9


def rows_of(lengths: Sequence[int]) -> list[list[int]]:
    """The windows' numbers, in rows that are about as long as the longest window."""
    rows: list[list[int]] = [[] for _ in range(sum(lengths) // max(lengths))]
    filled = np.zeros(len(rows))
    for number in sorted(range(len(lengths)), key=lambda each: -lengths[each]):
        rows[filled.argmin()].append(number)
        filled[filled.argmin()] += lengths[number]
    return rows


def packed_vectors(encoder: Any, windows: Sequence[Window], first_position: int) -> Tensor:
    """The encoder's output for each word, in the windows' order."""
    rows = rows_of([len(window.ids) for window in windows])
    width = max(sum(len(windows[number].ids) for number in row) for row in rows)
    ids, positions, owners = np.zeros((3, len(rows) * width), np.int64)
    ids[:], owners[:], starts = windows[0].ids[0], -1, {}
    for index, row in enumerate(rows):
        start = index * width
        for number in row:
            own = slice(start, start + len(windows[number].ids))
            ids[own], positions[own] = windows[number].ids, range(own.stop - start)
            owners[own], starts[number], start = number, start, own.stop
    words = [starts[number] + at for number, each in enumerate(windows) for at in each.positions]
    given = torch.as_tensor(np.stack([ids, positions + first_position, owners]))
    subword, position, owner = given.view(3, len(rows), width).to(encoder.device)
    mask = (owner[:, None, :, None] != owner[:, None, None, :]) * _HIDDEN
    output = encoder(input_ids=subword, position_ids=position, attention_mask=mask)
    return output.last_hidden_state.flatten(0, 1)[torch.tensor(words, device=encoder.device)]


def has_sliding_window(encoder: Any) -> bool:
    """The mask of a packed row would replace that window's."""
    return any(getattr(encoder.config, n, None) for n in ("local_attention", "sliding_window"))


def first_position(encoder: Any, ids: Sequence[int], padding: int) -> int:
    """BERT counts from 0 and RoBERTa from after its padding id. Trying also proves the mask."""
    sizes = (3, 2, 4)
    subwords = iter(np.resize(ids, sum(sizes)).tolist())
    windows = [Window([next(subwords) for _ in range(n)], list(range(n))) for n in sizes]
    inputs = (torch.tensor([each.ids], device=encoder.device) for each in windows)
    alone = torch.cat([encoder(input_ids=each).last_hidden_state[0] for each in inputs])
    for first in (0, padding + 1):
        try:
            if torch.allclose(packed_vectors(encoder, windows, first), alone, atol=1e-4):
                return first
        except (RuntimeError, TypeError, ValueError):
            continue
    raise InputError("training.packed: this encoder reads packed rows differently; leave it out")
