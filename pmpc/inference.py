"""Scores many pairs at once: each distinct sentence is encoded once, among others of its length."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

import models
from models.encoders import WordEncoder
from models.grouping import distinct_rows, round_size, trim
from models.matching import Sentences
from pmpc.backend import compile_inference, group_count, on_gpu, overlapped
from pmpc.tokenizing import Side

_TOKENS_PER_PAIR = 32  # Turns a batch size in pairs into one in tokens.
_HALF_WITH_PADDING = 0.6  # Of some sentences' real tokens.


class Encoded(NamedTuple):
    """A `Side` after the encoder."""

    table: Sentences  # One entry for each distinct sentence.
    rows: np.ndarray  # (texts, slots) entries of `table`

    def entries(self, rows: np.ndarray) -> Sentences:
        values, lengths = self.table.values, self.table.lengths[rows]
        if values.ndim == 3:
            values = values[:, : round_size(int(lengths.max()))]
        return Sentences(values[rows], lengths)

    def texts(self, positions: np.ndarray | slice) -> Sentences:
        return self.entries(_rounded(trim(self.rows[positions])))


class Inference:
    """Runs a model's encoder and scorer apart, following the weights as they are trained.

    `batch_size` bounds the memory used and changes no score. Each subclass holds the
    way that suits one kind of scorer.
    """

    def __init__(self, model: models.MatchingModel, batch_size: int) -> None:
        self.model = model
        self.batch_size = batch_size
        self._encode = compile_inference(model, model.encoder.encode)

    def score(
        self,
        contexts: Side,
        personas: Side,
        candidates: np.ndarray,
        on_scored: Callable[[int], object] = lambda count: None,
    ) -> np.ndarray:
        """(contexts, n) logits of each context with its `candidates`, positions in `personas`.

        `on_scored` is told, from time to time, how many more contexts are done.
        """
        encoded = self.encode(personas)
        scores = np.empty(candidates.shape, "float32")
        for chunk in _slices(len(candidates), self._contexts_held(encoded)):
            scores[chunk] = self._score(
                self.encode(contexts.only(chunk)), encoded, candidates[chunk]
            )
            on_scored(len(scores[chunk]))
        return scores

    def encode(self, side: Side) -> Encoded:
        values = self._by_length(self._encode, side.sentences)
        return Encoded(Sentences(values, _lengths(side.sentences)), side.rows)

    def _score(self, contexts: Encoded, personas: Encoded, candidates: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _contexts_held(self, personas: Encoded) -> int:
        """How many are encoded and scored at a time: fewer if each token has a vector."""
        return self.batch_size * (2 if personas.table.values.ndim == 3 else 16)

    def _by_length(self, function: Callable[..., np.ndarray], ids: np.ndarray) -> np.ndarray:
        """Applies `function(ids, mask)` in batches of similar length; empty rows give zeros."""
        lengths = _lengths(ids)
        waiting = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
        # A CPU runs BERT-shaped layers faster on batches that fit its cache.
        small = not (on_gpu() or isinstance(self.model.encoder, WordEncoder))
        scale = self.batch_size // 4 if small else self.batch_size
        batches, half_the_tokens = [], int(lengths.sum() * _HALF_WITH_PADDING)
        while len(waiting):
            width = min(round_size(int(lengths[waiting[0]])), ids.shape[1])
            size = max(scale // 2, scale * _TOKENS_PER_PAIR // max(width, 12), 1)
            # Even a few sentences make two batches, which then overlap.
            size = min(size, max(half_the_tokens // width, 1))
            batches.append((waiting[:size], ids[_rounded(waiting[:size]), :width]))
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


class SimilarityInference(Inference):
    """One matrix product meets a block of contexts with all their candidates' profiles."""

    def __init__(self, model: models.MatchingModel, batch_size: int) -> None:
        super().__init__(model, batch_size)
        self._score_block = compile_inference(model, model.scorer.score_candidates)

    def _score(self, contexts: Encoded, personas: Encoded, candidates: np.ndarray) -> np.ndarray:
        by_piece = personas.table.values.ndim == 3
        utterances = self.batch_size // 4 if by_piece else self.batch_size * 4
        block_size = max(utterances // contexts.rows.shape[1], 1)
        column_count = self.batch_size * (1 if by_piece else 8)

        def score_block(block: slice) -> np.ndarray:
            context = contexts.texts(block)
            parts = []
            for columns in _slices(candidates.shape[1], column_count):
                needed, rows = _compact(trim(personas.rows[_rounded(candidates[block, columns])]))
                parts.append(self._score_block(context, personas.entries(_rounded(needed)), rows))
            return np.hstack(parts)[: len(candidates[block])]

        blocks = _slices(len(candidates), block_size)
        return np.vstack(list(overlapped(score_block, blocks)))


class ESIMInference(Inference):
    """Each distinct pair goes through the scorer, among pairs of similar length."""

    def __init__(self, model: models.MatchingModel, batch_size: int) -> None:
        super().__init__(model, batch_size)
        self._score_pairs = compile_inference(
            model, lambda context, persona, plan: model.scorer(context, persona, plan=plan)
        )

    def _score(self, contexts: Encoded, personas: Encoded, candidates: np.ndarray) -> np.ndarray:
        owners = np.broadcast_to(np.arange(len(candidates))[:, None], candidates.shape)
        pairs = np.column_stack([owners.ravel(), candidates.ravel()])
        first, inverse = distinct_rows(pairs)
        pairs = pairs[first]
        context_lengths = contexts.table.lengths[contexts.rows].sum(axis=1)
        order = np.argsort(context_lengths[pairs[:, 0]], kind="stable")
        size = min(self.batch_size, len(pairs))
        groups = [
            group_count(size * side.rows.shape[1], side.table.values.shape[1], recurrent=True)
            for side in (contexts, personas)
        ]

        def score_batch(part: slice) -> np.ndarray:
            batch = pairs[order[part]]
            context, persona = contexts.texts(batch[:, 0]), personas.texts(batch[:, 1])
            # The scorer's plan needs only to know where the tokens are.
            plan = self.model.scorer.plan(_token_mask(context), _token_mask(persona), groups)
            return self._score_pairs(context, persona, plan)[: len(batch)]

        scores = np.empty(len(pairs), "float32")
        scores[order] = np.hstack(list(overlapped(score_batch, _slices(len(pairs), size))))
        return scores[inverse].reshape(candidates.shape)


class BertInference(Inference):
    """Each distinct utterance-profile pair goes through BERT once."""

    def __init__(self, model: models.MatchingModel, batch_size: int) -> None:
        super().__init__(model, batch_size)
        self._score_sequences = compile_inference(model, model.scorer.score_sequences)

    def encode(self, side: Side) -> Encoded:
        return Encoded(Sentences(side.sentences, _lengths(side.sentences)), side.rows)

    def grids(self, contexts: Encoded, personas: Encoded, candidates: np.ndarray) -> np.ndarray:
        """(contexts, n, K, M) scores, which are 0 where a sentence is missing."""
        utterances, profiles = np.broadcast_arrays(
            contexts.rows[:, None, None, :], personas.rows[candidates][..., None]
        )
        real = (utterances > 0) & (profiles > 0)
        cells = np.column_stack([utterances[real], profiles[real]])
        first, inverse = distinct_rows(cells)
        ids = self.model.scorer.pack(
            contexts.table.values[cells[first, 0]], personas.table.values[cells[first, 1]]
        )
        grids = np.zeros(real.shape, "float32")
        grids[real] = self._by_length(self._score_sequences, np.asarray(ids))[inverse, 0]
        return grids

    def _score(self, contexts: Encoded, personas: Encoded, candidates: np.ndarray) -> np.ndarray:
        scores = np.empty(candidates.shape, "float32")
        for columns in _slices(candidates.shape[1], 128):
            chosen = candidates[:, columns]
            scores[:, columns] = self.model.scorer.aggregation(
                self.grids(contexts, personas, chosen),
                personas.rows[chosen] > 0,
                contexts.rows[:, None] > 0,
            )
        return scores

    def _contexts_held(self, personas: Encoded) -> int:
        return self.batch_size


def make_inference(model: models.MatchingModel, batch_size: int) -> Inference:
    kinds = {models.ESIMScorer: ESIMInference, models.BertScorer: BertInference}
    return kinds.get(type(model.scorer), SimilarityInference)(model, batch_size)


def _slices(total: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, total, size))


def _lengths(ids: np.ndarray) -> np.ndarray:
    return np.count_nonzero(ids, axis=-1).astype("int32")


def _token_mask(side: Sentences) -> np.ndarray:
    return np.arange(side.values.shape[2]) < side.lengths[..., None]


def _rounded(array: np.ndarray) -> np.ndarray:
    """Repeats the last entry until the first axis has a size worth compiling."""
    size = round_size(len(array))
    return array if size == len(array) else array.take(np.arange(size), axis=0, mode="clip")


def _compact(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique` with its inverse, for small integers and without the sort."""
    used = np.zeros(rows.max() + 1, bool)
    used[rows] = True
    return np.flatnonzero(used), (np.cumsum(used, dtype="int32") - 1)[rows]
