"""Reading users' text files, and writing files that are either whole or absent."""

import errno
import hashlib
import json
import os
import shutil
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import filelock
import platformdirs

from pmpc.errors import UserError

MAX_LINE_LENGTH = 1_000_000  # Characters. A line with 100 personas has about 20,000.
STANDARD_INPUT = Path("-")
DESCRIPTION_FILE, MODEL_FILE = "model.json", "model.keras"  # A saved model.
# What reading a missing or damaged .npz file raises.
DAMAGED_ARCHIVE = FileNotFoundError, EOFError, ValueError, zipfile.BadZipFile
_DRAFT, _IN_USE = ".pmpc-draft-", ".in-use"
_NO_ROOM = {errno.EDQUOT, errno.EFBIG, errno.ENOSPC}


def cache_dir() -> Path:
    return Path(os.environ.get("PMPC_CACHE_DIR") or platformdirs.user_cache_path("pmpc"))


def display_name(path: Path) -> str:
    return "Standard input" if path == STANDARD_INPUT else str(path)


def numbered_lines(
    path: Path, longest: Callable[[str], int] = lambda start: MAX_LINE_LENGTH
) -> Iterator[tuple[int, str]]:
    """The lines of a UTF-8 file that are not blank, with their numbers and without their ends.

    `longest` may allow a very long line by how it starts.
    """
    name, piped = display_name(path), path == STANDARD_INPUT
    with open(
        sys.stdin.fileno() if piped else path, encoding="utf-8-sig", closefd=not piped
    ) as file:
        try:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH + 1), ""), 1):
                if len(line) > MAX_LINE_LENGTH:
                    limit = longest(line)
                    line += "" if line.endswith("\n") else file.readline(limit + 1 - len(line))
                    if len(line) > limit:
                        raise UserError(f"{name}, line {number}: longer than {limit:,} characters.")
                if not line.isspace():
                    yield number, line.rstrip("\n").replace("\N{NO-BREAK SPACE}", " ")
        except UnicodeDecodeError as error:
            raise UserError(f"{name} is not UTF-8 text. Save it as UTF-8.") from error


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON: {error}.") from error


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft to write, which takes the place of `path` only if the block succeeds."""
    path = path.resolve()  # A link goes on pointing at the file.
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_drafts(path.parent)
    with (
        TemporaryDirectory(dir=path.parent, prefix=_DRAFT, ignore_cleanup_errors=True) as scratch,
        filelock.FileLock(Path(scratch, _IN_USE)),
    ):
        draft = Path(scratch, path.name)
        try:
            yield draft
            if path.exists():
                _keep_access(path, draft)
            publish(draft, path)
        except OSError as error:
            if error.errno in _NO_ROOM:
                raise OSError(error.errno, os.strerror(error.errno), str(path)) from error
            raise


def _keep_access(old: Path, new: Path) -> None:
    """A file that was private stays so."""
    with suppress(OSError):  # Only its group's members may.
        os.chown(new, -1, old.stat().st_gid)
    shutil.copymode(old, new)


def publish(draft: Path, path: Path) -> None:
    """Gives a finished file its name, in one step."""
    flush_to_disk(draft)  # Or a power cut could leave the name without the content.
    draft.replace(path)


def flush_to_disk(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())


def _remove_abandoned_drafts(folder: Path) -> None:
    """A draft is begun under its lock, so one whose lock is free was left by a killed process."""
    with suppress(OSError):  # Its writer may be finishing just now.
        for scratch in {p.parent for p in folder.glob(f"{_DRAFT}*/*") if p.name != _IN_USE}:
            with suppress(filelock.Timeout), filelock.FileLock(scratch / _IN_USE, timeout=0):
                shutil.rmtree(scratch)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2) + "\n")
