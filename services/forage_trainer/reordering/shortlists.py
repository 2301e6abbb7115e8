"""Each need as a search would hold it, and the pictures that the untrained default lists for it."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np

from forage.hilbert.directions import Encode, state_of
from forage.text.clauses import clauses_of
from forage.trained.reorderer import DEPTH, SIGNALS, role_for
from forage.trained.request import Role
from forage.trained.store import SpaceName
from forage.v1.common_pb2 import State, StateVector
from forage.v1.retrieval_pb2 import Include, PictureOrder, Placement, SearchRequest, SearchResponse
from forage.v1.session_pb2 import Clause, Turn
from forage.vectors import Floats
from forage_trainer.examples import Need
from forage_trainer.frozen import phrase_vectors, stored
from forage_trainer.workshop import Workshop

_UNREAD = np.empty(0, np.float32)


@dataclass(frozen=True, eq=False)
class Shortlist:
    state: State
    like: str | None
    wanted: set[str]
    # The best first, and a row of `SIGNALS` for each.
    ids: list[str]
    signals: Floats

    @property
    def teaches(self) -> bool:
        """A wanted picture is never added to a list: the model would learn that the least likely one wins."""
        return 0 < len(self.wanted.intersection(self.ids)) < len(self.ids)

    @property
    def target(self) -> str:
        """The first wanted picture of a list that teaches."""
        return next(id for id in self.ids if id in self.wanted)


def shortlists(workshop: Workshop, role: Role, needs: Sequence[Need]) -> list[Shortlist]:
    """Of those needs that a search would give to this role."""
    workshop.space("picture")
    asked = [(n, s) for n, s in zip(needs, _states(workshop, needs), strict=True) if role_for(s) is role]

    def search(folder: Path) -> None:
        for number, (need, state) in enumerate(asked):
            request = request_for(_without_text(state), need[0].like, DEPTH, workshop)
            request.explain = True
            request.picture_order.CopyFrom(PictureOrder())
            (folder / str(number)).write_bytes(workshop.retrieval.search(request).SerializeToString())

    key = hashlib.sha256(repr([(need[0].turns, need[0].like) for need, _ in asked]).encode()).hexdigest()
    folder, lists = workshop.kept("pictures", (key, DEPTH), search), []
    for number, (need, state) in enumerate(asked):
        placed = SearchResponse.FromString((folder / str(number)).read_bytes()).placed
        signals = np.array([_signals(one) for one in placed], np.float32).reshape(-1, len(SIGNALS))
        lists.append(Shortlist(state, need[0].like, _wanted(need), [one.id for one in placed], signals))
    return lists


def request_for(state: State, like: str | None, depth: int, workshop: Workshop) -> SearchRequest:
    """Its answer's `placed` lists the best hits, and no page of documents is made."""
    excluded = [like] if like else []
    return SearchRequest(scope=workshop.scope, state=state, excluded_ids=excluded, cutoff=True, offset=depth)


def _states(workshop: Workshop, needs: Sequence[Need]) -> list[State]:
    likes = [need[0].like for need in needs if need[0].like]
    examples = {
        one.id: StateVector(example=True, like=one.id, text=one.text_vector, picture=one.picture_vector)
        for one in stored(workshop, likes, Include(vectors=True))
    }
    logs = [_turns(need[0].turns, examples.get(need[0].like or "")) for need in needs]
    in_text = _encoded(logs, "text", workshop) if workshop.index.contents.has_text else None
    in_pictures = _encoded(logs, "picture", workshop)
    return [state_of(turns, in_text, in_pictures) for turns in logs]


def _turns(phrases: Sequence[str], example: StateVector | None) -> dict[int, Turn]:
    turns = [Turn(clauses=[Clause(vector=example)])] if example else []
    for phrase in phrases:
        turns.append(Turn(clauses=clauses_of(phrase, refining=bool(turns))))
    return dict(enumerate(turns, 1))


def _encoded(logs: Sequence[dict[int, Turn]], name: SpaceName, workshop: Workshop) -> Encode:
    """A dry run notes what the states will ask of this space, so that it is encoded in bulk."""
    texts: list[str] = []

    def note(phrases: list[str]) -> list[Floats]:
        texts.extend(phrases)
        return [_UNREAD] * len(phrases)

    for turns in logs:
        state_of(turns, note if name == "text" else None, note if name == "picture" else None)
    texts = list(dict.fromkeys(texts))
    known = dict(zip(texts, phrase_vectors(workshop, name, texts), strict=True))
    return lambda phrases: [known[phrase] if known[phrase].any() else _UNREAD for phrase in phrases]


def _without_text(state: State) -> State:
    """What the pictures are ranked against, before text and negation have their say."""
    seen = State(picture_gist=state.picture_gist, gist_share=state.gist_share)
    seen.vectors.extend(vector for vector in state.vectors if not vector.unwanted)
    for vector in seen.vectors:
        vector.phrase, vector.text = "", b""
    return seen


def _signals(placement: Placement) -> list[float]:
    return [sum(part.value for part in placement.parts if part.signal == name) for name in SIGNALS]


def _wanted(need: Need) -> set[str]:
    grades = defaultdict(list)
    for example in need:
        grades[example.object_id].append(example.relevance)
    return {id for id, given in grades.items() if fmean(given) > 0}
