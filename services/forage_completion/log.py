"""An imported log in memory: its queries, and the words and endings that complete what it never saw."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from forage.queries.imported import Batch
from forage_completion.phrases import Phrases
from forage_completion.word_model import WordModel

# Endings and words are counted in this many of the most popular queries.
_STUDIED = 20_000
# From fewer, a model that joins words freely makes mostly nonsense.
_ENOUGH_FOR_A_MODEL = 1000
LONGEST_ENDING = 4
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

    @cached_property
    def statistics(self) -> "Statistics":
        studied = self.queries.top("", _STUDIED)
        endings: dict[str, float] = defaultdict(float)
        words = Phrases().plus(Counter(word for q in studied for word in q.split()))
        if len(studied) >= _ENOUGH_FOR_A_MODEL:
            return Statistics(words, Phrases(), WordModel(studied))
        for parts in map(str.split, studied):
            for start in range(max(len(parts) - LONGEST_ENDING, 0), len(parts)):
                endings[" ".join(parts[start:])] += 1
        return Statistics(words, Phrases().plus(endings), None)


class Statistics(NamedTuple):
    words: Phrases
    # A small log has only the last words of its queries, and a large one only the model.
    endings: Phrases
    model: WordModel | None
