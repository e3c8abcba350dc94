"""An index's vectors, which may be too many for memory."""

import mmap
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np

from pmpc.data.parts import slices
from pmpc.files import cache_dir

_BYTES_A_PART = 1 << 26


class Vectors:
    """Reads as one (sentences, dimension) array, and is never changed.

    Additions lie apart from the `first` vectors, so that adding a few to millions copies few.
    """

    def __init__(self, first: np.ndarray, added: np.ndarray | None = None) -> None:
        self.first, self.added = first, first[:0] if added is None else added
        self.shape = len(first) + len(self.added), first.shape[1]
        self.dtype, self.nbytes = first.dtype, first.nbytes + self.added.nbytes

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: np.ndarray | slice) -> np.ndarray:
        first = np.asarray(self.first)
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(len(self))
            if stop <= len(first):
                return first[rows]
            rows = np.arange(start, stop)
        found, early = np.empty((*rows.shape, self.shape[1]), self.dtype), rows < len(first)
        found[early], found[~early] = first[rows[early]], self.added[rows[~early] - len(first)]
        return found

    def followed_by(self, parts: Iterable[np.ndarray]) -> "Vectors":
        if len(self.first) > len(self.added):
            return Vectors(self.first, self._on_disk(in_parts(self.added), parts))
        return Vectors(self._on_disk(in_parts(self), parts))

    def only(self, wanted: np.ndarray) -> "Vectors":
        """Those that a mask marks."""

        def parts(start: int = 0) -> Iterator[np.ndarray]:
            for part in in_parts(self):
                yield part[wanted[start : start + len(part)]]
                start += len(part)

        return Vectors(self._on_disk(parts()))

    def _on_disk(self, *sources: Iterable[np.ndarray]) -> np.ndarray:
        with _scratch_file() as file:
            for parts in sources:
                file.writelines(part.data for part in parts)
            file.flush()
            if not file.tell():
                return np.zeros((0, self.shape[1]), self.dtype)
            shape = file.tell() // self.dtype.itemsize // self.shape[1], self.shape[1]
            return np.memmap(file, self.dtype, "r", shape=shape)


def in_parts(array: np.ndarray | Vectors) -> Iterator[np.ndarray]:
    if isinstance(array, Vectors):
        yield from in_parts(array.first)
        yield from in_parts(array.added)
        return
    size = max(_BYTES_A_PART // max(array[:1].nbytes, 1), 1)
    for part in slices(len(array), size):
        yield array[part]
        if isinstance(array.base, mmap.mmap):
            array.base.madvise(mmap.MADV_DONTNEED)  # Or a pass would hold all of it in memory.


def _scratch_file() -> IO[bytes]:
    """It has no name, so it goes when its last map does."""
    try:
        cache_dir().mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryFile(dir=cache_dir())
    except OSError:
        return tempfile.TemporaryFile()  # Second choice, since it may be held in memory too.
