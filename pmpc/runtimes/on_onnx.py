"""Runs a ready-made matcher's exported graphs: in int8, on the CPU, without TensorFlow."""

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pmpc.data.pieces import piece_tokenizer
from pmpc.data.tokenizing import Side
from pmpc.process import load_tensorflow
from pmpc.recipes import Recipe
from pmpc.runtimes.base import Runtime, Scoring
from pmpc.runtimes.exports import open_export
from pmpc.runtimes.roster import Roster
from pmpc.runtimes.sessions import Graph, on_all_cores

if TYPE_CHECKING:
    from pmpc.models.base import MatchingModel

_PIECES_A_PAIR = 4  # Turns a batch size in pairs into one in pieces, which fits a core's cache.
_VECTORS_A_BATCH = 256


class OnnxRuntime(Runtime):
    indexable = True

    def __init__(self, name: str, batch_size: int = 128) -> None:
        self._name, self._pieces_a_batch = name, batch_size * _PIECES_A_PAIR
        folder, reading, described = open_export(name)
        self._folder = folder
        self.recipe, self.calibration = Recipe(**described["recipe"]), described["calibration"]
        self.fingerprint, self.method = described["fingerprint"], described["method"]
        self.dimension = described["dimension"]
        self.tokenizer = piece_tokenizer(self.recipe, reading)
        self._encoder, self._queries, self._keys, self._meet, self._weights = (
            Graph(folder / f"{part}.onnx")
            for part in ("encoder", "queries", "keys", "meet", "weights")
        )
        self.total = Graph(folder / "total.onnx")
        self.utterance_scores = Graph(folder / "utterance_scores.onnx")

    @functools.cached_property
    def model(self) -> "MatchingModel":  # type: ignore[override]
        """What the graphs were exported from. Changing it does not change them."""
        load_tensorflow()
        from pmpc.ready_made.heads import load_ready_made

        return load_ready_made(self._name).model

    def encode(self, ids: np.ndarray) -> np.ndarray:
        return self._encoder.by_length(ids, self._pieces_a_batch)

    def queries(self, ids: np.ndarray) -> np.ndarray:
        return _in_batches(self._queries, self.encode(ids))

    def keys(self, ids: np.ndarray) -> np.ndarray:
        return _in_batches(self._keys, self.encode(ids))

    def strangers(self) -> tuple[np.ndarray, np.ndarray]:
        with np.load(self._folder / "strangers.npz") as saved:
            return saved["keys"], saved["rows"]

    def meet(self, keys: np.ndarray, queries: np.ndarray) -> np.ndarray:
        # Not NumPy, whose threads would go on spinning, and take cores from what comes next.
        return self._meet(keys, queries)

    def weights(self, vectors: np.ndarray) -> np.ndarray:
        return self._weights(vectors)

    def scoring(self, personas: Side) -> Scoring:
        keys = self.keys(personas.sentences)

        def score(contexts: Side, candidates: np.ndarray) -> np.ndarray:
            queries = self.queries(contexts.sentences)
            weights, scores = self.weights(queries), np.empty(candidates.shape, "float32")
            for n, slots in enumerate(contexts.rows):
                if not (n and np.array_equal(candidates[n], candidates[n - 1])):
                    chosen = Roster.of(self, keys, personas.rows[candidates[n]])
                rows = slots[slots > 0]
                scores[n] = chosen.scores(queries[rows], weights[rows])
            return scores

        return score

    def map[Item](self, function: Callable[[Item], Any], items: Sequence[Item]) -> list[Any]:
        return on_all_cores(function, items)


def _in_batches(graph: Graph, vectors: np.ndarray) -> np.ndarray:
    batches = np.array_split(vectors, -(-len(vectors) // _VECTORS_A_BATCH))
    return np.concatenate(on_all_cores(graph, batches))
