"""What a prefix may become, each with its weight in searches, before any picture or need is heard."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from forage.text.dictionary import Dictionary
from forage.text.wording import MAX_CHARACTERS, lookup_key
from forage_completion.blocklist import Blocklist
from forage_completion.log import LONGEST_ENDING
from forage_completion.phrases import Phrases
from forage_completion.spelling import mended_prefix
from forage_completion.word_model import WordModel, repeats

# The worth of a less likely reading of a prefix: in the other Burmese encoding, or with a typo mended.
_OTHER_READING = 0.3
# The worth of completions from one word less of context.
_SHORTER_CONTEXT = 0.3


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
    blocked: Blocklist
    model: WordModel | None

    def candidates(self, readings: Sequence[str], enough: int, most: int) -> dict[str, float]:
        """Up to `most` from each table. Guesses are made only if they could be among the first `enough`."""
        worths = {reading: _OTHER_READING**place for place, reading in enumerate(readings)}
        if not (known := self._known(worths, most)):
            mended = mended_prefix(readings[0], self.dictionary, self.vocabularies)
            if mended not in worths:
                known = self._known({mended: _OTHER_READING}, most)
                # A mending that leads to no known query is a guess upon a guess.
                worths[mended] = _OTHER_READING if known else _OTHER_READING**2
        least = min(known.values(), default=1)
        # What the queries yet to be typed weigh together. Where documents alone know the prefix, they lead.
        novel = math.sqrt(sum(known.values())) if max(known.values(), default=0) >= 1 else least
        guesses: list[tuple[Mapping[str, float], float]] = []
        if self.model and sum(weight > novel / 2 for weight in known.values()) < enough:
            for reading, worth in worths.items():
                guesses.append((self.model.complete(reading, enough + 2, self.dictionary), novel * worth))
        if len(known) < enough:
            guesses += [(self._ended(r, enough), least / 2 * worth) for r, worth in worths.items()]
        guessed = {text: weight for text, weight in _summed(guesses).items() if text not in self.blocked}
        return _summed([(known, 1), (guessed, 1)])

    def weights_of(self, rows: Sequence[str]) -> dict[str, float]:
        return _summed((self._allowed(s, s.table.among(rows)), s.worth) for s in self.queries)

    def _known(self, readings: Mapping[str, float], most: int) -> dict[str, float]:
        return _summed(
            (self._allowed_top(source, lookup_key(reading), most), source.worth * worth)
            for reading, worth in readings.items()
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

    def _ended(self, prefix: str, count: int) -> dict[str, float]:
        """The first words as they were typed, and an ending that begins with the rest.

        After Mitra and Craswell, "Query Auto-Completion for Rare Prefixes".
        """
        words, levels, worth = prefix.split(" "), [], 1.0
        for cut in range(max(len(words) - LONGEST_ENDING, 1), len(words)):
            head, key = " ".join(words[:cut]), lookup_key(" ".join(words[cut:]))
            endings = _summed((source.table.top(key, count + 2), source.worth) for source in self.endings)
            guesses = {
                f"{head} {ending}": weight
                for ending, weight in endings.items()
                if len(head) + len(ending) < MAX_CHARACTERS
                and not any(repeats(word, "".join(words[:cut])) for word in ending.split())
            }
            if guesses:
                levels.append((guesses, worth / sum(guesses.values())))
                worth *= _SHORTER_CONTEXT
        return _summed(levels)


def _summed(parts: Iterable[tuple[Mapping[str, float], float]]) -> dict[str, float]:
    total: dict[str, float] = defaultdict(float)
    for weights, worth in parts:
        for text, weight in weights.items():
            total[text] += weight * worth
    return total
