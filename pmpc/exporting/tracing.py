"""Traces Keras code into an ONNX graph, with tf2onnx."""

import functools
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import keras
import numpy as np
import onnx
import tensorflow as tf
import tf2onnx
from tf2onnx.handler import tf_op

from pmpc.exporting.kernels import FusedBlock
from pmpc.exporting.nodes import RUNTIME_DOMAIN, Nodes
from pmpc.models.layers.masking import Tensor

type Function = Callable[..., dict[str, Tensor]]

# The last that tf2onnx writes, and the first that has attention. The rest mean the same in both.
_OPSET, _OPSET_OF_KERNELS = 18, 23
_STAND_IN = "PyFuncStateless"  # An operation that TensorFlow lets through without looking inside.


def traced(function: Function, *inputs: tf.TensorSpec) -> onnx.ModelProto:
    logging.getLogger("tf2onnx").setLevel(logging.ERROR)  # It can't tell a stand-in's shape.
    options = {"opset": _OPSET, "custom_ops": {_STAND_IN: RUNTIME_DOMAIN}}
    compiled = tf.function(function, autograph=False)
    return tf2onnx.convert.from_function(compiled, inputs, **options)[0]


def traced_network(
    function: Function,
    embedding: keras.Layer,
    blocks: list[FusedBlock],
    sample: Tensor,
    real: np.ndarray,
) -> onnx.ModelProto:
    """A function of ids, whose large layers are traced as stand-ins and then replaced.

    The embedding is one of them only because tf2onnx would copy its table dozens of times.
    `sample` holds the ids of some text, and `real` marks those that are not padding.
    """
    _find_peaks(function, blocks, sample, real)
    calls = [(embedding, functools.partial(_embedding_stand_in, embedding.output_dim))]
    calls += [
        (block.layer, functools.partial(_block_stand_in, n)) for n, block in enumerate(blocks)
    ]
    with _calls_replaced(calls):
        model = traced(function, tf.TensorSpec((None, None), "int32", "ids"))

    nodes = []
    for node in model.graph.node:
        if node.op_type != _STAND_IN:
            nodes.append(node)
            continue
        graph, name = Nodes(node.name), onnx.helper.get_node_attr_value(node, "token")
        if name == b"embedding":
            graph.add("Gather", embedding.embeddings.numpy(), *node.input)
        else:
            blocks[int(name)].add_to(graph, *node.input)
        graph.nodes[-1].output[0] = node.output[0]
        nodes += graph.nodes
        model.graph.initializer.extend(graph.weights)
    model.graph.ClearField("node")
    model.graph.node.extend(nodes)
    next(entry for entry in model.opset_import if not entry.domain).version = _OPSET_OF_KERNELS
    return model


def _find_peaks(
    function: Function, blocks: list[FusedBlock], sample: Tensor, real: np.ndarray
) -> None:
    spies = [[mock.Mock(wraps=dense.call) for dense in block.after_norms] for block in blocks]
    layers = [dense for block in blocks for dense in block.after_norms]
    with _calls_replaced(zip(layers, (spy for pair in spies for spy in pair), strict=True)):
        function(tf.constant(sample))
    for block, pair in zip(blocks, spies, strict=True):
        block.peaks = [np.abs(spy.call_args.args[0])[real].max(axis=0) for spy in pair]


@contextmanager
def _calls_replaced(calls: Iterable[tuple[keras.Layer, Callable[..., Tensor]]]) -> Iterator[None]:
    with ExitStack() as patches:
        for layer, call in calls:
            patches.enter_context(mock.patch.dict(vars(layer), call=call))
        yield


def _embedding_stand_in(width: int, ids: Tensor) -> Tensor:
    return _stand_in("embedding", [ids], width)


def _block_stand_in(
    number: int, tokens: Tensor, padding_mask: Tensor, bias: Tensor = None, **_: Any
) -> Tensor:
    offsets = (tf.cast(padding_mask, "float32") - 1) * 1e9
    offsets = offsets[:, None, None] + (
        tf.zeros_like(offsets[0, :, None]) if bias is None else bias
    )
    return _stand_in(str(number), [tokens, offsets], tokens.shape[-1])


def _stand_in(name: str, inputs: list[Tensor], width: int) -> Tensor:
    [output] = tf.raw_ops.PyFuncStateless(input=inputs, token=name, Tout=[tf.float32])
    return tf.ensure_shape(output, (None, None, width))


@tf_op("Erfc")
class _Erfc:
    """Teaches tf2onnx the 1 - erf(x) in TensorFlow's GELU."""

    @classmethod
    def version_9(cls, graph: Any, node: Any, **_: Any) -> None:
        one = graph.make_const(f"{node.name}/one", np.array(1, "float32")).output[0]
        graph.replace_inputs(node, [one, graph.make_node("Erf", list(node.input)).output[0]])
        node.type = "Sub"
