"""API keys. Redis holds only their hashes."""

import hashlib
import hmac
import secrets
import time
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel
from redis import Redis

from forage.errors import Code, ForageError
from forage.stored import Stored
from forage.v1.common_pb2 import Scope

Action = Literal["search", "write"]

# More than one worker can answer, for a shop's one browser key serves all its visitors.
REQUESTS_PER_MINUTE = 60_000
_ADMIN_ID = "admin"
_IDS = "forage:keys"


class Key(BaseModel):
    id: str
    is_admin: bool = False
    actions: list[Action]
    # None for every index.
    indexes: list[str] | None = None
    filter: str | None = None
    user_id: str | None = None
    # In seconds since 1970.
    expires_at: float | None = None
    # It does not bind the admin.
    requests_per_minute: int = REQUESTS_PER_MINUTE

    def allows(self, action: Action, index: str) -> bool:
        return action in self.actions and (self.indexes is None or not {index, "*"}.isdisjoint(self.indexes))

    def scope(self, index: str, filter: str | None = None) -> Scope:
        return Scope(
            index=index,
            filters=[filter] if filter else [],
            key_filter=self.filter or "",
            displayed_only=not self.is_admin,
        )

    def user(self, named: str | None) -> str | None:
        """The user that a request is made for. Only the admin key may name one."""
        if named is not None and not self.is_admin:
            raise ForageError(
                Code.FORBIDDEN,
                "Only the admin key may send `user_id`. Other keys carry their own: see POST /keys.",
            )
        return named or self.user_id


class _StoredKey(Stored):
    key: Key
    digest: str
    # Of a key that stands in for the admin's. It holds only while the admin key stays the same.
    seal: str | None = None


class Keys:
    def __init__(self, redis: Redis, admin_secret: str) -> None:
        self._redis = redis
        self._admin_digest = _digest(admin_secret)
        self._admin = Key(id=_ADMIN_ID, is_admin=True, actions=["search", "write"])

    def as_admin(self, secret: str) -> Key | None:
        """Needs no Redis, and so never blocks."""
        return self._admin if hmac.compare_digest(_digest(secret), self._admin_digest) else None

    def by_secret(self, secret: str) -> Key | None:
        digest = _digest(secret)
        stored = self._stored(_id_of(digest))
        if not stored or not hmac.compare_digest(stored.digest, digest):
            return None
        return stored.key if stored.seal == self._seal(stored.key, secret) else None

    def by_id(self, id: str) -> Key | None:
        if id == _ADMIN_ID:
            return self._admin
        stored = self._stored(id)
        return stored.key if stored else None

    def issue(self, rights: Key) -> tuple[Key, str]:
        """Give the key with its id, and its secret, which cannot be had again."""
        secret = secrets.token_hex(32)
        digest = _digest(secret)
        key = rights.model_copy(update={"id": _id_of(digest)})
        pipe = self._redis.pipeline()
        stored = _StoredKey(key=key, digest=digest, seal=self._seal(key, secret)).model_dump_json()
        pipe.set(_name(key.id), stored, pxat=_expiry(key))
        pipe.zadd(_IDS, {key.id: key.expires_at or float("inf")})
        pipe.zremrangebyscore(_IDS, 0, time.time())
        pipe.execute()
        return key, secret

    def deputise(self, seconds: float) -> tuple[Key, str]:
        """Issue a key that may do all that the admin's may, for a while."""
        return self.issue(self._admin.model_copy(update={"expires_at": time.time() + seconds}))

    def all(self) -> list[Key]:
        ids = sorted(id.decode() for id, _ in self._redis.zscan_iter(_IDS))
        return [stored.key for stored in self._standing(ids)]

    def revoke(self, id: str) -> None:
        if not (stored := self._stored(id)):
            raise ForageError(
                Code.KEY_NOT_FOUND, f"There is no key with the id `{id[:80]}`. GET /keys lists them."
            )
        pipe = self._redis.pipeline()
        pipe.zrem(_IDS, id)
        pipe.delete(_name(id))
        # Restoring an older backup brings the key's record back, and leaves this standing.
        pipe.set(_revocation(id), 1, pxat=_expiry(stored.key))
        pipe.execute()

    def _seal(self, key: Key, secret: str) -> str | None:
        return _digest(secret + self._admin_digest) if key.is_admin else None

    def _stored(self, id: str) -> _StoredKey | None:
        return next(iter(self._standing([id])), None)

    def _standing(self, ids: Sequence[str]) -> list[_StoredKey]:
        """In one round trip."""
        found = self._redis.mget([name(id) for id in ids for name in (_name, _revocation)]) if ids else []
        pairs = zip(found[::2], found[1::2], strict=True)
        return [_StoredKey.load(stored) for stored, revoked in pairs if stored and not revoked]


def _expiry(key: Key) -> int | None:
    return int(key.expires_at * 1000) if key.expires_at else None


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def _id_of(digest: str) -> str:
    return digest[:24]


def _name(id: str) -> str:
    return f"forage:key:{id}"


def _revocation(id: str) -> str:
    return f"forage:revoked:{id}"
