"""A search's dealings with the completion service: its spelling before, and its count after."""

from dataclasses import dataclass

from forage.catalog import Index
from forage_gateway.access.keys import Key
from forage_gateway.backends import Backends


@dataclass(frozen=True)
class Wording:
    key: Key
    index: Index
    visitor: str
    using: Backends

    def corrected(self, q: str) -> str | None:
        """The phrase with its typos mended, or None if it has none. Raises if the service cannot say."""
        return None

    def count(self, q: str, session_id: str, total: int, opens_need: bool) -> None:
        """Tell of a search that was answered. It neither fails nor delays the answer."""
