"""Dropout that draws a byte an element, where Keras's draws a float."""

import keras
from keras import ops

from models.masking import Tensor
from models.matching import register

_BYTE_VALUES = 256


@register
class ByteDropout(keras.layers.Dropout):
    """On a CPU, drawing the floats is over half of a BOW step."""

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        if not training or self.rate == 0:
            return inputs
        *leading, width = ops.shape(inputs)
        words = keras.random.randint(
            (*leading, -(-width // 4)), -(2**31), 2**31 - 1, "int32", self.seed_generator
        )
        # 0.2 is 51.2 byte values. Dropping 52 in a fifth of the calls makes the rate exact.
        fraction = keras.random.uniform((), dtype="float32", seed=self.seed_generator)
        dropped = ops.cast(self.rate * _BYTE_VALUES + fraction, "uint8")
        kept = ops.view(words, "uint8")[..., :width] >= dropped
        return inputs * (ops.cast(kept, inputs.dtype) * (1 / (1 - self.rate)))
