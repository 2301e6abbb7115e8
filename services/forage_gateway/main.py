"""Starts the gateway."""

import uvicorn

from forage.metrics import CallMetrics
from forage.services import Service
from forage.settings import Settings
from forage_gateway.app import create_app
from forage_gateway.backends import Backends
from forage_gateway.launcher import Launcher


def run(settings: Settings) -> None:
    Launcher(settings).start()
    uvicorn.run(
        create_app(Backends(settings), CallMetrics(Service.GATEWAY)),
        host=settings.host,
        port=settings.port,
        lifespan="off",
        ws="none",
        log_config=None,
        # Paths hold ids, and picture links their signatures.
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=5,
    )
