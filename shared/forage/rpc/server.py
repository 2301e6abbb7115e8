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
from forage.metrics import CallMetrics
from forage.redis_client import unavailable
from forage.rpc.channels import MESSAGE_LIMITS
from forage.rpc.status import abort
from forage.services import Service
from forage.settings import Settings

log = logging.getLogger(__name__)

_WORKERS = 16
_MAX_CALLS = 256
_GRACE_SECONDS = 5


def serve(
    service: Service, settings: Settings, proto: FileDescriptor, register: Callable[[grpc.Server], None]
) -> None:
    """Serve what `register` adds, which `proto` describes, until SIGTERM or SIGINT."""
    server = grpc.server(
        ThreadPoolExecutor(_WORKERS),
        interceptors=[_Guard(CallMetrics(service))],
        # Without this a second server would share a used port, silently.
        options=[*MESSAGE_LIMITS, ("grpc.so_reuseport", 0)],
        maximum_concurrent_rpcs=_MAX_CALLS,
    )
    register(server)
    names = [described.full_name for described in proto.services_by_name.values()]
    healthy = health.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(healthy, server)
    reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    for name in names:
        healthy.set(name, health_pb2.HealthCheckResponse.SERVING)

    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    port = settings.address(service).rpartition(":")[2]
    server.add_insecure_port(f"{settings.service_host}:{port}")
    server.start()
    stopping.wait()
    healthy.enter_graceful_shutdown()
    server.stop(_GRACE_SECONDS).wait()


class _Guard(grpc.ServerInterceptor):
    """Counts and times each of Forage's own calls, and turns its exception into a status."""

    def __init__(self, metrics: CallMetrics) -> None:
        self._metrics = metrics

    def intercept_service(self, continuation: Any, handler_call_details: Any) -> Any:
        handler = continuation(handler_call_details)
        if handler is None or not handler_call_details.method.startswith("/forage."):
            return handler
        call = handler_call_details.method.rpartition("/")[2]

        def unary(request: Any, context: grpc.ServicerContext) -> Any:
            with self._guarding(call, context):
                return handler.unary_unary(request, context)

        def streaming(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            with self._guarding(call, context):
                yield from handler.unary_stream(request, context)

        if handler.response_streaming:
            return handler._replace(unary_stream=streaming)
        return handler._replace(unary_unary=unary)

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
