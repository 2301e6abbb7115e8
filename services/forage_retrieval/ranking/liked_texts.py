"""What clicks say of texts: Rocchio's relevance feedback, on the text model's vectors and on BM25's terms."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from heapq import nlargest

import numpy as np

from forage.documents import searched_texts
from forage.v1.common_pb2 import Judgement, State
from forage.vectors import Floats
from forage_retrieval.analysers import analyser_of
from forage_retrieval.ranking.evidence import Part, pool, spread
from forage_retrieval.store.conditions import Among, Where
from forage_retrieval.store.documents import text_vectors
from forage_retrieval.store.records import Keys, key_of
from forage_retrieval.view import View

_BY_MEANING, _BY_WORDS = 2.0, 3.0
_PASSED_OVER = 0.4
# The feedback has half its full say when the judgements' weights sum to this.
_HALF_SURE = 1.0
_TERMS, _TERMS_WEIGHED, _CHARACTERS_READ = 40, 200, 4000


class LikedTexts:
    def __init__(self, view: View, judgements: Sequence[Judgement]) -> None:
        self._documents, self._space = view.store.documents, view.index.contents.text_space
        analyser, texts = analyser_of(view.index), _texts(view, judgements)
        self.judgements = [judgement for judgement in judgements if texts.get(judgement.id)]
        self._weight = sum(abs(judgement.weight) for judgement in self.judgements)

        terms: dict[str, float] = defaultdict(float)
        for judgement in self.judgements:
            text = texts[judgement.id]
            said, held = analyser.query(text).words, analyser.terms(text)
            for term in held:
                if judgement.weight > 0 and term in said:
                    terms[term] += judgement.weight / len(held)
        self._terms = self._telling(terms)
        self._probe = self._rocchio()

    def directions(self, keys: Iterable[int]) -> dict[int, Floats]:
        """Of each text as a whole."""
        return self._documents.whole_texts(set(keys), text_vectors(self._space)) if self._space else {}

    def neighbours(self, where: Where, limit: int) -> Keys:
        lists = [self._documents.bm25(self._terms, where, limit).keys] if self._terms else []
        if self._space and self._probe is not None:
            lists.append(self._documents.nearest(text_vectors(self._space), self._probe, where, limit).keys)
        return pool(lists)

    def parts(self, keys: Keys, scores: Floats, state: State) -> list[Part]:
        """For `scores` whose best is 1."""
        among, gains = [Among(keys.tolist())], np.zeros(len(keys), np.float32)
        if self._space and self._probe is not None:
            cosines = self._documents.nearest(text_vectors(self._space), self._probe, among, len(keys))
            least = float(cosines.values.min(initial=1))
            span = self._space.related - self._space.unrelated
            gains += _BY_MEANING * (spread(cosines, keys, least) - least) / span
        if self._terms:
            bm25 = spread(self._documents.bm25(self._terms, among, len(keys)), keys)
            # Against the liked texts themselves, which hold all that could be asked for.
            liked = [Among([key_of(judgement.id) for judgement in self.judgements])]
            gains += _BY_WORDS * bm25 / self._documents.bm25(self._terms, liked, 1).values.max(initial=1e-6)
        return [Part("feedback", (), gains * self._weight / (self._weight + _HALF_SURE))]

    def _telling(self, shares: Mapping[str, float]) -> dict[str, float]:
        """The terms that are commonest in the likes and rarest elsewhere, as a query for BM25."""
        commonest = nlargest(_TERMS_WEIGHED, sorted(shares), shares.__getitem__)
        idf = {term: sum(self._documents.idf([term])) for term in commonest}
        best = nlargest(_TERMS, commonest, lambda term: shares[term] * idf[term])
        return {term: shares[term] * idf[term] ** 0.5 for term in best}

    def _rocchio(self) -> Floats | None:
        known = self.directions(key_of(id) for j in self.judgements for id in (j.id, *j.passed_over))
        moves = []
        for judgement in self.judgements:
            if (own := known.get(key_of(judgement.id))) is not None:
                rivals = [known[key] for key in map(key_of, judgement.passed_over) if key in known]
                # A dislike is of what sets the text apart from its page, and not of the subject.
                share = _PASSED_OVER if judgement.weight > 0 else 1
                moves.append(judgement.weight * (own - share * sum(rivals) / max(len(rivals), 1)))
        return np.sum(moves, axis=0, keepdims=True) / max(self._weight, 1e-6) if moves else None


def _texts(view: View, judgements: Sequence[Judgement]) -> Mapping[str, str]:
    records = view.store.documents.records(key_of(judgement.id) for judgement in judgements).values()
    return {
        record.id: " ".join(searched_texts(record.fields, view.index.settings).values())[:_CHARACTERS_READ]
        for record in records
    }
