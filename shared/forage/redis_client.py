"""Connections to Redis, with every wait bounded.

redis://host:6379/0                             one server; also unix://PATH
redis+sentinel://one:26379,two:26379/NAME/0     the master that these sentinels call NAME
redis+cluster://one:6379,two:6379               a cluster, for sessions only

With `rediss` for `redis` each speaks TLS. Each takes `user:password@`, and redis-py's options after a `?`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast
from urllib.parse import unquote, urlsplit

from pydantic import SecretStr
from redis import Redis, RedisCluster, Sentinel
from redis.backoff import NoBackoff
from redis.cluster import ClusterNode
from redis.connection import parse_url
from redis.exceptions import ClusterError, RedisClusterException
from redis.retry import Retry

from forage.errors import Code, ForageError
from forage.settings import Settings

# A 100 MB write has to reach the disk within this.
_REPLY_SECONDS = 30
_CONNECT_SECONDS = 2


def durable_redis(settings: Settings) -> Redis:
    if urlsplit(settings.redis_url).scheme.endswith("+cluster"):
        raise ForageError(Code.INVALID_REQUEST, "Only FORAGE_SESSION_REDIS_URL may name a Redis Cluster.")
    return connect(settings.redis_url, settings.redis_password, settings)


def session_redis(settings: Settings) -> Redis:
    """It may be a cluster, so no command, script or transaction on it may span two keys."""
    if settings.session_redis_url:
        return connect(settings.session_redis_url, settings.session_redis_password, settings)
    return durable_redis(settings)


def connect(url: str, password: SecretStr | None = None, settings: Settings | None = None) -> Redis:
    parts = urlsplit(url)
    scheme, _, kind = parts.scheme.partition("+")
    tls: dict[str, Any] = {}
    if scheme == "rediss" and settings and settings.redis_tls_ca:
        tls["ssl_ca_certs"] = str(settings.redis_tls_ca)
    options: dict[str, Any] = tls | {
        "password": _revealed(password),
        "socket_timeout": _REPLY_SECONDS,
        "socket_connect_timeout": _CONNECT_SECONDS,
        # The client's own retries could send a write twice; the pool replaces dead connections without them.
        "retry": Retry(NoBackoff(), 0),
    }
    if not kind:
        return Redis.from_url(url, **options)

    login, _, hosts = parts.netloc.rpartition("@")
    name, _, database = parts.path.strip("/").partition("/")
    options |= parse_url(f"redis://{login}@/{database}?{parts.query}")  # type: ignore[no-untyped-call]
    secure = scheme == "rediss"
    if kind == "cluster":
        nodes = [ClusterNode(*address) for address in _addresses(hosts, 6379)]  # type: ignore[no-untyped-call]
        # One lost node then costs only its own sessions. The given nodes are kept, for addresses change.
        cluster = _Cluster(
            startup_nodes=nodes,
            ssl=secure,
            require_full_coverage=False,
            dynamic_startup_nodes=False,
            **options,
        )
        return cast(Redis, cluster)
    if kind != "sentinel" or not name:
        raise ValueError(
            f"Write redis+sentinel://HOST:PORT/NAME or redis+cluster://HOST:PORT, not {parts.scheme}."
        )
    asking = {option: value for option, value in options.items() if option.startswith("ssl_")} | {
        "ssl": secure,
        "password": _revealed(settings.redis_sentinel_password if settings else None),
        "socket_timeout": _CONNECT_SECONDS,
        "socket_connect_timeout": _CONNECT_SECONDS,
    }
    sentinels = Sentinel(_addresses(hosts, 26379), sentinel_kwargs=asking)
    return cast(Redis, sentinels.master_for(unquote(name), ssl=secure, **options))


def unavailable() -> ForageError:
    return ForageError(Code.UNAVAILABLE, "Redis cannot be reached or cannot write. Try again shortly.")


@contextmanager
def _as_redis_error() -> Iterator[None]:
    try:
        yield
    except RedisClusterException as error:
        raise ClusterError(str(error)) from error


class _Cluster(RedisCluster):
    """When nodes are down the library raises errors that are no `RedisError`, which is what callers catch."""

    __init__ = _as_redis_error()(RedisCluster.__init__)
    execute_command = _as_redis_error()(RedisCluster.execute_command)

    def pipeline(self, transaction: bool | None = None, shard_hint: str | None = None) -> Any:
        pipe: Any = super().pipeline(transaction, shard_hint)  # type: ignore[no-untyped-call]
        pipe.execute = _as_redis_error()(pipe.execute)
        return pipe


def _addresses(hosts: str, usual_port: int) -> list[tuple[str, int]]:
    listed = (urlsplit(f"//{host}") for host in hosts.split(","))
    return [(address.hostname or "", address.port or usual_port) for address in listed]


def _revealed(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None
