"""Moments of sessions: the need so far, what the default suggests then, and the reward for each."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import orjson

from forage.documents import searched_texts
from forage.hilbert.directions import state_of
from forage.rpc.channels import channel
from forage.rpc.status import calling
from forage.services import Service
from forage.text.analyser import Analyser
from forage.text.clauses import clauses_of
from forage.trained.request import Example
from forage.trained.store import SpaceName, space_of
from forage.trained.suggester import ACTIONS, Suggestion, terms_of
from forage.v1.common_pb2 import State
from forage.v1.completion_pb2 import SuggestRequest
from forage.v1.completion_pb2_grpc import CompletionServiceStub
from forage.v1.retrieval_pb2 import Include, SearchRequest
from forage.v1.session_pb2 import Turn
from forage.vectors import Floats
from forage_trainer.examples import Need
from forage_trainer.frozen import phrase_vectors, stored
from forage_trainer.workshop import PREPARED, Workshop

_MOST_TURNS = 2
_SECONDS = 120

Turns = tuple[str, ...]


@dataclass(frozen=True)
class Episode:
    state: State
    offered: list[Suggestion]
    # 1 if all the words that a suggestion adds are true of the wanted document, 0 if some are, -1 if none.
    rewards: list[int]


class Stage:
    def __init__(self, workshop: Workshop, analyser: Analyser) -> None:
        self._workshop, self._analyser = workshop, analyser
        self._completion = CompletionServiceStub(channel(workshop.settings, Service.COMPLETION))

    def episodes(self, needs: Sequence[Need], most_calls: int) -> list[Episode]:
        """Many sessions open alike, and those share one call to the service."""
        examples = [example for need in needs for example in need if example.relevance > 0]
        truths, openings = self._truths(examples), defaultdict[Turns, set[str]](set)
        for example in random.Random(0).sample(examples, len(examples)):
            for turns in _openings(example):
                if turns in openings or len(openings) < most_calls:
                    openings[turns].add(example.object_id)
        episodes = []
        for number, (turns, ids) in enumerate(openings.items()):
            self._workshop.report(PREPARED * number / len(openings))
            state, offered = self._suggested(turns)
            said = terms_of(state, self._analyser)
            added = [self._analyser.query(one.text).words.difference(said) for one in offered]
            for id in sorted(ids):
                rewards = [
                    1 if new <= truths[id] else -1 if new.isdisjoint(truths[id]) else 0 for new in added
                ]
                # A document of which no more is known than was asked would condemn every suggestion.
                if len(offered) > 1 and truths[id].difference(said):
                    episodes.append(Episode(state, offered, rewards))
        return episodes

    def _truths(self, examples: Sequence[Example]) -> Mapping[str, set[str]]:
        """The words of each wanted document, and of all that was said in looking for it."""
        truths, settings = defaultdict[str, set[str]](set), self._workshop.index.settings
        for example in examples:
            clauses = (clause for n, turn in enumerate(example.turns) for clause in clauses_of(turn, n > 0))
            wanted = [clause.vector.phrase for clause in clauses if not clause.vector.unwanted]
            truths[example.object_id].update(self._analyser.terms("\n".join(wanted)))
        for document in stored(self._workshop, list(truths), Include(document=True)):
            texts = searched_texts(orjson.loads(document.document), settings, displayed=True)
            truths[document.id].update(self._analyser.terms("\n".join(texts.values())))
        return truths

    def _suggested(self, turns: Turns) -> tuple[State, list[Suggestion]]:
        def vectors(space: SpaceName, phrases: list[str]) -> list[Floats]:
            return [row if row.any() else row[:0] for row in phrase_vectors(self._workshop, space, phrases)]

        spaces: tuple[SpaceName, ...] = "text", "picture"
        encoders = (
            partial(vectors, name) if space_of(self._workshop.index, name) else None for name in spaces
        )
        said = {n: Turn(q=turn, clauses=clauses_of(turn, n > 1)) for n, turn in enumerate(turns, 1)}
        search = SearchRequest(scope=self._workshop.scope, state=state_of(said, *encoders))
        with calling(Service.COMPLETION):
            request = SuggestRequest(search=search, limit=ACTIONS, untrained=True)
            found = self._completion.Suggest(request, timeout=_SECONDS).suggestions
        return search.state, [Suggestion(one.text, one.chance, one.bits) for one in found]


def _openings(example: Example) -> Iterator[Turns]:
    for length in range(1, min(len(example.turns), _MOST_TURNS) + 1):
        yield tuple(turn.lower() for turn in example.turns[:length])
