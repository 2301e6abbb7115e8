"""Calls to retrieval, with deadlines."""

from collections.abc import Iterator, Sequence

import grpc

from forage.errors import Code, ForageError
from forage.rpc.status import calling
from forage.services import Service
from forage.v1 import retrieval_pb2 as pb
from forage.v1.common_pb2 import Scope
from forage.v1.retrieval_pb2_grpc import RetrievalServiceStub

_SECONDS = 30
_STREAM_SECONDS = 3600


class RetrievalClient:
    def __init__(self, channel: grpc.Channel) -> None:
        self._stub = RetrievalServiceStub(channel)

    def search(self, request: pb.SearchRequest, seconds: float = _SECONDS) -> pb.SearchResponse:
        with calling(Service.RETRIEVAL):
            return self._stub.Search(request, timeout=seconds)

    def documents(self, scope: Scope, ids: Sequence[str], include: pb.Include) -> Sequence[pb.StoredDocument]:
        request = pb.GetDocumentsRequest(scope=scope, ids=ids, include=include)
        with calling(Service.RETRIEVAL):
            return self._stub.GetDocuments(request, timeout=_SECONDS).documents

    def document(self, scope: Scope, id: str, include: pb.Include) -> pb.StoredDocument:
        if found := self.documents(scope, [id], include):
            return found[0]
        raise ForageError(Code.DOCUMENT_NOT_FOUND, f"The index `{scope.index}` has no document `{id[:200]}`.")

    def stream(self, scope: Scope, include: pb.Include) -> Iterator[pb.StoredDocument]:
        request = pb.StreamDocumentsRequest(scope=scope, include=include)
        with calling(Service.RETRIEVAL):
            for batch in self._stub.StreamDocuments(request, timeout=_STREAM_SECONDS):
                yield from batch.documents
