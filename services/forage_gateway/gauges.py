"""The state of what all replicas share. Every gateway reports it, so queries take the `max`."""

import logging
import threading
import time
from typing import Any

from prometheus_client import Gauge
from redis.exceptions import RedisError

from forage.errors import ForageError
from forage.queries.imported import ImportedQueries
from forage.trained.jobs import Jobs
from forage_gateway.backends import Backends

log = logging.getLogger(__name__)

_ROUND_SECONDS = 2


class Gauges:
    """Read in the background, so that a Redis that hangs does not cost a scrape the other metrics."""

    def __init__(self, backends: Backends) -> None:
        self._using = backends
        self._redis_up = Gauge("forage_redis_up", "Whether a Redis answers", ["store"])
        self._queue_bytes = Gauge("forage_queue_bytes", "Writes that wait")
        self._waiting = Gauge("forage_waiting_jobs", "Jobs that wait or are under way", ["kind"])
        self._indexes = Gauge("forage_indexes", "Indexes")
        self._documents = Gauge("forage_documents", "Documents in all indexes")
        Gauge("forage_queue_capacity_bytes", "`FORAGE_QUEUE_BYTES`").set(backends.settings.queue_bytes)

    def start(self) -> None:
        threading.Thread(target=self._keep_reading, name="gauges", daemon=True).start()

    def _keep_reading(self) -> None:
        while True:
            started = time.thread_time()
            self._check("durable", self._using.redis)
            self._check("sessions", self._using.session_redis)
            try:
                self._read()
            except (RedisError, ForageError) as error:
                log.debug("The gauges keep their last values: %s", error)
            # With thousands of indexes, rounds grow rarer.
            time.sleep(max(_ROUND_SECONDS, 200 * (time.thread_time() - started)))

    def _check(self, store: str, redis: Any) -> None:
        try:
            redis.ping()
        except RedisError:
            self._redis_up.labels(store).set(0)
        else:
            self._redis_up.labels(store).set(1)

    def _read(self) -> None:
        using, indexes = self._using, self._using.catalog.all()
        self._indexes.set(len(indexes))
        self._documents.set(sum(index.contents.documents for index in indexes))
        self._queue_bytes.set(sum(using.queue.backlog().values()))
        self._waiting.labels("training").set(len(Jobs(using.redis).waiting()))
        self._waiting.labels("query_import").set(len(ImportedQueries(using.redis).waiting()))
