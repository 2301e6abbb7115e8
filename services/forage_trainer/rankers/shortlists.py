"""For each need, what a ranker would be given in a search: the first stage's best, and a passage of each."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, ConfigDict, TypeAdapter

from forage.reranking import DEPTH, best_passage, opening
from forage.text.analyser import Analyser
from forage.text.zawgyi import to_unicode
from forage.v1.common_pb2 import Candidate, State, StateVector
from forage.v1.rerank_pb2 import Reranking, RerankRequest
from forage.v1.retrieval_pb2 import Include, SearchRequest
from forage.vectors import pack, unpack
from forage_trainer.examples import Need
from forage_trainer.workshop import PREPARED, Workshop

_FILE = "shortlists.json"


class Shortlist(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    query: str
    # Whether the index's text model can read the query.
    readable: bool
    # The relevance of every wanted document, listed or not.
    wanted: dict[str, float]
    ids: list[str]
    scores: list[float]
    passages: list[str]
    # The `RerankRequest` that the search would make.
    request: bytes

    @property
    def grades(self) -> list[float]:
        return [self.wanted.get(id, 0) for id in self.ids]

    @property
    def teaches(self) -> bool:
        return len(set(self.grades)) > 1


_SHORTLISTS = TypeAdapter(list[Shortlist])


def shortlists(workshop: Workshop, needs: Sequence[Need]) -> list[Shortlist]:
    """A need with an example document has none, for it is never re-ranked."""

    def build(folder: Path) -> None:
        analyser = Analyser(workshop.index.settings.language)
        found = []
        for number, need in enumerate(needs):
            workshop.report(PREPARED * number / len(needs))
            if not need[0].like:
                found.append(_shortlist(need, workshop, analyser))
        (folder / _FILE).write_bytes(_SHORTLISTS.dump_json(found))

    folder = workshop.kept("shortlists", (needs, workshop.plan.passage), build)
    return _SHORTLISTS.validate_json((folder / _FILE).read_bytes())


def _shortlist(need: Need, workshop: Workshop, analyser: Analyser) -> Shortlist:
    index, query = workshop.index, ", ".join(" ".join(to_unicode(turn).split()) for turn in need[0].turns)
    asked = StateVector(turns=[1], weight=1, phrase=query)
    if index.contents.has_text:
        asked.text = pack(*workshop.encoder.texts(index.text_model, [query]))
    if index.contents.has_pictures:
        asked.picture = pack(*workshop.encoder.texts(index.picture_model, [query]))
    state = State(vectors=[asked], gist_share=1)
    # An empty page past the best places them all, and makes no snippets.
    head = SearchRequest(scope=workshop.scope, state=state, offset=DEPTH, limit=0, explain=True)
    placed = workshop.retrieval.search(head).placed
    documents = workshop.retrieval.documents(
        workshop.scope, [one.id for one in placed], Include(document=True, passages=True)
    )
    passages = {
        document.id: opening(document, index.settings)
        if workshop.plan.passage == "opening"
        else best_passage(document, query, unpack(asked.text), index.settings, analyser)
        for document in documents
    }
    listed = [Candidate(id=p.id, score=p.score, parts=p.parts) for p in placed if passages.get(p.id)]
    request = RerankRequest(
        index=index.name, state=state, reranking=Reranking(neural=True), candidates=listed
    )
    return Shortlist(
        query=query,
        readable=bool(asked.text),
        wanted=_wanted(need),
        ids=[candidate.id for candidate in listed],
        scores=[candidate.score for candidate in listed],
        passages=[passages[candidate.id] for candidate in listed],
        request=request.SerializeToString(),
    )


def _wanted(need: Need) -> dict[str, float]:
    grades: dict[str, list[float]] = {}
    for example in need:
        grades.setdefault(example.object_id, []).append(example.relevance)
    return {id: sum(given) / len(given) for id, given in grades.items() if sum(given) > 0}
