"""What the benchmarks share: a server to measure, data sets as indexes on it, and a clock."""

import argparse
import base64
import json
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.api import Index
from tests.stack import Stack

Json = dict[str, Any]

_DOCUMENTS_A_WRITE = 200


def data_arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    return parser


def arguments(description: str | None) -> argparse.ArgumentParser:
    """For `serving`."""
    parser = data_arguments(description)
    parser.add_argument(
        "--keep", type=Path, help="a data folder for the server, so that a next run indexes nothing"
    )
    parser.add_argument("--prefix", default="bench", help="of the indexes' names")
    return parser


@dataclass(frozen=True)
class Data:
    data: Path

    def rows(self, path: str) -> list[Json]:
        return [json.loads(line) for line in (self.data / path).read_text("utf-8").split("\n") if line]

    def picture(self, folder: str, id: str) -> str:
        return base64.b64encode((self.data / folder / "images" / f"{id}.jpg").read_bytes()).decode()

    def judged(self, folder: str, split: str) -> list[tuple[str, dict[str, int]]]:
        """Each query of the split, with its documents' grades."""
        grades: dict[str, dict[str, int]] = defaultdict(dict)
        for line in (self.data / folder / "qrels" / f"{split}.tsv").read_text().splitlines()[1:]:
            query, document, grade = line.split("\t")
            grades[query][document] = int(grade)
        return [
            (q["text"], grades[q["_id"]]) for q in self.rows(f"{folder}/queries.jsonl") if q["_id"] in grades
        ]


@dataclass(frozen=True)
class Bench(Data):
    stack: Stack
    prefix: str

    def index(self, name: str, documents: Sequence[Json]) -> Index:
        """An index that holds as many documents is taken to hold these."""
        index = Index(self.stack.client, f"{self.prefix}-{name.replace('/', '-')}")
        found = self.stack.client.get(index.path)
        if found.is_error or found.json()["documents"] != len(documents):
            self.stack.client.delete(index.path)
            for start in range(0, len(documents), _DOCUMENTS_A_WRITE):
                index.add(documents[start : start + _DOCUMENTS_A_WRITE])
        return index

    def gallery(self, folder: str, count: int | None = None) -> tuple[Index, list[Json]]:
        """`items.jsonl` and `images/ID.jpg`, indexed with no text, so that only the pictures can answer."""
        items = self.rows(f"{folder}/items.jsonl")[:count]
        return self.index(
            folder, [{"id": i["id"], "image": self.picture(folder, i["id"])} for i in items]
        ), items

    def corpus(self, folder: str) -> Index:
        """A set in BEIR's layout."""
        rows = self.rows(f"{folder}/corpus.jsonl")
        return self.index(folder, [{"id": r["_id"], "title": r["title"], "text": r["text"]} for r in rows])


@contextmanager
def serving(options: argparse.Namespace, env: Json | None = None) -> Iterator[Bench]:
    with ExitStack() as exits:
        folder = options.keep or exits.enter_context(tempfile.TemporaryDirectory())
        yield Bench(options.data, exits.enter_context(Stack(folder, env)), options.prefix)


def timed(call: Callable[..., Any], *arguments: Any, **named: Any) -> tuple[Any, float]:
    """The result, and the milliseconds that it took."""
    started = time.perf_counter()
    result = call(*arguments, **named)
    return result, (time.perf_counter() - started) * 1000


def median_ms(call: Callable[[Any], Any], inputs: Iterable[Any]) -> float:
    return statistics.median(timed(call, one)[1] for one in inputs)
