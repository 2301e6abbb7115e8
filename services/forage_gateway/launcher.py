"""Runs the trainer as a child process for each job in the queue, one at a time across all gateways."""

import logging
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress

from redis.exceptions import RedisError
from redis.lock import Lock

from forage.catalog import Catalog
from forage.errors import Code, ForageError
from forage.redis_client import connect
from forage.settings import Settings
from forage.trained.jobs import Job, Jobs, workshops

log = logging.getLogger(__name__)

# -P keeps the working folder's own modules out of the child.
_TRAINER = (sys.executable, "-P", "-m", "forage_trainer")
# Or glibc hands each step's tensors back to the kernel, and fetching them again costs more than the step.
_KEEPING_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}
_ROUND_SECONDS = 0.5
_MOST_CRASHES = 3


class Launcher:
    def __init__(self, settings: Settings) -> None:
        redis = connect(settings.redis_url)
        self._jobs, self._catalog = Jobs(redis), Catalog(redis)
        self._workshops = workshops(settings.data)

    def start(self) -> None:
        """It needs no orderly end: a job that is cut short stays in the queue, with its checkpoint."""
        threading.Thread(target=self._watch, name="launcher", daemon=True).start()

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
                self._run(waiting[0], lease)
            finally:
                lease.release()
        self._sweep()

    def _wanted(self) -> list[Job]:
        """The waiting jobs, once those of deleted indexes are canceled."""
        for job in self._jobs.waiting():
            if not (index := self._catalog.find(job.index)) or index.uid != job.uid:
                self._jobs.cancel(job)
        return self._jobs.waiting()

    def _run(self, job: Job, lease: Lock) -> None:
        command, environment = [*_TRAINER, job.task_id], os.environ | _KEEPING_MEMORY
        # The child ends when its input closes, which happens however this process ends.
        with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE) as child:
            try:
                while child.poll() is None and job in self._wanted():
                    lease.reacquire()
                    with suppress(subprocess.TimeoutExpired):
                        child.wait(_ROUND_SECONDS)
            finally:
                child.kill()
        if self._jobs.count_crash(job) >= _MOST_CRASHES:
            cause = (
                f"The trainer died {_MOST_CRASHES} times, at last with status {child.returncode}. "
                "The server's log may have the cause; -9 usually means too little memory."
            )
            self._jobs.fail(job, ForageError(Code.INTERNAL, cause))

    def _sweep(self) -> None:
        """Erase what was prepared from deleted indexes, and the checkpoints of jobs that have ended."""
        if folders := list(self._workshops.glob("*")):
            needed = {index.uid for index in self._catalog.all()}
            needed |= {job.task_id for job in self._jobs.waiting()}
            for folder in folders:
                if folder.name not in needed:
                    shutil.rmtree(folder, ignore_errors=True)
