"""Rules out the personas that cannot be among the best, so that few need the model's layer.

A floor only ever raises a maximum to 0, and a bias moves all scores alike. So whatever the
model's are, its order is bounded by the scores with no floor and with every floor.
"""

import functools

import numpy as np

from pmpc.detection.hits import finite
from pmpc.detection.store import Store

_REDUCTIONS: dict[str, np.ufunc] = {"max": np.maximum, "sum": np.add}
_UTTERANCES_A_PASS = 16  # Bounds the memory that a long conversation takes.
_PERSONAS_A_BLOCK = 4096  # Their cells stay in the processor's cache.
_SENTENCES_A_PRODUCT = 1000  # So do these vectors, which beats one tall product by a quarter.
_ROUNDING = 1e-4  # Far more than float32 sums in another order can differ by.


class Preselection:
    def __init__(self, store: Store, strategy: str) -> None:
        self._vectors = np.asarray(store.vectors)
        self._two_way = strategy == "two_way"
        names = ("max_sum" if self._two_way else strategy).split("_")
        self._over_profiles, self._over_utterances = (_REDUCTIONS[name] for name in names)

        # Personas of one size go together, so that a block needs no mask.
        sizes = np.diff(store.row_starts)
        groups = [np.flatnonzero(sizes == size) for size in np.unique(sizes)]
        self._positions = np.concatenate(groups)
        self._blocks = [
            np.ascontiguousarray(store.slots(group[start : start + _PERSONAS_A_BLOCK])[0].T)
            for group in groups
            for start in range(0, len(group), _PERSONAS_A_BLOCK)
        ]

    def candidates(self, queries: np.ndarray, k: int) -> np.ndarray:
        """The sorted positions of some personas, among which are the best `k`."""
        bounds, profile_best = None, None
        for start in range(0, len(queries), _UTTERANCES_A_PASS):
            table = self._product(queries[start : start + _UTTERANCES_A_PASS])
            part = np.hstack([self._one_way(table, rows) for rows in self._blocks])
            bounds = part if bounds is None else self._over_utterances(bounds, part)
            if self._two_way:
                so_far = table[:, 0] if profile_best is None else profile_best
                profile_best = functools.reduce(np.maximum, table.T, so_far)
        assert bounds is not None
        if profile_best is not None:
            means = [_bounds(profile_best.take(rows)).mean(axis=1) for rows in self._blocks]
            bounds += len(queries) * np.hstack(means)

        lower, upper = finite(bounds)
        kth = max(len(lower) - k, 0)
        margin = _ROUNDING * (1 + upper.max() + (upper - lower).max())
        return np.sort(self._positions[upper >= np.partition(lower, kth)[kth] - margin])

    def _product(self, queries: np.ndarray) -> np.ndarray:
        """(sentences, utterances) scores."""
        columns = np.ascontiguousarray(queries.T)
        table = np.empty((len(self._vectors), len(queries)), "float32")
        for start in range(0, len(table), _SENTENCES_A_PRODUCT):
            part = slice(start, start + _SENTENCES_A_PRODUCT)
            np.matmul(self._vectors[part], columns, out=table[part])
        return table

    def _one_way(self, table: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """(2, personas) bounds for a block's (profiles, personas) rows of `table`."""
        scores = self._over_profiles.reduce(table.take(rows, axis=0))
        # Turned round, because NumPy is slow to reduce a short last axis.
        return self._over_utterances.reduce(_bounds(np.ascontiguousarray(scores.T)), axis=1)


def _bounds(scores: np.ndarray) -> np.ndarray:
    return np.stack([scores, np.maximum(scores, 0)])
