"""A trained completer: what its LSTM writes, merged with the popular completions."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from forage.stored import Stored
from forage.text.mining import words_in
from forage.trained.character_model import LONGEST, UNKNOWN, CharacterModel, Continuations
from forage.trained.store import Manifest
from forage.trained.word_evidence import Sight, WordEvidence

LEXICON, WORD_EVIDENCE, BLEND = "lexicon.json", "word-evidence.json", "blend.json"
# The length of the list that a completer is judged by.
JUDGED = 10
_WRITTEN, _REWEIGHED = 32, 30
# In searches: the weight of a query that no source has, and the least of one that somebody has asked.
_UNHEARD, _ASKED_FOR = 0.001, 0.5

# An index's lineage, and the era of its imported log.
LogName = tuple[str, int]


class Lexicon(Stored):
    """The only words that the model may write: those of the examples that were sent, or of one log."""

    words: frozenset[str]
    # They last as long as this log does.
    log: LogName | None


class Features(NamedTuple):
    """What a candidate's score is a weighted sum of."""

    popularity: float
    evidence: float
    log_weight: float = 0
    never_asked: float = 0
    missed_by_default: float = 0
    by_lstm: float = 0
    by_words: float = 0
    by_last_word: float = 0
    characters: float = 0
    words: float = 0
    # Where a query has no vector, the LSTM and its words must speak for it.
    without_vector: float = 0
    by_lstm_without_vector: float = 0
    by_words_without_vector: float = 0


AS_THE_DEFAULT = Features(popularity=0, evidence=1, log_weight=1)


class Blend(Stored):
    """The weight of each feature, with a picture and without. `None` leaves the default be."""

    seeing: list[float] | None = None
    blind: list[float] | None = None


class Weighed(NamedTuple):
    """What the sources know of a keystroke's candidates."""

    # Of the default's own, in searches.
    weights: Mapping[str, float]
    # Of the others that a model wrote; 0 for one that is new.
    written: Mapping[str, float]
    evidence: Mapping[str, float]
    # Those that could not be held against the picture.
    without_vector: Collection[str]


class Draft(NamedTuple):
    prefix: str
    sight: Sight | None
    continuations: Continuations
    # With ln P(query | prefix, picture).
    written: dict[str, float]


class Table(NamedTuple):
    texts: list[str]
    features: NDArray[np.float64]


@dataclass(frozen=True)
class TrainedCompleter:
    model: CharacterModel
    lexicon: Lexicon
    word_evidence: WordEvidence
    blend: Blend

    @classmethod
    def load(cls, folder: Path, manifest: Manifest, threads: int) -> Self:
        return cls(
            CharacterModel(folder),
            Lexicon.load((folder / LEXICON).read_bytes()),
            WordEvidence.load((folder / WORD_EVIDENCE).read_bytes()),
            Blend.load((folder / BLEND).read_bytes()),
        )

    def save(self, folder: Path) -> None:
        """Beside the character model's files."""
        for name, part in (LEXICON, self.lexicon), (WORD_EVIDENCE, self.word_evidence), (BLEND, self.blend):
            (folder / name).write_text(part.model_dump_json(), "utf-8")

    def draft(self, prefix: str, sight: Sight | None, log: LogName) -> Draft | None:
        """`None` if it cannot read the prefix."""
        if len(prefix) >= LONGEST or UNKNOWN in self.model.alphabet.symbols(prefix):
            return None
        sight = sight if sight and len(sight.picture) == self.model.picture_width else None
        continuations, written = self.model.after(prefix, sight.picture if sight else None), {}
        if self.lexicon.words and self.lexicon.log in (None, log):
            written = {
                text: chance
                for text, chance in continuations.best(_WRITTEN).items()
                if self.lexicon.words.issuperset(_added(text, prefix)) and text == " ".join(text.split())
            }
        return Draft(prefix, sight, continuations, written)

    def table(self, draft: Draft, weighed: Weighed, count: int) -> Table:
        """The default's best, and the written."""
        known = [
            text for text in chances_of(weighed.weights, weighed.evidence) if _extends(text, draft.prefix)
        ]
        unread = [text for text in known[: max(count, _REWEIGHED)] if text not in draft.written]
        by_lstm = draft.written | dict(zip(unread, draft.continuations.of(unread).tolist(), strict=True))
        weights = {**weighed.written, **weighed.weights}
        added = {text: _added(text, draft.prefix) for text in by_lstm if text in weights}
        seen = self.word_evidence.of(set[str]().union(*added.values()), draft.sight) if draft.sight else {}

        def features(text: str) -> Features:
            by_words = [seen[word] for word in added[text] if word in seen] or [0]
            without_vector = text in weighed.without_vector
            return Features(
                popularity=math.log1p(weights[text]),
                evidence=weighed.evidence.get(text, 0),
                log_weight=math.log(weights[text] + _UNHEARD),
                never_asked=weights[text] < _ASKED_FOR,
                missed_by_default=text not in weighed.weights,
                by_lstm=by_lstm[text],
                by_words=sum(by_words),
                by_last_word=by_words[-1],
                characters=len(text) - len(draft.prefix),
                words=len(added[text]),
                without_vector=without_vector,
                by_lstm_without_vector=by_lstm[text] * without_vector,
                by_words_without_vector=sum(by_words) * without_vector,
            )

        return Table(list(added), np.array(list(map(features, added)), float))

    def merged(
        self, draft: Draft, weighed: Weighed, table: Table
    ) -> tuple[Mapping[str, float], Mapping[str, float]]:
        """Weights, and evidence that takes in the model's.

        What does not begin just as the prefix does, as after a typo, keeps its share of the chance.
        """
        blend = self.blend.seeing if draft.sight else self.blend.blind
        if blend is None or not table.texts:
            return weighed.weights, weighed.evidence
        chances = chances_of(weighed.weights, weighed.evidence)
        others = {text: weighed.weights[text] for text in chances if not _extends(text, draft.prefix)}
        share = sum(chance for text, chance in chances.items() if text not in others)
        scores = table.features @ np.array(blend)
        scores += math.log(share or min(chances.values(), default=1)) - np.logaddexp.reduce(scores)
        weights = {text: weighed.weights.get(text) or weighed.written.get(text) or 1 for text in table.texts}
        evidence = {
            text: score - math.log(weights[text]) for text, score in zip(weights, scores, strict=True)
        }
        return others | weights, {**weighed.evidence, **evidence}


def chances_of(weights: Mapping[str, float], evidence: Mapping[str, float]) -> dict[str, float]:
    """The likeliest first. They do not sum to 1."""
    chances = {text: weight * math.exp(evidence.get(text, 0)) for text, weight in weights.items()}
    return dict(sorted(chances.items(), key=lambda item: (-item[1], len(item[0]), item[0])))


def _extends(text: str, prefix: str) -> bool:
    return text != prefix and text.startswith(prefix)


def _added(text: str, prefix: str) -> list[str]:
    """The words after those that were typed whole."""
    return list(words_in(text[prefix.rfind(" ") + 1 :]))
