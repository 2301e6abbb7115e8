"""Visitors: the unit by which influence on anything shared is capped. A user, or else a network address."""

import hmac
import ipaddress
from functools import cached_property

from redis import Redis

from forage.server_secret import server_secret


class Visitors:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def of_user(self, user_id: str) -> str:
        return self._hash(f"user {user_id}")

    def of(self, user_id: str | None, address: str) -> str:
        return self.of_user(user_id) if user_id else self._hash(f"address {_network(address)}")

    def _hash(self, name: str) -> str:
        return hmac.digest(self._salt, name.encode(), "sha256")[:12].hex()

    @cached_property
    def _salt(self) -> bytes:
        return server_secret(self._redis, "visitors")


def _network(address: str) -> str:
    """One IPv6 customer holds a whole /64."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Address(int(parsed) >> 64 << 64))
