"""The Prometheus metrics that several services have, and the port on which a process serves its own.

Every label takes its values from the code, and never from a request: not even an index's name is one.
"""

import logging
from importlib.metadata import version

from prometheus_client import (
    REGISTRY,
    CollectorRegistry,
    Counter,
    Histogram,
    Info,
    disable_created_metrics,
    start_http_server,
)

from forage.services import Service
from forage.settings import Settings

log = logging.getLogger(__name__)

# What the work of requests counts. It is kept apart so that a gateway can serve its workers' sum instead.
COUNTS = CollectorRegistry(auto_describe=True)
SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
UNANSWERED = Counter(
    "forage_unanswered_calls",
    "Calls that a service refused or never answered",
    ["callee", "cause"],
    registry=COUNTS,
)

_PROBES = ("livez", "readyz")
_CALLS = Counter("forage_calls", "Calls answered", ["service", "call", "outcome"], registry=COUNTS)
_CALL_SECONDS = Histogram(
    "forage_call_seconds", "Time to answer a call", ["service", "call"], buckets=SECONDS, registry=COUNTS
)
_LOOKUPS = Counter("forage_cache_lookups", "Things sought in a cache", ["cache"], registry=COUNTS)
_MISSES = Counter("forage_cache_misses", "Things that a cache lacked", ["cache"], registry=COUNTS)


def serve_metrics(settings: Settings, service: Service) -> None:
    disable_created_metrics()  # type: ignore[no-untyped-call]
    Info("forage", "A running process").info({"service": service, "version": version("forage-search")})
    REGISTRY.register(COUNTS)
    start_http_server(settings.metrics_port_of(service), settings.metrics_host or settings.service_host)


class CallMetrics:
    """Rate, errors and latency of a service's calls, and a line in the log for each."""

    def __init__(self, service: Service) -> None:
        self._service = service

    def record(self, call: str, outcome: str, seconds: float) -> None:
        _CALLS.labels(self._service, call, outcome).inc()
        _CALL_SECONDS.labels(self._service, call).observe(seconds)
        fields = {"call": call, "outcome": outcome, "ms": round(seconds * 1000, 1)}
        level = logging.DEBUG if call in _PROBES else logging.INFO
        log.log(level, "%s: %s in %.1f ms", *fields.values(), extra={"fields": fields})


class CacheMetrics:
    def __init__(self, cache: str) -> None:
        self.lookups, self.misses = _LOOKUPS.labels(cache), _MISSES.labels(cache)
