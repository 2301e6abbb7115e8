"""`forage run`: one service in this process."""

import importlib
import logging

from prometheus_client import start_http_server

from forage.services import Service
from forage.settings import Settings
from forage_cli.serving.ports import require_free_ports


def run_service(settings: Settings, service: Service) -> None:
    logging.basicConfig(level=settings.log_level, format=f"%(asctime)s %(levelname)s {service}: %(message)s")
    for chatty in ("httpx", "httpx2"):  # they log every URL, signed ones too
        logging.getLogger(chatty).setLevel(logging.WARNING)
    require_free_ports(settings, service)
    start_http_server(settings.metrics_port_of(service), settings.service_host)
    importlib.import_module(f"forage_{service}.main").run(settings)
