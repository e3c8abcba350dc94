"""Runs a model's parts as compiled functions, on TensorFlow or on JAX."""

import contextlib
import hashlib
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from pmpc.models.layers.hardware import ON_TENSORFLOW

# TensorFlow would take all of a GPU's memory at once. It may be too late to ask it not to.
with contextlib.suppress(RuntimeError, ValueError):
    for _card in tf.config.list_physical_devices("GPU"):
        tf.config.experimental.set_memory_growth(_card, True)
    if not ON_TENSORFLOW:  # Then it only feeds the data.
        tf.config.set_visible_devices([], "GPU")


def set_mixed_precision(model: keras.Model, enabled: bool) -> None:
    """Makes a model's pretrained backbone, if it has one, compute in float16 or in float32."""
    for part in (model.encoder, model.scorer):
        if hasattr(part, "backbone"):
            for layer in part.backbone._flatten_layers():
                layer.dtype_policy = "mixed_float16" if enabled else "float32"


def weight_digests(layer: keras.layers.Layer) -> list[str]:
    """Sorted, so that they do not depend on the order in which Keras lists weights."""
    return sorted(hashlib.sha256(weight.numpy().tobytes()).hexdigest() for weight in layer.weights)


def loose_spec(array: np.ndarray) -> tf.TensorSpec:
    """Leaves every size open but a vector's width, so that one trace serves all batches."""
    shape: list[int | None] = [None] * array.ndim
    if array.dtype.kind == "f" and array.ndim > 1:
        shape[-1] = array.shape[-1]
    return tf.TensorSpec(shape, array.dtype)


def compile_inference(
    owner: keras.layers.Layer, function: Callable[..., Any]
) -> Callable[..., Any]:
    """Compiles a function of `owner`'s current weights. NumPy arrays go in and come out."""
    if not ON_TENSORFLOW:
        model = _Call(owner, function)
        return lambda *arrays: model.predict_on_batch(arrays)

    traces = {}  # More than one only where plans differ in their number of groups.
    tracing = threading.Lock()

    def run(*arrays: Any) -> np.ndarray:
        # TensorFlow is slow to match nested or default arguments with a signature.
        flat = tf.nest.flatten(arrays)
        ranks = tuple(array.ndim for array in flat)
        with tracing:
            if ranks not in traces:
                traces[ranks] = tf.function(
                    lambda *tensors: function(*tf.nest.pack_sequence_as(arrays, tensors)),
                    autograph=False,
                ).get_concrete_function(*map(loose_spec, flat))
        return traces[ranks](*map(tf.constant, flat)).numpy()

    return run


def overlapped(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """`map`, two items at a time: one batch alone leaves a core, or a GPU, waiting."""
    # On JAX, Keras swaps a model's state while it traces, which two threads may not do.
    with ThreadPoolExecutor(2 if ON_TENSORFLOW else 1) as pool:
        yield from pool.map(function, items)


class _Call(keras.Model):
    """Lets Keras pass `owner`'s weights into a JAX function, which may hold no state."""

    def __init__(self, owner: keras.layers.Layer, function: Callable[..., Any]) -> None:
        super().__init__()
        self.owner = owner
        self.function = function
        self.built = True

    def call(self, arrays: tuple[Any, ...]) -> Any:
        return self.function(*arrays)
