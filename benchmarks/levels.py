"""A server's memory and disk, and whether they level off over a run."""

from collections.abc import Sequence
from statistics import median

from redis import Redis

from forage.disk import bytes_used
from forage.settings import MEGABYTE
from tests.api import ok
from tests.processes import group_of, members
from tests.stack import Stack

# Megabytes. A name is "memory" or "disk", or one of those and a part of it.
Sample = dict[str, float]

# A figure is level if it rises from the middle third to the last by no more than one of these.
_LEVEL_SHARE, _LEVEL_MEGABYTES = 0.03, 1.5


def sample(stack: Stack) -> Sample:
    runtime, held = stack.runtime, {process.pid: process.memory for process in members(group_of(stack))}
    sizes = {f"memory of {name}": held[pid] for name, pid in runtime.pids.items()}
    sizes["memory"] = sum(sizes.values())
    with Redis.from_url(runtime.redis_urls["redis"]) as redis:
        sizes["memory of redis's data"] = redis.info("memory")["used_memory"]
    for index in ok(stack.client.get("/indexes")):
        folder = stack.data / "indexes" / index["uid"]
        sizes[f"disk of {index['name']}"] = bytes_used(folder)
        sizes[f"disk of {index['name']}'s log alone"] = sum(map(bytes_used, folder.glob("*/*/wal")))
    sizes["disk of redis's log"] = bytes_used(stack.data / "redis")
    sizes["disk"] = bytes_used(stack.data)
    return {name: size / MEGABYTE for name, size in sizes.items()}


def are_level(samples: Sequence[Sample]) -> bool:
    """Print each figure by thirds, and a verdict."""
    count, growing = len(samples), list[str]()
    thirds = [samples[n * count // 3 : (n + 1) * count // 3] for n in range(3)]
    print(f"\n{'MB in each third':28}{'median':>24}{'peak':>24}")
    for name in samples[0]:
        medians, peaks = ([of(one[name] for one in third) for third in thirds] for of in (median, max))
        # A log's cycle moves the median, and an optimiser's copy the peak. A leak moves both.
        grows = _rises(*medians[1:]) and _rises(*peaks[1:])
        print(f"{name:28}", *(f"{size:8.1f}" for size in (*medians, *peaks)), "  GROWS" * grows, sep="")
        growing += [name] * grows
    print()
    for whole in ("memory", "disk"):
        parts = [name for name in growing if name.startswith(whole)]
        print(f"{whole.title()} {'GROWS: ' + ', '.join(parts) if parts else 'levels off'}.")
    return not growing


def _rises(before: float, after: float) -> bool:
    return after - before > max(_LEVEL_SHARE * before, _LEVEL_MEGABYTES)
