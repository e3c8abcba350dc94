"""Runs a Transformer block on ONNX Runtime's fused kernels, as cuDNN runs an LSTM.

A trace would spell out each norm and each attention in a dozen slow steps.
"""

from collections.abc import Sequence

import keras
import numpy as np

from pmpc.exporting.nodes import Nodes
from pmpc.exporting.products import FloatProducts, Int8Products
from pmpc.models.layers.backbone import Block

_GELU_KERNELS = {"gelu": "BiasGelu", "gelu_approximate": "FastGelu"}


class FusedBlock:
    """`layer` is a `Block`, or KerasHub's `TransformerEncoder` as BERT has it."""

    def __init__(self, layer: keras.Layer, int8: bool) -> None:
        self.layer, self._products = layer, Int8Products if int8 else FloatProducts
        if isinstance(layer, Block):
            self._heads, self._projections = layer.heads, [layer.query_key_value]
            self._mix, self._expand = layer.attention_output, layer.expand
            self._contract = layer.contract
            self._norms = layer.attention_norm, layer.output_norm
        else:
            attention, self._heads = layer._self_attention_layer, layer.num_heads
            self._projections = [attention.query_dense, attention.key_dense, attention.value_dense]
            self._mix, self._expand = attention.output_dense, layer._feedforward_intermediate_dense
            self._contract = layer._feedforward_output_dense
            self._norms = layer._self_attention_layer_norm, layer._feedforward_layer_norm
        self.after_norms = self._projections[0], self._expand
        self.peaks: Sequence[np.ndarray] = ()  # Of those two layers' inputs.
        self.first_piece_only = False  # Which is all that a classifier reads of the last block.

    def add_to(self, graph: Nodes, tokens: str, offsets: str) -> str:
        """`offsets` are added to attention's scores: (sentences, 1 or heads, pieces, pieces)."""
        products, add = self._products(graph), graph.add

        def add_and_norm(change: str, bias: np.ndarray, norm: keras.Layer) -> str:
            total = add("Add", add("Add", change, bias), tokens)
            return add("LayerNormalization", total, *norm.get_weights(), epsilon=norm.epsilon)

        kernels = np.hsplit(np.hstack(list(map(_kernel, self._projections))), 3)
        queries, keys, values = products.after_norm(tokens, kernels, self.peaks[0])
        if self.first_piece_only:
            queries, tokens, offsets = (
                add("Gather", x, np.array([0]), axis=-2) for x in (queries, tokens, offsets)
            )
        # The softmax cancels the keys' bias, and lets the values' through to the next layer.
        query_bias, _, value_bias = np.split(np.hstack(list(map(_bias, self._projections))), 3)
        heads = {"q_num_heads": self._heads, "kv_num_heads": self._heads}
        mixed = add("Attention", add("Add", queries, query_bias), keys, values, offsets, **heads)
        [attended] = products.plain(mixed, [_kernel(self._mix)])
        bias = _bias(self._mix) + value_bias @ _kernel(self._mix)
        tokens = add_and_norm(attended, bias, self._norms[0])

        [inner] = products.after_norm(tokens, [_kernel(self._expand)], self.peaks[1])
        inner = add(_GELU_KERNELS[self._expand.activation.__name__], inner, _bias(self._expand))
        [transformed] = products.after_gelu(inner, [_kernel(self._contract)])
        return add_and_norm(transformed, _bias(self._contract), self._norms[1])


def _bias(dense: keras.Layer) -> np.ndarray:
    return dense.bias.numpy().ravel()


def _kernel(dense: keras.Layer) -> np.ndarray:
    """(inputs, outputs), where Keras's attention has an axis for the heads."""
    return np.reshape(dense.kernel.numpy(), (-1, len(_bias(dense))))
