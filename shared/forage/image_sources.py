"""Turns the value of an `image` field into bytes: base64, a `data:` URL, or an allowed http(s) URL."""

import time
from collections.abc import Collection
from contextlib import suppress

import httpx
import pybase64

from forage.errors import Code, ForageError
from forage.settings import MEGABYTE

_MAX_BYTES = 75 * MEGABYTE
_MAX_REDIRECTS = 5
_PORTS = range(2**16)
_URL_SAFE = str.maketrans("-_", "+/", " \t\r\n")


class ImageSources:
    def __init__(self, hosts: Collection[str], seconds: float) -> None:
        self._hosts = frozenset(hosts)
        self._seconds = seconds
        # Pictures are compressed already, and a compressed reply could unpack to any size.
        self._client = httpx.Client(timeout=seconds, headers={"Accept-Encoding": "identity"})

    def load(self, value: object, field: str) -> bytes:
        if isinstance(value, str):
            scheme = value[:8].lower()
            if scheme.startswith(("http://", "https://")):
                return self._fetch(value, field)
            encoded = value.partition(",")[2] if scheme.startswith("data:") else value
            # Tidying copies the text three times, and nearly all needs none.
            with suppress(ValueError):
                return pybase64.b64decode(encoded, validate=True)
            with suppress(ValueError):
                plain = encoded.translate(_URL_SAFE).rstrip("=")
                return pybase64.b64decode(plain + "=" * (-len(plain) % 4), validate=True)
        raise ForageError(
            Code.INVALID_IMAGE,
            f"`{field}` is {str(value)[:60]!r}. It should be one picture as base64, a `data:` URL or an "
            "http(s) URL; to send local files, use `forage index`.",
        )

    def _fetch(self, url: str, field: str) -> bytes:
        deadline = time.monotonic() + self._seconds
        try:
            request = self._client.build_request("GET", url)
            for _ in range(_MAX_REDIRECTS + 1):
                self._check_host(request.url, field)
                response = self._client.send(request, stream=True)
                try:
                    if response.next_request is None:
                        return _read(response, deadline)
                    request = response.next_request
                finally:
                    response.close()
            cause = f"it redirects more than {_MAX_REDIRECTS} times"
        except httpx.TimeoutException:
            cause = f"it did not arrive within {self._seconds:g} seconds"
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            cause = str(error)
        raise ForageError(
            Code.IMAGE_FETCH_FAILED, f"`{field}` could not be fetched from {url[:200]}: {cause}."
        )

    def _check_host(self, url: httpx.URL, field: str) -> None:
        port = url.port or (443 if url.scheme == "https" else 80)
        if port not in _PORTS:
            raise httpx.InvalidURL(f"a port is a number up to {_PORTS[-1]}")
        if self._hosts.isdisjoint({url.host, f"{url.host}:{port}"}):
            raise ForageError(
                Code.IMAGE_HOST_NOT_ALLOWED,
                f"`{field}` points to the host `{url.host}`, which `FORAGE_IMAGE_HOSTS` does not list. "
                "List it there, or send the picture as base64.",
            )


def _read(response: httpx.Response, deadline: float) -> bytes:
    if response.status_code != httpx.codes.OK:
        raise httpx.HTTPError(f"the server answered {response.status_code}")
    body = bytearray()
    for chunk in response.iter_raw():
        body += chunk
        if len(body) > _MAX_BYTES:
            raise httpx.HTTPError(f"it is larger than {_MAX_BYTES // MEGABYTE} MB")
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout("The server trickles.")
    return bytes(body)
