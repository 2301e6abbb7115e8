"""Starts the real `forage serve` for tests.

with Stack(tmp_path, {"FORAGE_QUEUE_BYTES": "1000"}) as stack:
    stack.client.post("/indexes/goods/search", json={"q": "kettle"})
    stack.crash("retrieval")
"""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from forage.rpc.channels import channel
from forage.settings import Settings
from forage_cli.runtime import read_runtime

FORAGE = [sys.executable, "-m", "forage_cli"]
# The first start on a machine downloads and builds the models.
START_SECONDS = 900
# The developer's other settings must not aim a test at a real server.
INHERITED = {"FORAGE_MODEL_CACHE", "FORAGE_THREADS"}


def environment(extra=None):
    kept = {name: value for name, value in os.environ.items() if not name.startswith("FORAGE_")}
    kept |= {name: os.environ[name] for name in INHERITED & os.environ.keys()}
    return kept | {name: str(value) for name, value in (extra or {}).items()}


def forage(*arguments, env=None, input=None):
    """Run a command to its end."""
    command = [*FORAGE, *map(str, arguments)]
    return subprocess.run(
        command, env=environment(env), input=input, capture_output=True, encoding="utf-8", timeout=300
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=60):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still not so after {seconds} s"
        time.sleep(0.05)
    return value


class Stack:
    """Processes are named as in `Service`, and "redis" and "session-redis"."""

    def __init__(self, data, env=None, command=("serve",)):
        self.data = Path(data)
        self.env = dict(env or {})
        self.command = command
        self.process = None
        # Sends the admin key. It follows the stack across `stop` and `start`, which may change the port.
        self.client = httpx.Client(timeout=120, trust_env=False)
        self._log = self.data / "serve.log"

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        self.client.close()

    def start(self):
        self.data.mkdir(parents=True, exist_ok=True)
        command = [*FORAGE, *map(str, self.command), "--data", str(self.data), "--port", "0"]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(command, env=environment(self.env), stdout=log, stderr=log)
        try:
            eventually(self._has_started, START_SECONDS)
        except BaseException:
            self.stop()
            raise
        self.url = self.runtime.url
        self.key = self.env.get("FORAGE_ADMIN_KEY") or (self._home / "admin.key").read_text().strip()
        self.client.base_url = self.url
        self.client.headers["Authorization"] = f"Bearer {self.key}"
        return self

    def stop(self, how=signal.SIGTERM):
        """Give the exit status. With SIGKILL every process dies at once, as in a crash of the machine."""
        self.process.send_signal(how)
        status = self.process.wait(120)
        eventually(lambda: not (self._home / "runtime.json").exists())
        return status

    @property
    def runtime(self):
        return read_runtime(self._home)

    @property
    def log(self):
        """What every process has printed since the last start."""
        return self._log.read_text("utf-8", "replace")

    def pid(self, name):
        return eventually(lambda: self.runtime.pids.get(name))

    def channel(self, service):
        address = f"127.0.0.1:{self.runtime.ports[service]}"
        return channel(Settings(**{f"{service}_address": address}), service)

    def metrics_port(self, service):
        return self.runtime.metrics_ports[service]

    def metrics(self, service):
        return httpx.get(f"http://127.0.0.1:{self.metrics_port(service)}/metrics", trust_env=False).text

    def crash(self, name):
        """Kill a process, and wait until its successor has started and the stack is ready."""
        old = self.pid(name)
        os.kill(old, signal.SIGKILL)
        eventually(lambda: self.pid(name) != old)
        eventually(self.is_ready)

    @contextmanager
    def frozen(self, name):
        """Within the block the process neither answers nor dies."""
        pid = self.pid(name)
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(pid, signal.SIGCONT)

    def is_ready(self):
        try:
            return self.client.get("/readyz?searches=true").is_success
        except httpx.TransportError:
            return False

    def forage(self, *arguments, input=None):
        """Run a client command against this stack."""
        return forage(*arguments, "--data", self.data, env=self.env, input=input)

    @property
    def _home(self):
        return self.data / "demo" if self.command[0] == "demo" else self.data

    def _has_started(self):
        assert self.process.poll() is None, f"forage ended with status {self.process.returncode}:\n{self.log}"
        runtime = self.runtime
        return runtime is not None and runtime.pid == self.process.pid and runtime.ready
