"""`python -m forage_trainer TASK_ID`: do one job of the queue."""

import argparse
import logging
import os
import sys
import threading
import time

from forage.errors import Code, ForageError
from forage.logs import configure_logs, request_id
from forage.redis_client import durable_redis
from forage.settings import Settings
from forage.trained.jobs import Job, Jobs
from forage_trainer.pipeline import train
from forage_trainer.workshop import Workshop

log = logging.getLogger(__name__)

# Searches get the cores first.
_NICENESS = 15
# After a restart, the services may come up later than the trainer.
_TRIES, _PAUSE_SECONDS = 10, 3


def main() -> None:
    parser = argparse.ArgumentParser("forage_trainer")
    parser.add_argument("task_id")
    parser.add_argument("--end-with-input", action="store_true", help="stop when standard input closes")
    options = parser.parse_args()
    os.nice(max(_NICENESS - os.nice(0), 0))
    if options.end_with_input:
        threading.Thread(target=_end_with_input, daemon=True).start()
    settings = Settings()
    configure_logs(settings, "trainer")
    request_id.set(options.task_id)
    sys.excepthook = lambda _, error, __: log.error("The trainer crashed", exc_info=error)
    redis = durable_redis(settings)
    jobs = Jobs(redis)
    if job := jobs.find(options.task_id):
        _settle(job, jobs, Workshop(settings, redis, job))


def _end_with_input() -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    os._exit(1)


def _settle(job: Job, jobs: Jobs, workshop: Workshop) -> None:
    """End the job's task. Any other failure is a crash, after which the job is started again."""
    for tries_left in reversed(range(_TRIES)):
        try:
            jobs.succeed(job, train(workshop))
            return
        except ForageError as error:
            if error.code is not Code.UNAVAILABLE or not tries_left:
                jobs.fail(job, error)
                return
            log.warning("Training waits: %s", error)
            time.sleep(_PAUSE_SECONDS)


if __name__ == "__main__":
    main()
