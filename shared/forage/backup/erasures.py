"""Which users were erased, so that a restore does not bring them back. Only keyed hashes are kept."""

import re
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache, partial
from typing import Any

from redis import Redis

from forage.backup.kinds import UID, key_for
from forage.catalog import Index
from forage.event_log import LoggedEvent, feedback_key
from forage.profiles import profile_key, users_key
from forage.v1.backup_pb2 import RecordBatch, SavedItem, SavedRecord
from forage.visitors import Visitors

# The time of each "INDEX VISITOR". By the index's name, which outlasts its deletion and its restores.
ERASURES = "forage:erasures"
_VISITOR = re.compile(rb"\b[0-9a-f]{24}\b")


class Erasures:
    def __init__(self, redis: Redis, visitors: Visitors) -> None:
        self._redis, self._visitors = redis, visitors

    def note(self, index: Index, user_id: str) -> None:
        aliases = self._visitors.aliases(index, user_id)
        self._redis.zadd(ERASURES, {f"{index.name} {alias}": time.time() for alias in aliases})

    def since(self, moment: datetime) -> set[bytes]:
        entries: Any = self._redis.zrangebyscore(ERASURES, moment.timestamp(), "+inf")
        return set(entries)


def saved_since(moment: datetime, batches: Iterator[RecordBatch]) -> set[bytes]:
    """The erasures that a backup knows of, because they came while it was taken."""
    items = (item for batch in batches for record in batch.records for item in record.items)
    return {item.name for item in items if item.score >= moment.timestamp()}


class Sieve:
    """Takes all that names an erased user, by id or as a visitor, out of one index's saved records."""

    def __init__(self, index: Index, erasures: set[bytes], visitors: Visitors) -> None:
        entries = (entry.decode().partition(" ") for entry in erasures)
        self._erased = {visitor for name, _, visitor in entries if name == index.name}
        self._aliases = cache(partial(visitors.aliases, index))
        self._visitor_of = partial(visitors.of_user, index)
        # The visitors of whom something was taken out.
        self.caught: set[str] = set()

    def sift(self, read: Callable[[], Iterator[RecordBatch]]) -> Iterator[RecordBatch]:
        if not self._erased:
            return read()
        # The erasure may have been on another index of that name, whose visitors had another salt.
        users = {id for batch in read() for record in batch.records for id in _users_in(record)}
        self._erased |= {self._visitor_of(id) for id in users if self._aliases(id) & self._erased}
        return map(self._sifted, read())

    def _sifted(self, batch: RecordBatch) -> RecordBatch:
        sifted = RecordBatch()
        for record in batch.records:
            if items := [item for item in record.items if not self._catches(record, item)]:
                sifted.records.add(
                    name=record.name, shape=record.shape, items=items, expires_at=record.expires_at
                )
        return sifted

    def _catches(self, record: SavedRecord, item: SavedItem) -> bool:
        if (user_id := _profiled(record, item)) is not None:
            named = {self._visitor_of(user_id)}
        else:
            named = {
                found.decode() for found in _VISITOR.findall(b" ".join([item.name, *item.fields.values()]))
            }
        self.caught |= named & self._erased
        return not named.isdisjoint(self._erased)


def _users_in(record: SavedRecord) -> Iterator[str]:
    is_log = key_for(record.name, UID) == feedback_key(UID, "events")
    for item in record.items:
        if user_id := LoggedEvent.load(item.fields["event"]).user_id if is_log else _profiled(record, item):
            yield user_id


def _profiled(record: SavedRecord, item: SavedItem) -> str | None:
    """Profiles alone go by the user's own id."""
    key, opening = key_for(record.name, UID), profile_key(UID, "")
    if key == users_key(UID):
        return item.name.decode()
    return key.removeprefix(opening) if key.startswith(opening) else None
