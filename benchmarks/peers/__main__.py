"""Forage and what users would run instead, in turn, over HTTP, with the same models and data.

    python -m benchmarks.peers DATA

The Python peers are installed into a virtual environment of their own. `meilisearch` must be on PATH.
Beside each peer's figure is how many times better Forage's is.
"""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.harness import Data, Json, data_arguments, timed
from benchmarks.load import Timed, in_turns
from benchmarks.peers.engines import PEERS, Engine, Forage
from benchmarks.peers.work import Collection, Searches, work
from tests.stack import Stack

_CLIENTS = 8
_WARMING = 10


class Figure(NamedTuple):
    name: str
    # 1 if more is better, -1 if less is, and 0 for a check on the answers.
    better: int


Engines = Mapping[str, Engine]
# A figure, and each engine's value of it.
Row = tuple[Figure, Mapping[str, float]]


def indexing(engines: Engines, collection: Collection) -> Row:
    name, documents, rates = collection.name, collection.documents, {}
    # So that models are loaded. These stay in the index.
    early = Collection(name, [d | {"id": f"{d['id']}-early"} for d in documents[-_WARMING:]])
    for label, engine in engines.items():
        if engine.index(early):
            rates[label] = 1000 * len(documents) / timed(engine.index, collection)[1]
    return Figure(f"Indexing {len(documents):,} {name}, a second", 1), rates


def searching(engines: Engines, searches: Searches) -> Iterator[Row]:
    def sent(queries: list[Json], clients: int) -> dict[str, Timed]:
        asked = {label: [e.request(searches.collection, q) for q in queries] for label, e in engines.items()}
        return in_turns({label: listed for label, listed in asked.items() if all(listed)}, clients)

    title, queries = searches.title, searches.queries
    half = (len(queries) + _WARMING) // 2
    sent(queries[:_WARMING], 1)
    alone, together = sent(queries[_WARMING:half], 1), sent(queries[half:], _CLIENTS)
    yield Figure(f"{title}: p50, ms", -1), {label: times.p50 for label, times in alone.items()}
    yield Figure("… p99, ms", -1), {label: times.p99 for label, times in alone.items()}
    yield Figure(f"… a second, {_CLIENTS} clients", 1), {label: t.per_second for label, t in together.items()}
    if searches.answers:
        wanted = [searches.answers[query["q"]] for query in queries[_WARMING:half]]

        def answered(label: str) -> float:
            found = map(engines[label].ids, alone[label].answers)
            return 100 * fmean(not some.isdisjoint(ids) for some, ids in zip(wanted, found, strict=True))

        yield Figure("… answered in ten hits, %", 0), {label: answered(label) for label in alone}


def rows(engines: Engines, collections: list[Collection], searches: list[Searches]) -> Iterator[Row]:
    for collection in collections:
        yield indexing(engines, collection)
    for some in searches:
        yield from searching(engines, some)
    yield Figure("Memory, MB", -1), {label: engine.memory() / 1e6 for label, engine in engines.items()}


def cell(figure: Figure, values: Mapping[str, float], label: str) -> str:
    if label not in values:
        return ""
    shown = f"{values[label]:,.{int(values[label] < 100)}f}"
    if label == "Forage" or not figure.better:
        return shown
    return f"{shown} ({(values['Forage'] / values[label]) ** figure.better:.2f}x)"


def main() -> None:
    parser = data_arguments(__doc__)
    parser.add_argument("--folder", type=Path, default=Path(".peers"), help="for their packages and models")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--scale", type=float, default=1, help="of the documents and the queries")
    options = parser.parse_args()
    with ExitStack() as exits:

        def scratch() -> Path:
            return Path(exits.enter_context(tempfile.TemporaryDirectory()))

        engines: dict[str, Engine] = {"Forage": Forage(exits.enter_context(Stack(scratch())))}
        for label in options.peers:
            engines[label] = exits.enter_context(PEERS[label](scratch(), options.folder.resolve()))
        print(f"| | {' | '.join(engines)} |\n|---|{'--:|' * len(engines)}")
        for figure, values in rows(engines, *work(Data(options.data), options.scale)):
            print(f"| {figure.name} | {' | '.join(cell(figure, values, e) for e in engines)} |", flush=True)


if __name__ == "__main__":
    main()
