"""Downloads, against a server on loopback."""

import hashlib
import io
import os
import socket
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import smoothbench as sb

PAGE = b"\n<!DOCTYPE html><html>Too large to scan for viruses</html>"
ONE = hashlib.sha256(b"1\n").hexdigest()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return file.getvalue()


NESTED = {"set/raw/a.txt": "raw", "set/split/x/a.txt": "split", "set/mapping/b.txt": "unused"}
ESCAPING = {"../../../raw/a.txt": "raw", "../../../../escaped.txt": "out", "../split/x/a.txt": "split"}
# path: status, headers, body. The length is the body's, unless the headers give another or None.
ANSWERS = {
    "/a.txt": (200, {}, b"1\n"),
    "/get?id=7": (302, {"Location": "/a.txt", "Content-Type": "text/html"}, PAGE),
    "/chunked.txt": (200, {"Content-Length": None, "Transfer-Encoding": "chunked"}, b"2\r\n1\n\r\n0\r\n\r\n"),
    "/absent.txt": (404, {"Content-Type": "text/html"}, PAGE),
    "/page.txt": (200, {"Content-Type": "text/html; charset=utf-8"}, b"Quota exceeded"),
    "/unmarked-page.txt": (200, {}, PAGE),
    "/empty.txt": (200, {}, b""),
    "/short.txt": (200, {"Content-Length": 500_000}, b"1\n" * 100_000),
    "/stalled.txt": (200, {"Content-Length": 500_000}, b"1\n" * 100_000),
    "/endless.txt": (200, {"Content-Length": None}, b"1\n"),
    "/set.zip": (200, {}, zipped({"SET/a.txt": "2\n", "SET/optional.txt": "3\n"})),
    "/short.zip": (200, {"Content-Length": None}, zipped(NESTED)[:-30]),
    "/rotten.zip": (200, {}, zipped({"a.txt": "1234"}).replace(b"1234", b"1235")),
    "/nested.zip": (200, {}, zipped(NESTED)),
    "/escaping.zip": (200, {}, zipped(ESCAPING)),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, headers, body = ANSWERS[self.path]
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        if self.path == "/stalled.txt":
            self.server.stalled.set()
            self.rfile.read(1)  # Until the client has gone.

    def log_message(self, *_):
        pass


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("SMOOTHBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("SMOOTHBENCH_OFFLINE")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.asked, server.stalled = f"http://127.0.0.1:{server.server_port}", [], threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def fetch(site, path, needs=("a.txt",), sha256=None, root=None):
    return sb.DataFiles(root).folder("set/raw", needs, {f"{site.url}/{path}": sha256})


def contents(folder):
    """The files below a folder, without locks and the record of checksums."""
    files = [file for file in folder.rglob("*") if file.is_file() and file.suffix not in (".lock", ".json")]
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def test_a_file_is_downloaded_once_however_many_ask(site, capsys):
    with ThreadPoolExecutor(3) as pool:
        (folder,) = set(pool.map(lambda _: fetch(site, "a.txt", sha256=ONE), range(6)))
    assert (contents(folder), site.asked) == ({"a.txt": "1\n"}, ["/a.txt"])
    assert capsys.readouterr() == ("", f"Downloading a.txt from 127.0.0.1:{site.server_port}\n")


def test_a_terminal_gets_a_progress_bar(site, monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := io.StringIO())
    terminal.isatty = lambda: True
    fetch(site, "a.txt")
    assert "100%" in terminal.getvalue()


@pytest.mark.parametrize(("path", "sha256"), [("get?id=7", None), ("chunked.txt", None), ("endless.txt", ONE)])
def test_a_whole_file_is_kept_under_the_name_that_follows_its_address(site, path, sha256):
    assert contents(fetch(site, f"{path}#a.txt", sha256=sha256)) == {"a.txt": "1\n"}


def test_an_archive_is_unpacked_into_the_cache_not_the_data_folder(site, tmp_path):
    (tmp_path / "data").mkdir()
    assert contents(fetch(site, "set.zip", root=tmp_path / "data")) == {"a.txt": "2\n", "optional.txt": "3\n"}
    assert not list((tmp_path / "data").iterdir())


@pytest.mark.parametrize("path", ["nested.zip", "escaping.zip"])
def test_an_archive_with_sub_folders_writes_only_what_is_needed(site, tmp_path, path):
    fetch(site, path, ["raw/a.txt", "split/x/a.txt"])
    assert contents(tmp_path) == {"cache/data/set/raw/raw/a.txt": "raw", "cache/data/set/raw/split/x/a.txt": "split"}


def test_a_flat_archive_cannot_write_outside_its_folder(site, tmp_path):
    fetch(site, "escaping.zip")
    assert set(contents(tmp_path)) == {"cache/data/set/raw/a.txt", "cache/data/set/raw/escaped.txt"}


@pytest.mark.parametrize(
    ("path", "sha256", "cause"),
    [
        ("absent.txt", None, "404"),
        ("a.txt", "0" * 64, "does not match"),
        ("page.txt", None, "a web page"),
        ("unmarked-page.txt", None, "a web page"),
        ("unmarked-page.txt#a.zip", None, "a web page"),
        ("empty.txt", None, "sent nothing"),
        ("short.txt", None, "cut off after"),
        ("endless.txt", None, "no length"),
        ("short.zip", None, "cut off or is not a zip"),
        ("rotten.zip", None, "Bad CRC"),
        ("set.zip", None, "lacks set.zip"),
    ],
)
def test_a_bad_download_leaves_nothing(site, tmp_path, path, sha256, cause):
    with pytest.raises(sb.RequestError, match=cause):
        fetch(site, path, [path], sha256)
    assert {entry.name for entry in (tmp_path / "cache/data/set").iterdir()} <= {"raw.lock"}


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
def test_a_killed_download_leaves_nothing_and_does_not_block_the_next(site, tmp_path):
    urls = {f"{site.url}/a.txt": None, f"{site.url}/stalled.txt": None}
    script = f"import smoothbench as sb; sb.DataFiles().folder('set/raw', ['a.txt'], {urls})"
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        has_stalled = site.stalled.wait(60)
        process.kill()
    assert has_stalled
    assert {entry.name for entry in (tmp_path / "cache/data/set").iterdir()} <= {"raw.lock"}
    assert contents(fetch(site, "a.txt")) == {"a.txt": "1\n"}


def test_what_a_killed_unpacking_left_is_cleared_and_never_used(site, tmp_path):
    (scratch := tmp_path / "cache/data/set/raw.partial/fresh").mkdir(parents=True)
    (scratch / "half.txt").write_text("1")
    fetch(site, "a.txt")
    assert contents(tmp_path) == {"cache/data/set/raw/a.txt": "1\n"}


@pytest.mark.parametrize(("file", "text"), [("a.txt", "7\n"), ("optional.txt", None), (".sha256.json", "{")])
def test_damage_in_the_cache_is_noticed_and_repaired(site, monkeypatch, file, text):
    folder = fetch(site, "set.zip")
    (folder / file).write_text(text) if text else (folder / file).unlink()
    with monkeypatch.context() as patch:
        patch.setenv("SMOOTHBENCH_OFFLINE", "1")
        with pytest.raises(sb.RequestError, match=f"{file} is damaged"):
            fetch(site, "set.zip")
    assert contents(fetch(site, "set.zip")) == {"a.txt": "2\n", "optional.txt": "3\n"}
    assert len(site.asked) == 2


@pytest.mark.parametrize(("text", "requests"), [("1\n", 0), ("7\n", 1)])
def test_a_cached_folder_without_a_record_is_held_to_the_known_checksum(site, tmp_path, text, requests):
    (folder := tmp_path / "cache/data/set/raw").mkdir(parents=True)
    (folder / "a.txt").write_text(text)
    assert (contents(fetch(site, "a.txt", sha256=ONE)), len(site.asked)) == ({"a.txt": "1\n"}, requests)


def test_without_a_connection_the_message_says_what_to_put_where(site, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/a.txt"
        with pytest.raises(sb.RequestError, match=rf"from {url} .*refused\)\. Put a.txt in {tmp_path}/set/raw\.$"):
            sb.DataFiles(tmp_path).folder("set/raw", ["a.txt"], {url: None})


def test_offline_nothing_is_asked_for(site, monkeypatch):
    monkeypatch.setenv("SMOOTHBENCH_OFFLINE", "1")
    with pytest.raises(sb.RequestError, match=r"Put raw/a\.txt in DIR/set/raw and pass --data DIR"):
        fetch(site, "nested.zip", ["raw/a.txt"])
    assert site.asked == []
