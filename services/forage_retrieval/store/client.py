"""The connection to a Qdrant server, and what its failures mean."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from qdrant_client import QdrantClient
from qdrant_client.common.client_exceptions import ResourceExhaustedResponse

from forage.errors import Code, ForageError
from forage.rpc.channels import balancing
from forage.settings import Settings

log = logging.getLogger(__name__)

# Creating a collection or a payload index waits for every node.
_SECONDS = 60
_READS = {
    "qdrant.Points": ("Count", "Facet", "Get", "Query", "Scroll"),
    "qdrant.Collections": ("CollectionExists", "Get"),
}


def connect(settings: Settings) -> QdrantClient:
    """Over gRPC, where a request has no limit of size. Over REST it ends at 32 MB."""
    options: dict[str, Any] = dict(balancing((s, call) for s, calls in _READS.items() for call in calls))
    if settings.qdrant_tls_ca:
        options["root_certificates"] = settings.qdrant_tls_ca.read_bytes()
    return QdrantClient(
        url=settings.qdrant_url,
        grpc_port=settings.qdrant_grpc_port,
        prefer_grpc=True,
        api_key=settings.qdrant_api_key.get_secret_value() if settings.qdrant_api_key else None,
        timeout=_SECONDS,
        grpc_options=options,
        pool_size=1,
        # It would be the only use of the REST port.
        check_compatibility=False,
        # Or the client would search every request for texts to embed itself. Forage sends none.
        cloud_inference=True,
    )


@contextmanager
def reaching() -> Iterator[None]:
    """A wrong request stays a fault. After any other failure a search is answered 503, and a write waits."""
    try:
        yield
    except (grpc.RpcError, ResourceExhaustedResponse) as error:
        status = error.code() if isinstance(error, grpc.RpcError) else grpc.StatusCode.RESOURCE_EXHAUSTED
        if status is grpc.StatusCode.INVALID_ARGUMENT:
            raise
        log.warning("Qdrant answered %s: %s", status.name, error)
        raise unavailable() from error


def unavailable() -> ForageError:
    return ForageError(Code.UNAVAILABLE, "Qdrant cannot be reached, or refuses. Try again shortly.")
