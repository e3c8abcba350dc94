"""Keeps the vectors that a run needs, so that the next one skips the large file."""

import hashlib
import json
import tempfile
from collections.abc import Collection
from pathlib import Path

import numpy as np

from glove.text_format import WordVectors, read_vectors


def load_vectors(
    path: Path, wanted: Collection[str], cache_dir: Path, common_words: int = 0
) -> WordVectors:
    """`read_vectors`, cached by the file's place, size and date and by the words asked for."""
    status = path.stat()
    key = [str(path.resolve()), status.st_size, status.st_mtime_ns, common_words, sorted(wanted)]
    cached = cache_dir / f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()[:24]}.npz"
    if cached.exists():
        with np.load(cached) as arrays:
            return WordVectors(arrays["words"].item().split("\n"), arrays["vectors"])

    table = read_vectors(path, wanted, common_words)
    cache_dir.mkdir(parents=True, exist_ok=True)
    # Moved in whole, so that a killed or concurrent run never meets half a file.
    with tempfile.TemporaryDirectory(dir=cache_dir) as scratch:
        draft = Path(scratch, cached.name)
        np.savez(draft, words="\n".join(table.words), vectors=table.vectors)
        draft.replace(cached)
    return table
