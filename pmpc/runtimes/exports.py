"""Keeps the graphs of the ready-made matchers, and of the entailment model, in the cache.

A first use runs this file as a process of its own, so its caller never holds TensorFlow.
"""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from pmpc.data.pieces import Reading
from pmpc.errors import UserError
from pmpc.files import cache_dir, flush_to_disk, read_json, write_json, write_text
from pmpc.process import load_tensorflow, prepare_process
from pmpc.version import __version__

ENTAILMENT = "entailment"
_MANIFEST, _TOKENIZER = "export.json", "tokenizer.json"


class Export(NamedTuple):
    folder: Path  # Of .onnx files.
    reading: Reading
    described: dict[str, Any]


def open_export(name: str) -> Export:
    """`name` is a ready-made matcher's, or `ENTAILMENT`."""
    folder = _folder(name)
    if not _is_whole(folder):
        print(f"Preparing the {name} model in {folder}. This is done once.", file=sys.stderr)
        _export_in_new_process(name, folder)
    described = read_json(folder / _MANIFEST)
    definition = (folder / _TOKENIZER).read_text("utf-8")
    return Export(folder, Reading(definition, **described["reading"]), described)


def is_exported(name: str) -> bool:
    return _is_whole(_folder(name))


def _folder(name: str) -> Path:
    return cache_dir() / "exports" / f"{name}-{__version__}"


def _is_whole(folder: Path) -> bool:
    with suppress(OSError, UserError):
        sizes = read_json(folder / _MANIFEST)["sizes"]
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    return False


def _export_in_new_process(name: str, folder: Path) -> None:
    # It must find this very pmpc, which may be a clone that is not installed.
    home = str(Path(__file__).parents[2])
    path = [*([] if home in sys.path else [home]), *filter(None, sys.path)]
    variables = {"PYTHONPATH": os.pathsep.join(path), "PYTHONIOENCODING": "utf-8"}
    variables |= {"KERAS_BACKEND": "tensorflow", "CUDA_VISIBLE_DEVICES": ""}
    process = subprocess.run(
        [sys.executable, "-P", "-m", __name__, name, folder],
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    )
    if process.returncode:
        stopped = f"Preparing the {name} model stopped with status {process.returncode}."
        raise UserError(process.stdout.strip() or stopped)


def _export(name: str, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    # A second process that shares the cache waits here, and then finds it done.
    with filelock.FileLock(f"{folder}.lock"):
        if _is_whole(folder):
            return
        prepare_process()
        load_tensorflow()
        from pmpc.runtimes import preparing

        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        prepare = preparing.entailment if name == ENTAILMENT else preparing.matcher
        reading, described = prepare(name, folder)
        described["reading"] = reading._asdict()
        write_text(folder / _TOKENIZER, described["reading"].pop("definition"))
        for path in folder.iterdir():
            flush_to_disk(path)
        sizes = {path.name: path.stat().st_size for path in folder.iterdir()}
        write_json(folder / _MANIFEST, described | {"sizes": sizes})  # Last, as it marks it whole.


if __name__ == "__main__":
    try:
        _export(sys.argv[1], Path(sys.argv[2]))
    except (UserError, OSError) as error:
        advice = ". Set PMPC_CACHE_DIR to a folder with room." * isinstance(error, OSError)
        print(f"{error}{advice}")
        sys.exit(1)
    except KeyboardInterrupt:  # Its caller has been interrupted too, and says so.
        sys.exit(130)
