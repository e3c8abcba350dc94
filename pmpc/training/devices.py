"""Names a machine's devices, and mirrors training over them. Each takes a shard of every batch."""

import contextlib
import functools
import os
import shutil
import warnings
from typing import Any

import keras
import tensorflow as tf

from pmpc.errors import UserError
from pmpc.models.layers.hardware import ON_TENSORFLOW, on_gpu


def device_line() -> str:
    """What a run computes on, and what to do if that is a CPU by mistake."""
    if on_gpu():
        cards = tf.config.list_physical_devices("GPU") if ON_TENSORFLOW else []
        details = map(tf.config.experimental.get_device_details, cards)
        return ", ".join(["Device: GPU", *(card.get("device_name", "?") for card in details)]) + "."
    line = f"Device: CPU, {os.process_cpu_count()} cores."
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):  # The user has hidden the cards.
        return line
    if shutil.which("nvidia-smi"):
        remedy = 'In pmpc\'s folder, run: pip install ".[and-cuda]"'
        if not ON_TENSORFLOW:
            remedy = "Install JAX's CUDA build."
        return f"{line} An NVIDIA driver is installed, but no GPU could be used. {remedy}"
    if "COLAB_RELEASE_TAG" in os.environ:
        return f"{line} For a GPU, choose one under Runtime > Change runtime type."
    return line


def device_scope(distribute: bool) -> contextlib.AbstractContextManager[Any]:
    """The scope in which to build a model and its `Trainer`."""
    if not distribute:
        return contextlib.nullcontext()
    if not ON_TENSORFLOW:
        raise UserError("--distribute needs the TensorFlow back end. Unset KERAS_BACKEND.")
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    if len(devices) == 1:
        warnings.warn("--distribute has no effect: there is only one device.", stacklevel=2)
        return contextlib.nullcontext()
    return _strategy(tuple(device.name for device in devices)).scope()


@functools.cache
def _strategy(devices: tuple[str, ...]) -> tf.distribute.Strategy:
    """One a process: a second would reuse the first one's keys for exchanging gradients."""
    return tf.distribute.MirroredStrategy(devices)


def replica_count() -> int:
    """How many devices the current scope has."""
    return tf.distribute.get_strategy().num_replicas_in_sync


def dealt(shards: tf.data.Dataset, objective: keras.Model) -> Any:
    """Hands whole shards to the devices in turn. Keras would cut them, and so break their plans."""
    if not ON_TENSORFLOW or objective.distribute_strategy.num_replicas_in_sync == 1:
        return shards
    return objective.distribute_strategy.distribute_datasets_from_function(lambda _: shards)


def mean_over_replicas(gradients: list[Any]) -> list[Any]:
    if replica_count() == 1:
        return gradients
    return tf.distribute.get_replica_context().all_reduce("MEAN", gradients)
