"""Sign-in codes, which a link can hold where it must not hold a key: each works once, and not for long."""

import hashlib
import secrets

from redis import Redis

CODE_SECONDS = 600


class SignInCodes:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def issue(self) -> str:
        code = secrets.token_urlsafe(18)
        self._redis.set(_name(code), 1, ex=CODE_SECONDS)
        return code

    def redeem(self, code: str) -> bool:
        return bool(self._redis.delete(_name(code)))


def _name(code: str) -> str:
    return f"forage:sign-in:{hashlib.sha256(code.encode()).hexdigest()}"
