"""What a prefix may become, each with its weight in searches, before any picture or need is heard."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass

from forage.text.dictionary import Dictionary
from forage.text.wording import MAX_CHARACTERS, lookup_key
from forage_completion.phrases import Phrases
from forage_completion.spelling import mended_prefix

# The worth of a less likely reading of a prefix: in the other Burmese encoding, or with a typo mended.
_OTHER_READING = 0.3
# The worth of completions from one word less of context.
_SHORTER_CONTEXT = 0.3
_LONGEST_CONTEXT = 4


@dataclass(frozen=True)
class Source:
    table: Phrases
    # What a weight of 1 in the table counts for.
    worth: float = 1
    # Says which of the table's texts may still be offered; absent for all.
    keeps: Callable[[str], bool] | None = None


@dataclass(frozen=True)
class Sources:
    """All that one caller may be offered."""

    queries: Sequence[Source]
    endings: Sequence[Source]
    vocabularies: Sequence[Phrases]
    dictionary: Dictionary
    blocked: Container[str]

    def candidates(self, readings: Sequence[str], enough: int, most: int) -> dict[str, float]:
        """Up to `most` from each table. Guesses are made only when fewer than `enough` are known."""
        known = self._known(readings, most)
        if not known:
            mended = mended_prefix(readings[0], self.dictionary, self.vocabularies)
            if mended != readings[0]:
                readings = [mended, *readings]
                known = self._known(readings, most)
        if len(known) >= enough:
            return known
        guesses = _summed(
            (self._guessed(reading, enough), _OTHER_READING**place) for place, reading in enumerate(readings)
        )
        # No guess goes before a query that is known.
        ceiling = min(known.values(), default=1) / (1 + sum(guesses.values()))
        return {
            text: weight * ceiling for text, weight in guesses.items() if text not in self.blocked
        } | known

    def weights_of(self, rows: Sequence[str]) -> dict[str, float]:
        return _summed((self._allowed(s, s.table.among(rows)), s.worth) for s in self.queries)

    def _known(self, readings: Sequence[str], most: int) -> dict[str, float]:
        return _summed(
            (self._allowed_top(source, key, most), source.worth * _OTHER_READING**place)
            for place, key in enumerate(map(lookup_key, readings))
            for source in self.queries
        )

    def _allowed_top(self, source: Source, key: str, count: int) -> dict[str, float]:
        """A blocked phrase may be in every popular query, so it looks further down once."""
        for depth in (count, 20 * count):
            found = source.table.top(key, depth)
            allowed = self._allowed(source, found)
            if len(allowed) >= count or len(found) < depth:
                break
        return allowed

    def _allowed(self, source: Source, found: Mapping[str, float]) -> dict[str, float]:
        return {
            text: weight
            for text, weight in found.items()
            if text not in self.blocked and (not source.keeps or source.keeps(text))
        }

    def _guessed(self, prefix: str, count: int) -> dict[str, float]:
        """The first words as they were typed, and an ending that begins with the rest."""
        words, levels, worth = prefix.split(" "), [], 1.0
        for cut in range(max(len(words) - _LONGEST_CONTEXT, 1), len(words)):
            head, key = " ".join(words[:cut]), lookup_key(" ".join(words[cut:]))
            endings = _summed((source.table.top(key, count + 2), source.worth) for source in self.endings)
            guesses = {
                f"{head} {ending}": weight
                for ending, weight in endings.items()
                if len(head) + len(ending) < MAX_CHARACTERS and not _repeats(ending, words[:cut])
            }
            if guesses:
                levels.append((guesses, worth / sum(guesses.values())))
                worth *= _SHORTER_CONTEXT
        return _summed(levels)


def _repeats(ending: str, head: Sequence[str]) -> bool:
    return any(len(word) > 3 and word in head for word in ending.split())


def _summed(parts: Iterable[tuple[Mapping[str, float], float]]) -> dict[str, float]:
    total: dict[str, float] = defaultdict(float)
    for weights, worth in parts:
        for text, weight in weights.items():
            total[text] += weight * worth
    return total
