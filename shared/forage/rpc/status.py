"""Carries a `ForageError` across a gRPC call, so that the client of the gateway sees the first cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import grpc

from forage.errors import Code, ForageError
from forage.metrics import UNANSWERED
from forage.rpc.sizes import MESSAGE_BYTES
from forage.services import Service
from forage.settings import MEGABYTE

_CODE_HEADER = "forage-code"
_STATUS_FOR_HTTP = {
    401: grpc.StatusCode.UNAUTHENTICATED,
    403: grpc.StatusCode.PERMISSION_DENIED,
    404: grpc.StatusCode.NOT_FOUND,
    409: grpc.StatusCode.FAILED_PRECONDITION,
    429: grpc.StatusCode.RESOURCE_EXHAUSTED,
    500: grpc.StatusCode.INTERNAL,
    503: grpc.StatusCode.UNAVAILABLE,
}
# Another replica would say the same, and retries at each layer would multiply the load.
_NO_RETRY = ("grpc-retry-pushback-ms", "-1")
_CAUSES = {
    grpc.StatusCode.DEADLINE_EXCEEDED: "did not answer in time. Try again shortly",
    grpc.StatusCode.RESOURCE_EXHAUSTED: "is overloaded. Try again shortly",
    grpc.StatusCode.UNAUTHENTICATED: "has another FORAGE_SERVICE_TOKEN than its caller",
}
# Only these words tell a request that gRPC would not send from one that an overloaded server refused.
_UNSENT = "Sent message larger than max"
# The message travels in a header, where 8 KB is the limit and one character can take 12 bytes.
_MESSAGE_CHARACTERS = 600


def abort(context: grpc.ServicerContext, error: ForageError) -> NoReturn:
    context.set_trailing_metadata(((_CODE_HEADER, error.code.slug), _NO_RETRY))
    status = _STATUS_FOR_HTTP.get(error.code.http, grpc.StatusCode.INVALID_ARGUMENT)
    context.abort(status, error.message[:_MESSAGE_CHARACTERS])


@contextmanager
def calling(service: Service) -> Iterator[None]:
    """Turn a failed call in the block into a `ForageError`."""
    try:
        yield
    except grpc.RpcError as error:
        headers: Any = error.trailing_metadata() or ()
        if slug := dict(headers).get(_CODE_HEADER):
            raise ForageError(Code[slug.upper()], error.details() or "") from error
        if _UNSENT in (error.details() or ""):
            raise ForageError(
                Code.PAYLOAD_TOO_LARGE,
                f"The request to the {service} service would take over {MESSAGE_BYTES // MEGABYTE} MB. "
                "Send less at a time.",
            ) from error
        UNANSWERED.labels(service, error.code().name.lower()).inc()
        cause = _CAUSES.get(error.code(), "cannot be reached. Try again shortly")
        raise ForageError(Code.UNAVAILABLE, f"The {service} service {cause}.") from error
