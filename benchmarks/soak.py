"""Mixed load for half an hour: is there any error, and do memory and disk level off?

python -m benchmarks.soak

Each round replaces one id's picture with one of another size, changes some goods, and makes a visit with a
browser's key. Sessions last two minutes and optimising comes sooner, so that both go through several cycles.
"""

import argparse
import random
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import suppress
from pathlib import Path

from redis import Redis

from forage.disk import bytes_used
from forage.settings import MEGABYTE
from tests.api import Index, bearer, encoded, ok
from tests.processes import group_of, members
from tests.samples import COLOURS, photo, photos
from tests.stack import Stack

_SETTINGS = {"FORAGE_SESSION_SECONDS": 120, "FORAGE_OPTIMISE_CHANGES": 2500}
_SAMPLES = 60
_GOODS, _USERS = 500, 20
_KINDS = ["sofa", "bicycle", "novel", "guitar", "tent", "kettle", "lantern", "saddle", "compass", "violin"]
_MATERIALS = ["copper", "wooden", "glass", "woollen", "plastic", "marble"]
# A figure is level if its peak in the last third is within one of these of its peak in the middle third.
_LEVEL_SHARE, _LEVEL_MEGABYTES = 0.05, 1
# Redis and the engine each cut their log back at about this size.
_LOG_MEGABYTES = 68


class Load:
    def __init__(self, stack: Stack) -> None:
        self._random = random.Random(0)
        self._shop = Index(stack.client, "shop").add([self._good(n) for n in range(_GOODS)])
        self._album = Index(stack.client, "album").add(photos())
        self._keys = [self._shop.key(user_id=f"user-{n}") for n in range(_USERS)]
        self._photos = [photo(document["id"]) for document in photos()]

    def round(self, number: int) -> None:
        choose = self._random.choice
        size = [round(2 ** self._random.uniform(5, 10.5)) for _ in range(2)]
        self._album.add([{"id": "changing", "image": encoded(choose(self._photos).resize(size), "JPEG")}])
        self._shop.add([self._good(self._random.randrange(_GOODS)) for _ in range(4)])
        if number % 5 == 0:
            self._shop.delete(ids=[str(self._random.randrange(_GOODS))])
        if number % 2 == 0:
            self._visit(choose(self._keys), f"{choose(_MATERIALS)} {choose(_KINDS)}", number % 20 == 0)
        if number % 10 == 0:
            self._album.search(choose(["a cat", "a rocket", "coffee"]), patches=True)
            self._album.search(like="changing")
            assert self._album.get("changing", part="/image").is_success

    def _visit(self, key: str, q: str, is_long: bool) -> None:
        shop = self._shop
        ok(shop.post("complete", key, prefix=q[:4]))
        answer = shop.search(q, key, facets=["colour"], rerank=is_long)
        click = {"query_id": answer["query_id"], "object_id": answer["hits"][0]["id"], "action_name": "save"}
        headers = bearer(key)
        assert ok(shop.client.post(f"{shop.path}/events", json=[click], headers=headers))["accepted"] == 1
        shop.refine(answer, self._random.choice(COLOURS), key=key, filter="price < 80")
        if is_long:
            for call in ("suggest", "recommend"):
                ok(shop.post(call, key, session_id=answer["session_id"]))

    def _good(self, id: int) -> dict[str, object]:
        colour, material, kind = map(self._random.choice, (COLOURS, _MATERIALS, _KINDS))
        title = f"{colour} {material} {kind}, model {self._random.randrange(10**6)}"
        return {"id": id, "title": title, "colour": colour, "price": self._random.randrange(100)}


def megabytes(stack: Stack) -> dict[str, float]:
    memory = {process.pid: process.memory for process in members(group_of(stack))}
    sizes = {f"memory of {name}": memory[pid] for name, pid in stack.runtime.pids.items()}
    sizes["memory of all"] = sum(sizes.values())
    with Redis.from_url(stack.runtime.redis_urls["redis"]) as redis:
        sizes["data in redis"] = redis.info("memory")["used_memory"]
    for name in ("shop", "album"):
        folder = stack.data / "indexes" / ok(stack.client.get(f"/indexes/{name}"))["uid"]
        sizes[f"disk of {name}"] = sum(map(bytes_used, folder.glob("*/*/segments")))
        sizes[f"log of {name}"] = sum(map(bytes_used, folder.glob("*/*/wal")))
    sizes["log of redis"] = bytes_used(stack.data / "redis")
    return {name: size / MEGABYTE for name, size in sizes.items()}


def report(samples: list[dict[str, float]]) -> None:
    third = len(samples) // 3
    print("\nPeak MB in each third")
    for name in samples[0]:
        first, middle, last = (max(s[name] for s in samples[n * third :][:third]) for n in range(3))
        is_level = last - middle <= max(_LEVEL_SHARE * middle, _LEVEL_MEGABYTES)
        is_filling = name.startswith("log") and last < _LOG_MEGABYTES
        verdict = "level" if is_level else "not yet cut back" if is_filling else "GROWS"
        print(f"{name:26}{first:8.1f}{middle:8.1f}{last:8.1f}  {verdict}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--cores", type=float, default=0.33, help="that the server and the load may use")
    options = parser.parse_args()
    errors, samples, rounds = Counter[str](), [], 0
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder), _SETTINGS) as stack:
        load, pids, group = Load(stack), stack.runtime.pids, group_of(stack)

        def processor_seconds() -> float:
            return time.process_time() + sum(process.seconds for process in members(group))

        started, spent = time.monotonic(), processor_seconds()
        while (elapsed := time.monotonic() - started) < 60 * options.minutes:
            if elapsed >= len(samples) * 60 * options.minutes / _SAMPLES:
                with suppress(FileNotFoundError):  # an optimised copy has just taken over
                    samples.append(megabytes(stack))
                    print(
                        f"{elapsed:5.0f} s, {rounds} rounds:", *map(round, samples[-1].values()), flush=True
                    )
            try:
                load.round(rounds)
            except AssertionError as error:
                errors[f"{traceback.extract_tb(error.__traceback__)[-1].line} {error}"[:300]] += 1
            rounds += 1
            time.sleep(max((processor_seconds() - spent) / options.cores - (time.monotonic() - started), 0))
        errors.update(
            f"{name} was restarted" for name, pid in stack.runtime.pids.items() if pid != pids[name]
        )
        errors.update(line[:300] for line in stack.log.splitlines() if '"error"' in line.lower())
    report(samples)
    print(f"\n{rounds} rounds, {errors.total()} errors", *(f"{n:6} {e}" for e, n in errors.items()), sep="\n")
    sys.exit(bool(errors))


if __name__ == "__main__":
    main()
