"""`runtime.json` in the data folder: where a running server listens, and what its processes are."""

import os
from pathlib import Path

from pydantic import BaseModel, ValidationError

FILE_NAME = "runtime.json"
# Inside the data folder; it is the data folder of `forage demo`.
DEMO_FOLDER = "demo"


class Runtime(BaseModel):
    pid: int
    url: str
    ready: bool = False
    # By the name of the service, "redis" or "session-redis". One that waits for its restart is missing.
    pids: dict[str, int] = {}
    ports: dict[str, int]
    metrics_ports: dict[str, int]
    # Of the private servers only: other URLs may hold passwords.
    redis_urls: dict[str, str]

    def save(self, data: Path) -> None:
        draft = data / f"{FILE_NAME}.new"
        draft.write_text(self.model_dump_json(indent=2), "utf-8")
        draft.replace(data / FILE_NAME)


def read_runtime(data: Path) -> Runtime | None:
    """The server that runs on this data folder, if one does."""
    try:
        runtime = Runtime.model_validate_json((data / FILE_NAME).read_bytes())
        os.kill(runtime.pid, 0)  # a power cut leaves the file behind
    except (OSError, ValidationError):
        return None
    return runtime
