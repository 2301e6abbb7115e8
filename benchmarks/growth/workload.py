"""Indexes and inputs of any size, put together from public data. Each is made when it is first wanted."""

import io
import itertools
import math
import random
from collections.abc import Iterator
from functools import cache

from PIL import Image

import forage.images  # noqa: F401  It lets Pillow write HEIC.
from benchmarks.growth.interfaces import Interfaces
from benchmarks.harness import Bench, Json
from tests.api import Index

_PHOTOS, _TILE = "photos/train", 400
_OPTIONS = {"JPEG": {"quality": 90}, "HEIF": {"quality": 50, "enc_params": {"preset": "ultrafast"}}}
_SHORT_TEXTS = 30


class Workload:
    def __init__(self, bench: Bench, through: Interfaces) -> None:
        self.bench, self.through = bench, through
        self.numbers = itertools.count()
        self.random = random.Random(0)
        self._products = bench.rows("products/train/items.jsonl")
        self._photos = bench.rows(f"{_PHOTOS}/items.jsonl")
        self._abstracts = bench.rows("text/scifact/corpus.jsonl")
        self.names = _each_once(row["name"] for row in self._products)
        self.captions = _each_once(row["captions"][0] for row in self._photos)
        self.claims = _each_once(row["text"] for row in bench.rows("text/scifact/queries.jsonl"))
        self.goods, self.gallery, self.library = map(cache, (self.goods, self.gallery, self.library))
        self._mosaic = cache(self._mosaic)

    def records(self, count: int) -> list[Json]:
        """Each has its own `number`, `price` and `name`."""
        return [
            row | {"id": str(n), "number": n, "price": n * 7919 % 10_007, "name": f"{row['name']} {n}"}
            for n, row in zip(range(count), itertools.cycle(self._products))
        ]

    def for_records(self, name: str) -> Index:
        """Only a field with few values is searched, or encoding would take most of the benchmark's time."""
        index = Index(self.bench.stack.client, f"{self.bench.prefix}-{name}")
        index.configure(text_fields=["article_type"])
        return index

    def goods(self, count: int) -> Index:
        index = self.for_records(f"goods-{count}")
        if self.through.rest(index.path, method="GET")()["documents"] != count:
            self.through.rest(f"{index.path}/documents", self.records(count))()
        return index

    def gallery(self) -> Index:
        return self.bench.gallery(_PHOTOS, 100)[0]

    def library(self, words: int) -> Index:
        """The document `book`, among some short ones."""
        short = [{"id": row["_id"], "text": row["title"]} for row in self._abstracts[:_SHORT_TEXTS]]
        return self.bench.index(f"library-{words}", [{"id": "book", "text": self.book(words)}, *short])

    def book(self, words: int) -> str:
        paragraphs = [row["text"] for row in self.random.sample(self._abstracts, len(self._abstracts))]
        lengths = itertools.accumulate(len(paragraph.split()) for paragraph in paragraphs)
        return "\n\n".join(p for p, length in zip(paragraphs, lengths, strict=True) if length <= words)

    def photo(self, megapixels: float, format: str = "JPEG") -> bytes:
        """Decoders ignore the box at its end, which makes it a new file to every cache."""
        return self._mosaic(megapixels, format) + b"\0\0\0\x10free" + self.random.randbytes(8)

    def _mosaic(self, megapixels: float, format: str) -> bytes:
        """Of many photographs, for a single one, enlarged, would compress far better than a camera's."""
        height = round(math.sqrt(megapixels * 1e6 * 3 / 4))
        sheet, file = Image.new("RGB", (height * 4 // 3, height)), io.BytesIO()
        paths = (self.bench.data / _PHOTOS / "images" / f"{row['id']}.jpg" for row in self._photos[:24])
        tiles = itertools.cycle(Image.open(path).resize((_TILE, _TILE)) for path in paths)
        for corner in itertools.product(range(0, sheet.width, _TILE), range(0, height, _TILE)):
            sheet.paste(next(tiles), corner)
        sheet.save(file, format, **_OPTIONS[format])
        return file.getvalue()


def _each_once(texts: Iterator[str]) -> Iterator[str]:
    return iter(dict.fromkeys(texts))
