"""The official Persona-Chat and GloVe archives, fetched once into the cache."""

import shutil
import tarfile
from pathlib import Path

import pooch

from glove import releases
from pmpc.errors import UserError
from pmpc.files import cache_dir, replacing

PERSONACHAT_URL = "http://parl.ai/downloads/personachat/personachat.tgz"
PERSONACHAT_SHA256 = "507cf8641d333240654798870ea584d854ab5261071c5e3521c20d8fa41d5622"
_PERSONACHAT_FILES = {
    f"{split}_both_{kind}.txt"
    for split in ("train", "valid", "test")
    for kind in ("revised", "original")
}


def fetch_personachat() -> Path:
    """The folder of Persona-Chat's six two-sided files."""
    folder = cache_dir() / "personachat"
    if all((folder / name).exists() for name in _PERSONACHAT_FILES):
        return folder
    archive = _fetch(PERSONACHAT_URL, PERSONACHAT_SHA256, "--data_dir")
    with tarfile.open(archive) as members:
        for member in members:
            # Only names of our own choosing are written, so nothing can land elsewhere.
            name = Path(member.name).name
            if name in _PERSONACHAT_FILES and (source := members.extractfile(member)):
                with replacing(folder / name) as draft, draft.open("wb") as target:
                    shutil.copyfileobj(source, target)
    return folder


def fetch_glove(release: str) -> Path:
    return _fetch(releases.BASE_URL + release, releases.RELEASES[release], "--glove")


def _fetch(url: str, sha256: str, flag: str) -> Path:
    name = url.rpartition("/")[2]
    path = cache_dir() / "downloads" / name
    # pooch moves a file here only once it is checked, and would hash gigabytes again.
    if not path.exists():
        try:
            pooch.retrieve(url, f"sha256:{sha256}", name, path.parent, progressbar=True)
        except (OSError, ValueError) as error:
            cause = "wrong checksum" if "SHA256" in str(error) else type(error).__name__
            raise UserError(
                f"Could not download {name} from {url} ({cause}). Fetch it yourself and pass "
                f"{flag}, or try --dataset=sample, which needs no network."
            ) from error
    return path
