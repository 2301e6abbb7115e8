"""Has each job in the queue trained, one at a time across all gateways."""

import logging
import threading
import time
from functools import partial

from redis.exceptions import RedisError
from redis.lock import Lock

from forage.catalog import Catalog
from forage.redis_client import durable_redis
from forage.settings import Settings
from forage.trained.jobs import Job, Jobs
from forage_gateway.trainers.child import ChildTrainer
from forage_gateway.trainers.trainer import Trainer

log = logging.getLogger(__name__)

_ROUND_SECONDS = 0.5


class Launcher:
    def __init__(self, settings: Settings) -> None:
        redis = durable_redis(settings)
        self._jobs, self._catalog = Jobs(redis), Catalog(redis)
        self._trainer = self._choose_trainer(settings)

    def start(self) -> None:
        """It needs no orderly end: a job that is cut short stays in the queue, with its checkpoint."""
        threading.Thread(target=self._watch, name="launcher", daemon=True).start()

    def _choose_trainer(self, settings: Settings) -> Trainer:
        if not settings.trainer_job:
            return ChildTrainer(settings.data, self._jobs, self._catalog)
        from forage_gateway.trainers.cluster import ClusterTrainer  # it needs the `kubernetes` extra

        return ClusterTrainer(settings.trainer_job, self._jobs)

    def _watch(self) -> None:
        while True:
            try:
                self._round()
            except RedisError as error:
                log.debug("Training waits for Redis: %s", error)
            except Exception:
                log.exception("The trainer could not be run")
            time.sleep(_ROUND_SECONDS)

    def _round(self) -> None:
        if (waiting := self._wanted()) and (lease := self._jobs.lease()).acquire(blocking=False):
            try:
                self._trainer.run(waiting[0], partial(self._is_wanted, waiting[0], lease))
            finally:
                lease.release()
        self._trainer.sweep()

    def _wanted(self) -> list[Job]:
        """The waiting jobs, once those of deleted and rebuilt indexes are canceled."""
        for job in self._jobs.waiting():
            if not (index := self._catalog.find(job.index)) or not job.is_for(index):
                self._jobs.cancel(job)
        return self._jobs.waiting()

    def _is_wanted(self, job: Job, lease: Lock) -> bool:
        lease.reacquire()
        return job in self._wanted()
