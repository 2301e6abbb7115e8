"""Tells when a starting stack can answer."""

import socket
import time
from collections.abc import Callable
from functools import partial

import httpx
from redis import BusyLoadingError, Redis, RedisError

from forage.redis_client import durable_redis, session_redis
from forage.services import Service
from forage.settings import Settings
from forage_cli.environment import variable
from forage_cli.failure import CommandError
from forage_cli.serving.ports import port_of
from forage_cli.serving.supervisor import Supervisor

_PATIENCE_SECONDS = 600


def wait_for(supervisor: Supervisor, obstacle: Callable[[], str | None]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS

    def cleared() -> bool:
        found = obstacle()
        if found and time.monotonic() > deadline:
            raise CommandError(f"Forage was not ready after {_PATIENCE_SECONDS} s: {found}")
        return not found

    supervisor.wait_until(cleared)


def redis_obstacle(connect: Callable[[], Redis]) -> str | None:
    try:
        with connect() as redis:
            redis.ping()
    except (RedisError, ValueError) as error:
        return "it is still loading its data." if isinstance(error, BusyLoadingError) else str(error)
    return None


def require_own_redis(settings: Settings) -> None:
    """A mistyped URL is better reported now than as a stack that never gets ready."""
    for setting, connect in (("redis_url", durable_redis), ("session_redis_url", session_redis)):
        if setting in settings.model_fields_set and (obstacle := redis_obstacle(partial(connect, settings))):
            raise CommandError(f"Cannot use the Redis that {variable(setting)} names: {obstacle}")


def stack_obstacle(settings: Settings, gateway: httpx.Client) -> str | None:
    # /readyz does not wait for the services that a search can do without.
    for service in Service:
        host = settings.host if service is Service.GATEWAY else settings.service_host
        try:
            socket.create_connection((host, port_of(settings, service)), timeout=1).close()
        except OSError:
            return f"{service} is not listening."
    try:
        answer = gateway.get("/readyz?searches=true")
    except httpx.TransportError as error:
        return f"the gateway does not answer ({error})."
    return None if answer.is_success else answer.text
