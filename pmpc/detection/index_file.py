"""The one memory-mapped safetensors file that holds an index."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import filelock
import numpy as np
import xxhash

from pmpc.detection.store import Store
from pmpc.detection.vectors import Vectors, in_parts
from pmpc.errors import UserError
from pmpc.files import replacing

FORMAT_VERSION = 2  # The arrays are those of version 1. It adds a checksum.
_FORMAT = "pmpc-index"
_DTYPES = {"I64": "<i8", "F32": "<f4", "U8": "|u1"}
_MAX_HEADER_BYTES = 1 << 20
_CHECKED_AT_ONCE = 1 << 26  # Bytes. A larger file waits for its first use, which reads it anyway.


class Version(NamedTuple):
    """Tells one save of a file from the next."""

    path: Path
    stamp: tuple[int, ...]

    @classmethod
    def of(cls, path: Path, status: os.stat_result) -> "Version":
        return cls(path.resolve(), (status.st_ino, status.st_mtime_ns, status.st_size))

    def is_outdated(self, path: Path) -> bool:
        same_file = path.exists() and path.resolve() == self.path
        return same_file and Version.of(path, path.stat()) != self


class Opened(NamedTuple):
    store: Store
    made_by: dict[str, Any]  # The model's name, fingerprint and source.
    version: Version
    checksum: str | None

    def check(self) -> None:
        """Reads all of it. Format 1 has no checksum, so only its structure can be checked."""
        if not (_checksum(self.store) == self.checksum if self.checksum else self.store.is_sound()):
            raise _damaged(self.version.path)


def save_index(path: Path, store: Store, made_by: dict[str, Any]) -> Version:
    """Streams the arrays out, where the safetensors library may copy them all into memory."""
    metadata = {"format": _FORMAT, "format_version": str(FORMAT_VERSION)}
    metadata |= {"model": json.dumps(made_by), "checksum": _checksum(store)}
    header: dict[str, Any] = {"__metadata__": metadata}
    codes, end = {dtype: code for code, dtype in _DTYPES.items()}, 0
    for name, array in store._asdict().items():
        header[name] = {"dtype": codes[array.dtype.str], "shape": array.shape}
        header[name]["data_offsets"] = [end, end + array.nbytes]
        end += array.nbytes
    encoded = json.dumps(header).encode()
    encoded += b" " * (-len(encoded) % 8)
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(len(encoded).to_bytes(8, "little") + encoded)
        for array in store:
            file.writelines(part.data for part in in_parts(array))
    return Version.of(path, path.stat())


def open_index(path: Path) -> Opened:
    with path.open("rb") as file:
        header, status = _read_header(file), os.fstat(file.fileno())
        if header is None:
            raise UserError(f"{path} is not a pmpc index, or is damaged.")
        metadata, start = header["__metadata__"], file.tell()
        if metadata.get("format_version") not in ("1", str(FORMAT_VERSION)):
            raise UserError(
                f"{path} has format version {metadata.get('format_version')}, but this pmpc reads "
                f"versions up to {FORMAT_VERSION}. Upgrade pmpc."
            )
        try:
            arrays: list[Any] = [_map(file, start, **header[name]) for name in Store._fields]
            store = Store(*arrays)._replace(vectors=Vectors(arrays[Store._fields.index("vectors")]))
            made_by = json.loads(metadata["model"])
        except (LookupError, TypeError, ValueError) as error:
            raise _damaged(path) from error
    opened = Opened(store, made_by, Version.of(path, status), metadata.get("checksum"))
    if status.st_size <= _CHECKED_AT_ONCE:
        opened.check()
    return opened


def check_replaceable(path: Path) -> None:
    """An index may take the place of another index, and of nothing else."""
    if path.is_dir():
        raise UserError(f"{path} is a folder, and an index is one file. Name a file in it.")
    if path.exists() and path.stat().st_size:
        with path.open("rb") as file:
            if _read_header(file) is None:
                raise UserError(f"{path} exists and is not a pmpc index. Choose another name.")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Makes other processes' saves to this file wait."""
    path = path.resolve()
    with filelock.FileLock(path.with_name(f".{path.name}.lock")):
        yield


def _damaged(path: Path) -> UserError:
    return UserError(f"{path} is cut short or damaged. Build the index again.")


def _checksum(store: Store) -> str:
    digest = xxhash.xxh3_128()
    for array in store:
        for part in in_parts(array):
            digest.update(part.data)
    return digest.hexdigest()


def _read_header(file: IO[bytes]) -> dict[str, Any] | None:
    size = int.from_bytes(file.read(8), "little")
    try:
        header = json.loads(file.read(min(size, _MAX_HEADER_BYTES)))
        return header if header["__metadata__"]["format"] == _FORMAT else None
    except (KeyError, TypeError, ValueError, RecursionError):
        return None


def _map(
    file: IO[bytes], start: int, dtype: str, shape: list[int], data_offsets: list[int]
) -> np.ndarray:
    return np.memmap(file, _DTYPES[dtype], "r", start + data_offsets[0], tuple(shape))
