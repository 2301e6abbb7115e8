"""The gRPC face of re-ranking."""

import time

import grpc

from forage.catalog import Catalog
from forage.retrieval_client import RetrievalClient
from forage.v1 import rerank_pb2 as pb
from forage.v1.common_pb2 import Scope
from forage.v1.rerank_pb2_grpc import RerankServiceServicer
from forage.v1.retrieval_pb2 import Include
from forage_rerank.neural import NeuralStage
from forage_rerank.preferences import preferred
from forage_rerank.ranking import Ranking
from forage_rerank.readers import Readers, traits_by_id


class RerankServicer(RerankServiceServicer):
    def __init__(
        self,
        catalog: Catalog,
        retrieval: RetrievalClient,
        neural: NeuralStage,
        readers: Readers,
        budget_seconds: float,
    ) -> None:
        self._catalog, self._retrieval = catalog, retrieval
        self._neural, self._readers, self._budget_seconds = neural, readers, budget_seconds

    def Rerank(self, request: pb.RerankRequest, context: grpc.ServicerContext) -> pb.RerankResponse:
        deadline = time.monotonic() + (request.budget_seconds or self._budget_seconds)
        index, asked = self._catalog.get(request.index), request.reranking
        ranking = Ranking(request.candidates)
        # Like the first stage, it reads fields that the caller may not see, and gives back only scores.
        found = self._retrieval.documents(
            Scope(index=index.name),
            [candidate.id for candidate in request.candidates],
            Include(document=asked.neural, passages=asked.neural, vectors=asked.neural),
        )
        if asked.neural:
            documents = {document.id: document for document in found}
            ranking = self._neural.apply(ranking, request.state, index, documents, deadline)
        if any(weights := (asked.understandability, asked.valence)):
            ranking = preferred(ranking, traits_by_id(found), weights)
        return pb.RerankResponse(candidates=ranking.candidates)

    def FitReader(self, request: pb.FitReaderRequest, context: grpc.ServicerContext) -> pb.FitReaderResponse:
        understandability, valence = self._readers.weights(self._catalog.get(request.index), request.user_id)
        return pb.FitReaderResponse(understandability=understandability, valence=valence)
