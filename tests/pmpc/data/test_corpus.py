import functools
import http.server
import shutil
import tarfile
import threading
import zipfile

import pytest

from pmpc.data import downloads, sample
from pmpc.data.corpus import Corpus
from pmpc.errors import UserError
from pmpc.files import sha256
from pmpc.glove import releases


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A local stand-in for the official hosts, with archives of the official layout."""
    site = tmp_path / "site"
    site.mkdir()
    with tarfile.open(site / "personachat.tgz", "w:gz") as archive:
        for path in sample.sample_dir().glob("*_both_*"):
            archive.add(path, f"personachat/{path.name}")
        archive.add(path, "../../escaped.txt")
    with zipfile.ZipFile(site / "glove.42B.300d.zip", "w") as archive:
        archive.write(sample.sample_dir() / sample.VECTORS_FILE, "glove.42B.300d.txt")

    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=site)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setenv("PMPC_CACHE_DIR", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(downloads, "PERSONACHAT_URLS", [url + "personachat.tgz"])
        monkeypatch.setattr(downloads, "PERSONACHAT_SHA256", sha256(site / "personachat.tgz"))
        monkeypatch.setattr(releases, "BASE_URL", url)
        monkeypatch.setattr(releases, "HUB_URL", url)
        monkeypatch.setitem(
            releases.RELEASES, "glove.42B.300d.zip", sha256(site / "glove.42B.300d.zip")
        )
        yield site
        server.shutdown()


def test_defaults_download_once(served, tmp_path):
    first = Corpus()
    assert len(first.train.contexts) == 2000
    assert first.word_vectors.vectors.shape[1] == 300
    shutil.rmtree(served)
    assert Corpus().training_record(True) == first.training_record(True)
    assert not list(tmp_path.rglob("escaped.txt"))


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_text("x")])
def test_failed_download_names_the_file_its_address_and_both_ways_on(served, tmp_path, damage):
    damage(served / "personachat.tgz")
    message = r"personachat\.tgz from http://127\.0\.0\.1.*--data_dir.*--dataset=sample"
    with pytest.raises(UserError, match=message):
        Corpus().train  # noqa: B018
    assert not [p for p in (tmp_path / "cache").rglob("*") if p.is_file() and p.stat().st_size]


def test_flags_come_before_the_environment_and_that_before_downloads(served, tmp_path, monkeypatch):
    monkeypatch.setenv("PMPC_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("PMPC_GLOVE", "absent.txt")
    assert Corpus().path == tmp_path
    assert Corpus(data_dir=str(served)).path == served
    with pytest.raises(UserError, match=r"absent\.txt does not exist"):
        Corpus(data_dir=str(sample.sample_dir())).word_vectors  # noqa: B018


def test_vectors_that_cover_little_are_refused_with_the_coverage(tmp_path):
    (tmp_path / "v.txt").write_text("dog 1 2\nchien 3 4\n")
    with pytest.raises(UserError, match=r"only 0\.\d% of the data's words"):
        Corpus("sample", glove=str(tmp_path / "v.txt")).word_vectors  # noqa: B018


def test_both_kinds_of_persona_double_the_train_split():
    assert len(Corpus("sample", train_personas="both").train.contexts) == 4000
