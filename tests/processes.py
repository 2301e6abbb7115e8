"""A stack's processes, as Linux lists them."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Process(NamedTuple):
    pid: int
    parent: int
    # Of the processor, with those of the children that it has waited for.
    seconds: float
    # Resident, without the mapped files that the system can drop.
    memory: int
    command: str


def group_of(stack):
    """All that `forage serve` starts, and all that they start, share one process group."""
    return os.getpgid(stack.pid("gateway"))


def members(group):
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(FileNotFoundError, ProcessLookupError):
            state, parent, its_group, *rest = (folder / "stat").read_text().rpartition(")")[2].split()
            if int(its_group) == group and state != "Z":
                _, resident, mapped, *_ = map(int, (folder / "statm").read_text().split())
                seconds = sum(map(int, rest[8:12])) / os.sysconf("SC_CLK_TCK")
                memory = (resident - mapped) * os.sysconf("SC_PAGE_SIZE")
                command = (folder / "cmdline").read_text(errors="replace")
                found.append(Process(int(folder.name), int(parent), seconds, memory, command))
    return found


def proportional_memory(pid):
    """In bytes, with its descendants'. A page that several processes share is divided among them."""
    folder = Path(f"/proc/{pid}")
    own = re.search(r"^Pss: +(\d+)", (folder / "smaps_rollup").read_text(), re.MULTILINE)
    children = [child for listed in folder.glob("task/*/children") for child in listed.read_text().split()]
    return 1024 * int(own[1]) + sum(map(proportional_memory, children))


def orphans(stack, group):
    living = members(group)
    parents = {stack.process.pid, *(process.pid for process in living)}
    return [process for process in living if process.parent not in parents]
