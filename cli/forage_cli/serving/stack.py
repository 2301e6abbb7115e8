"""`forage serve`: every service as its own process, with the Redis servers that they need."""

import os
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx
from filelock import FileLock, Timeout

from forage.admin_key import ensure_admin_key
from forage.redis_client import connect
from forage.rpc.security import require_token_off_loopback
from forage.services import Service
from forage.settings import Settings
from forage.stored import mark_folder
from forage_cli import runtime
from forage_cli.client import Client
from forage_cli.environment import or_running_demo, variable
from forage_cli.failure import CommandError
from forage_cli.serving.ports import claim_ports, port_of, reachable, require_free_ports
from forage_cli.serving.private_redis import PrivateRedis, make_socket_folder, private_servers
from forage_cli.serving.readiness import redis_obstacle, require_own_redis, stack_obstacle, wait_for
from forage_cli.serving.supervisor import Interrupted, Supervisor
from forage_cli.terminal import say

# -P keeps the working folder's own modules out of the children.
_FORAGE = (sys.executable, "-P", "-m", "forage_cli")
# NumPy's work here is small, and idle BLAS threads spin on the cores that the encoder needs.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# By default glibc gives each thread a heap, and returns a search's buffers only to fetch them for the next.
_MALLOC = {
    "MALLOC_ARENA_MAX": "2",
    "MALLOC_MMAP_THRESHOLD_": str(2**21),
    "MALLOC_TRIM_THRESHOLD_": str(2**23),
}


def serve(settings: Settings, folder: Path | None = None, searches: Sequence[str] = ()) -> None:
    """Run until interrupted. `folder` is indexed once the stack is ready; `searches` are then offered."""
    require_token_off_loopback(settings)
    with _locked(settings.data), claim_ports(settings) as ports:
        mark_folder(settings.data)
        require_own_redis(settings)
        placed = settings.model_copy(update=ports)
        for service in Service:
            require_free_ports(placed, service)
        try:
            ensure_admin_key(settings)
        except ValueError as error:
            raise CommandError(str(error)) from None
        sockets = make_socket_folder(settings.data)
        servers = private_servers(settings, sockets)
        state = _describe(placed, servers)

        def publish(pids: dict[str, int]) -> None:
            state.pids = pids
            with suppress(OSError):  # a full disk is no reason to stop answering searches
                state.save(settings.data)

        chosen = {"data": settings.data, "host": settings.host, **ports}
        if "log_level" not in settings.model_fields_set:
            chosen["log_level"] = "WARNING"  # the services share a terminal with the progress bar
        if "log_format" not in settings.model_fields_set and sys.stderr.isatty():
            chosen["log_format"] = "text"
        environment = _environment(chosen | {server.setting: server.url for server in servers})
        with Supervisor(environment, [sockets, settings.data / runtime.FILE_NAME], publish) as supervisor:
            try:
                publish({})
                _start(supervisor, placed, servers, state.url)
                supervisor.restarting = state.ready = True
                publish(state.pids)
                _greet(settings, state.url)
                # The demo's few files are worth waiting for. A user's folder may take hours.
                if not searches:
                    _invite(settings, state.url)
                if folder:
                    _index(supervisor, settings, folder.absolute(), searches)
                if searches:
                    _invite(settings, state.url)
                supervisor.wait_until(lambda: False)
            except Interrupted:
                say("Stopping.")


def _command_line(settings: Settings, command: str) -> str:
    """What to type in another terminal to aim a command at this stack."""
    default = Settings.model_fields["data"].get_default(call_default_factory=True)
    untold = settings.model_copy(update={"data": default})
    is_found = settings.data == (untold if command == "index" else or_running_demo(untold)).data
    return f"forage {command}" if is_found else f"forage {command} --data {shlex.quote(str(settings.data))}"


@contextmanager
def _locked(data: Path) -> Iterator[None]:
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        held = FileLock(data / "serve.lock").acquire(blocking=False)
    except Timeout:
        other = runtime.read_runtime(data)
        where = f" at {other.url} (process {other.pid})" if other else ""
        raise CommandError(
            f"Forage is already running on {data}{where}. Stop it, or give this one another --data folder."
        ) from None
    with held:
        yield


def _describe(settings: Settings, servers: list[PrivateRedis]) -> runtime.Runtime:
    return runtime.Runtime(
        pid=os.getpid(),
        url=f"http://{reachable(settings.host, settings.port)}",
        ports={service: port_of(settings, service) for service in Service},
        metrics_ports={service: settings.metrics_port_of(service) for service in Service},
        redis_urls={server.name: server.url for server in servers},
    )


def _environment(chosen: Mapping[str, object]) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name != "FORAGE_URL"}
    return (
        _MALLOC
        | inherited
        | _ONE_THREAD
        | {variable(setting): str(value) for setting, value in chosen.items()}
    )


def _start(supervisor: Supervisor, settings: Settings, servers: list[PrivateRedis], url: str) -> None:
    if supervisor.run_job([*_FORAGE, "prepare"]):
        raise CommandError("The models could not be prepared. See the lines above.")
    for server in servers:
        supervisor.keep_running(server.name, server.command, server.log)
    for server in servers:
        wait_for(supervisor, partial(redis_obstacle, partial(connect, server.url)))
    # Callers start after what they call, and so stop before it.
    layers = {Service.ENCODER: 0, Service.RETRIEVAL: 1, Service.GATEWAY: 3}
    for service in sorted(Service, key=lambda service: layers.get(service, 2)):
        supervisor.keep_running(service, [*_FORAGE, "run", service])
    with httpx.Client(base_url=url, trust_env=False) as gateway:
        wait_for(supervisor, partial(stack_obstacle, settings, gateway))


def _greet(settings: Settings, url: str) -> None:
    key = "the value of FORAGE_ADMIN_KEY" if settings.admin_key else f"run {_command_line(settings, 'key')}"
    say(f"Forage is ready at {url}", "bold green")
    say(f"  API reference  {url}/docs")
    say(f"  Admin key      {key}")
    say(f"  Data           {settings.data}")
    say("Ctrl-C stops it.", "dim")


def _invite(settings: Settings, url: str) -> None:
    say(f"The web page: {way_in(settings, url)}", "bold")


def way_in(settings: Settings, url: str) -> str:
    """A link that signs in is for a terminal. In a log, it would let in whoever read it first."""
    if sys.stderr.isatty():
        with suppress(CommandError):
            return Client(url, ensure_admin_key(settings), local=True).sign_in_link()
    return f"run {_command_line(settings, 'link')} for a link that signs in"


def _index(supervisor: Supervisor, settings: Settings, folder: Path, searches: Sequence[str]) -> None:
    if supervisor.run_job([*_FORAGE, "index", str(folder)]):
        again = f"{_command_line(settings, 'index')} {shlex.quote(str(folder))}"
        say(f"Not everything was indexed. Forage keeps running; to try the rest again: {again}", "yellow")
        return
    for search in searches:
        say(f"Try:  {_command_line(settings, 'search')} {search}")
