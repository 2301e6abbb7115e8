"""The gRPC face of retrieval."""

from collections.abc import Callable, Iterator

import grpc

from forage.catalog import Catalog, Contents, Definition, Index
from forage.precedence import Precedence
from forage.rpc.sizes import batches
from forage.v1 import retrieval_pb2 as pb
from forage.v1.common_pb2 import Scope
from forage.v1.retrieval_pb2_grpc import RetrievalServiceServicer
from forage_retrieval.moving.exporter import Export
from forage_retrieval.moving.saved import import_batch
from forage_retrieval.ranking.reordering import Reorderers
from forage_retrieval.reading import stored_documents
from forage_retrieval.search import search
from forage_retrieval.store.stores import Stores
from forage_retrieval.view import View

_STREAMED_AT_ONCE = 64


class RetrievalServicer(RetrievalServiceServicer):
    def __init__(
        self,
        catalog: Catalog,
        stores: Stores,
        precedence: Precedence,
        models: Reorderers,
        export: Callable[[str], Export],
    ) -> None:
        self._precedence = precedence
        self._catalog, self._stores, self._models, self._export = catalog, stores, models, export

    def Search(self, request: pb.SearchRequest, context: grpc.ServicerContext) -> pb.SearchResponse:
        with self._precedence.query():
            return search(self._view(request.scope), request, self._models)

    def GetDocuments(
        self, request: pb.GetDocumentsRequest, context: grpc.ServicerContext
    ) -> pb.GetDocumentsResponse:
        with self._precedence.query():
            view = self._view(request.scope)
            records = view.records(request.ids, request.include)
            return pb.GetDocumentsResponse(documents=stored_documents(view, records, request.include))

    def StreamDocuments(
        self, request: pb.StreamDocumentsRequest, context: grpc.ServicerContext
    ) -> Iterator[pb.StreamDocumentsResponse]:
        view = self._view(request.scope)
        for keys in view.store.documents.batches(view.where, _STREAMED_AT_ONCE):
            records = list(view.records_at(keys, request.include).values())
            for documents in batches(stored_documents(view, records, request.include)):
                yield pb.StreamDocumentsResponse(documents=documents)

    def ExportIndex(
        self, request: pb.ExportIndexRequest, context: grpc.ServicerContext
    ) -> Iterator[pb.ExportIndexResponse]:
        return self._export(request.index).responses()

    def ImportDocuments(
        self, request: pb.ImportDocumentsRequest, context: grpc.ServicerContext
    ) -> pb.ImportDocumentsResponse:
        index = Index(Definition.load(request.definition), Contents.load(request.contents))
        import_batch(request.batch, index, self._stores)
        return pb.ImportDocumentsResponse()

    def _view(self, scope: Scope) -> View:
        index = self._catalog.of(scope)
        return View.of(scope, index, self._stores.of(index))
