"""The time of a keystroke over HTTP, and the service's memory, with a million distinct logged queries.

    python -m benchmarks.keystrokes DATA [--queries N]

The log is made up of the phrases in `photos/train`, joined at random, with counts after Zipf's law. The calls
take turns, so that a busy moment of the machine falls on all alike. Memory is read from Linux's /proc.
"""

import random
import re
import statistics
from collections import defaultdict
from pathlib import Path

from benchmarks.harness import Json, arguments, serving, timed
from tests.api import Index, ok

_PHOTOS = 100
_ROWS_AN_IMPORT = 250_000
_TYPED_QUERIES = 60
_BASELINE = "a document by id"


def made_up_queries(photos: list[Json], count: int, chance: random.Random) -> list[str]:
    """The real phrases first, as the most popular."""
    phrases = [region["phrase"].lower() for photo in photos for region in photo["regions"]]
    queries = dict.fromkeys(phrases[:count])
    while len(queries) < count:
        queries[f" {chance.choice(['with', 'and', 'near', 'in'])} ".join(chance.sample(phrases, 2))] = None
    return list(queries)


def import_log(index: Index, queries: list[str]) -> None:
    ok(index.client.delete(f"{index.path}/queries"))
    rows = [{"q": q, "count": len(queries) // rank} for rank, q in enumerate(queries, 1)]
    for start in range(0, len(rows), _ROWS_AN_IMPORT):
        accepted = index.client.post(f"{index.path}/queries", json=rows[start : start + _ROWS_AN_IMPORT])
        task = index.finished(accepted)
        assert (task["status"], task["failed"]) == ("succeeded", []), task


def time_keystrokes(index: Index, queries: list[str], ids: list[str], chance: random.Random) -> Json:
    key, times = index.key(), defaultdict(list)
    for q in chance.sample(queries, _TYPED_QUERIES):
        id, swapped = chance.choice(ids), re.sub(r"\b(\w\w)(\w)(\w)", r"\1\3\2", q, count=1)
        for typed in range(min(len(q), 30)):
            keystrokes = {
                "a keystroke": {"prefix": q[:typed]},
                "with a prefix never seen": {"prefix": f"wow {q[:typed]}"},
                "with a typo": {"prefix": swapped[:typed]},
                "with a stored picture": {"prefix": q[:typed], "like": id},
            }
            calls = [(_BASELINE, timed(index.get, id, key))]
            calls += [(name, timed(index.post, "complete", key, **body)) for name, body in keystrokes.items()]
            for name, (response, ms) in calls:
                ok(response)
                times[name].append(ms)
    return times


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--queries", type=int, default=1_000_000)
    options, chance = parser.parse_args(), random.Random(0)
    with serving(options) as bench:
        photos = bench.rows("photos/train/items.jsonl")
        ids = [photo["id"] for photo in photos[:_PHOTOS]]
        index = bench.index(
            "keystrokes", [{"id": id, "image": bench.picture("photos/train", id)} for id in ids]
        )
        queries = made_up_queries(photos, options.queries, chance)
        _, ms = timed(import_log, index, queries)
        print(f"Imported {len(queries):,} queries in {ms / 1000:.0f} s, their vectors included.\n")
        times = time_keystrokes(index, queries, ids, chance)
        print("| Call | Median ms | 95th percentile | Against the first |\n|---|---|---|---|")
        for name, taken in times.items():
            median, slow = statistics.median(taken), statistics.quantiles(taken, n=20)[-1]
            print(
                f"| {name} | {median:.2f} | {slow:.2f} | {median / statistics.median(times[_BASELINE]):.2f} |"
            )
        status = Path(f"/proc/{bench.stack.pid('completion')}/status").read_text()
        peak, now = (
            int(kilobytes) * 1024 / 1e6 for kilobytes in re.findall(r"Vm(?:HWM|RSS):\s+(\d+)", status)
        )
        print(f"\nThe service holds {now:.0f} MB, and held {peak:.0f} MB at its peak.")


if __name__ == "__main__":
    main()
