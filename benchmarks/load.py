"""Sends prepared requests over HTTP and times them. The client shares the cores, so it is the lightest."""

import http.client
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import orjson


@dataclass(frozen=True)
class Request:
    url: str
    # JSON to post, or None to get.
    body: Any = None
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Timed:
    milliseconds: list[float]
    answers: list[Any]
    seconds: float

    def __add__(self, later: "Timed") -> "Timed":
        return Timed(
            self.milliseconds + later.milliseconds, self.answers + later.answers, self.seconds + later.seconds
        )

    @property
    def p50(self) -> float:
        return float(np.percentile(self.milliseconds, 50))

    @property
    def p99(self) -> float:
        return float(np.percentile(self.milliseconds, 99))

    @property
    def per_second(self) -> float:
        return len(self.milliseconds) / self.seconds


def send(requests: Iterable[Request], clients: int = 1) -> Timed:
    """To one server. Each client keeps its connection, and sends the next request when it has an answer."""
    waiting, started = iter(requests), time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        done = [one for taken in pool.map(list, (_client(waiting) for _ in range(clients))) for one in taken]
    seconds = time.perf_counter() - started
    return Timed([ms for ms, _ in done], [orjson.loads(answer) for _, answer in done], seconds)


def in_turns(
    requests: Mapping[str, Sequence[Request]], clients: int = 1, rounds: int = 4
) -> dict[str, Timed]:
    """A part of each list at a time, so that a slow minute of the machine falls on all alike."""
    timed = dict.fromkeys(requests, Timed([], [], 0))
    for number in range(rounds):
        for name, listed in requests.items():
            start, end = (len(listed) * edge // rounds for edge in (number, number + 1))
            timed[name] += send(listed[start:end], clients)
    return timed


def _client(waiting: Iterator[Request]) -> Iterator[tuple[float, bytes]]:
    if not (request := next(waiting, None)):
        return
    with closing(http.client.HTTPConnection(urlsplit(request.url).netloc, timeout=600)) as connection:
        while request:
            method, body = ("GET", None) if request.body is None else ("POST", orjson.dumps(request.body))
            path = urlsplit(request.url)._replace(scheme="", netloc="").geturl()
            started = time.perf_counter()
            connection.request(method, path, body, {"Content-Type": "application/json", **request.headers})
            response = connection.getresponse()
            answer = response.read()
            assert response.status == 200, answer
            yield 1000 * (time.perf_counter() - started), answer
            request = next(waiting, None)
