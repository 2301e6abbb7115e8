"""Carries a `ForageError` across a gRPC call, so that the client of the gateway sees the first cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import grpc

from forage.errors import Code, ForageError
from forage.services import Service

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
# The message travels in a header, where 8 KB is the limit and one character can take 12 bytes.
_MESSAGE_CHARACTERS = 600


def abort(context: grpc.ServicerContext, error: ForageError) -> NoReturn:
    context.set_trailing_metadata(((_CODE_HEADER, error.code.slug),))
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
        late = error.code() is grpc.StatusCode.DEADLINE_EXCEEDED
        cause = "did not answer in time" if late else "cannot be reached"
        raise ForageError(Code.UNAVAILABLE, f"The {service} service {cause}. Try again shortly.") from error
