"""Cuts work into parts."""

import numpy as np


def slices(total: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, total, size)]


def size_groups(sizes: np.ndarray, small: int) -> list[np.ndarray]:
    """Positions, in groups: the sizes up to `small`, those up to four times that, and so on."""
    classes = np.searchsorted(small * 4 ** np.arange(12), sizes)
    return [np.flatnonzero(classes == number) for number in np.unique(classes)]
