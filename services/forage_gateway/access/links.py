"""Signed picture links, for an `<img>` that cannot send a key.

A link stands for the key that searched, on one path: revoking the key ends it, and the key's filter binds it.
"""

import hmac
import time
from functools import cached_property
from urllib.parse import parse_qsl, quote, unquote

from redis import Redis

from forage.server_secret import server_secret

_PERIOD_SECONDS = 3600


class Links:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def picture(self, index: str, id: str, key_id: str) -> str:
        path = f"/indexes/{index}/documents/{quote(id, safe='')}/image"
        # One to two hours ahead, and the same all hour, so that browsers can cache the picture.
        expires = str((int(time.time()) // _PERIOD_SECONDS + 2) * _PERIOD_SECONDS)
        return f"{path}?by={key_id}&expires={expires}&signature={self._sign(path, key_id, expires)}"

    def signer(self, path: str, query: str) -> str | None:
        """The id of the key that a sound, unexpired link stands for."""
        fields = dict(parse_qsl(query))
        key_id, expires = fields.get("by", ""), fields.get("expires", "")
        sound = hmac.compare_digest(
            fields.get("signature", "").encode(), self._sign(path, key_id, expires).encode()
        )
        return key_id if sound and time.time() < int(expires) else None

    def _sign(self, path: str, key_id: str, expires: str) -> str:
        # By its decoded segments, as proxies and clients may spell the same path otherwise.
        message = ascii([*map(unquote, path.split("/")), key_id, expires])
        return hmac.digest(self._secret, message.encode(), "sha256")[:16].hex()

    @cached_property
    def _secret(self) -> bytes:
        return server_secret(self._redis, "links")
