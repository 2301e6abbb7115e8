"""The gRPC face of completion."""

import time
from collections.abc import Iterator

import grpc
from redis import Redis

from forage.catalog import Catalog, Index
from forage.errors import Code, ForageError
from forage.queries.versions import read_versions
from forage.retrieval_client import RetrievalClient
from forage.text.dictionary import dictionary
from forage.text.wording import MAX_CHARACTERS, readings
from forage.trained.completer import JUDGED
from forage.v1 import completion_pb2 as pb
from forage.v1.common_pb2 import Scope, State, StateVector
from forage.v1.completion_pb2_grpc import CompletionServiceServicer
from forage.v1.retrieval_pb2 import Include, SearchRequest
from forage.write_queue import WriteQueue
from forage_completion.completer import Completer, Scene
from forage_completion.corpora import Corpora
from forage_completion.corpus import Corpus
from forage_completion.counting import Counter
from forage_completion.holdings import Holdings
from forage_completion.spelling import corrected
from forage_completion.suggesting.suggester import Suggester

# A search waits on these. What cannot be settled by then is searched for as it was typed.
_CORPUS_SECONDS, _CORRECT_SECONDS = 1, 1.5


class CompletionServicer(CompletionServiceServicer):
    def __init__(
        self,
        redis: Redis,
        queue: WriteQueue,
        retrieval: RetrievalClient,
        holdings: Holdings,
        corpora: Corpora,
        completer: Completer,
        suggester: Suggester,
        counter: Counter,
    ) -> None:
        self._redis, self._catalog, self._retrieval = redis, Catalog(redis), retrieval
        self._holdings, self._corpora, self._counter = holdings, corpora, counter
        self._completer, self._suggester, self._queue = completer, suggester, queue

    def Complete(self, request: pb.CompleteRequest, context: grpc.ServicerContext) -> pb.CompleteResponse:
        if len(request.prefix) > MAX_CHARACTERS:
            message = f"`prefix` has {len(request.prefix):,} characters; it may have {MAX_CHARACTERS}."
            raise ForageError(Code.INVALID_REQUEST, message)
        index = self._catalog.of(request.scope)
        found = self._completer.complete(
            index,
            read_versions(self._redis, index.uid),
            request.scope.key_filter,
            request.prefix,
            request.limit,
            request.state.vectors,
        )
        return pb.CompleteResponse(completions=[pb.Completion(text=text, score=p) for text, p in found])

    def Rehearse(
        self, request: pb.RehearseRequest, context: grpc.ServicerContext
    ) -> Iterator[pb.RehearseResponse]:
        index = self._catalog.get(request.index)
        sources, bank = self._holdings.of(index.uid).without(
            index, read_versions(self._redis, index.uid), set(request.withheld_ids), request.withheld_queries
        )
        for keystroke in request.keystrokes:
            ids, include = [keystroke.like] if keystroke.like else [], Include(vectors=True, patches=True)
            seen = [
                StateVector(example=True, weight=1, picture=found.picture_vector, patches=found.patches)
                for found in self._retrieval.documents(Scope(index=index.name), ids, include)
            ]
            scene = Scene(index, sources, bank, seen, with_log=True)
            weighed = self._completer.weigh(scene, readings(keystroke.prefix), JUDGED, keystroke.written)
            yield pb.RehearseResponse(**weighed._asdict())

    def Suggest(self, request: pb.SuggestRequest, context: grpc.ServicerContext) -> pb.SuggestResponse:
        index = self._catalog.of(request.search.scope)
        found = self._suggester.suggest(index, read_versions(self._redis, index.uid), request)
        return pb.SuggestResponse(suggestions=[pb.Suggestion(**one._asdict()) for one in found])

    def Correct(self, request: pb.CorrectRequest, context: grpc.ServicerContext) -> pb.CorrectResponse:
        deadline, index = time.monotonic() + _CORRECT_SECONDS, self._catalog.get(request.scope.index)
        if not (corpus := self._corpus(index, request.scope.key_filter)):
            return pb.CorrectResponse()
        blocklist = self._holdings.of(index.uid).blocklist(read_versions(self._redis, index.uid))
        scope = Scope(index=index.name, key_filter=request.scope.key_filter)

        def may_replace(typed: str, meant: str) -> bool:
            if meant in blocklist or self._hits(typed, scope, deadline) != 0:
                return False
            return corpus.revision >= index.contents.revision or bool(self._hits(meant, scope, deadline))

        mended = corrected(request.q, dictionary(index.settings.language), corpus, may_replace)
        return pb.CorrectResponse(corrected=mended or "")

    def ForgetVisitor(
        self, request: pb.ForgetVisitorRequest, context: grpc.ServicerContext
    ) -> pb.ForgetVisitorResponse:
        uid = self._catalog.get(request.index).uid
        self._counter.forget(uid, request.visitor)
        self._holdings.of(uid).live(read_versions(self._redis, uid), "", urgent=True)
        return pb.ForgetVisitorResponse()

    def _corpus(self, index: Index, key_filter: str) -> Corpus | None:
        """While writes keep coming, every search would wait for the last of them to be read."""
        corpus = self._corpora.at_hand(index, key_filter)
        if corpus and (corpus.revision >= index.contents.revision or index.uid in self._queue.backlog()):
            return corpus
        return self._corpora.current(index, key_filter, _CORPUS_SECONDS)

    def _hits(self, word: str, scope: Scope, deadline: float) -> int | None:
        """Retrieval has the last word: it knows stems, hidden fields, and what a full corpus left unread."""
        state = State(vectors=[StateVector(phrase=word, weight=1, turns=[1])])
        try:
            request = SearchRequest(scope=scope, state=state, cutoff=True)
            return self._retrieval.search(request, seconds=deadline - time.monotonic()).total
        except ForageError:
            return None
