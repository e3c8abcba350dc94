"""The authors' BiLSTM, on stock Keras layers so that a GPU runs it with cuDNN."""

import math
from collections.abc import Callable

import keras
from keras import ops

from pmpc.models.layers.masking import Tensor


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
    # While a model loads, Keras knows the layers that it copies by their id(). If this one were
    # freed, the next could get its id, and with it this one's backward half.
    bilstm._keeps_alive = lambda: lstm
    # Keras 3.16 obeys the mask, yet marks its recurrent layers as losing it and warns of that.
    for layer in (bilstm, bilstm.forward_layer, bilstm.backward_layer):
        layer.supports_masking = True
    bilstm.build((None, None, inputs))
    return bilstm


class FoldedBiLSTM:
    """Runs `bilstm` on fewer inputs, where the rest are linear in those and so fit in its kernels.

    The work is done by a narrower stock BiLSTM, which borrows the weights on each call. This is
    not a layer, so that the narrower one's own weights are never trained, counted or saved.

    Args:
        fold: Maps an input kernel of `bilstm` to the (`inputs`, 4H) one that does the same.
    """

    def __init__(
        self, bilstm: keras.layers.Bidirectional, inputs: int, fold: Callable[[Tensor], Tensor]
    ) -> None:
        self._bilstm = bilstm
        self._fold = fold
        self._narrow = make_bilstm(inputs, bilstm.forward_layer.units, f"{bilstm.name}_folded")

    def __call__(self, sequences: Tensor, mask: Tensor, training: bool) -> Tensor:
        values = [self._fold(w) if w.name == "kernel" else w for w in self._bilstm.weights]
        with keras.StatelessScope(list(zip(self._narrow.weights, values, strict=True))):
            return self._narrow(sequences, mask=mask, training=training)


type BiLSTM = keras.layers.Bidirectional | FoldedBiLSTM


def run_bilstm(
    bilstm: BiLSTM, sequences: Tensor, mask: Tensor, training: bool
) -> tuple[Tensor, Tensor]:
    """Returns the (N, T, 2H) outputs and the (N, 2H) final states of both directions."""
    outputs, forward, _, backward, _ = bilstm(sequences, mask=mask, training=training)
    return outputs, ops.concatenate([forward, backward], axis=-1)
