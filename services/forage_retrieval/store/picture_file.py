"""One machine's pictures, in SQLite.

A search reads a hundred patch maps. Edge has no type for bytes, and unpacking them from its JSON took longer
than all the rest of retrieval.
"""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import orjson

from forage_retrieval.store.pictures import Part, PictureStore
from forage_retrieval.store.records import key_of
from forage_retrieval.store.shard import closed

# SQLite's integers are signed.
_OFFSET = 2**63
_AMONG = "key IN (SELECT value FROM json_each(?))"
_SET_UP = """
PRAGMA page_size = 16384;
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA wal_autocheckpoint = 256;
PRAGMA journal_size_limit = 4194304;
""" + "".join(f"CREATE TABLE IF NOT EXISTS {part} (key INTEGER PRIMARY KEY, data BLOB);" for part in Part)


class _Connection:
    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        self._open: sqlite3.Connection | None = sqlite3.connect(path, check_same_thread=False)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            if not self._open:
                raise closed()
            with self._open:
                yield self._open

    def close(self) -> None:
        with self._lock:
            if self._open:
                self._open.close()
            self._open = None


class PictureFile(PictureStore):
    def __init__(self, path: Path) -> None:
        # Two, so that no search waits for a write to reach the disk.
        self._writer, self._reader = _Connection(path), _Connection(path)
        with self._writer.transaction() as database:
            database.executescript(_SET_UP)

    def put(self, pictures: Mapping[str, Mapping[Part, bytes]]) -> None:
        with self._writer.transaction() as database:
            for id, parts in pictures.items():
                for part, data in parts.items():
                    database.execute(f"REPLACE INTO {part} VALUES (?, ?)", (key_of(id) - _OFFSET, data))

    def get(self, keys: Sequence[int], part: Part) -> dict[int, bytes]:
        with self._reader.transaction() as database:
            rows = database.execute(f"SELECT key, data FROM {part} WHERE {_AMONG}", [_listed(keys)])
            found = {key + _OFFSET: data for key, data in rows}
        return {key: found[key] for key in keys if key in found}

    def delete(self, keys: Iterable[int]) -> None:
        listed = _listed(keys)
        with self._writer.transaction() as database:
            for part in Part:
                database.execute(f"DELETE FROM {part} WHERE {_AMONG}", [listed])

    def close(self) -> None:
        self._reader.close()
        self._writer.close()


def _listed(keys: Iterable[int]) -> str:
    return orjson.dumps([key - _OFFSET for key in keys]).decode()
