"""A cache for functions of short strings. Most of any text is words that have been seen before."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_LONGEST_KEY = 48


class Memo(dict[str, T]):
    """`memo[key]` is `compute(key)`. Unlike `lru_cache` it never holds a long key, so its bytes are bounded.

    A hit runs no Python code. Threads that race only compute a value twice.
    """

    def __init__(self, compute: Callable[[str], T], capacity: int) -> None:
        self._compute = compute
        self._capacity = capacity

    def __missing__(self, key: str) -> T:
        value = self._compute(key)
        if len(key) <= _LONGEST_KEY:
            if len(self) >= self._capacity:
                self.clear()
            self[key] = value
        return value
