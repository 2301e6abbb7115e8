"""An imported log in memory: its queries, and the words and endings that complete what it never saw."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from forage.queries.imported import Batch
from forage_completion.phrases import Phrases

# Endings and words are counted in this many of the most popular queries.
_STUDIED = 20_000
_LONGEST_ENDING = 4
# An ending that follows many different beginnings is likelier to follow a new one than a popular query is.
_POPULARITY_EXPONENT = 0.3
_WISHES_KEPT = 50_000


@dataclass(frozen=True)
class QueryLog:
    queries: Phrases = field(default_factory=Phrases)
    # The moment at which the weights hold, in seconds since 1970.
    as_of: float = 0
    batches: int = 0
    # The latest queries that name the document which they were after, each with its id.
    wishes: Sequence[tuple[str, str]] = ()

    def extended(self, batches: Iterable[Batch], faded: Callable[[float], float]) -> "QueryLog":
        log = self
        for imported_at, rows in batches:
            counts: dict[str, float] = defaultdict(float)
            for q, times, _ in rows:
                counts[q] += times
            wishes = [*log.wishes, *((q, id) for q, _, id in rows if id)][-_WISHES_KEPT:]
            older = Phrases(log.queries.rows, log.queries.weights * faded(imported_at - log.as_of))
            log = QueryLog(older.plus(counts), imported_at, log.batches + 1, wishes)
        return log

    def worth(self, faded: Callable[[float], float]) -> float:
        """What a weight of 1 counts for now."""
        return faded(time.time() - self.as_of)

    @property
    def endings(self) -> Phrases:
        """The last words of queries, after Mitra and Craswell, "Query Auto-Completion for Rare Prefixes"."""
        return self._statistics[0]

    @property
    def words(self) -> Phrases:
        return self._statistics[1]

    @cached_property
    def _statistics(self) -> tuple[Phrases, Phrases]:
        endings: dict[str, float] = defaultdict(float)
        words: dict[str, float] = defaultdict(float)
        for q, weight in self.queries.top("", _STUDIED).items():
            parts, damped = q.split(), weight**_POPULARITY_EXPONENT
            for word in parts:
                words[word] += damped
            for start in range(max(len(parts) - _LONGEST_ENDING, 0), len(parts)):
                endings[" ".join(parts[start:])] += damped
        return Phrases().plus(endings), Phrases().plus(words)
