"""Candidates from what the likely documents say, and from the popular queries that they answer."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import orjson

from forage.catalog import Index
from forage.documents import searched_texts
from forage.text.analyser import Analyser
from forage.text.mining import Miner
from forage.v1.retrieval_pb2 import StoredDocument
from forage_completion.candidates import Sources
from forage_completion.phrases import row_of
from forage_completion.suggesting.candidate import Candidate

# Of each value. A long text is about what its opening says.
_CHARACTERS_READ = 1500
_MINED, _POPULAR = 400, 200
# A word out of a sentence says less than a phrase, a query or a word of a title: "results", "using".
_LOOSE_WORD = 0.25
# A phrase that one document alone holds is hardly more than that hit again.
_OF_ONE_DOCUMENT = 0.2
# In searches. Documents alone seldom give a phrase this much.
_ASKED_FOR = 0.9


def from_texts(
    documents: Sequence[StoredDocument], index: Index, sources: Sources, analyser: Analyser
) -> Iterator[Candidate]:
    """A phrase fits a document that holds all its telling words, as a search for it would find."""
    miner, held = Miner(index.settings.language), list[set[str]]()
    phrases, words = Counter[str](), Counter[str]()
    for document in documents:
        values = searched_texts(orjson.loads(document.document), index.settings, displayed=True).values()
        texts = [value[:_CHARACTERS_READ] for value in values]
        mined = miner.mine(texts)
        naming = {word for word in miner.words(" | ".join(mined.values)) if not _is_short(word, 2)}
        phrases.update(sorted(mined.values | mined.phrases | naming))
        words.update(sorted(word for word in mined.words if not _is_short(word, 4)))
        held.append(set(analyser.terms("\n".join(texts))))
    if not any(held):
        return
    common = [text for counts in (phrases, words) for text, _ in counts.most_common(_MINED)]
    popular = [
        text
        for source in sources.queries
        for text, weight in source.table.top("", _POPULAR).items()
        if weight >= _ASKED_FOR
    ]
    for text, weight in sources.weights_of(list(map(row_of, dict.fromkeys(common + popular)))).items():
        terms = analyser.query(text).words
        fits = np.array([terms <= own for own in held], np.float32)
        if holders := fits.sum():
            appeal = 1 if text in phrases or weight >= _ASKED_FOR else _LOOSE_WORD
            yield Candidate(text, terms, fits, appeal * (_OF_ONE_DOCUMENT if holders == 1 else 1))


def _is_short(word: str, letters: int) -> bool:
    """Such as the "g" of "350 g", or "two". In other scripts one character can be a whole word."""
    return word.isascii() and len(word) <= letters
