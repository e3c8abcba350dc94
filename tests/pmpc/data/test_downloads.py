import hashlib
import http.server
import random
import threading
from types import SimpleNamespace

import pytest

from pmpc.data import downloads
from pmpc.errors import UserError
from tests.pmpc import processes

CONTENT = random.Random(0).randbytes(400_000)
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Serves CONTENT. While `stall_at` is set, it stops there until the client has gone."""
    site = SimpleNamespace(ranges=True, stall_at=None, starts=[], statuses=[])

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(302)
            self.send_header("X-Linked-ETag", f'"{site.reported}"')
            self.end_headers()

        def do_GET(self):
            if site.statuses:
                return self.send_error(site.statuses.pop(0))
            asked = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
            start, stall_at = asked if site.ranges else 0, site.stall_at
            site.starts.append(start)
            self.send_response(206 if site.ranges else 200)
            self.send_header("Content-Length", str(len(CONTENT) - start))
            self.end_headers()
            self.wfile.write(CONTENT[start:stall_at])
            if stall_at:
                self.rfile.read()

    monkeypatch.setenv("PMPC_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(downloads, "_WAITS", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        site.url = f"http://127.0.0.1:{server.server_port}/file.zip"
        site.sources, site.reported = [downloads.Source(site.url, CHECKSUM)], CHECKSUM
        site.part = tmp_path / "downloads/file.zip.part"
        site.part.parent.mkdir()
        yield site
        server.shutdown()


@pytest.mark.parametrize("ranges", [True, False], ids=["resumes", "starts again"])
def test_a_killed_download_carries_on(site, ranges):
    site.ranges, site.stall_at = ranges, 200_000
    process = processes.start(downloads._fetch, site.sources, "--glove")
    processes.wait_until(lambda: site.part.exists() and site.part.stat().st_size > 100_000)
    processes.kill(process)
    site.stall_at = None
    assert downloads._fetch(site.sources, "--glove").read_bytes() == CONTENT
    assert (site.starts[1] > 100_000) == ranges
    assert not site.part.exists()


def test_a_download_killed_just_before_its_check_is_kept(site):
    site.part.write_bytes(CONTENT)
    assert downloads._fetch(site.sources, "--glove").read_bytes() == CONTENT
    assert site.starts == [len(CONTENT) - 1]


def test_a_damaged_part_is_dropped(site):
    site.part.write_bytes(b"damaged")
    with pytest.raises(UserError, match=r"wrong checksum.*Try again"):
        downloads._fetch(site.sources, "--glove")
    assert downloads._fetch(site.sources, "--glove").read_bytes() == CONTENT


def test_a_passing_failure_is_tried_again(site):
    site.statuses = [503, 429]
    assert downloads._fetch(site.sources, "--glove").read_bytes() == CONTENT


def test_the_next_address_is_tried_with_the_checksum_that_it_reports(site):
    site.part.write_bytes(b"of the first address")
    sources = [*site.sources, downloads.Source(site.url, None)]
    site.statuses, site.reported = [404], "other"
    with pytest.raises(UserError, match=r"\(status 404, Not Found\) or .* \(wrong checksum\)"):
        downloads._fetch(sources, "--glove")
    site.statuses, site.reported = [503] * 3, CHECKSUM
    assert downloads._fetch(sources, "--glove").read_bytes() == CONTENT
    assert not list(site.part.parent.glob("*.part*"))
