"""Scores every persona of an index against one context."""

from collections.abc import Sequence

import numpy as np

from pmpc.detection.explaining import Grids
from pmpc.detection.store import Store
from pmpc.detection.text_scorer import TextScorer
from pmpc.runtimes.roster import Roster


class Search:
    def __init__(self, store: Store, matcher: TextScorer) -> None:
        self.store, self.matcher = store, matcher
        self.roster = Roster(matcher.runtime, store.vectors, store.rows, store.row_starts)


class Unchecked:
    """One context's scores over an index, as the model gives them. `said` has been read."""

    def __init__(self, search: Search, said: Sequence[str]) -> None:
        self._search, self.queries = search, search.matcher.vectors(said)
        self.weights = search.matcher.runtime.weights(self.queries)
        self.scores = search.roster.scores(self.queries, self.weights)

    def grids(self, positions: np.ndarray) -> Grids:
        (rows, real), roster = self._search.store.slots(positions), self._search.roster
        cells = roster.grids(self.queries, rows)
        return Grids(cells, roster.weights[rows] * real, self.weights[None])
