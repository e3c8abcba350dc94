"""Scores many personas against one context, with the model's own aggregation."""

from typing import Any, Protocol

import numpy as np

from pmpc.data.parts import slices
from pmpc.runtimes.base import Runtime

_CELLS_A_BLOCK = 1 << 18  # A block of grids stays in the processor's cache.
SENTENCES_A_PART = 4096
_LARGEST_TABLE = 1 << 25  # Cells. Past this, each block makes only the products that it needs.


class Keys(Protocol):
    """A (sentences, dimension) array, or what reads as one."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Any, /) -> np.ndarray: ...


class Roster:
    """Persona n's profiles are `keys[rows[starts[n] : starts[n + 1]]]`."""

    def __init__(self, runtime: Runtime, keys: Keys, rows: np.ndarray, starts: np.ndarray) -> None:
        self._runtime, self._keys = runtime, keys
        self._parts = slices(len(keys), SENTENCES_A_PART)
        self.weights = np.concatenate([runtime.weights(keys[part]) for part in self._parts])
        # Personas of one size go together, so that no work is spent on empty slots.
        sizes = np.diff(starts)
        groups = {size: np.flatnonzero(sizes == size) for size in np.unique(sizes)}
        self._order = np.concatenate(list(groups.values()))
        self._rows = [rows[starts[group, None] + np.arange(size)] for size, group in groups.items()]

    @classmethod
    def of(cls, runtime: Runtime, keys: np.ndarray, slots: np.ndarray) -> "Roster":
        """`slots` are some of a `Side`'s rows, and `keys` are of all its sentences."""
        used, rows = np.unique(slots[slots > 0], return_inverse=True)
        starts = np.append(0, np.count_nonzero(slots, axis=1).cumsum())
        return cls(runtime, keys[used], rows, starts)

    def scores(self, queries: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """`weights` is what the aggregation is told of each utterance."""
        fits = len(self._keys) * len(queries) <= _LARGEST_TABLE
        table = self._table(queries) if fits else None

        def score_block(rows: np.ndarray) -> np.ndarray:
            grids = self.grids(queries, rows) if table is None else table.take(rows, axis=0)
            return self._runtime.total(grids, self.weights.take(rows), weights[None])

        blocks = []
        for rows in self._rows:
            size = max(_CELLS_A_BLOCK // (rows.shape[1] * len(queries)), 1)
            blocks += [rows[part] for part in slices(len(rows), size)]
        worth_threads = sum(rows.size for rows in self._rows) * len(queries) > _CELLS_A_BLOCK
        found = (self._runtime.map if worth_threads else map)(score_block, blocks)
        scores = np.empty(len(self._order), "float32")
        scores[self._order] = np.concatenate(list(found))
        return scores

    def grids(self, queries: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """(personas, profiles) rows of the keys -> (personas, profiles, utterances) scores."""
        distinct, inverse = np.unique(rows, return_inverse=True)
        return self._runtime.meet(self._keys[distinct], queries)[inverse]

    def _table(self, queries: np.ndarray) -> np.ndarray:
        table = np.empty((len(self._keys), len(queries)), "float32")

        def fill(part: slice) -> None:
            table[part] = self._runtime.meet(self._keys[part], queries)

        list(self._runtime.map(fill, self._parts))
        return table
