"""Trained models for services that share no disk. Redis holds them, and a replica unpacks what it serves."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock
from redis import Redis

from forage.errors import Code, ForageError
from forage.settings import MEGABYTE, Settings
from forage.trained.store import MODEL_ID, Manifest, ModelStore

_MANIFESTS = "forage:models:manifests"
_SIZES = "forage:models:sizes"
# Redis does one thing at a time, so a model travels in pieces that keep nobody waiting.
_PIECE_BYTES = MEGABYTE
_UPLOAD_SECONDS = 3600


def model_store(settings: Settings, redis: Redis) -> ModelStore:
    if settings.shared_model_bytes:
        return SharedModelStore(settings.data, redis, settings.shared_model_bytes)
    return ModelStore(settings.data)


class SharedModelStore(ModelStore):
    def __init__(self, data: Path, redis: Redis, most_bytes: int) -> None:
        # Not `trained/`, where a model may be the only copy.
        self._root = data / "trained-copies"
        self._redis = redis
        self._most_bytes = most_bytes

    def folder(self, model_id: str) -> Path:
        """This replica's copy, fetched if it has none."""
        folder = self._root / model_id
        if not folder.exists():
            with FileLock(f"{self._root}.lock"):
                if not folder.exists():
                    self._drop_deleted_copies()
                    self._fetch(self.get(model_id).model_id, folder)
        return folder

    def find(self, model_id: str) -> Manifest | None:
        stored = MODEL_ID.fullmatch(model_id) and self._redis.hget(_MANIFESTS, model_id)
        return Manifest.load(stored) if stored else None

    def all(self) -> list[Manifest]:
        found = map(Manifest.load, self._redis.hvals(_MANIFESTS))
        return sorted(found, key=lambda manifest: manifest.created, reverse=True)

    def add(self, draft: Path, manifest: Manifest) -> None:
        with self._scratch() as scratch:
            archive = Path(shutil.make_archive(str(scratch / "model"), "zip", draft))
            size = archive.stat().st_size
            self._require_room(size)
            upload = self._upload(archive)
        pipe = self._redis.pipeline()
        pipe.persist(upload)
        pipe.rename(upload, _files_key(manifest.model_id))
        pipe.hset(_SIZES, manifest.model_id, str(size))
        pipe.hset(_MANIFESTS, manifest.model_id, manifest.model_dump_json())
        pipe.execute()

    def remove(self, manifest: Manifest) -> None:
        pipe = self._redis.pipeline()
        pipe.hdel(_MANIFESTS, manifest.model_id)
        pipe.hdel(_SIZES, manifest.model_id)
        pipe.unlink(_files_key(manifest.model_id))
        pipe.execute()

    def _require_room(self, size: int) -> None:
        free = self._most_bytes - sum(map(int, self._redis.hvals(_SIZES)))
        if size > free:
            raise ForageError(
                Code.MODEL_STORE_FULL,
                f"The model takes {size:,} bytes, and {max(free, 0):,} are free. "
                "Delete models that no index uses, or raise FORAGE_SHARED_MODEL_BYTES.",
            )

    def _upload(self, archive: Path) -> str:
        """The key that holds it, which expires unless it is claimed."""
        key = f"forage:models:upload:{token_hex(8)}"
        with archive.open("rb") as file:
            for piece in iter(partial(file.read, _PIECE_BYTES), b""):
                pipe = self._redis.pipeline()
                pipe.rpush(key, piece)
                pipe.expire(key, _UPLOAD_SECONDS)
                pipe.execute()
        return key

    def _fetch(self, model_id: str, folder: Path) -> None:
        with self._scratch() as scratch:
            with (scratch / "model.zip").open("wb") as file:
                file.writelines(self._pieces(model_id))
            shutil.unpack_archive(scratch / "model.zip", scratch / "model")
            (scratch / "model").rename(folder)

    def _pieces(self, model_id: str) -> Iterator[Any]:
        for number in range(self._redis.llen(_files_key(model_id))):
            yield self._redis.lindex(_files_key(model_id), number)

    def _drop_deleted_copies(self) -> None:
        for copy in self._root.glob("*"):
            if not self._redis.hexists(_MANIFESTS, copy.name):
                shutil.rmtree(copy)

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        """On the copies' file system, so that a copy appears whole."""
        self._root.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self._root.parent) as scratch:
            yield Path(scratch)


def _files_key(model_id: str) -> str:
    return f"forage:models:files:{model_id}"
