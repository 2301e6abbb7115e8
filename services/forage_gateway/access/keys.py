"""API keys. Redis holds only their hashes."""

import hashlib
import hmac
import secrets
import time
from typing import Literal

from pydantic import BaseModel
from redis import Redis

from forage.errors import Code, ForageError
from forage.stored import Stored
from forage.v1.common_pb2 import Scope

Action = Literal["search", "write"]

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
        ends = key.expires_at or float("inf")
        pipe = self._redis.pipeline()
        stored = _StoredKey(key=key, digest=digest, seal=self._seal(key, secret)).model_dump_json()
        pipe.set(_name(key.id), stored, pxat=int(ends * 1000) if key.expires_at else None)
        pipe.zadd(_IDS, {key.id: ends})
        pipe.zremrangebyscore(_IDS, 0, time.time())
        pipe.execute()
        return key, secret

    def deputise(self, seconds: float) -> tuple[Key, str]:
        """Issue a key that may do all that the admin's may, for a while."""
        return self.issue(self._admin.model_copy(update={"expires_at": time.time() + seconds}))

    def all(self) -> list[Key]:
        names = [_name(id.decode()) for id, _ in self._redis.zscan_iter(_IDS)]
        return (
            [_StoredKey.load(stored).key for stored in self._redis.mget(sorted(names)) if stored]
            if names
            else []
        )

    def revoke(self, id: str) -> None:
        self._redis.zrem(_IDS, id)
        if not self._redis.delete(_name(id)):
            raise ForageError(
                Code.KEY_NOT_FOUND, f"There is no key with the id `{id[:80]}`. GET /keys lists them."
            )

    def _seal(self, key: Key, secret: str) -> str | None:
        return _digest(secret + self._admin_digest) if key.is_admin else None

    def _stored(self, id: str) -> _StoredKey | None:
        stored = self._redis.get(_name(id))
        return _StoredKey.load(stored) if stored else None


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def _id_of(digest: str) -> str:
    return digest[:24]


def _name(id: str) -> str:
    return f"forage:key:{id}"
