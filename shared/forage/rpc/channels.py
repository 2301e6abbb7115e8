"""Channels to the services: balanced over their replicas, and retrying the calls that may be repeated."""

import json
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import Any

import grpc

from forage.logs import REQUEST_ID_HEADER, request_id
from forage.rpc.security import token_metadata
from forage.rpc.sizes import MESSAGE_BYTES
from forage.services import Service
from forage.settings import Settings

MESSAGE_LIMITS = [
    ("grpc.max_receive_message_length", MESSAGE_BYTES),
    ("grpc.max_send_message_length", MESSAGE_BYTES),
]
PING_MS = 10_000
_OPTIONS = [
    *MESSAGE_LIMITS,
    # A restarted service is found again within a second, where the default waits up to two minutes.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    # `http_proxy` in the environment is meant for the way out, not for calls between services.
    ("grpc.enable_http_proxy", 0),
    # A machine that vanishes closes no connection. Only unanswered pings show that it is gone.
    ("grpc.keepalive_time_ms", PING_MS),
    ("grpc.keepalive_timeout_ms", PING_MS),
    ("grpc.http2.ping_timeout_ms", PING_MS),
    ("grpc.http2.max_pings_without_data", 0),
    # Or a request over 256 KB, such as one with a picture, would not be kept for a retry.
    ("grpc.per_rpc_retry_buffer_size", MESSAGE_BYTES),
]
_RETRIES = {
    "maxAttempts": 4,
    "initialBackoff": "0.01s",
    "maxBackoff": "0.1s",
    "backoffMultiplier": 2,
    # The replica is gone, is full, or stopped with the call in its queue.
    "retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED", "CANCELLED"],
}


def channel(settings: Settings, service: Service) -> grpc.Channel:
    target, options = settings.address(service), balancing(_repeatable(service))
    if settings.service_tls_ca:
        trusted = grpc.ssl_channel_credentials(settings.service_tls_ca.read_bytes())
        opened = grpc.secure_channel(target, trusted, options)
    else:
        opened = grpc.insecure_channel(target, options)
    return grpc.intercept_channel(opened, _Metadata(settings))


def balancing(repeatable: Iterable[tuple[str, str]]) -> list[tuple[str, Any]]:
    """A channel's options. Only the named methods, each given with its service, are retried."""
    names = [{"service": service, "method": method} for service, method in repeatable]
    config = {
        "loadBalancingConfig": [{"round_robin": {}}],
        "methodConfig": [{"name": names, "retryPolicy": _RETRIES}],
    }
    return [*_OPTIONS, ("grpc.service_config", json.dumps(config))]


def _repeatable(service: Service) -> Iterator[tuple[str, str]]:
    """The calls that their proto gives an `idempotency_level`."""
    yield "grpc.health.v1.Health", "Check"
    for described in import_module(f"forage.v1.{service}_pb2").DESCRIPTOR.services_by_name.values():
        yield from (
            (described.full_name, m.name) for m in described.methods if m.GetOptions().idempotency_level
        )


class _Metadata(grpc.UnaryUnaryClientInterceptor, grpc.UnaryStreamClientInterceptor):
    """What goes with every call."""

    def __init__(self, settings: Settings) -> None:
        self._token = token_metadata(settings)

    def intercept_unary_unary(
        self, continuation: Callable[..., Any], client_call_details: Any, request: Any
    ) -> Any:
        metadata = (
            *(client_call_details.metadata or ()),
            *self._token,
            (REQUEST_ID_HEADER, request_id.get()),
        )
        return continuation(client_call_details._replace(metadata=metadata), request)

    intercept_unary_stream = intercept_unary_unary
