"""Scores many pairs at once, sharing as much work among them as the kind of scorer allows."""

from collections.abc import Callable, Sequence

import numpy as np

from pmpc.backend import compile_inference, overlapped
from pmpc.data.parts import size_groups, slices
from pmpc.data.tokenizing import Side
from pmpc.models.base import GridScorer, MatchingModel, Sentences, VectorScorer
from pmpc.models.bert import IdentityEncoder
from pmpc.models.layers.grouping import distinct_rows, group_count, trim
from pmpc.models.layers.hardware import on_gpu
from pmpc.models.layers.masking import Tensor
from pmpc.models.words import WordEncoder
from pmpc.scoring.encoding import Encoded, by_length, rounded, sentences_a_batch

_CELLS_A_PAIR = 1 << 15  # Turns a batch size in pairs into one in cells of the grid.


class Inference:
    """Runs a model's encoder and scorer apart, following the weights as they are trained.

    Each distinct pair goes through the scorer, among pairs of similar length. That suits any
    scorer; the subclasses do less. `batch_size` bounds the memory used and changes no score.
    """

    def __init__(self, model: MatchingModel, batch_size: int) -> None:
        self.model = model
        self.batch_size = batch_size
        self._encode = compile_inference(model, model.encoder.encode)
        self._score_batch = compile_inference(model, model.scorer.call)

    def score(
        self,
        contexts: Side | Encoded,
        personas: Side | Encoded,
        candidates: np.ndarray,
        on_scored: Callable[[int], object] = lambda count: None,
    ) -> np.ndarray:
        """(contexts, n) logits of each context with its `candidates`, positions in `personas`.

        `on_scored` is told, from time to time, how many more contexts are done.
        """
        encoded = self.encode(personas)
        scores = np.empty(candidates.shape, "float32")
        for chunk in slices(len(candidates), self._contexts_held(encoded)):
            scores[chunk] = self._score(
                self.encode(contexts.only(chunk)), encoded, candidates[chunk]
            )
            on_scored(len(scores[chunk]))
        return scores

    def utterance_weights(self, contexts: Side | Encoded) -> list[np.ndarray]:
        """For each context, what the aggregation is told of its utterances."""
        rows = (contexts.side if isinstance(contexts, Encoded) else contexts).rows
        weights, scorer = np.ones(rows.max() + 1, bool), self.model.scorer
        if self.model.indexable and scorer.aggregation.weighted:
            table = self.encode(contexts).table
            weights = np.asarray(scorer.sentence_weights(scorer.queries(table), table.lengths > 0))
        return [weights[row[row > 0]] for row in rows]

    def encode(self, side: Side | Encoded) -> Encoded:
        if isinstance(side, Encoded):
            return side
        return Encoded(side, Sentences(self.vectors(side.sentences), side.lengths))

    def vectors(self, ids: np.ndarray) -> np.ndarray:
        """The encoder's values for (sentences, tokens) ids."""
        if isinstance(self.model.encoder, IdentityEncoder):
            return ids
        return by_length(self._encode, ids, self._network_batch_size)

    @property
    def _network_batch_size(self) -> int:
        # A CPU runs BERT-shaped layers faster on batches that fit its cache.
        small = not (on_gpu() or isinstance(self.model.encoder, WordEncoder))
        return self.batch_size // 4 if small else self.batch_size

    def _contexts_held(self, personas: Encoded) -> int:
        """How many are encoded and scored at a time: fewer if each token has a vector."""
        return self.batch_size * (2 if personas.table.values.ndim == 3 else 16)

    def _group_count(self, pairs: int, side: Side) -> int:
        slots, width = side.rows.shape[1], side.sentences.shape[1]
        return group_count(pairs * slots, width, self.model.encoder.recurrent)

    def _score(self, contexts: Encoded, personas: Encoded, candidates: np.ndarray) -> np.ndarray:
        pairs = np.broadcast_arrays(np.arange(len(candidates))[:, None], candidates)
        lengths = contexts.table.lengths[contexts.side.rows].sum(axis=1)[pairs[0]]
        return self._map_pairs([contexts, personas], pairs, lengths, self.batch_size)

    def _map_pairs(
        self, sides: list[Encoded], positions: Sequence[np.ndarray], lengths: np.ndarray, size: int
    ) -> np.ndarray:
        """`_score_batch` of the two sides' texts at `positions`, `size` pairs at a time."""
        pairs = np.column_stack([column.ravel() for column in positions])
        first, inverse = distinct_rows(pairs)
        order = np.argsort(lengths.ravel()[first], kind="stable")
        pairs, size = pairs[first[order]], min(size, len(first))
        groups = [self._group_count(size, encoded.side) for encoded in sides]

        def score_batch(part: slice) -> np.ndarray:
            texts, ids = [], []
            for encoded, chosen in zip(sides, rounded(pairs[part]).T, strict=True):
                texts.append(encoded.texts(chosen))
                _, slots, width = texts[-1].values.shape[:3]
                ids.append(encoded.side.padded(chosen)[:, :slots, :width])
            plan = self.model.scorer.plan(ids[0], ids[1], groups)
            return self._score_batch(*texts, plan).ravel()[: len(pairs[part])]

        scores = np.empty(len(pairs), "float32")
        scores[order] = np.hstack(list(overlapped(score_batch, slices(len(pairs), size))))
        return scores[inverse].reshape(lengths.shape)


class GridInference(Inference):
    """Each distinct cell goes through the scorer once, as a grid of one by one."""

    def __init__(self, model: MatchingModel, batch_size: int) -> None:
        super().__init__(model, batch_size)
        self._score_batch = compile_inference(model, model.scorer.grid)

    def grids(self, contexts: Encoded, personas: Encoded, candidates: np.ndarray) -> np.ndarray:
        """(contexts, n, K, M) scores, which are 0 where a sentence is missing."""
        utterances, profiles = np.broadcast_arrays(
            contexts.side.rows[:, None, None, :], personas.side.rows[candidates][..., None]
        )
        real = (utterances > 0) & (profiles > 0)
        cells = utterances[real], profiles[real]
        lengths = contexts.table.lengths[cells[0]] + personas.table.lengths[cells[1]]
        size = sentences_a_batch(self._network_batch_size, int(lengths.mean()))
        sides = [Encoded(Side.apart(side.sentences), table) for side, table in (contexts, personas)]
        grids = np.zeros(real.shape, "float32")
        grids[real] = self._map_pairs(sides, cells, lengths, size)
        return grids

    def _score(self, contexts: Encoded, personas: Encoded, candidates: np.ndarray) -> np.ndarray:
        scores = np.empty(candidates.shape, "float32")
        for columns in slices(candidates.shape[1], 128):
            chosen = candidates[:, columns]
            scores[:, columns] = self.model.scorer.aggregation(
                self.grids(contexts, personas, chosen),
                personas.side.rows[chosen] > 0,
                contexts.side.rows[:, None] > 0,
            )
        return scores

    def _contexts_held(self, personas: Encoded) -> int:
        return self.batch_size

    def _group_count(self, pairs: int, side: Side) -> int:
        return 1  # A batch's cells are already of one length.


class VectorInference(Inference):
    """One matrix product meets a block of contexts with all their candidates' profiles."""

    def __init__(self, model: MatchingModel, batch_size: int) -> None:
        super().__init__(model, batch_size)
        scorer = model.scorer

        def score_block(context: Sentences, profiles: Sentences, rows: Tensor) -> Tensor:
            queries = context._replace(values=scorer.queries(context))
            keys = profiles._replace(values=scorer.keys(profiles))
            return scorer.score_candidates(queries, keys, rows)

        self._score_block = compile_inference(model, score_block)

    def grids(self, contexts: Encoded, personas: Encoded, candidates: np.ndarray) -> np.ndarray:
        """(contexts, n, K, M) scores."""
        owners = np.arange(len(candidates)).repeat(candidates.shape[1])
        grids = self.model.scorer.grid(contexts.texts(owners), personas.texts(candidates.ravel()))
        return np.reshape(grids[: len(owners)], (*candidates.shape, *grids.shape[1:]))

    def _score(self, contexts: Encoded, personas: Encoded, candidates: np.ndarray) -> np.ndarray:
        by_piece = personas.table.values.ndim == 3
        utterances = self.batch_size // 4 if by_piece else self.batch_size * 4
        block_size = max(utterances // contexts.side.rows.shape[1], 1)
        # Few columns at a time where a persona or the contexts are long, and those columns apart.
        slots = np.count_nonzero(personas.side.rows, axis=1).astype("int32")[candidates].max(axis=0)
        most_cells = self.batch_size * (_CELLS_A_PAIR // 8 if by_piece else _CELLS_A_PAIR)
        column_sets = []
        for group in size_groups(slots, small=8):
            cells = block_size * contexts.side.rows.shape[1] * int(slots[group].max())
            count = min(max(most_cells // cells, 1), self.batch_size * (1 if by_piece else 8))
            column_sets += [group[part] for part in slices(len(group), count)]

        def score_block(block: slice) -> np.ndarray:
            context, chosen = contexts.texts(block), candidates[block]
            scores = np.empty(chosen.shape, "float32")
            for columns in column_sets:
                needed, rows = _compact(trim(personas.side.rows[rounded(chosen[:, columns])]))
                found = self._score_block(context, personas.entries(rounded(needed)), rows)
                scores[:, columns] = found[: len(chosen)]
            return scores

        blocks = slices(len(candidates), block_size)
        return np.vstack(list(overlapped(score_block, blocks)))


def make_inference(model: MatchingModel, batch_size: int) -> Inference:
    if isinstance(model.scorer, VectorScorer):
        return VectorInference(model, batch_size)
    return (GridInference if isinstance(model.scorer, GridScorer) else Inference)(model, batch_size)


def _compact(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique` with its inverse, for small integers and without the sort."""
    used = np.zeros(rows.max() + 1, bool)
    used[rows] = True
    return np.flatnonzero(used), (np.cumsum(used, dtype="int32") - 1)[rows]
