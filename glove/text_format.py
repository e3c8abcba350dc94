"""GloVe's text format, one `word value value ...` a line, read as a stream."""

import codecs
import functools
import gzip
import io
import itertools
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

MAX_LINE_BYTES = 1_000_000  # A line of 300 values has about 2,600.
_BUFFER_BYTES = 1 << 18


class WordVectorsError(ValueError):
    """A vectors file that can't be used. The message says why."""


class WordVectors(NamedTuple):
    words: list[str]
    vectors: np.ndarray  # (words, dimension) float32


def read_vectors(path: Path, wanted: Collection[str], common_words: int = 0) -> WordVectors:
    """Reads the `wanted` words, and the first `common_words` lower-case ones, in file order.

    `path` is a .txt, .gz or .zip. GloVe lists the commonest words first.
    """
    try:
        # The archives' own `readline` is written in Python, and reads little at a time.
        with _open(path) as raw, io.BufferedReader(raw, _BUFFER_BYTES) as stream:
            lines = iter(functools.partial(stream.readline, MAX_LINE_BYTES), b"")
            words, rows = _select(path, lines, {word.encode() for word in wanted}, common_words)
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise WordVectorsError(f"{path} is damaged or incomplete: {error}.") from error
    if not rows:
        raise WordVectorsError(f"{path} has a vector for none of the words needed.")
    return WordVectors(words, np.stack(rows))


def write_vectors(path: Path, table: WordVectors) -> None:
    with path.open("w", encoding="utf-8") as file:
        for word, vector in zip(table.words, table.vectors.tolist(), strict=True):
            print(word, *(f"{value:.5g}" for value in vector), file=file)


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    suffix = path.suffix.lower()
    if suffix != ".zip":
        with gzip.open(path) if suffix == ".gz" else path.open("rb") as stream:
            yield stream
        return
    with zipfile.ZipFile(path) as archive:
        names = [
            name
            for name in archive.namelist()
            if name.lower().endswith((".txt", ".vec")) and not name.startswith("__MACOSX/")
        ]
        chosen = [name for name in names if "300d" in name] or names
        if len(chosen) != 1:
            raise WordVectorsError(f"{path} should hold one 300d text file, but holds {names}.")
        with archive.open(chosen[0]) as member:
            yield member


def _select(
    path: Path, stream: Iterator[bytes], wanted: set[bytes], common_words: int
) -> tuple[list[str], list[np.ndarray]]:
    dimension, lines = _vector_lines(path, stream)
    openings = {word.partition(b" ")[0] for word in wanted}
    kept: dict[bytes, np.ndarray] = {}
    for number, line in lines:
        # Most lines are never split: of 1.9 million, a few tens of thousands are needed.
        if common_words == 0 and line.split(maxsplit=1)[0] not in openings:
            continue
        word, *values = line.split()
        # The 840B release has tokens with spaces in them, such as ". . .".
        if len(values) > dimension and not _is_number(values[0]):
            word, values = b" ".join([word, *values[:-dimension]]), values[-dimension:]
        common = common_words > 0 and word.isalnum() and word == word.lower()
        if word not in kept and (common or word in wanted):
            kept[word] = _parse(values, dimension, f"{path}, line {number}")
            common_words -= common
    return [word.decode() for word in kept], list(kept.values())


def _vector_lines(path: Path, stream: Iterator[bytes]) -> tuple[int, Iterator[tuple[int, bytes]]]:
    """The dimension, and the numbered lines that hold vectors."""
    lines = _numbered(path, stream)
    first = next(lines, (1, b""))
    fields = first[1].split()
    if len(fields) == 2 and all(field.isdigit() for field in fields):
        return int(fields[1]), lines  # word2vec's header: the count and the dimension.
    dimension = len(list(itertools.takewhile(_is_number, reversed(fields[1:]))))
    if not dimension:
        raise WordVectorsError(
            f"{path}, line {first[0]}: expected a word and its values, as UTF-8 text with spaces "
            "between them."
        )
    return dimension, itertools.chain([first], lines)


def _numbered(path: Path, stream: Iterator[bytes]) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(stream, 1):
        if number == 1 and b"\r" in line.strip():
            raise WordVectorsError(f"{path}: its lines end in CR alone. Save it with LF or CRLF.")
        if len(line) == MAX_LINE_BYTES:
            raise WordVectorsError(f"{path}, line {number}: longer than {MAX_LINE_BYTES:,} bytes.")
        text = line.removeprefix(codecs.BOM_UTF8)
        if text and not text.isspace():
            yield number, text


def _parse(values: list[bytes], dimension: int, place: str) -> np.ndarray:
    if len(values) != dimension:
        raise WordVectorsError(f"{place}: expected {dimension} values, found {len(values)}.")
    try:
        vector = np.array(values, dtype="float32")
    except ValueError as error:
        raise WordVectorsError(f"{place}: {error}.") from error
    if not np.isfinite(vector).all():
        raise WordVectorsError(f"{place}: a value is not a finite number.")
    return vector


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True
