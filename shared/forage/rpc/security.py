"""The token that services share, and their TLS."""

import hmac
import ipaddress
import socket
from typing import Any

import grpc

from forage.errors import Code, ForageError
from forage.settings import Settings

# The suffix lets the token hold any bytes, such as the line break that ends a secret read from a file.
_TOKEN_HEADER = "forage-token-bin"


def token_metadata(settings: Settings) -> tuple[tuple[str, bytes], ...]:
    token = settings.service_token
    return ((_TOKEN_HEADER, token.get_secret_value().encode()),) if token else ()


def require_token_off_loopback(settings: Settings) -> None:
    addresses = (found[4][0] for found in socket.getaddrinfo(settings.service_host, None))
    if not settings.service_token and not all(ipaddress.ip_address(a).is_loopback for a in addresses):
        raise ForageError(
            Code.INVALID_REQUEST,
            f"FORAGE_SERVICE_HOST is {settings.service_host}, so other machines could read every index. "
            "Give all of Forage's processes the same random FORAGE_SERVICE_TOKEN.",
        )


def server_credentials(settings: Settings) -> grpc.ServerCredentials | None:
    key, certificate = settings.service_tls_key, settings.service_tls_cert
    if key and certificate:
        return grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())])
    if key or certificate:
        raise ForageError(
            Code.INVALID_REQUEST, "TLS needs both FORAGE_SERVICE_TLS_CERT and FORAGE_SERVICE_TLS_KEY."
        )
    return None


class TokenCheck(grpc.ServerInterceptor):
    """Refuses a call without the token, if there is one, before its message is read."""

    def __init__(self, settings: Settings) -> None:
        self._token = dict(token_metadata(settings)).get(_TOKEN_HEADER)

    def intercept_service(self, continuation: Any, handler_call_details: Any) -> Any:
        shown = dict(handler_call_details.invocation_metadata).get(_TOKEN_HEADER, b"")
        if self._token is None or hmac.compare_digest(shown, self._token):
            return continuation(handler_call_details)
        return grpc.stream_stream_rpc_method_handler(
            lambda _, context: context.abort(grpc.StatusCode.UNAUTHENTICATED, "The token is wrong.")
        )
