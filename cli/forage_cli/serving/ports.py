"""Ports for a stack's services, chosen so that several stacks on one machine never clash."""

import errno
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from forage.services import Service
from forage.settings import Settings
from forage_cli.environment import variable
from forage_cli.failure import CommandError

# A stack takes a block: metrics ports, then the services' own, and last a port that it holds as its claim.
# All lie below the range from which the kernel gives out ports for outgoing connections.
_BLOCK = 50
_FURTHER_BLOCKS = range(27750, 32700, _BLOCK)


def reachable(host: str, port: int) -> str:
    """The `host:port` at which this machine reaches what listens on `host`."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def port_of(settings: Settings, service: Service) -> int:
    if service is Service.GATEWAY:
        return settings.port
    address = settings.address(service)
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal():
        raise CommandError(f"{variable(f'{service}_address')} is {address!r}, but should be HOST:PORT.")
    return int(port)


def require_free_ports(settings: Settings, service: Service) -> None:
    if service is Service.GATEWAY:
        host, choice = settings.host, "--port or FORAGE_PORT, and --host or FORAGE_HOST"
    else:
        host, choice = settings.service_host, variable(f"{service}_address")
    _require_free(host, port_of(settings, service), f"The {service}", choice)
    host, port = settings.metrics_host or settings.service_host, settings.metrics_port_of(service)
    _require_free(host, port, f"The {service}'s metrics", variable("metrics_port"))


def is_free(host: str, port: int) -> bool:
    return _obstacle(host, port) is None


@contextmanager
def claim_ports(settings: Settings) -> Iterator[dict[str, str | int]]:
    """Values for the port settings that the user left open. No other stack takes them meanwhile."""
    for base in (Settings.model_fields["metrics_port"].default, *_FURTHER_BLOCKS):
        *block, last = range(base, base + _BLOCK)
        with socket.socket() as claim:
            try:
                claim.bind(("127.0.0.1", last))
            except OSError:
                continue
            if settings.port not in (*block, last) and all(
                is_free(settings.service_host, port) for port in block
            ):
                yield _assign(settings, block)
                return
    raise CommandError(f"No ports are free on {settings.service_host!r}. Check FORAGE_SERVICE_HOST.")


def _assign(settings: Settings, block: list[int]) -> dict[str, str | int]:
    chosen: dict[str, str | int] = {"metrics_port": block[0]}
    for service, port in zip(Service, block[_BLOCK // 2 :], strict=False):
        if service is not Service.GATEWAY:
            chosen[f"{service}_address"] = reachable(settings.service_host, port)
    left_open = {name: value for name, value in chosen.items() if name not in settings.model_fields_set}
    return left_open | {"port": settings.port or block[_BLOCK // 2 + list(Service).index(Service.GATEWAY)]}


def _require_free(host: str, port: int, listener: str, choice: str) -> None:
    if obstacle := _obstacle(host, port):
        raise CommandError(f"{listener} cannot listen on {host}:{port}: {obstacle}. Choose with {choice}.")


def _obstacle(host: str, port: int) -> str | None:
    if not 0 <= port <= 65535:
        return "ports end at 65535"
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server(address, family=family).close()
    except (socket.gaierror, UnicodeError):
        return "the host is unknown"
    except OSError as error:
        return "the port is in use" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0)
    return None
