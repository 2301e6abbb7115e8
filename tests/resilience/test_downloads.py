"""A model's download that breaks off, from a stand-in for the hub on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from forage.settings import Settings
from forage_encoder.prepare import prepare
from forage_encoder.shelf import Shelf
from tests.encoder.models import TINY_WIDTH, always, write_tiny_model
from tests.stack import forage

NAME, COMMIT = "maker/tiny", "1" * 40


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        path, files = urlsplit(self.path).path, self.server.files
        if "/tree/" in path:
            listing = [{"type": "file", "path": n, "size": len(b), "oid": tag(b)} for n, b in files.items()]
            body = json.dumps(listing).encode()
        elif path.startswith("/api/"):
            body = json.dumps(
                {"id": NAME, "sha": COMMIT, "siblings": [{"rfilename": n} for n in files]}
            ).encode()
        else:
            body = files[path.partition(f"{COMMIT}/")[2]]
        is_cut = self.server.is_broken and path.endswith(".safetensors")
        is_download = self.command == "GET"
        # The client would try again for some seconds.
        self.send_response(403 if is_cut and is_download and self.server.has_cut else 200)
        self.server.has_cut |= is_cut and is_download
        for name, value in {"Content-Length": len(body), "ETag": tag(body), "X-Repo-Commit": COMMIT}.items():
            self.send_header(name, value)
        self.end_headers()
        if is_download:
            self.wfile.write(body[: len(body) // 2] if is_cut else body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def tag(body):
    return hashlib.sha1(body).hexdigest()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    folder = tmp_path / "model"
    write_tiny_model(folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*") if f.is_file()}
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_download_that_breaks_off_ends_the_start_and_spoils_no_later_one(hub, tmp_path):
    hub.is_broken, hub.has_cut = True, False
    env = {"FORAGE_TEXT_MODEL": NAME, "FORAGE_MODEL_CACHE": tmp_path / "cache"}
    ended = forage("serve", "--data", tmp_path / "data", "--port", 0, env=env)
    assert ended.returncode == 1
    assert f"'{NAME}' could not be downloaded" in ended.stderr and "Traceback" not in ended.stderr

    hub.is_broken = False
    settings = Settings(model_cache=tmp_path / "cache")
    prepare(settings, NAME, print)
    model = Shelf(settings).text_model(NAME, always)
    assert model.encode([model.tokenize("a kettle", query=True)]).shape == (1, TINY_WIDTH)
