"""Runs a servicer with health, reflection, metrics, Forage's errors and a graceful stop."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import grpc
from google.protobuf.descriptor import FileDescriptor
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from redis.exceptions import RedisError

from forage.errors import Code, ForageError
from forage.logs import REQUEST_ID_HEADER, following
from forage.metrics import CallMetrics
from forage.redis_client import unavailable
from forage.rpc.channels import MESSAGE_LIMITS, PING_MS
from forage.rpc.security import TokenCheck, require_token_off_loopback, server_credentials
from forage.rpc.sizes import sendable
from forage.rpc.status import abort
from forage.services import Service
from forage.settings import Settings

log = logging.getLogger(__name__)

_WORKERS = 16
# The name whose health stays SERVING while the replica drains.
_LIVENESS = "liveness"
# Without this a second server would share a used port, silently.
_OWN_PORT = ("grpc.so_reuseport", 0)


def serve(
    service: Service, settings: Settings, proto: FileDescriptor, register: Callable[[grpc.Server], None]
) -> None:
    """Serve what `register` adds, which `proto` describes, until SIGTERM or SIGINT."""
    require_token_off_loopback(settings)
    server = grpc.server(
        ThreadPoolExecutor(_WORKERS),
        interceptors=[TokenCheck(settings), _Guard(CallMetrics(service))],
        options=[
            *MESSAGE_LIMITS,
            _OWN_PORT,
            # Callers look a name up again only when a connection ends. Calls in flight run on.
            ("grpc.max_connection_age_ms", int(1000 * settings.connection_seconds)),
            ("grpc.http2.min_ping_interval_without_data_ms", PING_MS // 2),
        ],
        maximum_concurrent_rpcs=settings.max_calls,
    )
    register(server)
    names = [described.full_name for described in proto.services_by_name.values()]
    healthy = health.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(healthy, server)
    reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    for name in (*names, _LIVENESS):
        healthy.set(name, health_pb2.HealthCheckResponse.SERVING)

    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    address = _listening_at(settings, int(settings.address(service).rpartition(":")[2]))
    if credentials := server_credentials(settings):
        server.add_secure_port(address, credentials)
    else:
        server.add_insecure_port(address)
    server.start()
    with _probes(settings, healthy):
        # A signal that lands on another thread does not wake this one, which alone runs its handler.
        while not stopping.wait(0.2):
            pass
        for name in (*names, health.OVERALL_HEALTH):
            healthy.set(name, health_pb2.HealthCheckResponse.NOT_SERVING)
        time.sleep(settings.drain_seconds)
        server.stop(settings.grace_seconds).wait()


@contextmanager
def _probes(settings: Settings, healthy: health.HealthServicer) -> Iterator[None]:
    """Kubernetes' probes send no token and speak no TLS, and must not wait behind a full queue."""
    if not settings.probe_port:
        yield
        return
    server = grpc.server(ThreadPoolExecutor(2), options=[_OWN_PORT])
    health_pb2_grpc.add_HealthServicer_to_server(healthy, server)
    server.add_insecure_port(_listening_at(settings, settings.probe_port))
    server.start()
    yield
    server.stop(None).wait()


def _listening_at(settings: Settings, port: int) -> str:
    host = settings.service_host
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class _Guard(grpc.ServerInterceptor):
    """Counts and times each of Forage's own calls, and turns its exception into a status."""

    def __init__(self, metrics: CallMetrics) -> None:
        self._metrics = metrics

    def intercept_service(self, continuation: Any, handler_call_details: Any) -> Any:
        handler = continuation(handler_call_details)
        if handler is None or not handler_call_details.method.startswith("/forage."):
            return handler
        call = handler_call_details.method.rpartition("/")[2]
        request_id = dict(handler_call_details.invocation_metadata).get(REQUEST_ID_HEADER)
        # Here and not in gRPC, because measuring a message costs as much as serialising it.
        serialise = handler.response_serializer

        def unary(request: Any, context: grpc.ServicerContext) -> Any:
            with following(request_id), self._guarding(call, context):
                return sendable(serialise(handler.unary_unary(request, context)))

        def streaming(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            with following(request_id), self._guarding(call, context):
                yield from map(sendable, map(serialise, handler.unary_stream(request, context)))

        if handler.response_streaming:
            return handler._replace(unary_stream=streaming, response_serializer=None)
        return handler._replace(unary_unary=unary, response_serializer=None)

    @contextmanager
    def _guarding(self, call: str, context: grpc.ServicerContext) -> Iterator[None]:
        started, failure = time.perf_counter(), None
        try:
            yield
        except ForageError as error:
            failure = error
        except RedisError as error:
            log.warning("Redis failed: %s", error)
            failure = unavailable()
        except Exception:
            log.exception("%s failed", call)
            failure = ForageError(Code.INTERNAL, f"{call} failed; the server's log has the cause.")
        self._metrics.record(call, failure.code.slug if failure else "ok", time.perf_counter() - started)
        if failure:
            abort(context, failure)
