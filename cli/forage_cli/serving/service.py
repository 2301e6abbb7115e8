"""`forage run`: one service in this process."""

import gc
import importlib
import sys

from forage.logs import configure_logs
from forage.metrics import serve_metrics
from forage.services import Service
from forage.settings import Settings
from forage.stored import check_folder
from forage_cli.serving.ports import require_free_ports


def run_service(settings: Settings, service: Service) -> None:
    configure_logs(settings, service)
    check_folder(settings.data)
    require_free_ports(settings, service)
    serve_metrics(settings, service)
    main = importlib.import_module(f"forage_{service}.main")
    # Or each full collection would stop every call while it walks all that was imported.
    gc.freeze()
    # A call asks for the GIL a dozen times, and by default a thread in the background keeps it for 5 ms.
    sys.setswitchinterval(0.0005)
    main.run(settings)
