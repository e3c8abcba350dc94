"""The official Persona-Chat and GloVe archives, fetched once into the cache."""

import shutil
import sys
import tarfile
import time
from collections.abc import Sequence
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import pooch
import requests

from pmpc.data.folder import PERSONAS, SPLITS
from pmpc.errors import UserError
from pmpc.files import cache_dir, publish, replacing, sha256
from pmpc.glove import releases

PERSONACHAT_URLS = (
    "http://parl.ai/downloads/personachat/personachat.tgz",
    "https://dl.fbaipublicfiles.com/parlai/personachat/personachat.tgz",
)
PERSONACHAT_SHA256 = "507cf8641d333240654798870ea584d854ab5261071c5e3521c20d8fa41d5622"
_PERSONACHAT_FILES = {f"{split}_both_{kind}.txt" for split in SPLITS for kind in PERSONAS[:2]}
_WAITS, _TIMEOUT = (2, 8), 30  # Seconds.
_PASSING = {408, 429, 500, 502, 503, 504}  # Statuses that are worth another try.


class Source(NamedTuple):
    url: str
    checksum: str | None  # None where the host reports it.


def fetch_personachat() -> Path:
    """The folder of Persona-Chat's six two-sided files."""
    folder = cache_dir() / "personachat"
    if all((folder / name).exists() for name in _PERSONACHAT_FILES):
        return folder
    archive = _fetch([Source(url, PERSONACHAT_SHA256) for url in PERSONACHAT_URLS], "--data_dir")
    with tarfile.open(archive) as members:
        for member in members:
            # Only names of our own choosing are written, so nothing can land elsewhere.
            name = Path(member.name).name
            if name in _PERSONACHAT_FILES and (source := members.extractfile(member)):
                with replacing(folder / name) as draft, draft.open("wb") as target:
                    shutil.copyfileobj(source, target)
    return folder


def fetch_glove(release: str) -> Path:
    official = Source(releases.BASE_URL + release, releases.RELEASES[release])
    return _fetch([official, Source(releases.HUB_URL + release, None)], "--glove")


def _fetch(sources: Sequence[Source], flag: str) -> Path:
    """A file gets its name only once it is checked, so gigabytes are not hashed again."""
    name = sources[0].url.rpartition("/")[2]
    path = cache_dir() / "downloads" / name
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    # The addresses' bytes may differ, so each continues its own part.
    parts = [path.with_name(f"{name}.part{number or ''}") for number in range(len(sources))]
    failures = []
    # A second run that shares the cache waits here, and then finds the file.
    with filelock.FileLock(path.with_name(f"{name}.lock")):
        for source, part in zip(sources, parts, strict=True):
            if not path.exists() and (cause := _try(source, part, path)):
                failures.append(f"{source.url} ({cause})")
        if path.exists():
            for part in parts:
                part.unlink(missing_ok=True)
            return path
    raise UserError(
        f"Could not download {name} from {' or '.join(failures)}. Try again, fetch it yourself "
        f"and pass {flag}, or try --dataset=sample, which needs no network."
    )


def _try(source: Source, part: Path, path: Path) -> str | None:
    """Downloads to `path`, or returns why it could not."""
    for wait in (*_WAITS, None):
        try:
            checksum = source.checksum or _checksum_on_hub(source.url)
            _continue_download(source.url, part)
            break
        except requests.RequestException as error:
            response, cause = error.response, _cause(error)
            if wait is None or (response is not None and response.status_code not in _PASSING):
                return cause
            print(f"The download failed ({cause}). Trying again in {wait} s.", file=sys.stderr)
            time.sleep(wait)
    if sha256(part) != checksum:
        part.unlink()
        return "wrong checksum"
    publish(part, path)
    return None


def _cause(error: requests.RequestException) -> str:
    if error.response is not None:
        return f"status {error.response.status_code}, {error.response.reason}"
    return "no answer in time" if isinstance(error, requests.Timeout) else "the connection failed"


def _checksum_on_hub(url: str) -> str:
    """Hugging Face gives a large file's SHA-256 as it redirects to the file."""
    response = requests.head(url, timeout=_TIMEOUT)
    response.raise_for_status()
    return response.headers.get("X-Linked-ETag", "").strip('"')


def _continue_download(url: str, part: Path) -> None:
    print(f"Downloading {url} to {part.parent}", file=sys.stderr)
    with part.open("ab") as file:
        # The last byte is fetched again, because an empty range is an error.
        start = max(file.tell() - 1, 0)

        def keep_what_is_not_sent(response: Any, **_: Any) -> None:
            if response.status_code in (HTTPStatus.OK, HTTPStatus.PARTIAL_CONTENT):
                file.truncate(start if response.status_code == HTTPStatus.PARTIAL_CONTENT else 0)

        download = pooch.HTTPDownloader(
            progressbar=True,
            timeout=_TIMEOUT,
            chunk_size=1 << 16,
            headers={"Range": f"bytes={start}-"},
            hooks={"response": keep_what_is_not_sent},
        )
        download(url, file, None)
