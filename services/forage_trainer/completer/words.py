"""What a completer knows of whole words: those that it may write, and how they look."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from forage.hilbert import evidence
from forage.queries.imported import ImportedQueries
from forage.queries.versions import read_versions
from forage.text.mining import Miner, words_in
from forage.trained.completer import Lexicon
from forage.trained.word_evidence import WordEvidence
from forage.vectors import pack
from forage_trainer.completer.queries import Query
from forage_trainer.frozen import patch_maps, phrase_vectors
from forage_trainer.workshop import Workshop

# Each costs one run of the picture model's text tower.
_MOST_SEEN = 2000
_SAMPLED_PICTURES = 200


def lexicon(queries: Sequence[Query], workshop: Workshop) -> Lexicon:
    """Never a word that only documents gave, for those may be deleted or hidden later."""
    learnt = frozenset(word for query in queries for word in words_in(query.text))
    if workshop.sent_examples is not None:
        return Lexicon(words=learnt, log=None)
    redis, uid = workshop.redis, workshop.index.uid
    log = workshop.index.lineage, read_versions(redis, uid).log_era
    logged = (word for row in ImportedQueries(redis).rows(uid) for word in words_in(row.q))
    return Lexicon(words=learnt.intersection(logged), log=log)


def word_evidence(queries: Sequence[Query], workshop: Workshop) -> WordEvidence:
    """Of the telling words that are said of pictures more than once."""
    pictured, miner = [q for q in queries if q.picture.any()], Miner(workshop.index.settings.language)
    counts = Counter(word for query in pictured for word in words_in(query.text) if miner.is_telling(word))
    if not (words := [word for word, count in counts.most_common(_MOST_SEEN) if count > 1]):
        return WordEvidence()
    vectors = phrase_vectors(workshop, "picture", words, public=True)
    pictures = {query.id: query.picture for query in pictured}
    sample = patch_maps(workshop, list(pictures)[:_SAMPLED_PICTURES])
    fits = np.array([evidence.fit(vectors, pictures[id], patches) for id, patches in sample.items()])
    mean = np.mean(list(pictures.values()), axis=0)
    return WordEvidence(
        words=words, vectors=pack(vectors), habits=pack(evidence.habits(fits)), mean=pack(mean)
    )
