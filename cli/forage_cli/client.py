"""The REST client of `forage index` and `forage search`."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, urlsplit

import httpx

from forage.admin_key import read_admin_key
from forage.settings import Settings
from forage_cli.failure import CommandError
from forage_cli.runtime import DEMO_FOLDER, read_runtime

_TIMEOUT = httpx.Timeout(120, connect=5)
_PATIENT = httpx.Timeout(None, connect=5)
_LOOPBACK = ("127.0.0.1", "::1", "localhost")
_LONGEST_PAUSE_SECONDS = 30


class Refusal(CommandError):
    """The server answered with one of the API's errors."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Client:
    def __init__(self, url: str, key: str, *, local: bool) -> None:
        # How long a call that is safe to repeat waits for a server that is restarting.
        self.patience_seconds = 0.0
        self._url = url
        self._http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {key}"},
            timeout=_TIMEOUT,
            # A proxy from the environment must not see the key of a server on this machine.
            trust_env=not local,
            # Certificates are slow to load, and without TLS or redirects none is ever checked.
            verify=urlsplit(url).scheme != "http",
        )

    def call(self, method: str, path: str, **body: Any) -> Any:
        """The answer's JSON. A full queue is waited for, however long that takes."""
        deadline = time.monotonic() + self.patience_seconds
        while True:
            try:
                answer = self._http.request(method, path, **body)
            except httpx.TransportError as error:
                failure = CommandError(f"Cannot reach Forage at {self._url}: {error}.")
            else:
                if answer.status_code == httpx.codes.TOO_MANY_REQUESTS:
                    pause = answer.headers.get("Retry-After", "")
                    time.sleep(min(int(pause), _LONGEST_PAUSE_SECONDS) if pause.isdecimal() else 1)
                    deadline = time.monotonic() + self.patience_seconds
                    continue
                try:
                    return self._read(answer)
                except CommandError as error:
                    if answer.status_code not in (502, 503, 504):
                        raise
                    failure = error
            if time.monotonic() >= deadline:
                raise failure
            time.sleep(0.5)

    def sign_in_link(self) -> str:
        """The code is in the fragment, which browsers send to no server."""
        return f"{self._url.rstrip('/')}/#code={self.call('POST', '/sign-in/codes')['code']}"

    @contextmanager
    def stream(self, method: str, path: str, **body: Any) -> Iterator[httpx.Response]:
        """A successful answer, still to be read. It may take any time."""
        try:
            with self._http.stream(method, path, timeout=_PATIENT, **body) as answer:
                if not answer.is_success:
                    answer.read()
                    self._read(answer)
                yield answer
        except httpx.TransportError as error:
            raise CommandError(f"The connection to Forage at {self._url} failed: {error}.") from None

    def _read(self, answer: httpx.Response) -> Any:
        try:
            if answer.is_success:
                return answer.json() if answer.content else None
            error = answer.json()
            raise Refusal(error["code"], error["message"])
        except (ValueError, LookupError, TypeError):
            status = f"{answer.status_code} {answer.reason_phrase}"
            raise CommandError(f"{self._url} answered {status}, and not as Forage would.") from None


def connect(settings: Settings, url: str | None) -> Client:
    """To the server at `url`, or else to the one that runs on the data folder."""
    running = read_runtime(settings.data)
    if url is None:
        if running is None and read_runtime(demo := settings.data / DEMO_FOLDER):
            raise CommandError(
                f"Only the demo is running. Start `forage serve` for your own data, or add --data {demo}."
            )
        if running is None:
            raise CommandError(
                f"Forage is not running on {settings.data}. Start it with `forage serve`, "
                "or name another with --data or --url."
            )
        if not running.ready:
            raise CommandError("Forage is still starting. Try again when it says that it is ready.")
        url = running.url
    local = _host_of(url) in _LOOPBACK or (running is not None and url == running.url)
    # The data folder's key never leaves this machine.
    key = os.environ.get("FORAGE_KEY") or (read_admin_key(settings) if local or settings.admin_key else None)
    if not key:
        raise CommandError(f"There is no key for {url}. Set FORAGE_KEY or FORAGE_ADMIN_KEY.")
    if not (key.isascii() and key.isprintable()):
        raise CommandError("The key holds characters that no key has. Copy it again.")
    return Client(url, key.strip(), local=local)


def index_path(index: str) -> str:
    if not index.strip("."):  # no quoting keeps these in a URL's path
        raise CommandError(f"The index is {index!r}, but should be a name such as photos.")
    return f"/indexes/{quote(index, safe='', errors='replace')}"


def _host_of(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.hostname
    except ValueError:
        pass
    raise CommandError(f"The URL is {url!r}, but should be like http://127.0.0.1:7700.")
