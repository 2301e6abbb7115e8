"""The service's work between calls: ending imports, counting live queries, and erasing deleted indexes."""

import logging
import threading
import time
from collections.abc import Callable

from redis import Redis
from redis.exceptions import RedisError

from forage.catalog import Catalog
from forage.queries.versions import read_versions, registered, unregister
from forage_completion.counting import Counter
from forage_completion.holdings import Holdings, Stores

log = logging.getLogger(__name__)

_IMPORT_SECONDS, _COUNT_SECONDS, _SWEEP_SECONDS = 0.2, 1, 5


class Upkeep:
    def __init__(
        self, redis: Redis, catalog: Catalog, stores: Stores, holdings: Holdings, counter: Counter
    ) -> None:
        self._redis, self._catalog, self._stores = redis, catalog, stores
        self._holdings, self._counter = holdings, counter

    def start(self) -> None:
        """It needs no orderly end: whatever is cut short is still waiting in Redis."""
        jobs = (
            (self._end_imports, _IMPORT_SECONDS),
            (self._counter.count, _COUNT_SECONDS),
            (self._sweep, _SWEEP_SECONDS),
        )
        for job in jobs:
            threading.Thread(target=_repeat, args=job, daemon=True).start()

    def _end_imports(self) -> None:
        imported = self._stores.imported
        for waiting in imported.waiting():
            index = self._catalog.find(waiting.index_name)
            if not index or index.uid != waiting.uid:
                imported.finish(waiting, canceled=True)
                continue
            imported.start(waiting)
            if self._holdings.of(index.uid).has_taken_in(index, read_versions(self._redis, index.uid)):
                imported.finish(waiting)

    def _sweep(self) -> None:
        """Also loads the logs ahead of the first keystroke, after a start or another replica's import."""
        # In this order, an index that is created meanwhile is not taken for a deleted one.
        stored = registered(self._redis)
        living = {index.uid: index for index in self._catalog.all()}
        self._holdings.keep_only(set(living))
        for uid in stored - living.keys():
            self._erase(uid)
        for uid in stored & living.keys():
            self._holdings.of(uid).has_taken_in(living[uid], read_versions(self._redis, uid))

    def _erase(self, uid: str) -> None:
        self._stores.imported.clear(uid)
        self._stores.blocked.replace(uid, [])
        self._stores.votes.erase(uid)
        self._stores.banks.erase(uid)
        unregister(self._redis, uid)


def _repeat(job: Callable[[], None], seconds: float) -> None:
    while True:
        try:
            job()
        except RedisError as error:
            log.warning("Redis cannot be reached: %s", error)
            time.sleep(1)
        except Exception:
            log.exception("The completion service's upkeep failed")
            time.sleep(1)
        time.sleep(seconds)
