"""Visitors: the unit by which influence on anything shared is capped. A user, or else a network address."""

import hmac
import ipaddress
from functools import cached_property

from redis import Redis

from forage.catalog import Index
from forage.server_secret import server_secret


class Visitors:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def of_user(self, index: Index, user_id: str) -> str:
        return _of_user(self.salt(index), user_id)

    def of(self, index: Index, user_id: str | None, address: str) -> str:
        if user_id:
            return self.of_user(index, user_id)
        return _hash(self.salt(index), f"address {_network(address)}")

    def aliases(self, index: Index, user_id: str) -> set[str]:
        """The user's visitor on this index, and on any that began on this server."""
        return {_of_user(salt, user_id) for salt in (self.salt(index), self._server_salt)}

    def salt(self, index: Index) -> str:
        return index.definition.visitor_salt or self._server_salt

    @cached_property
    def _server_salt(self) -> str:
        return server_secret(self._redis, "visitors").hex()


def _of_user(salt: str, user_id: str) -> str:
    return _hash(salt, f"user {user_id}")


def _hash(salt: str, name: str) -> str:
    return hmac.digest(bytes.fromhex(salt), name.encode(), "sha256")[:12].hex()


def _network(address: str) -> str:
    """One IPv6 customer holds a whole /64."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Address(int(parsed) >> 64 << 64))
