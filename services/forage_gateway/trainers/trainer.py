"""What the launcher asks of a place that trains."""

from collections.abc import Callable
from typing import Protocol

from forage.trained.jobs import Job

# Or glibc hands each step's tensors back to the kernel, and fetching them again costs more than the step.
KEEPING_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}


class Trainer(Protocol):
    def run(self, job: Job, is_wanted: Callable[[], bool]) -> None:
        """See to the job, asking `is_wanted` every few seconds. If it stays in the queue, it is run again."""

    def sweep(self) -> None:
        """Remove what ended jobs have left."""
