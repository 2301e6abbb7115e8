"""How much memory a call takes while it runs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.growth.interfaces import Interfaces

# Written to `clear_refs`, it sets a process's peak to what the process holds now.
_RESET_PEAK = "5"


@dataclass
class Rise:
    megabytes: float = 0


@contextmanager
def peak_rise(through: Interfaces) -> Iterator[Rise]:
    """Summed over the processes, whose peaks need not coincide. Memory that they had to spare is not seen."""
    folders, rise = [Path(f"/proc/{pid}") for pid in through.stack.runtime.pids.values()], Rise()
    for folder in folders:
        (folder / "clear_refs").write_text(_RESET_PEAK)
    through.command_status.unlink(missing_ok=True)
    statuses = [folder / "status" for folder in folders]
    before = sum(map(_peak, statuses))
    yield rise
    rise.megabytes = max(sum(map(_peak, [*statuses, through.command_status])) - before, 0)


def _peak(status: Path) -> float:
    return int(re.search(r"VmHWM:\s+(\d+)", status.read_text())[1]) * 1024 / 1e6 if status.exists() else 0
