"""Steady load: is there any error, and do memory and disk level off?

python -m benchmarks.soak
python -m benchmarks.soak --pictures 2000

Each round replaces one id's picture with one of another size, changes some goods, and makes a visit with a
browser's key. Sessions last two minutes and optimising comes sooner, so that both go through several cycles.
With --pictures, a round only replaces the picture, and there is no pause.
"""

import argparse
import random
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.levels import Sample, are_level, sample
from tests.api import Index, bearer, encoded, ok
from tests.processes import group_of, members
from tests.samples import COLOURS, photo, photos
from tests.stack import Stack

_SETTINGS = {"FORAGE_SESSION_SECONDS": 120, "FORAGE_OPTIMISE_CHANGES": 2500}
# Enough to see each tooth of a log that fills and is cut back.
_SAMPLES, _SAMPLES_A_LINE = 300, 10
_GOODS, _USERS = 500, 20
_KINDS = ["sofa", "bicycle", "novel", "guitar", "tent", "kettle", "lantern", "saddle", "compass", "violin"]
_MATERIALS = ["copper", "wooden", "glass", "woollen", "plastic", "marble"]


class Pictures:
    def __init__(self, stack: Stack) -> None:
        self._random = random.Random(0)
        self._album = Index(stack.client, "album").add(photos())
        self._photos = [photo(document["id"]) for document in photos()]

    def round(self, number: int) -> None:
        size = [round(2 ** self._random.uniform(5, 10.5)) for _ in range(2)]
        picture = self._random.choice(self._photos).resize(size)
        self._album.add([{"id": "changing", "image": encoded(picture, "JPEG")}])
        if number % 10 == 0:
            self._album.search(self._random.choice(["a cat", "a rocket", "coffee"]), patches=True)
            self._album.search(like="changing")
            assert self._album.get("changing", part="/image").is_success


class Mixed(Pictures):
    def __init__(self, stack: Stack) -> None:
        super().__init__(stack)
        self._shop = Index(stack.client, "shop").add([self._good(n) for n in range(_GOODS)])
        self._keys = [self._shop.key(user_id=f"user-{n}") for n in range(_USERS)]

    def round(self, number: int) -> None:
        super().round(number)
        choose = self._random.choice
        self._shop.add([self._good(self._random.randrange(_GOODS)) for _ in range(4)])
        if number % 5 == 0:
            self._shop.delete(ids=[str(self._random.randrange(_GOODS))])
        if number % 2 == 0:
            self._visit(choose(self._keys), f"{choose(_MATERIALS)} {choose(_KINDS)}", number % 20 == 0)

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


def paced(stack: Stack, minutes: float, cores: float) -> Iterator[float]:
    """The share of the time that has passed, whenever the processor's budget allows another round."""
    group = group_of(stack)

    def processor_seconds() -> float:
        return time.process_time() + sum(process.seconds for process in members(group))

    started, spent = time.monotonic(), processor_seconds()
    while (elapsed := time.monotonic() - started) < 60 * minutes:
        yield elapsed / (60 * minutes)
        time.sleep(max((processor_seconds() - spent) / cores - (time.monotonic() - started), 0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--cores", type=float, default=0.33, help="that the server and the load may use")
    parser.add_argument("--pictures", type=int, metavar="N", help="only replace the picture, N times")
    options = parser.parse_args()
    errors, samples, rounds = Counter[str](), list[Sample](), 0
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder), _SETTINGS) as stack:
        if count := options.pictures:
            load, shares = Pictures(stack), (done / count for done in range(count))
        else:
            load, shares = Mixed(stack), paced(stack, options.minutes, options.cores)
        pids, started = stack.runtime.pids, time.monotonic()
        for share in shares:
            if share * _SAMPLES >= len(samples):
                with suppress(FileNotFoundError):  # a log or an optimised copy has just taken over
                    samples.append(latest := sample(stack))
                    if len(samples) % _SAMPLES_A_LINE == 1:
                        totals = ", ".join(f"{name} {latest[name]:.1f} MB" for name in ("memory", "disk"))
                        print(f"{time.monotonic() - started:5.0f} s, {rounds} rounds: {totals}", flush=True)
            try:
                load.round(rounds)
            except AssertionError as error:
                errors[f"{traceback.extract_tb(error.__traceback__)[-1].line} {error}"[:300]] += 1
            rounds += 1
        errors.update(
            f"{name} was restarted" for name, pid in stack.runtime.pids.items() if pid != pids[name]
        )
        errors.update(line[:300] for line in stack.log.splitlines() if '"error"' in line.lower())
    level = are_level(samples)
    print(f"{rounds} rounds, {errors.total()} errors", *(f"{n:6} {e}" for e, n in errors.items()), sep="\n")
    sys.exit(bool(errors) or not level)


if __name__ == "__main__":
    main()
