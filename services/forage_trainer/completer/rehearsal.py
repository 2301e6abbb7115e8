"""Types the held-out queries, against a log that never had them, to fit the blend and to judge it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from forage.queries.versions import read_versions
from forage.rpc.channels import channel
from forage.rpc.status import calling
from forage.services import Service
from forage.trained.completer import JUDGED, Blend, Draft, Table, TrainedCompleter, Weighed, chances_of
from forage.trained.word_evidence import Sight
from forage.v1.completion_pb2 import Keystroke, RehearseRequest
from forage.v1.completion_pb2_grpc import CompletionServiceStub
from forage_trainer.completer.blending import fitted
from forage_trainer.completer.queries import Query
from forage_trainer.frozen import patch_maps
from forage_trainer.workshop import Workshop

_MOST_SEEING, _MOST_BLIND = 2500, 1000
# Of one query: the cuts that are tried, and the searches that count towards its being drawn.
_CUTS, _MOST_TIMES = 3, 20
_SECONDS = 3600


class Case(NamedTuple):
    query: Query
    prefix: str
    seeing: bool


class Take(NamedTuple):
    """A case as one model meets it."""

    case: Case
    weighed: Weighed
    # Both `None` where the model cannot read the prefix.
    draft: Draft | None
    table: Table | None


class Outcome(NamedTuple):
    blend: Blend
    before: float
    after: float
    facts: dict[str, Any]


class Rehearsal:
    def __init__(self, held_out: Sequence[Query], workshop: Workshop) -> None:
        self._held_out, self._workshop = held_out, workshop
        self._log = workshop.index.lineage, read_versions(workshop.redis, workshop.index.uid).log_era
        seeing = _cases([query for query in held_out if query.picture.any()], _MOST_SEEING, seeing=True)
        self._cases = seeing + _cases(held_out, _MOST_BLIND, seeing=False)
        self._patches = patch_maps(workshop, [case.query.id for case in seeing])

    def outcome(self, completer: TrainedCompleter, rival: TrainedCompleter | None) -> Outcome:
        """A blend is kept only where it beats the default."""
        own, blends, facts = self._takes(completer), {}, {}
        for view, seeing in (("seeing", True), ("blind", False)):
            if takes := [take for take in own if take.case.seeing == seeing]:
                blend = fitted([(take.table, take.case.query.text) for take in takes if take.table])
                default = _mean_reciprocal_rank(takes, None)
                merged = _mean_reciprocal_rank(
                    takes, replace(completer, blend=Blend(seeing=blend, blind=blend))
                )
                blends[view] = blend if merged > default else None
                facts[view] = {"default": default, "merged": merged, "alone": _alone(takes)}
        chosen = Blend.model_validate(blends)
        before = _mean_reciprocal_rank(self._takes(rival) if rival else own, rival)
        return Outcome(chosen, before, _mean_reciprocal_rank(own, replace(completer, blend=chosen)), facts)

    def _takes(self, model: TrainedCompleter) -> list[Take]:
        drafts = [model.draft(case.prefix, self._sight(case), self._log) for case in self._cases]
        request = RehearseRequest(
            index=self._workshop.index.name,
            withheld_ids={query.id for query in self._held_out if query.id},
            withheld_queries=[query.text for query in self._held_out if not query.id],
        )
        for (query, prefix, seeing), draft in zip(self._cases, drafts, strict=True):
            like, written = query.id if seeing else "", draft.written if draft else ()
            request.keystrokes.append(Keystroke(prefix=prefix, like=like, written=written))
        service, takes = CompletionServiceStub(channel(self._workshop.settings, Service.COMPLETION)), []
        with calling(Service.COMPLETION):
            answers = service.Rehearse(request, timeout=_SECONDS)
            for case, draft, known in zip(self._cases, drafts, answers, strict=True):
                weighed = Weighed(
                    dict(known.weights), dict(known.written), dict(known.evidence), set(known.without_vector)
                )
                takes.append(
                    Take(case, weighed, draft, model.table(draft, weighed, JUDGED) if draft else None)
                )
        return takes

    def _sight(self, case: Case) -> Sight | None:
        return Sight(case.query.picture, self._patches.get(case.query.id)) if case.seeing else None


def _cases(queries: Sequence[Query], most: int, seeing: bool) -> list[Case]:
    """Drawn as often as people ask them, and cut in their first half, where a completion saves most."""
    if not queries:
        return []
    random, odds = np.random.default_rng(0), np.minimum([query.times for query in queries], _MOST_TIMES)
    places = random.choice(len(queries), min(most, _CUTS * len(queries)), p=odds / odds.sum())
    drawn = (queries[place] for place in places)
    return [Case(q, q.text[: 1 + random.integers(len(q.text) // 2 + 1)], seeing) for q in drawn]


def _mean_reciprocal_rank(takes: Sequence[Take], model: TrainedCompleter | None) -> float:
    def order(take: Take) -> Iterable[str]:
        if model and take.draft and take.table:
            return chances_of(*model.merged(take.draft, take.weighed, take.table))
        return chances_of(take.weighed.weights, take.weighed.evidence)

    return round(fmean(_reciprocal_rank(take.case, order(take)) for take in takes), 4)


def _alone(takes: Sequence[Take]) -> float:
    """Of beam search with nothing merged in, as the thesis measures it."""
    return round(fmean(_reciprocal_rank(t.case, t.draft.written if t.draft else ()) for t in takes), 4)


def _reciprocal_rank(case: Case, order: Iterable[str]) -> float:
    texts = [text for text in order if text != case.prefix][:JUDGED]
    return 1 / (texts.index(case.query.text) + 1) if case.query.text in texts else 0
