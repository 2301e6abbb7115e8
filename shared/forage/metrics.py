"""Prometheus metrics that every service has."""

from prometheus_client import Counter, Histogram

from forage.services import Service

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class CallMetrics:
    """Rate, errors and latency of a service's calls. A process makes one."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._calls = Counter("forage_calls", "Calls answered", ["service", "call", "outcome"])
        self._seconds = Histogram(
            "forage_call_seconds", "Time to answer a call", ["service", "call"], buckets=_BUCKETS
        )

    def record(self, call: str, outcome: str, seconds: float) -> None:
        self._calls.labels(self._service, call, outcome).inc()
        self._seconds.labels(self._service, call).observe(seconds)
