"""The authors' BiLSTM, on stock Keras layers so that a GPU runs it with cuDNN."""

import math

import keras
from keras import ops

from models.masking import Tensor


def make_bilstm(inputs: int, units: int, name: str) -> keras.layers.Bidirectional:
    # The authors hold both kernels in one Glorot matrix of (inputs + H) x 4H.
    bound = math.sqrt(6 / (inputs + 5 * units))
    lstm = keras.layers.LSTM(
        units,
        kernel_initializer=keras.initializers.RandomUniform(-bound, bound),
        recurrent_initializer=keras.initializers.RandomUniform(-bound, bound),
        return_sequences=True,
        return_state=True,
    )
    bilstm = keras.layers.Bidirectional(lstm, name=name)
    bilstm.build((None, None, inputs))
    return bilstm


def run_bilstm(
    bilstm: keras.layers.Bidirectional, sequences: Tensor, mask: Tensor, training: bool
) -> tuple[Tensor, Tensor]:
    """Returns the (N, T, 2H) outputs and the (N, 2H) final states of both directions."""
    outputs, forward, _, backward, _ = bilstm(sequences, mask=mask, training=training)
    return outputs, ops.concatenate([forward, backward], axis=-1)
