"""Where a text search's time goes, and what indexing or training at full speed does to searches.

    python -m benchmarks.contention DATA

A search follows each answer after 30 ms, which leaves the other work room to run. Writes go to the index that
is searched.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from benchmarks.harness import Bench, Json, arguments, serving
from benchmarks.load import Request, Timed, send
from forage_trainer.workshop import PREPARED
from tests.api import Index, bearer, ok
from tests.monitoring.scraping import growth
from tests.stack import eventually

_SEARCHES, _PAUSE_SECONDS = 200, 0.03
_TEXTS, _PHOTOS = 2000, 400
_OWN_WORK = {"encoder": "EncodeTexts", "retrieval": "Search", "completion": "Correct"}


class Searcher:
    def __init__(self, bench: Bench, index: Index, queries: Iterable[str]) -> None:
        self.index, self._stack = index, bench.stack
        url, key = f"{bench.stack.url}{index.path}/search", bearer(index.key())
        self._requests = (Request(url, {"q": q, "limit": 10}, key) for q in queries)
        self.run(20)

    def run(self, count: int = _SEARCHES) -> Timed:
        def paced() -> Iterator[Request]:
            for request in islice(self._requests, count):
                time.sleep(_PAUSE_SECONDS)
                yield request

        timed = send(paced())
        assert len(timed.answers) == count and not any(answer["degraded"] for answer in timed.answers)
        return timed

    def parts(self) -> dict[str, float]:
        """Mean milliseconds, by the services' own metrics."""
        grown = {service: growth(self._stack, service) for service in _OWN_WORK}
        timed = send(islice(self._requests, _SEARCHES))
        parts = {s: 1000 * grown[s]("call_seconds_sum", call=c) / _SEARCHES for s, c in _OWN_WORK.items()}
        return parts | {
            "HTTP, gateway, gRPC and Redis": sum(timed.milliseconds) / _SEARCHES - sum(parts.values())
        }


@contextmanager
def writing(index: Index, documents: list[Json]) -> Iterator[None]:
    accepted = index.client.post(f"{index.path}/documents", json=documents)
    with _running(index, ok(accepted)["task_id"]):
        yield
    index.finished(accepted)
    index.delete(ids=[document["id"] for document in documents])


@contextmanager
def training(index: Index, examples: list[Json]) -> Iterator[None]:
    accepted = index.post("train", model="bert", examples=examples, seconds=60, promote=False)
    with _running(index, ok(accepted)["task_id"], PREPARED):
        yield
    # Or it would resume in a folder that is kept, and slow the next run's idle searches.
    index.finished(accepted)


@contextmanager
def _running(index: Index, task_id: str, begun_at: int = 1) -> Iterator[None]:
    def task() -> Json:
        return ok(index.client.get(f"/tasks/{task_id}"))

    eventually(lambda: task()["done"] >= begun_at, 600)
    yield
    assert task()["status"] == "processing", "The work ended before the searches did."


def main() -> None:
    with serving(arguments(__doc__).parse_args()) as bench:
        rows, items = bench.rows("text/scifact/corpus.jsonl"), bench.rows("photos/train/items.jsonl")
        abstracts = [{"id": row["_id"], "text": f"{row['title']} {row['text']}"} for row in rows]
        claims = [query["text"] for query in bench.rows("text/scifact/queries.jsonl")]
        photos = [
            {"id": i["id"], "image": bench.picture("photos/train", i["id"])} for i in items[: 2 * _PHOTOS]
        ]
        texts = Searcher(bench, bench.index("some-abstracts", abstracts[:_TEXTS]), claims)
        captions = (item["captions"][0] for item in items)
        pictures = Searcher(bench, bench.index("some-photos", photos[:_PHOTOS]), captions)

        parts = texts.parts()
        print("| Part of a text search | Mean ms | Share |\n|---|--:|--:|")
        for name, ms in parts.items():
            print(f"| {name} | {ms:.1f} | {ms / sum(parts.values()):.0%} |")

        print("\n| Search | Meanwhile | p50 | p99 | p99 against idle |\n|---|---|--:|--:|--:|")
        searchers = {"Text": texts, "Picture": pictures}
        idle = {kind: searcher.run() for kind, searcher in searchers.items()}

        def report(kind: str, work: str, timed: Timed) -> None:
            ratio = timed.p99 / idle[kind].p99
            print(f"| {kind} | {work} | {timed.p50:.1f} | {timed.p99:.1f} | {ratio:.1f}x |", flush=True)

        for kind, more in (("Text", abstracts[_TEXTS:][:1000]), ("Picture", photos[_PHOTOS:])):
            report(kind, "nothing", idle[kind])
            with writing(searchers[kind].index, more):
                report(kind, "indexing", searchers[kind].run())
        examples = [{"turns": [row["title"]], "object_id": row["_id"]} for row in rows[:500]]
        with training(texts.index, examples):
            for kind, searcher in searchers.items():
                report(kind, "training", searcher.run())


if __name__ == "__main__":
    main()
