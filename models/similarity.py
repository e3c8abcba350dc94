"""The scorer of the sentence-encoding models: the paper's Eqs. 2 and 3."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from models.aggregation import Aggregation
from models.masking import Tensor, fill_masked, floor_if_padded, length_mask
from models.matching import Scorer, Sentences, deserialize_layers, register


@register
class SimilarityScorer(Scorer):
    """Scores each utterance u against each profile p as u A pᵀ, then aggregates.

    Args:
        dimension: Width of the sentence vectors.
        initializer: How A starts, or None for no A.
        cosine_scale: If given, sentence vectors are made unit length and scores are
            multiplied by this.
        token_limits: The (utterance, profile) limits of the released BOW model, which
            floors a sentence's vector at 0 unless it fills its side's limit.
    """

    def __init__(
        self,
        dimension: int,
        aggregation: Aggregation,
        initializer: str | None = "orthogonal",
        cosine_scale: float | None = None,
        token_limits: Sequence[int] | None = None,
        **kwargs: Any,
    ) -> None:
        # float32 whatever the policy: a fresh Transformer's logits run into the thousands.
        super().__init__(**kwargs | {"dtype": "float32"})
        self.dimension = dimension
        self.aggregation = aggregation
        self.initializer = initializer
        self.cosine_scale = cosine_scale
        self.token_limits = token_limits and tuple(token_limits)
        if initializer is not None:
            self.similarity = self.add_weight(
                shape=(dimension, dimension), initializer=initializer, name="similarity"
            )

    def queries(self, utterances: Sentences) -> Tensor:
        """The vectors whose dot products with `keys` are the grid's scores."""
        vectors = self._vectors(utterances, side=0)
        if self.initializer is not None:
            vectors = ops.matmul(vectors, self.similarity)
        return vectors if self.cosine_scale is None else vectors * self.cosine_scale

    def keys(self, profiles: Sentences) -> Tensor:
        return self._vectors(profiles, side=1)

    def _vectors(self, sentences: Sentences, side: int) -> Tensor:
        vectors = ops.cast(sentences.values, "float32")
        if self.token_limits:
            lengths = sentences.lengths[..., None]
            vectors = floor_if_padded(vectors, lengths, self.token_limits[side])
        return vectors if self.cosine_scale is None else unit_length(vectors)

    def grid(self, context: Sentences, persona: Sentences) -> Tensor:
        """(B, K, M) scores of each pair's profiles and utterances."""
        return self._meet(self.keys(persona), self.queries(context))

    def _meet(self, keys: Tensor, queries: Tensor) -> Tensor:
        """(B, K, D) and (B, M, D) -> (B, K, M)."""
        return ops.einsum("bkd,bmd->bkm", keys, queries)

    def call(self, context: Sentences, persona: Sentences, plan: Any = ()) -> Tensor:
        grid = self.grid(context, persona)
        return self.aggregation(grid, persona.lengths > 0, context.lengths > 0)

    def score_candidates(self, context: Sentences, profiles: Sentences, rows: Tensor) -> Tensor:
        """Scores C contexts against n personas each, meeting every profile only once.

        `profiles` is a table of F sentences, with no batch axis, and the (C, n, K)
        `rows` say which of them make up each persona. Returns (C, n) logits.
        """
        contexts, utterances = ops.shape(context.lengths)
        queries = self.queries(context)
        queries = ops.reshape(queries, (1, -1, *ops.shape(queries)[2:]))
        table = self._meet(self.keys(profiles)[None], queries)  # (1, F, C·M)
        cells = rows * contexts + ops.arange(contexts, dtype="int32")[:, None, None]
        grid = ops.take(ops.reshape(table, (-1, utterances)), cells, axis=0)  # (C, n, K, M)
        profile_mask = ops.take(profiles.lengths, rows, axis=0) > 0
        return self.aggregation(grid, profile_mask, context.lengths[:, None] > 0)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "dimension": self.dimension,
            "aggregation": keras.layers.serialize(self.aggregation),
            "initializer": self.initializer,
            "cosine_scale": self.cosine_scale,
            "token_limits": self.token_limits,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "SimilarityScorer":
        return cls(**deserialize_layers(config, "aggregation"))


@register
class PieceSimilarityScorer(SimilarityScorer):
    """Max-then-sum over word pieces, for an encoder that gives a vector a piece.

    Each piece of an utterance takes its best match in a profile; their sum is that cell
    of the grid.
    """

    # An utterance's usual length, which keeps cells on the scale of a cosine.
    _TYPICAL_PIECES = 14

    def queries(self, utterances: Sentences) -> Tensor:
        vectors = super().queries(utterances) / self._TYPICAL_PIECES
        return fill_masked(vectors, _piece_mask(utterances), 0.0)

    def keys(self, profiles: Sentences) -> Tensor:
        # Padding repeats the first piece, so the maximum over the large product needs no mask.
        vectors = super().keys(profiles)
        return ops.where(_piece_mask(profiles), vectors, vectors[..., :1, :])

    def _meet(self, keys: Tensor, queries: Tensor) -> Tensor:
        """(B, K, T', D) and (B, M, T, D) -> (B, K, M)."""
        batch, profiles, profile_width, dimension = ops.shape(keys)
        _, utterances, utterance_width, _ = ops.shape(queries)
        pieces = super()._meet(*(ops.reshape(x, (batch, -1, dimension)) for x in (keys, queries)))
        best = ops.max(ops.reshape(pieces, (batch, profiles, profile_width, -1)), axis=2)
        return ops.sum(ops.reshape(best, (batch, profiles, utterances, utterance_width)), axis=-1)


def _piece_mask(sentences: Sentences) -> Tensor:
    return length_mask(sentences.lengths, ops.shape(sentences.values)[-2])[..., None]


def unit_length(vectors: Tensor) -> Tensor:
    # A sentence of unknown words is all zeros; the constant keeps its gradient finite.
    return vectors * ops.rsqrt(ops.sum(ops.square(vectors), axis=-1, keepdims=True) + 1e-12)
