"""Trains in a child process of the gateway."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from forage.catalog import Catalog
from forage.errors import Code, ForageError
from forage.trained.jobs import Job, Jobs, workshops
from forage_gateway.trainers.trainer import KEEPING_MEMORY

# -P keeps the working folder's own modules out of the child. Its input closes however this process ends.
_COMMAND = (sys.executable, "-P", "-m", "forage_trainer", "--end-with-input")
_WATCH_SECONDS = 0.5
_MOST_CRASHES = 3


class ChildTrainer:
    def __init__(self, data: Path, jobs: Jobs, catalog: Catalog) -> None:
        self._workshops, self._jobs, self._catalog = workshops(data), jobs, catalog

    def run(self, job: Job, is_wanted: Callable[[], bool]) -> None:
        command, environment = [*_COMMAND, job.task_id], os.environ | KEEPING_MEMORY
        with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE) as child:
            try:
                while child.poll() is None and is_wanted():
                    with suppress(subprocess.TimeoutExpired):
                        child.wait(_WATCH_SECONDS)
            finally:
                child.kill()
        if self._jobs.count_crash(job) >= _MOST_CRASHES:
            cause = (
                f"The trainer died {_MOST_CRASHES} times, at last with status {child.returncode}. "
                "The server's log may have the cause; -9 usually means too little memory."
            )
            self._jobs.fail(job, ForageError(Code.INTERNAL, cause))

    def sweep(self) -> None:
        """Erase what was prepared from deleted indexes, and the checkpoints of jobs that have ended."""
        if folders := list(self._workshops.glob("*")):
            needed = {index.uid for index in self._catalog.all()}
            needed |= {job.task_id for job in self._jobs.waiting()}
            for folder in folders:
                if folder.name not in needed:
                    shutil.rmtree(folder, ignore_errors=True)
