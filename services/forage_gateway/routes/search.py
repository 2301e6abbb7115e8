"""Searching."""

import time
from collections.abc import Sequence
from typing import Annotated

from fastapi import Body, Request

from forage.v1.common_pb2 import Candidate
from forage_gateway.access.keys import Key
from forage_gateway.backends import Backends
from forage_gateway.routes.parameters import Address, IndexName, Searcher, Using, router
from forage_gateway.search.answer import Answer, Hit
from forage_gateway.search.pipeline import Search
from forage_gateway.search.request import SearchBody

routes = router("search")


@routes.post("/indexes/{index}/search")
def search(
    key: Searcher,
    index: IndexName,
    body: Annotated[SearchBody, Body(default_factory=SearchBody)],
    request: Request,
    address: Address,
    using: Using,
) -> Answer:
    started = time.perf_counter()
    page = Search(key, using.catalog.get(index), body, address, using).run()
    return Answer(
        query_id=page.query_id,
        session_id=page.session_id,
        corrected_q=page.query.corrected_q or None,
        total=page.query.total,
        total_is_exact=page.query.total_is_exact,
        took_ms=round((time.perf_counter() - started) * 1000),
        degraded=page.degraded,
        facets={facet.field: {count.value: count.count for count in facet.counts} for facet in page.facets},
        hits=hits_of(page.candidates, page.query.request.explain, key, index, request, using),
    )


def hits_of(
    candidates: Sequence[Candidate], explain: bool, key: Key, index: str, request: Request, using: Backends
) -> list[Hit]:
    origin = (using.settings.public_url or str(request.base_url)).rstrip("/")
    return [
        Hit.of(c, origin + using.links.picture(index, c.id, key.id) if c.has_picture else None, explain)
        for c in candidates
    ]
