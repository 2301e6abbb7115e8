"""The open stores of a data folder: one subfolder an index."""

import shutil
import threading
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from forage.catalog import Index
from forage.errors import Code, ForageError
from forage_retrieval.store.documents import DocumentStore
from forage_retrieval.store.pictures import PictureStore
from forage_retrieval.store.shard import Shard


@dataclass(frozen=True)
class Store:
    documents: DocumentStore
    pictures: PictureStore

    def close(self) -> None:
        self.documents.shard.close()
        self.pictures.close()


class Stores:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._open: dict[str, Store] = {}
        self._opening = threading.Lock()
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A second process that opened a shard would break the first one's flushes.
        self._owner = FileLock(root / "lock", thread_local=False)
        try:
            self._owner.acquire(timeout=2)
        except Timeout:
            raise ForageError(Code.UNAVAILABLE, f"Another retrieval service has {root} open.") from None

    def of(self, index: Index) -> Store:
        if store := self._open.get(index.uid):
            return store
        with self._opening:
            if index.uid not in self._open:
                folder = self._root / index.uid
                if index.contents.documents and not Shard.exists(folder / "documents"):
                    raise ForageError(
                        Code.UNAVAILABLE,
                        f"The files of index `{index.name}` are missing. Start Forage on the data folder "
                        "that belongs with this Redis, or delete the index.",
                    )
                self._open[index.uid] = Store(
                    DocumentStore(folder / "documents"), PictureStore(folder / "pictures")
                )
            return self._open[index.uid]

    def erase(self, uid: str) -> None:
        with self._opening:
            if store := self._open.pop(uid, None):
                store.close()
            if (self._root / uid).exists():
                shutil.rmtree(self._root / uid)

    def close(self) -> None:
        with self._opening:
            for store in self._open.values():
                store.close()
