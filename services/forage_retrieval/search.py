"""One page of a search: which documents match, in what order, and how each is shown."""

from collections.abc import Sequence

import numpy as np
import orjson

from forage.documents import displayed, searched_texts
from forage.v1.common_pb2 import Candidate, ScorePart, Span, State
from forage.v1.retrieval_pb2 import Facet, FacetCount, Placement, SearchRequest, SearchResponse
from forage_retrieval.analysers import analyser_of
from forage_retrieval.ranking import fusion, order, steering
from forage_retrieval.ranking.evidence import DEPTH, Evidence
from forage_retrieval.ranking.reordering import Reorderers, Reordering
from forage_retrieval.snippets import snippet
from forage_retrieval.store.conditions import Among, Where
from forage_retrieval.store.records import key_of
from forage_retrieval.view import View

_FACET_VALUES = 1000
# Scores that differ by less than rounding error are ties.
_DECIMALS = 6


def search(view: View, request: SearchRequest, models: Reorderers) -> SearchResponse:
    sort = view.sort_keys(request.sort)
    view.check_fields("facets", request.facets)
    documents, end = view.store.documents, request.offset + request.limit
    where = view.where
    if request.excluded_ids:
        where = [*where, Among(list(map(key_of, request.excluded_ids)), negated=True)]
    fixed = {key_of(placement.id) for placement in request.placed}
    lacking = max(0, end - len(request.placed))

    evidence = Evidence()
    if request.state.vectors:
        evidence = fusion.score(view, where, request.state, request.cutoff, Reordering(view, request, models))
    elif request.state.judgements and lacking and not sort:
        evidence = steering.browsed(view, where, request.state)
    scores = _matches(evidence)
    open_scores = {key: score for key, score in scores.items() if key not in fixed}
    keys = order.arrange(documents, open_scores, sort, lacking)
    if request.state.vectors:
        total, exact = len(scores), int(evidence.matched.sum()) <= DEPTH
        facets = _facets(view, [Among(list(scores))], request.facets)
    else:
        total, exact = documents.count(where), True
        if len(keys) < lacking:
            taken = fixed.union(keys)
            rest = [key for key in order.first(documents, where, sort, end) if key not in taken]
            keys += rest[: lacking - len(keys)]
        facets = _facets(view, where, request.facets)

    ids = documents.ids(keys)
    placed = [
        Placement(
            id=ids[key],
            score=scores.get(key, 0),
            parts=_parts(evidence, key) if request.explain and key in scores else (),
        )
        for key in keys
        if key in ids
    ]
    excluded = set(request.excluded_ids)
    page = [p for p in [*request.placed, *placed][request.offset : end] if p.id not in excluded]
    return SearchResponse(
        candidates=_candidates(view, page, request.state),
        placed=placed,
        total=total,
        total_is_exact=exact,
        facets=facets,
    )


def _matches(evidence: Evidence) -> dict[int, float]:
    keys = evidence.keys[evidence.matched]
    scores = evidence.scores[evidence.matched].astype(float).round(_DECIMALS)
    best = np.argsort(-scores, kind="stable")[:DEPTH]
    return dict(zip(keys[best].tolist(), scores[best].tolist(), strict=True))


def _parts(evidence: Evidence, key: int) -> list[ScorePart]:
    at = np.searchsorted(evidence.keys, np.uint64(key))
    sums: dict[tuple[str, tuple[int, ...]], float] = {}
    for signal, turns, values in evidence.parts:
        sums[signal, tuple(turns)] = sums.get((signal, tuple(turns)), 0) + float(values[at])
    return [ScorePart(signal=s, turns=t, value=round(value, _DECIMALS)) for (s, t), value in sums.items()]


def _facets(view: View, matches: Where, fields: Sequence[str]) -> list[Facet]:
    counts = {field: view.store.documents.keyword_counts(field, matches, _FACET_VALUES) for field in fields}
    return [
        Facet(field=f, counts=[FacetCount(value=v, count=n) for v, n in c.items()]) for f, c in counts.items()
    ]


def _candidates(view: View, page: Sequence[Placement], state: State) -> list[Candidate]:
    settings, analyser = view.index.settings, analyser_of(view.index)
    query = analyser.query(", ".join(vector.phrase for vector in state.vectors if not vector.unwanted))
    placements = {placement.id: placement for placement in page}
    candidates = []
    for record in view.records(placements):
        shown = snippet(
            list(searched_texts(record.fields, settings, displayed=True).values()), query, analyser
        )
        candidates.append(
            Candidate(
                id=record.id,
                score=placements[record.id].score,
                parts=placements[record.id].parts,
                document=orjson.dumps(displayed(record.fields, settings)),
                snippet=shown.text,
                highlights=[Span(start=start, end=end) for start, end in shown.highlights],
                has_picture=record.picture_size is not None,
            )
        )
    return candidates
