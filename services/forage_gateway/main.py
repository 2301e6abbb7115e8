"""Starts the gateway, in this process or in workers that share its port."""

import gc
import logging
import multiprocessing
import os
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import uvicorn
from prometheus_client import REGISTRY
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp

from forage.logs import configure_logs
from forage.metrics import COUNTS, CallMetrics
from forage.services import Service
from forage.settings import Settings
from forage_gateway.app import create_app
from forage_gateway.backends import Backends
from forage_gateway.gauges import Gauges
from forage_gateway.launcher import Launcher

log = logging.getLogger(__name__)


def run(settings: Settings) -> None:
    backends = Backends(settings)
    Launcher(settings).start()
    Gauges(backends).start()
    if settings.gateway_workers == 1:
        _serve(settings, partial(create_app, backends, CallMetrics(Service.GATEWAY)))
    else:
        with _summing_workers():
            _serve(settings, f"{__name__}:worker")


def worker() -> ASGIApp:
    gc.freeze()  # as `forage run` did in the parent
    settings = Settings()
    configure_logs(settings, Service.GATEWAY)
    log.info("Worker %d is starting", os.getpid())
    threading.Thread(target=_end_with_parent, daemon=True).start()
    return create_app(Backends(settings), CallMetrics(Service.GATEWAY))


def _serve(settings: Settings, make_app: Callable[[], ASGIApp] | str) -> None:
    uvicorn.run(
        make_app,
        factory=True,
        workers=settings.gateway_workers,
        host=settings.host,
        port=settings.port,
        lifespan="off",
        ws="none",
        log_config=None,
        # Paths hold ids, and picture links their signatures. The observer logs each call by its name.
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_lame_duck=settings.drain_seconds,
        timeout_graceful_shutdown=settings.grace_seconds,
        # Parsing a large body holds the GIL, and must not pass for a hang. A worker that dies as it is
        # checked is replaced only after this long.
        timeout_worker_healthcheck=30,
    )


@contextmanager
def _summing_workers() -> Iterator[None]:
    """Workers count in files of their own, which outlive them. So the sum never falls."""
    with tempfile.TemporaryDirectory(prefix="forage-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        REGISTRY.unregister(COUNTS)
        MultiProcessCollector(REGISTRY, folder)  # type: ignore[no-untyped-call]
        yield


def _end_with_parent() -> None:
    """Or a killed gateway's workers would keep the port from its successor."""
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)
