"""Sentence encoders over frozen word vectors: BOW, BiLSTM and Transformer."""

import math
from typing import Any

import keras
from keras import ops

from models.dropout import ByteDropout
from models.masking import Tensor, masked_max, masked_softmax, masked_sum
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


@register
class TransformerEncoder(WordEncoder):
    """The authors' reduced block: one head, no projections or positions, scalar biases."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        dimension = self.embedding.output_dim
        self.attention_norm = keras.layers.LayerNormalization(epsilon=1e-6, name="attention_norm")
        self.feedforward_1 = ScalarBiasDense(dimension, "relu", name="feedforward_1")
        self.feedforward_2 = ScalarBiasDense(dimension, name="feedforward_2")
        self.feedforward_norm = keras.layers.LayerNormalization(
            epsilon=1e-6, name="feedforward_norm"
        )
        self.attention_norm.build((None, None, dimension))
        self.feedforward_norm.build((None, None, dimension))

    def encode(self, ids: Tensor, mask: Tensor, training: bool = False) -> Tensor:
        words = self.embed(ids, training)  # (N, T, d)
        scores = ops.einsum("ntd,nsd->nts", words, words) / math.sqrt(words.shape[-1])
        weights = masked_softmax(scores, mask[:, None, :], axis=-1)
        attended = self.attention_norm(words + ops.matmul(weights, words))
        transformed = self.feedforward_2(self.feedforward_1(attended))
        return self.pool(self.feedforward_norm(attended + transformed), mask)


@register
class ScalarBiasDense(keras.layers.Layer):
    """A square dense layer whose units share one bias."""

    def __init__(self, units: int, activation: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.activation = activation
        self.kernel = self.add_weight(shape=(units, units), initializer="orthogonal", name="kernel")
        self.bias = self.add_weight(shape=(1,), initializer="zeros", name="bias")
        self.built = True

    def call(self, inputs: Tensor) -> Tensor:
        return keras.activations.get(self.activation)(ops.matmul(inputs, self.kernel) + self.bias)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"units": self.units, "activation": self.activation}
