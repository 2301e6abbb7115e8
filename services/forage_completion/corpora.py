"""Keeps a corpus for each index and key filter in use. It reads documents only when somebody asks."""

import logging
import threading
import time
from collections import OrderedDict
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

from forage.catalog import Index
from forage.changes import Changes
from forage.errors import ForageError
from forage.retrieval_client import RetrievalClient
from forage.v1.common_pb2 import Scope
from forage.v1.retrieval_pb2 import Include
from forage_completion.corpus import CAPACITY, Corpus, Ledger

log = logging.getLogger(__name__)

# Of all corpora together. Those used longest ago go first.
_KEPT_BYTES = 2 * CAPACITY
_KEPT_CORPORA = 2000
_READERS = 4
_FETCHED_AT_ONCE = 64


class _Name(NamedTuple):
    uid: str
    key_filter: str
    # Those that decide what is read of a document.
    settings: str


@dataclass
class _Shelf:
    ledger: Ledger | None = None
    corpus: Corpus | None = None
    reading: Future[None] | None = None


class Corpora:
    def __init__(self, retrieval: RetrievalClient, changes: Changes) -> None:
        self._retrieval, self._changes = retrieval, changes
        self._shelves: OrderedDict[_Name, _Shelf] = OrderedDict()
        self._lock = threading.Lock()
        self._readers = ThreadPoolExecutor(_READERS, "corpus")

    def current(self, index: Index, key_filter: str, seconds: float) -> Corpus | None:
        """With every write that `index` has seen, or None if that takes longer. The reading goes on."""
        shelf, deadline = self._shelf(index, key_filter), time.monotonic() + seconds
        while not shelf.corpus or shelf.corpus.revision < index.contents.revision:
            with self._lock:
                if not shelf.reading or shelf.reading.done():
                    shelf.reading = self._readers.submit(self._catch_up, shelf, index, key_filter)
                reading = shelf.reading
            try:
                reading.result(max(deadline - time.monotonic(), 0))
            except TimeoutError:
                return None
            except ForageError as error:
                log.warning("The documents of %s cannot be read: %s", index.name, error)
                return None
        return shelf.corpus

    def at_hand(self, index: Index, key_filter: str) -> Corpus | None:
        """As it was last read, which may be before some writes. The reading goes on."""
        return self.current(index, key_filter, 0) or self._shelf(index, key_filter).corpus

    def prepare(self, index: Index, key_filter: str) -> None:
        """Begin the first reading, which alone takes long."""
        if not self._shelf(index, key_filter).corpus:
            self.current(index, key_filter, 0)

    def keep_only(self, uids: set[str]) -> None:
        with self._lock:
            for name in [name for name in self._shelves if name.uid not in uids]:
                del self._shelves[name]

    def _shelf(self, index: Index, key_filter: str) -> _Shelf:
        settings = index.settings
        read = settings.id_field, settings.text_fields, settings.displayed_fields, settings.language
        name = _Name(index.uid, key_filter, repr(read))
        with self._lock:
            shelf = self._shelves.setdefault(name, _Shelf())
            self._shelves.move_to_end(name)
            return shelf

    def _catch_up(self, shelf: _Shelf, index: Index, key_filter: str) -> None:
        scope, include = Scope(index=index.name, key_filter=key_filter), Include(document=True)
        revision, ledger, changed = index.contents.revision, shelf.ledger, None
        if shelf.corpus:
            if shelf.corpus.revision >= revision:
                return
            changed = self._changes.between(index.uid, shelf.corpus.revision, revision)
        if ledger is None or changed is None:
            ledger = Ledger(index)
            ledger.add(self._retrieval.stream(scope, include))
        else:
            ids = sorted(changed)
            ledger.remove(ids)
            for start in range(0, len(ids), _FETCHED_AT_ONCE):
                ledger.add(self._retrieval.documents(scope, ids[start : start + _FETCHED_AT_ONCE], include))
        shelf.ledger, shelf.corpus = ledger, ledger.corpus(revision)
        self._make_room()

    def _make_room(self) -> None:
        with self._lock:
            sizes = [shelf.ledger.size if shelf.ledger else 0 for shelf in self._shelves.values()]
            total = sum(sizes)
            for size in sizes[:-1]:
                if total <= _KEPT_BYTES and len(self._shelves) <= _KEPT_CORPORA:
                    break
                self._shelves.popitem(last=False)
                total -= size
