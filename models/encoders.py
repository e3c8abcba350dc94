"""Sentence encoders over frozen word vectors: what they share, BOW and BiLSTM."""

from typing import Any

import keras

from models.dropout import ByteDropout
from models.masking import Tensor, masked_max, masked_sum
from models.matching import Encoder, register
from models.recurrent import make_bilstm, run_bilstm

_POOLS = {"max": masked_max, "sum": masked_sum}


class WordEncoder(Encoder):
    """Looks up frozen word vectors, which are zeros until `embedding` is given weights.

    Args:
        pooling: "max" or "sum" over the real tokens. The BiLSTM also takes "last", for
            its final states, and "none", for a vector a token.
        dropout: Rate on the word vectors.
    """

    poolings: tuple[str, ...] = tuple(_POOLS)

    def __init__(
        self, vocabulary_size: int, dimension: int, pooling: str, dropout: float, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if pooling not in self.poolings:
            raise ValueError(f"Expected pooling to be one of {self.poolings}, got {pooling!r}.")
        self.pooling = pooling
        self.embedding = keras.layers.Embedding(
            vocabulary_size, dimension, "zeros", trainable=False, name="embedding"
        )
        self.embedding.build()
        self.dropout = ByteDropout(dropout, name="dropout")
        self.value_shape = (dimension,)

    def embed(self, ids: Tensor, training: bool) -> Tensor:
        return self.dropout(self.embedding(ids), training=training)

    def pool(self, tokens: Tensor, mask: Tensor) -> Tensor:
        return _POOLS[self.pooling](tokens, mask[..., None], axis=1)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "vocabulary_size": self.embedding.input_dim,
            "dimension": self.embedding.output_dim,
            "pooling": self.pooling,
            "dropout": self.dropout.rate,
        }


@register
class BagOfWordsEncoder(WordEncoder):
    """Pools the word vectors themselves."""

    def encode(self, ids: Tensor, mask: Tensor, training: bool = False) -> Tensor:
        return self.pool(self.embed(ids, training), mask)


@register
class BiLSTMEncoder(WordEncoder):
    """One BiLSTM of `units` a direction. Unpooled, it is ESIM's first layer."""

    poolings = (*WordEncoder.poolings, "last", "none")

    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.lstm = make_bilstm(self.embedding.output_dim, units, "encoder_lstm")
        self.value_shape = (None, 2 * units) if self.pooling == "none" else (2 * units,)

    def encode(self, ids: Tensor, mask: Tensor, training: bool = False) -> Tensor:
        outputs, last = run_bilstm(self.lstm, self.embed(ids, training), mask, training)
        if self.pooling == "last":
            return last
        if self.pooling == "none":
            return self.dropout(outputs, training=training)
        return self.pool(outputs, mask)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"units": self.units}
