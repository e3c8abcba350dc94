"""Runs a function over padded sentences without paying for the padding or for repeats.

Sentences of 3, 20, 4 and 19 tokens fill 80 positions when padded to one width, but only 48 as
two groups: (3, 4) and (19, 20). A `Plan` says which rows form each group, and how to put the
results back in order. NumPy makes it before the step, and it travels with the batch. It changes
how long a result takes, never the result.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from keras import ops

from pmpc.models.layers.hardware import ON_TENSORFLOW, on_gpu
from pmpc.models.layers.masking import Tensor, length_mask


class Group(NamedTuple):
    """Rows of similar length. None is empty, which cuDNN would reject."""

    rows: Tensor  # (R,)
    mask: Tensor  # (R, W), where W is the width that these rows need


class Plan(NamedTuple):
    groups: tuple[Group, ...]
    restore: Tensor  # (N,) where each row's result lies among the groups' results


def round_size(size: int) -> int:
    """On JAX, rounds a dimension up to one of a few sizes, since each size is compiled anew."""
    if ON_TENSORFLOW:
        return size
    step = max(8, 1 << max(size.bit_length() - 3, 0))
    return -(-size // step) * step


def trim(padded: np.ndarray) -> np.ndarray:
    """Drops the padding that all rows share, on every axis but the first."""
    for axis in range(1, padded.ndim):
        used = padded.any(axis=tuple(other for other in range(padded.ndim) if other != axis))
        padded = padded[(slice(None),) * axis + (slice(round_size(int(used.sum()))),)]
    return padded


def distinct_rows(array: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns one position for each distinct row, and which of those each row equals."""
    array = np.ascontiguousarray(array)
    keys = array.view(f"V{array.shape[1] * array.itemsize}")[:, 0]
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first, inverse


def group_count(rows: int, width: int, recurrent: bool) -> int:
    """Into how many groups of similar length to split a padded batch of sentences."""
    if on_gpu():  # Each group is a call of its own, which costs a GPU more than the padding does.
        return 1
    # An LSTM takes one token of each row at a time, so it needs many rows to stay busy.
    fewest_rows = 48 if recurrent else 16
    worthwhile = min(rows // fewest_rows, rows * width // 3000)
    # More groups take longer to trace, and JAX compiles every mix of their widths.
    return max(1, min(worthwhile, 4 if ON_TENSORFLOW else 2))


def plan_groups(
    lengths: np.ndarray, width: int, group_count: int, keys: np.ndarray | None = None
) -> Plan:
    """Splits the non-empty rows by length into `group_count` groups.

    Rows with equal `keys`, an (N, any) array, are computed once.
    """
    lengths = lengths.ravel()
    everything = np.arange(len(lengths))
    first, inverse = (everything, everything) if keys is None else distinct_rows(keys)
    rows = first[lengths[first] > 0]
    rows = rows[np.argsort(lengths[rows], kind="stable")]

    # The shortest row is repeated until the rows divide evenly among the groups.
    spare = round_size(-(-len(rows) // group_count)) * group_count - len(rows)
    rows = np.pad(rows, (spare, 0), mode="edge").astype("int32")
    positions = np.zeros(len(lengths), "int32")
    positions[rows] = np.arange(len(rows))

    groups = []
    for group in np.split(rows, _cuts(lengths[rows], group_count)):
        group_width = min(round_size(int(lengths[group[-1]])), width)
        groups.append(Group(group, np.arange(group_width) < lengths[group, None]))
    return Plan(tuple(groups), positions[first[inverse]])


def _cuts(lengths: np.ndarray, group_count: int) -> np.ndarray:
    """Where to split ascending `lengths` so that the groups need the least padding."""
    even = np.arange(1, group_count + 1) * (len(lengths) // group_count)
    if not ON_TENSORFLOW:
        return even[:-1]
    # Dynamic programming over the places where a group could end. A group costs its rows times
    # its longest length; costs[i, j] is for the group that runs from ends[j] to ends[i].
    ends = np.union1d(even, np.flatnonzero(np.diff(lengths)) + 1)
    sizes = ends[:, None] - ends
    costs = np.where(sizes > 0, sizes * lengths[ends - 1, None], np.inf)
    # cheapest[i] covers all rows up to ends[i]. Each round allows one more group.
    cheapest, choices = ends * lengths[ends - 1], []
    for _ in range(group_count - 1):
        choices.append(np.argmin(costs + cheapest, axis=1))
        cheapest = np.min(costs + cheapest, axis=1)
    chosen = [len(ends) - 1]
    for previous in reversed(choices):
        chosen.append(previous[chosen[-1]])
    return ends[chosen[:0:-1]]


def map_rows(
    function: Callable[..., Tensor], arrays: Sequence[Tensor], lengths: Tensor, plan: Plan | None
) -> Tensor:
    """Applies `function(*arrays, mask)` to every row of the (B, S, T, ...) `arrays`.

    `function` maps (R, W, ...) arrays to (R, D) or (R, W, D). The result is (B, S, D)
    or (B, S, T, D), and is arbitrary but finite wherever the (B, S) `lengths` say padding.
    """
    batch, slots, width = ops.shape(arrays[0])[:3]
    arrays = [ops.reshape(array, (-1, width, *array.shape[3:])) for array in arrays]
    if plan is None:
        # An empty row gets one live position, since cuDNN rejects wholly masked rows.
        mask = length_mask(ops.maximum(ops.reshape(lengths, (-1,)), 1), width)
        results = function(*arrays, mask)
    else:
        parts = [_map_group(function, arrays, group, width) for group in plan.groups]
        results = ops.take(ops.concatenate(parts, axis=0), plan.restore, axis=0)
    positions = (width,) if len(results.shape) == 3 else ()
    return ops.reshape(results, (batch, slots, *positions, results.shape[-1]))


def _map_group(
    function: Callable[..., Tensor], arrays: Sequence[Tensor], group: Group, width: Tensor
) -> Tensor:
    group_width = ops.shape(group.mask)[1]
    trimmed = [ops.take(array, group.rows, axis=0)[:, :group_width] for array in arrays]
    results = function(*trimmed, group.mask)
    if len(results.shape) == 2:
        return results
    padded = ops.pad(results, ((0, 0), (0, width - group_width), (0, 0)))
    return ops.reshape(padded, (-1, width, results.shape[-1]))
