"""Encodes a call's texts or pictures: checks the model, consults the query cache and schedules the rest."""

import hashlib
import math
import threading
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from cachetools import LRUCache
from PIL import Image

from forage import images
from forage.errors import Code, ForageError
from forage.metrics import CacheMetrics
from forage.patch_map import PatchMap
from forage.settings import MEGABYTE
from forage.vectors import pack
from forage_encoder.picture_model import PictureModel
from forage_encoder.scheduler import Scheduler
from forage_encoder.shelf import Shelf, Wanted, steps_at_once
from forage_encoder.text_models import batches

_CACHED_TEXTS = 4096
_CACHED_PICTURE_BYTES = 8 * MEGABYTE
_TEXT_CACHE, _PICTURE_CACHE = CacheMetrics("query_texts"), CacheMetrics("query_pictures")


@dataclass(frozen=True)
class Call:
    model: str
    # Empty takes any weights.
    fingerprint: str
    query: bool
    wanted: Wanted


@dataclass(frozen=True)
class PictureOptions:
    # Left, top, right and bottom, as fractions.
    box: tuple[float, float, float, float] | None = None
    with_patches: bool = False
    with_thumbnail: bool = False

    def __post_init__(self) -> None:
        x0, y0, x1, y1 = self.box or (0, 0, 1, 1)
        if not (0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1):
            raise ForageError(
                Code.INVALID_REQUEST,
                f"`box` is [{x0:g}, {y0:g}, {x1:g}, {y1:g}]. Give [x0, y0, x1, y1] as fractions from 0 to 1, "
                "with x0 < x1 and y0 < y1.",
            )


@dataclass(frozen=True)
class EncodedPicture:
    vector: bytes
    patches: bytes
    thumbnail: bytes
    width: int
    height: int

    def size_in_bytes(self) -> int:
        return len(self.vector) + len(self.patches) + len(self.thumbnail)


class Encoder:
    def __init__(self, shelf: Shelf, scheduler: Scheduler) -> None:
        self._shelf = shelf
        self._scheduler = scheduler
        # More at once would be no faster, and the runtime keeps the memory of its busiest moment.
        self._examples = threading.Semaphore(steps_at_once(shelf.threads))
        self._lock = threading.Lock()
        self._texts: LRUCache[Hashable, bytes] = LRUCache(_CACHED_TEXTS)
        self._pictures: LRUCache[Hashable, EncodedPicture] = LRUCache(
            _CACHED_PICTURE_BYTES, EncodedPicture.size_in_bytes
        )

    def encode_texts(self, call: Call, texts: Sequence[str]) -> list[bytes]:
        """A packed vector for each text, which is empty if the model cannot read it."""
        weights = self._fingerprint(call)
        model = self._shelf.text_model(call.model, call.wanted)
        tokenized = [model.tokenize(text, query=call.query) for text in texts]
        with self._lock:
            cached = {tokens: self._texts.get((weights, tokens), b"") for tokens in tokenized}
        steps = list(batches([tokens for tokens, vector in cached.items() if tokens and not vector]))
        results = self._scheduler.run(model.encode, steps, query=call.query, wanted=call.wanted)
        fresh = {
            tokens: pack(vector)
            for batch, vectors in zip(steps, results, strict=True)
            for tokens, vector in zip(batch, vectors, strict=True)
        }
        if call.query:
            _TEXT_CACHE.lookups.inc(sum(map(bool, cached)))
            _TEXT_CACHE.misses.inc(len(fresh))
            with self._lock:
                self._texts.update({(weights, tokens): vector for tokens, vector in fresh.items()})
        return [cached[tokens] or fresh.get(tokens, b"") for tokens in tokenized]

    def encode_pictures(
        self, call: Call, files: Sequence[bytes], options: PictureOptions
    ) -> list[EncodedPicture | ForageError]:
        """Each file's encoding, or why it cannot be read."""
        weights = self._fingerprint(call)
        model = self._shelf.picture_model(call.model, call.wanted)

        def encode(file: bytes) -> EncodedPicture:
            if not call.query:
                return _encode_picture(model, file, options)
            key = (weights, hashlib.sha256(file).digest(), options)
            _PICTURE_CACHE.lookups.inc()
            with self._lock:
                if key in self._pictures:
                    return self._pictures[key]
            _PICTURE_CACHE.misses.inc()
            with self._examples:
                picture = _encode_picture(model, file, options)
            with self._lock:
                self._pictures[key] = picture
            return picture

        def attempt(file: bytes) -> EncodedPicture | ForageError:
            try:
                return encode(file)
            except ForageError as error:
                # A new one, as the old one's traceback would keep the half-read picture in memory.
                return ForageError(error.code, error.message)

        return self._scheduler.run(attempt, files, query=call.query, wanted=call.wanted)

    def _fingerprint(self, call: Call) -> str:
        served: str = self._shelf.description(call.model, call.wanted)["fingerprint"]
        if call.fingerprint not in ("", served):
            raise ForageError(
                Code.MODEL_MISMATCH,
                f"The model {call.model!r} now has other weights ({served}) than those that made the "
                f"index's vectors ({call.fingerprint}). Restore them, or index the documents anew.",
            )
        return served


def _encode_picture(model: PictureModel, file: bytes, options: PictureOptions) -> EncodedPicture:
    x0, y0, x1, y1 = options.box or (0, 0, 1, 1)
    # A region needs more of the file's pixels. The thumbnail counts even when none is asked for, so that a
    # picture has the same vector as an example and as a document.
    at_least = max(images.THUMBNAIL_SIDE, math.ceil(model.side / max(min(x1 - x0, y1 - y0), 0.01)))
    picture = images.read_picture(file, at_least=at_least)
    seen = model.encode(_crop(picture.image, *options.box) if options.box else picture.image)
    return EncodedPicture(
        pack(seen.vector),
        PatchMap.from_vectors(model.patch_vectors(seen)).to_bytes() if options.with_patches else b"",
        images.thumbnail(picture.image) if options.with_thumbnail else b"",
        *picture.size,
    )


def _crop(image: Image.Image, x0: float, y0: float, x1: float, y1: float) -> Image.Image:
    """The region to the nearest pixels, of which it has at least one."""
    width, height = image.size
    left, top = min(round(x0 * width), width - 1), min(round(y0 * height), height - 1)
    return image.crop((left, top, max(round(x1 * width), left + 1), max(round(y1 * height), top + 1)))
