"""Channels to the services."""

import grpc

from forage.services import Service
from forage.settings import MEGABYTE, Settings

# Above the largest body that the gateway takes; gRPC's own limit is 4 MiB.
MESSAGE_LIMITS = [
    ("grpc.max_receive_message_length", 128 * MEGABYTE),
    ("grpc.max_send_message_length", 128 * MEGABYTE),
]
_OPTIONS = [
    *MESSAGE_LIMITS,
    # A restarted service is found again within a second, where the default waits up to two minutes.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    # `http_proxy` in the environment is meant for the way out, not for calls between services.
    ("grpc.enable_http_proxy", 0),
]


def channel(settings: Settings, service: Service) -> grpc.Channel:
    return grpc.insecure_channel(settings.address(service), _OPTIONS)
