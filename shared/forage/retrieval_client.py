"""Calls to retrieval, with deadlines."""

from collections.abc import Iterator, Sequence

import grpc

from forage.catalog import Index
from forage.errors import Code, ForageError
from forage.rpc.sizes import in_parts
from forage.rpc.status import calling
from forage.services import Service
from forage.v1 import retrieval_pb2 as pb
from forage.v1.backup_pb2 import DocumentBatch
from forage.v1.common_pb2 import Scope
from forage.v1.retrieval_pb2_grpc import RetrievalServiceStub

_SECONDS = 30
_STREAM_SECONDS = 3600
_IMPORT_SECONDS = 300
# An index may have any size, and a caller that goes away ends the call.
_EXPORT_SECONDS = 7 * 24 * 3600


class RetrievalClient:
    def __init__(self, channel: grpc.Channel) -> None:
        self._stub = RetrievalServiceStub(channel)

    def search(self, request: pb.SearchRequest, seconds: float = _SECONDS) -> pb.SearchResponse:
        with calling(Service.RETRIEVAL):
            return self._stub.Search(request, timeout=seconds)

    def best_ids(self, request: pb.SearchRequest, count: int) -> list[str]:
        """An empty page past them places them all, and makes no snippets."""
        past_them = pb.SearchRequest()
        past_them.CopyFrom(request)
        past_them.offset, past_them.limit = count, 0
        return [placement.id for placement in self.search(past_them).placed]

    def documents(self, scope: Scope, ids: Sequence[str], include: pb.Include) -> Sequence[pb.StoredDocument]:
        def fetch(part: Sequence[str]) -> Sequence[pb.StoredDocument]:
            request = pb.GetDocumentsRequest(scope=scope, ids=part, include=include)
            with calling(Service.RETRIEVAL):
                return self._stub.GetDocuments(request, timeout=_SECONDS).documents

        return in_parts(fetch, ids)

    def document(self, scope: Scope, id: str, include: pb.Include) -> pb.StoredDocument:
        if found := self.documents(scope, [id], include):
            return found[0]
        raise ForageError(Code.DOCUMENT_NOT_FOUND, f"The index `{scope.index}` has no document `{id[:200]}`.")

    def stream(self, scope: Scope, include: pb.Include) -> Iterator[pb.StoredDocument]:
        request = pb.StreamDocumentsRequest(scope=scope, include=include)
        with calling(Service.RETRIEVAL):
            for batch in self._stub.StreamDocuments(request, timeout=_STREAM_SECONDS):
                yield from batch.documents

    def export_index(self, name: str) -> Iterator[pb.ExportIndexResponse]:
        with calling(Service.RETRIEVAL):
            yield from self._stub.ExportIndex(pb.ExportIndexRequest(index=name), timeout=_EXPORT_SECONDS)

    def import_documents(self, index: Index, batch: DocumentBatch) -> None:
        definition, contents = index.definition.model_dump_json(), index.contents.model_dump_json()
        request = pb.ImportDocumentsRequest(definition=definition, contents=contents, batch=batch)
        with calling(Service.RETRIEVAL):
            self._stub.ImportDocuments(request, timeout=_IMPORT_SECONDS)
