import hashlib
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from candor.errors import MissingDataError
from candor.readers import sources
from candor.readers.download import RemoteFile

CONTENT = b"benchmark bytes" * 1000
SHA256 = "sha256:" + hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            httpd.requests.append(self.path)
            time.sleep(0.1)
            if self.path == "/absent":
                return self.send_error(404)
            if self.path == "/shaky":
                if len(httpd.requests) == 1:
                    return self.send_error(503)
                self.path = "/cut" if len(httpd.requests) == 2 else "/good"
            self.send_response(200)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            return self.wfile.write({"/good": CONTENT, "/cut": CONTENT[:50], "/wrong": CONTENT[::-1]}[self.path])

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("candor.readers.download._PAUSES", (0, 0, 0))
    httpd = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    httpd.requests = []
    httpd.file = lambda *paths: RemoteFile(
        path="pll/a b.mat",
        urls=tuple(f"http://127.0.0.1:{httpd.server_port}{p}" for p in paths),
        checksum=SHA256,
    )
    threading.Thread(target=httpd.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
    yield httpd
    httpd.shutdown()
    httpd.server_close()


def test_jobs_that_start_together_download_once(server, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        contents = list(pool.map(lambda _: server.file("/good").fetch(tmp_path).read_bytes(), range(4)))
    assert contents == [CONTENT] * 4
    assert server.requests == ["/good"]


@pytest.mark.parametrize("path", ["/absent", "/cut", "/wrong"])
def test_a_failed_download_says_what_to_put_where_and_leaves_nothing(server, tmp_path, path):
    with pytest.raises(MissingDataError) as error:
        server.file(path).fetch(tmp_path)
    assert f"save it as {tmp_path / 'pll/a b.mat'}" in str(error.value)
    assert not (tmp_path / "pll/a b.mat").exists()


def test_only_trouble_that_may_pass_is_tried_again(server, tmp_path):
    assert server.file("/shaky").fetch(tmp_path).read_bytes() == CONTENT
    with pytest.raises(MissingDataError):
        server.file("/absent", "/wrong").fetch(tmp_path / "other")
    assert server.requests == ["/shaky"] * 3 + ["/absent", "/wrong"]


def test_the_next_mirror_is_tried(server, tmp_path):
    assert server.file("/wrong", "/good").fetch(tmp_path).read_bytes() == CONTENT


def test_a_users_own_file_is_used_as_it_is(server, tmp_path):
    (tmp_path / "pll").mkdir()
    (tmp_path / "pll/a b.mat").write_bytes(b"mine")
    assert server.file("/good").fetch(tmp_path).read_bytes() == b"mine"
    assert server.requests == []


def test_git_checksums_are_those_of_git():
    digest = subprocess.run(["git", "hash-object", "--stdin"], input=CONTENT, capture_output=True, check=True)
    file = RemoteFile(path="x", urls=(), checksum="git:" + digest.stdout.decode().strip())
    assert file.matches(CONTENT)
    assert not file.matches(CONTENT + b"!")


def test_pinned_checksums_match_the_real_files(data_dir):
    files = [
        *sources.PARTIAL_LABELS.values(),
        *(file for files in sources.PLANETOID.values() for file in files),
    ]
    # Copies of PubMed's features circulate with equal values in other bytes.
    present = [f for f in files if (data_dir / f.path).exists() and not f.path.endswith("pubmed.allx")]
    assert present
    assert [f.path for f in present if not f.matches((data_dir / f.path).read_bytes())] == []
