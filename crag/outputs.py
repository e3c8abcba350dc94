"""Writing files that are either whole or absent."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft to write, which takes the place of `path` only if the block succeeds."""
    path = path.resolve()  # A link goes on pointing at the file.
    # One name for all attempts, so that the next takes over what a killed one left.
    draft = path.with_name(f".partial-{path.name}")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())  # Or a power cut could leave the name without the content.
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
