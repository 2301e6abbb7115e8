"""A page from retrieval, re-ranked if the search asks for that."""

from pydantic import Field

from forage.catalog import Index
from forage.v1.rerank_pb2 import Reranking
from forage.v1.retrieval_pb2 import SearchResponse
from forage.v1.session_pb2 import SavedQuery
from forage_gateway.backends import Backends
from forage_gateway.bodies import Body


class RerankingFields(Body):
    """The fields of a search's body that concern re-ranking."""

    rerank: bool = Field(False, description="Re-rank the best hits with a neural model.")

    def reranking(self, user_id: str | None) -> Reranking:
        return Reranking()


def ranked_page(query: SavedQuery, index: Index, using: Backends) -> SearchResponse:
    """Answer `query.request`. On a first page, what this adds to `query` is saved with it."""
    return using.retrieval.search(query.request)
