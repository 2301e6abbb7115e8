"""Fetches what a call needs from retrieval and the encoder, and hands it to a `Marker`."""

from functools import cache

import grpc

from forage.catalog import Catalog, Index
from forage.encoder_client import EncoderClient
from forage.errors import Code, ForageError
from forage.retrieval_client import RetrievalClient
from forage.text.analyser import Analyser
from forage.trained.chosen import Chosen
from forage.trained.patch_model import PatchModel
from forage.v1 import patches_pb2 as pb
from forage.v1.common_pb2 import StateVector
from forage.v1.patches_pb2_grpc import PatchesServiceServicer
from forage.v1.retrieval_pb2 import Include, StoredDocument
from forage.vectors import pack
from forage_patches.marks import Marker, has_picture

_PASSAGES_FOR_A_PHRASE, _PASSAGES_FOR_A_TURN = 3, 1
# A page may hold 1,000 hits, each with a thumbnail and the vectors of a long text.
_DOCUMENTS_AT_ONCE = 25


class PatchesServicer(PatchesServiceServicer):
    def __init__(
        self, catalog: Catalog, retrieval: RetrievalClient, encoder: EncoderClient, models: Chosen[PatchModel]
    ) -> None:
        self._catalog, self._retrieval, self._encoder = catalog, retrieval, encoder
        self._models = models
        self._analyser_for = cache(Analyser)
        self._include = Include(document=True, thumbnail=True, patches=True, passages=True)

    def FindPatches(
        self, request: pb.FindPatchesRequest, context: grpc.ServicerContext
    ) -> pb.FindPatchesResponse:
        if not request.phrase.strip():
            raise ForageError(Code.INVALID_REQUEST, "`phrase` is blank; send the words to look for.")
        index = self._catalog.get(request.scope.index)
        document = self._subject(request, index)
        wanted = self._encoded(request.phrase, document, index)
        marks = self._marker([wanted], index, _PASSAGES_FOR_A_PHRASE).mark(document)
        rows = [] if marks.heat is None else [pb.HeatmapRow(cells=row) for row in marks.heat.tolist()]
        return pb.FindPatchesResponse(patches=marks.patches, heatmap=rows)

    def MarkCandidates(
        self, request: pb.MarkCandidatesRequest, context: grpc.ServicerContext
    ) -> pb.MarkCandidatesResponse:
        index = self._catalog.get(request.scope.index)
        marker = self._marker(list(request.state.vectors), index, _PASSAGES_FOR_A_TURN)
        response = pb.MarkCandidatesResponse(candidates=request.candidates)
        for start in range(0, len(response.candidates), _DOCUMENTS_AT_ONCE):
            if not request.state.vectors or not context.is_active():
                break
            batch = {hit.id: hit for hit in response.candidates[start : start + _DOCUMENTS_AT_ONCE]}
            # A hit that was deleted since the search stays unmarked.
            for document in self._retrieval.documents(request.scope, list(batch), self._include):
                batch[document.id].patches.extend(marker.mark(document).patches)
        return response

    def _marker(self, vectors: list[StateVector], index: Index, passages_each: int) -> Marker:
        analyser = self._analyser_for(index.settings.language)
        return Marker(vectors, index, analyser, passages_each, self._models.of(index))

    def _subject(self, request: pb.FindPatchesRequest, index: Index) -> StoredDocument:
        if request.HasField("id"):
            return self._retrieval.document(index.pinned(request.scope), request.id, self._include)
        if not request.HasField("image"):
            raise ForageError(Code.INVALID_REQUEST, "There is nothing to look in; send `id` or `image`.")
        [picture] = self._encoder.pictures(
            index.picture_model, [request.image], with_patches=True, with_thumbnail=True
        )
        if isinstance(picture, ForageError):
            raise ForageError(picture.code, f"`image` cannot be used. {picture.message}")
        return StoredDocument(patches=picture.patches, thumbnail=picture.thumbnail)

    def _encoded(self, phrase: str, document: StoredDocument, index: Index) -> StateVector:
        """The phrase in those spaces only where the document has something to compare it with."""
        vector = StateVector(phrase=phrase)
        if has_picture(document):
            vector.picture = pack(self._encoder.texts(index.picture_model, [phrase])[0])
        if any(passage.vector for passage in document.passages):
            vector.text = pack(self._encoder.texts(index.text_model, [phrase])[0])
        return vector
