"""One call for suggestions: the likely documents, the phrases that the key may see, and the best of those."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from forage.catalog import Index
from forage.queries.versions import Versions
from forage.retrieval_client import RetrievalClient
from forage.text.analyser import Analyser
from forage.trained.chosen import Chosen
from forage.trained.suggester import ACTIONS, Suggestion, TrainedSuggester
from forage.v1.common_pb2 import State
from forage.v1.completion_pb2 import SuggestRequest
from forage.v1.retrieval_pb2 import Include, SearchRequest, StoredDocument
from forage_completion.holdings import Holdings
from forage_completion.stock import STOCK
from forage_completion.suggesting.candidate import Candidate
from forage_completion.suggesting.from_pictures import from_pictures
from forage_completion.suggesting.from_texts import from_texts
from forage_completion.suggesting.splitting import belief_by_rank, best_splits

_LIKELY = 60
# With fewer phrases of its own, an index's pictures are also described by the stock.
_ENOUGH_PHRASES = 100


class Suggester:
    def __init__(
        self, holdings: Holdings, retrieval: RetrievalClient, trained: Chosen[TrainedSuggester]
    ) -> None:
        self._holdings, self._retrieval, self._analyser = holdings, retrieval, cache(Analyser)
        self._trained = trained

    def suggest(self, index: Index, versions: Versions, request: SuggestRequest) -> list[Suggestion]:
        need, limit = request.search, request.limit
        if request.untrained or not (actor := self._trained.of(index)):
            return self._splits(index, versions, need, limit)
        return actor.weighed(need.state, self._splits(index, versions, need, max(limit, ACTIONS)))[:limit]

    def _splits(self, index: Index, versions: Versions, need: SearchRequest, limit: int) -> list[Suggestion]:
        documents = self._likely(need, index)
        if len(documents) < 2:
            return []
        holding, analyser = self._holdings.of(index.uid), self._analyser(index.settings.language)
        sources, belief = (
            holding.sources(index, versions, need.scope.key_filter),
            belief_by_rank(len(documents)),
        )
        candidates = list(from_texts(documents, index, sources, analyser))
        if index.contents.has_pictures:
            weights = {}
            if bank := holding.bank(index, versions, wait=True):
                weights = sources.weights_of(bank.rows)
                candidates += from_pictures(documents, belief, bank, weights, analyser)
            wordless = len(weights) + len(candidates) < _ENOUGH_PHRASES
            if wordless and index.settings.language == "en" and (stock := holding.stock(index)):
                weights = {text: weight for text, weight in STOCK.items() if text not in sources.blocked}
                candidates += from_pictures(documents, belief, stock, weights, analyser)
        if not (new := _new_to(need.state, candidates, analyser)):
            return []
        texts, _, fits, appeal = zip(*new, strict=True)
        return best_splits(texts, np.array(fits), np.array(appeal, np.float32), belief, limit)

    def _likely(self, need: SearchRequest, index: Index) -> Sequence[StoredDocument]:
        search = SearchRequest(
            scope=need.scope, state=need.state, excluded_ids=need.excluded_ids, cutoff=True
        )
        ids, pictures = self._retrieval.best_ids(search, _LIKELY), index.contents.has_pictures
        return self._retrieval.documents(
            need.scope, ids, Include(document=True, vectors=pictures, patches=pictures)
        )


def _new_to(state: State, candidates: Iterable[Candidate], analyser: Analyser) -> list[Candidate]:
    """Those that add to the need, and do not go against it. Phrases that add the same words count as one."""
    said = [(analyser.query(vector.phrase).words, vector.unwanted) for vector in state.vectors]
    known = frozenset[str]().union(*(terms for terms, _ in said))
    ruled_out = [terms for terms, unwanted in said if unwanted and terms]
    by_news: dict[frozenset[str], Candidate] = {}
    for one in sorted(candidates, key=lambda one: (-one.appeal * one.fits.sum(), len(one.text), one.text)):
        if (news := one.terms - known) and not any(terms <= one.terms for terms in ruled_out):
            first = by_news.setdefault(news, one)
            if first is not one:
                by_news[news] = first._replace(fits=1 - (1 - first.fits) * (1 - one.fits))
    return list(by_news.values())
