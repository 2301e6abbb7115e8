"""The ids that a store's keys stand for. Reading one means unpacking its whole document."""

from collections.abc import Iterable, Mapping

# Enough for the largest tie that is ordered by id.
_CAPACITY = 25_000
_LONGEST_ID = 256


class KnownIds:
    """A key is the hash of its id, so no write makes an entry wrong. Threads that race only read twice."""

    def __init__(self) -> None:
        self._ids: dict[int, str] = {}

    def of(self, keys: Iterable[int]) -> dict[int, str]:
        return {key: id for key in keys if (id := self._ids.get(key))}

    def note(self, ids: Mapping[int, str]) -> None:
        if len(self._ids) + len(ids) > _CAPACITY:
            self._ids.clear()
        self._ids.update({key: id for key, id in ids.items() if len(id) <= _LONGEST_ID})
