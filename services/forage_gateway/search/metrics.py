"""What searches count: the time of each stage, and how well they went."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from typing import Literal

from prometheus_client import Counter, Histogram

from forage.errors import Code, ForageError
from forage.metrics import COUNTS, SECONDS
from forage.services import Service

log = logging.getLogger(__name__)

Stage = Literal["session", "spelling", "turn", "encode", "retrieve", "reader", "rerank", "save", "patches"]
# A search that begins a need, changes it, or has none; or another page of one.
Kind = Literal["first", "refinement", "browse", "page"]

_STAGE_SECONDS = Histogram(
    "forage_stage_seconds", "Time of a stage of a search", ["stage"], buckets=SECONDS, registry=COUNTS
)
_STAGE_FAILURES = Counter(
    "forage_stage_failures", "Stages that failed by no fault of the request", ["stage"], registry=COUNTS
)
_SEARCHES = Counter("forage_searches", "Searches answered", ["kind", "found"], registry=COUNTS)
_DEGRADED = Counter("forage_degraded_answers", "Answers that lacked a service", ["lacking"], registry=COUNTS)

# `rate` cannot see the step with which a series begins, so the rare ones begin at 0.
for _service in (Service.ENCODER, Service.COMPLETION, Service.RERANK, Service.PATCHES):
    _DEGRADED.labels(_service)
for _labels in product(("first", "refinement"), ("hits", "nothing")):
    _SEARCHES.labels(*_labels)


@contextmanager
def stage(name: Stage) -> Iterator[None]:
    """As the gateway sees it: with the network, and also when the service never answers."""
    started, failures = time.perf_counter(), _STAGE_FAILURES.labels(name)
    try:
        yield
    except Exception as error:
        code = error.code if isinstance(error, ForageError) else Code.INTERNAL
        failures.inc(code.type == "system")
        raise
    finally:
        _STAGE_SECONDS.labels(name).observe(time.perf_counter() - started)


def count_search(kind: Kind, total: int, degraded: Sequence[str]) -> None:
    _SEARCHES.labels(kind, "hits" if total else "nothing").inc()
    for service in degraded:
        _DEGRADED.labels(service).inc()
        log.info("Answered without the %s service", service)
