"""Reductions that ignore padding. Sequences are padded on the right, with id 0."""

from typing import Any

from keras import ops

type Tensor = Any  # Whichever tensor type the Keras back end uses.


def count(mask: Tensor) -> Tensor:
    """(..., T) booleans -> (...) number of true ones."""
    return ops.sum(ops.cast(mask, "int32"), axis=-1)


def length_mask(lengths: Tensor, width: Tensor) -> Tensor:
    """(...) lengths -> (..., width), true at real positions."""
    return ops.arange(width, dtype="int32") < lengths[..., None]


def fill_masked(values: Tensor, mask: Tensor, fill: float) -> Tensor:
    """Keeps `values` where `mask` is true and puts `fill` elsewhere."""
    return ops.where(mask, values, ops.convert_to_tensor(fill, dtype=values.dtype))


def masked_sum(values: Tensor, mask: Tensor, axis: int) -> Tensor:
    return ops.sum(fill_masked(values, mask, 0.0), axis=axis)


def masked_max(values: Tensor, mask: Tensor, axis: int) -> Tensor:
    """The largest real value along `axis`; minus infinity where there is none."""
    # Adding a broadcast mask, as 0 or minus infinity, is faster than selecting by it.
    return ops.max(values + ops.log(ops.cast(mask, values.dtype)), axis=axis)


def masked_softmax(scores: Tensor, mask: Tensor, axis: int) -> Tensor:
    """Weights along `axis` that give padding nothing."""
    # float32 whatever the policy: -1e9 overflows in float16.
    weights = ops.softmax(fill_masked(ops.cast(scores, "float32"), mask, -1e9), axis=axis)
    return ops.cast(weights, scores.dtype)


def floor_if_padded(maxima: Tensor, lengths: Tensor, limit: int) -> Tensor:
    """Turns maxima over real positions into maxima over `limit` zero-padded ones.

    The authors pad with zeros and do not mask, so their maximum is floored at 0 unless
    the sequence fills its limit. `lengths` must broadcast against `maxima`.
    """
    return ops.where(lengths < limit, ops.relu(maxima), maxima)
