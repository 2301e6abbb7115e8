"""The three ways to reach a server. Each method makes a call ready, so that only the call itself is timed."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import orjson

from forage.redis_client import connect
from forage.services import Service
from forage.sessions import Query, Sessions
from tests.api import ok
from tests.stack import Stack, environment

Call = Callable[[], Any]

_POLL_SECONDS = 0.01
# `forage`, which leaves its status behind. The peak that `wait4` gives would include this process's.
_COMMAND = """
import atexit, pathlib, sys
status = pathlib.Path(sys.argv.pop(1))
atexit.register(lambda: status.write_text(pathlib.Path("/proc/self/status").read_text()))
import forage_cli.__main__
"""


class Via(StrEnum):
    REST = "REST"
    GRPC = "gRPC"
    COMMAND = "command"


@dataclass(frozen=True)
class Case:
    title: str
    usual: int
    unit: str
    vias: tuple[Via, ...]
    # From the workload, an interface and a size.
    prepare: Callable[[Any, Via, int], Call]


class Cases(list[Case]):
    def add(self, usual: int, unit: str, *vias: Via) -> Callable[[Any], Any]:
        """Decorates a case's `prepare`, whose docstring is its title."""

        def register(prepare: Any) -> Any:
            self.append(Case(prepare.__doc__, usual, unit, vias or tuple(Via), prepare))
            return prepare

        return register


class Interfaces:
    def __init__(self, stack: Stack, scratch: Path) -> None:
        self.stack, self.scratch = stack, scratch
        self.command_status = scratch / "status"
        runtime = stack.runtime
        self._sessions = Sessions(connect(runtime.redis_urls["session-redis"]), seconds=1)
        self._stubs = {s: _stub(s, stack) for s in Service if s is not Service.GATEWAY}

    def rest(self, path: str, body: Any = None, method: str = "POST") -> Call:
        """A call that is answered with a task ends when the task does."""
        content = None if body is None else orjson.dumps(body)

        def call() -> Any:
            answer = self.stack.client.request(
                method, path, content=content, headers={"Content-Type": "application/json"}
            )
            assert answer.is_success, answer.text
            if answer.status_code == 202:
                return self._finished(answer.json()["task_id"])
            if answer.headers["Content-Type"] != "application/json":
                return answer.content
            found = orjson.loads(answer.content)
            assert not found.get("degraded") and not found.get("failed"), found
            return found

        return call

    def grpc(self, service: Service, method: str, request: Any) -> Call:
        return partial(getattr(self._stubs[service], method), request, timeout=120)

    def command(self, *arguments: Any) -> Call:
        words = [sys.executable, "-c", _COMMAND, self.command_status, *arguments, "--data", self.stack.data]

        def call() -> None:
            ended = subprocess.run(list(map(str, words)), env=environment(), capture_output=True, text=True)
            assert not ended.returncode, ended.stderr

        return call

    def file(self, name: str, content: bytes | list[Any]) -> Path:
        """A list is written as JSON Lines."""
        path = self.scratch / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"\n".join(map(orjson.dumps, content)) if isinstance(content, list) else content)
        return path

    def saved(self, answer: Any) -> Query:
        """What the gateway asked of the services for this answer."""
        return self._sessions.find_query(answer["query_id"])

    def _finished(self, task_id: str) -> Any:
        while (task := ok(self.stack.client.get(f"/tasks/{task_id}")))["status"] in (
            "enqueued",
            "processing",
        ):
            time.sleep(_POLL_SECONDS)
        assert (task["status"], task["failed"]) == ("succeeded", []), task
        return task


def _stub(service: Service, stack: Stack) -> Any:
    stub = getattr(import_module(f"forage.v1.{service}_pb2_grpc"), f"{service.title()}ServiceStub")
    return stub(stack.channel(service))
