"""Searches of a million texts and of 100,000 pictures, against 10,000 of each.

    python -m benchmarks.scale DATA

It takes about half an hour and 20 GB of disk. The exact hits are those from before the index is optimised,
when every vector is scanned. While it is optimised, a search follows each answer after 0.1 s.
"""

import time
from collections.abc import Iterable, Iterator
from itertools import cycle, islice, takewhile
from statistics import fmean

from benchmarks.harness import Bench, Json, arguments, serving
from benchmarks.load import Request, in_turns, send
from benchmarks.synthetic import Blends
from tests.api import Index, bearer, ids, ok

_SMALL, _REAL_IN_EACH = 10_000, 100
_FILTERS = {"none": None, "50%": "shelf < 50", "10%": "shelf < 10", "1%": "shelf < 1"}
_QUERIES = 100


def texts(bench: Bench) -> tuple[list[Json], list[str]]:
    rows = bench.rows("text/wikiqa/corpus.jsonl")[:10_000]
    queries = [query["text"] for query in bench.rows("text/wikiqa/queries.jsonl")]
    return [{"id": row["_id"], "text": row["text"]} for row in rows], queries


def pictures(bench: Bench) -> tuple[list[Json], list[str]]:
    items = bench.rows("photos/train/items.jsonl")[:1000]
    photos = [{"id": item["id"], "image": bench.picture("photos/train", item["id"])} for item in items]
    return photos, [item["captions"][0] for item in items]


class Trial:
    def __init__(self, bench: Bench, kind: str, real: list[Json], queries: list[str]) -> None:
        self._stack, self._blends = bench.stack, Blends(bench.stack, bench.index(kind, real))
        self._judged, self._fresh = queries[:_QUERIES], iter(queries[_QUERIES:])
        self._small, self._large = (
            Index(bench.stack.client, f"{size}-{kind}").add(real[:_REAL_IN_EACH])
            for size in ("small", "large")
        )

    def run(self, size: int) -> Iterator[str]:
        self._blends.fill(self._small, _SMALL)
        self._blends.fill(self._large, size)
        exact = {name: self._hits(self._large, filter) for name, filter in _FILTERS.items()}
        yield f"\n{self._large.name}, {size:,}. The first optimising {self._optimise()}\n"
        self._hits(self._small, None)
        yield "| Filter leaves | Small p50 | Large p50 | Ratio | Large p99 | Recall@10 |\n|" + "---|" * 6
        for name, filter in _FILTERS.items():
            pairs = zip(exact[name], self._hits(self._large, filter), strict=True)
            recall = fmean(len(wanted & found) / len(wanted) for wanted, found in pairs if wanted)
            both = (self._small, self._large)
            small, large = in_turns(
                {i.name: [*self._requests(i, islice(self._fresh, _QUERIES), filter)] for i in both}
            ).values()
            times = f"{small.p50:.1f} | {large.p50:.1f} | {large.p50 / small.p50:.1f}x | {large.p99:.0f}"
            yield f"| {name} | {times} | {recall:.3f} |"
        self._blends.fill(self._large, size * 11 // 10)
        self._hits(self._large, None)
        yield f"\nAfter a tenth more, optimising {self._optimise()}"

    def _hits(self, index: Index, filter: str | None) -> list[set[str]]:
        return [set(ids(answer)) for answer in send(self._requests(index, self._judged, filter)).answers]

    def _optimise(self) -> str:
        folder = self._stack.data / "indexes" / ok(self._stack.client.get(self._large.path))["uid"]
        [old] = folder.glob("documents/shard-*")

        def until_replaced() -> Iterator[str]:
            for q in takewhile(lambda _: old.exists(), cycle(self._judged)):
                time.sleep(0.1)
                yield q

        self._blends.call_for_optimising(self._large)
        timed = send(self._requests(self._large, until_replaced(), None))
        slowest = ", ".join(f"{ms:,.0f}" for ms in sorted(timed.milliseconds)[:-4:-1])
        return f"took {timed.seconds:.0f} s. Searches meanwhile: p50 {timed.p50:.0f} ms, slowest {slowest}."

    def _requests(self, index: Index, queries: Iterable[str], filter: str | None) -> Iterator[Request]:
        url, key = f"{self._stack.url}{index.path}/search", bearer(self._stack.key)
        return (Request(url, {"q": q, "filter": filter, "limit": 10}, key) for q in queries)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--texts", type=int, default=1_000_000, help="0 for none")
    parser.add_argument("--pictures", type=int, default=100_000, help="0 for none")
    options = parser.parse_args()
    with serving(options) as bench:
        for kind, size in ((texts, options.texts), (pictures, options.pictures)):
            for line in Trial(bench, kind.__name__, *kind(bench)).run(size) if size else ():
                print(line, flush=True)


if __name__ == "__main__":
    main()
