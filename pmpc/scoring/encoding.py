"""Encodes each distinct sentence once, among others of its length."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pmpc.backend import overlapped
from pmpc.data.tokenizing import Side
from pmpc.models.base import Sentences
from pmpc.models.layers.grouping import round_size, trim

_TOKENS_PER_PAIR = 32  # Turns a batch size in pairs into one in tokens.
# Two batches run at a time, so even a few sentences should make two. No batch takes more than
# this share of all the tokens: a half, and a little more to allow for its padding.
_LARGEST_BATCH_SHARE = 0.6


class Encoded(NamedTuple):
    """A `Side` after the encoder."""

    side: Side
    table: Sentences  # One entry for each of `side.sentences`.

    def only(self, texts: slice) -> "Encoded":
        return self._replace(side=self.side._replace(rows=self.side.rows[texts]))

    def entries(self, rows: np.ndarray) -> Sentences:
        values, lengths = self.table.values, self.table.lengths[rows]
        if values.ndim == 3:
            values = values[:, : round_size(int(lengths.max()))]
        return Sentences(values[rows], lengths)

    def texts(self, positions: np.ndarray | slice) -> Sentences:
        return self.entries(rounded(trim(self.side.rows[positions])))


def sentences_a_batch(batch_size: int, width: int) -> int:
    return max(batch_size // 2, batch_size * _TOKENS_PER_PAIR // max(width, 12), 1)


def by_length(function: Callable[..., np.ndarray], ids: np.ndarray, batch_size: int) -> np.ndarray:
    """Applies `function(ids, mask)` in batches of similar length; empty rows give zeros."""
    lengths = np.count_nonzero(ids, axis=1)
    waiting = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    batches, most_tokens = [], int(lengths.sum() * _LARGEST_BATCH_SHARE)
    while len(waiting):
        width = min(round_size(int(lengths[waiting[0]])), ids.shape[1])
        size = min(sentences_a_batch(batch_size, width), max(most_tokens // width, 1))
        batches.append((waiting[:size], ids[rounded(waiting[:size]), :width]))
        waiting = waiting[size:]

    results = None
    outputs = overlapped(lambda batch: function(batch[1], batch[1] != 0), batches)
    for (rows, _), values in zip(batches, outputs, strict=True):
        if results is None:
            positions = ids.shape[1:] if values.ndim == 3 else ()
            results = np.zeros((len(ids), *positions, values.shape[-1]), values.dtype)
        results[rows, : values.shape[1]] = values[: len(rows)]
    assert results is not None
    return results


def rounded(array: np.ndarray) -> np.ndarray:
    """Repeats the last entry until the first axis has a size worth compiling."""
    size = round_size(len(array))
    return array if size == len(array) else array.take(np.arange(size), axis=0, mode="clip")
