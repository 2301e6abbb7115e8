"""Random secrets that every replica shares, kept in the durable Redis."""

import secrets

from redis import Redis


def server_secret(redis: Redis, purpose: str) -> bytes:
    """Not made from the admin key, which could be guessed from what the secret signs if it were weak."""
    name, fresh = f"forage:secret:{purpose}", secrets.token_bytes(32)
    redis.set(name, fresh, nx=True)
    standing = redis.get(name)
    return standing if isinstance(standing, bytes) else fresh
