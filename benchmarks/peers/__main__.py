"""Forage and what users would run instead, in turn, over HTTP, with the same models and data.

    python -m benchmarks.peers DATA

The Python peers are installed into a virtual environment of their own. `meilisearch` must be on PATH.
Beside each peer's figure is how many times better Forage's is.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.harness import Data, data_arguments, timed
from benchmarks.load import send
from benchmarks.peers.engines import ENGINES, Engine
from benchmarks.peers.work import Collection, Searches, work

_CLIENTS = 8
_WARMING = 10


class Figure(NamedTuple):
    name: str
    # 1 if more is better, -1 if less is, and 0 for a check on the answers.
    better: int


def indexing(engine: Engine, collections: list[Collection]) -> Iterator[tuple[Figure, float]]:
    for name, documents in ((c.name, c.documents) for c in collections):
        # So that models are loaded. These stay in the index.
        engine.index(Collection(name, [d | {"id": f"{d['id']}-early"} for d in documents[-_WARMING:]]))
        taken, ms = timed(engine.index, Collection(name, documents))
        if taken:
            yield Figure(f"Indexing {len(documents):,} {name}, a second", 1), 1000 * len(documents) / ms


def searching(engine: Engine, searches: Searches) -> Iterator[tuple[Figure, float]]:
    requests = [engine.request(searches.collection, query) for query in searches.queries]
    if not all(requests):
        return
    half = (len(requests) + _WARMING) // 2
    send(requests[:_WARMING])
    alone, together = send(requests[_WARMING:half]), send(requests[half:], _CLIENTS)
    yield Figure(f"{searches.title}: p50, ms", -1), alone.p50
    yield Figure(f"{searches.title}: p99, ms", -1), alone.p99
    yield Figure(f"{searches.title}: {_CLIENTS} clients, a second", 1), together.per_second
    if searches.answers:
        asked = zip(searches.queries[_WARMING:half], alone.answers, strict=True)
        found = [not searches.answers[query["q"]].isdisjoint(engine.ids(answer)) for query, answer in asked]
        yield Figure(f"{searches.title}: answered in ten hits, %", 0), 100 * fmean(found)


def measure(engine: Engine, collections: list[Collection], searches: list[Searches]) -> dict[Figure, float]:
    figures = dict(indexing(engine, collections))
    for some in searches:
        figures.update(searching(engine, some))
    return figures | {Figure("Memory with every model loaded, MB", -1): engine.memory() / 1e6}


def table(results: dict[str, dict[Figure, float]]) -> Iterator[str]:
    yield f"| | {' | '.join(results)} |\n|---|{'---|' * len(results)}"
    first, *_ = results.values()
    for figure, own in first.items():
        cells = []
        for figures in results.values():
            value = figures.get(figure)
            cells.append("" if value is None else f"{value:,.{int(value < 100)}f}")
            if value and figure.better and figures is not first:
                cells[-1] += f" ({(own / value) ** figure.better:.2g}x)"
        yield f"| {figure.name} | {' | '.join(cells)} |"


def main() -> None:
    parser = data_arguments(__doc__)
    parser.add_argument("--peers", type=Path, default=Path(".peers"), help="for their packages and models")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    parser.add_argument("--scale", type=float, default=1, help="of the documents and the queries")
    options = parser.parse_args()
    collections, searches = work(Data(options.data), options.scale)
    results = {}
    for name in options.engines:
        print(f"Running {name}", file=sys.stderr)
        with (
            tempfile.TemporaryDirectory() as folder,
            ENGINES[name](Path(folder), options.peers.resolve()) as engine,
        ):
            results[name] = measure(engine, collections, searches)
    print(*table(results), sep="\n")


if __name__ == "__main__":
    main()
