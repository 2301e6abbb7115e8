import base64
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.api import encoded, ids, refusal
from tests.samples import shape


class Pictures(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path == "/stalled":
            time.sleep(3)
            return
        port = self.server.server_port
        status, headers, body = {
            "/good": (200, {}, base64.b64decode(encoded(shape("circle", "red")))),
            "/page": (200, {}, b"<!doctype html><title>Sign in</title>"),
            "/moved": (302, {"Location": "/good"}, b""),
            "/loop": (302, {"Location": "/loop"}, b""),
            # This same server, under a name that is not listed.
            "/away": (302, {"Location": f"http://localhost:{port}/unlisted"}, b""),
        }.get(self.path, (404, {}, b""))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Pictures) as running:
        running.asked = []
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield running
        running.shutdown()


def test_each_bad_url_has_an_error_of_its_own(index, server):
    names = ["good", "moved", "missing", "page", "stalled", "loop", "away"]
    task = index.write(
        [{"id": name, "image": f"http://127.0.0.1:{server.server_port}/{name}"} for name in names]
    )
    failures = {failure["id"]: (failure["code"], failure["message"]) for failure in task["failed"]}
    for name, code, cause in [
        ("missing", "image_fetch_failed", "404"),
        ("page", "invalid_image", "HTML"),
        ("stalled", "image_fetch_failed", "within 1 seconds"),
        ("loop", "image_fetch_failed", "redirects"),
        ("away", "image_host_not_allowed", "localhost"),
    ]:
        assert failures[name][0] == code
        assert cause in failures[name][1]
    assert ids(index.search()) == ["good", "moved"]
    assert "/unlisted" not in server.asked


def test_an_impossible_port_costs_one_document(index, server):
    # The system would wrap the first around to the server's port.
    ports = [server.server_port + 2**16, 10**20, server.server_port]
    task = index.write([{"id": n, "image": f"http://127.0.0.1:{port}/good"} for n, port in enumerate(ports)])
    assert [(failure["id"], failure["code"]) for failure in task["failed"]] == [
        ("0", "image_fetch_failed"),
        ("1", "image_fetch_failed"),
    ]
    assert ids(index.search()) == ["2"]


def test_an_example_is_fetched_from_listed_hosts_only(index, server):
    index.add([{"id": "1", "image": encoded(shape("circle", "red"))}])
    assert ids(index.search(image=f"http://127.0.0.1:{server.server_port}/good")) == ["1"]
    refused = index.post("search", image=f"http://localhost:{server.server_port}/unlisted")
    assert refusal(refused) == (400, "image_host_not_allowed")
    assert server.asked == ["/good"]
