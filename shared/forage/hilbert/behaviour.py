"""From a session's events to visits, and from visits to the state. The order of the events never matters."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from forage.hilbert.usefulness import Doubles, Meaning, Reading, Scale
from forage.v1.common_pb2 import Judgement
from forage.v1.session_pb2 import BehaviourReading, SessionEvent, SessionEvents
from forage.visits import NEUTRAL, Visit, settled

BEHAVIOURS = ("display_time", "bookmark", "saving", "frequency", "scrolling")
# On the logarithms: a usual visit lasts 20 seconds, is the only one, and gets halfway down.
SCALE = Scale(centre=np.array([3.0, 0.07, 0.07, 0.75, 0.4]), spread=np.array([1.1, 0.25, 0.25, 0.3, 0.25]))
# Until people rate: every behaviour is a good sign, and keeping a document the best.
ASSUMED = Meaning.assumed(
    np.array([[-0.55, -0.25, -0.25, -0.2, -0.25], [0.55, 0.55, 0.55, 0.2, 0.25]]), share_useful=0.72
)

BARE_CLICK = 0.55
# Of a need, so that a long session costs a search no more than a short one.
_JUDGEMENTS = 24


def standardised(behaviours: Iterable[Mapping[str, float]]) -> Doubles:
    observed = [[behaviour.get(name, np.nan) for name in BEHAVIOURS] for behaviour in behaviours]
    return SCALE.standardised(np.array(observed, float).reshape(-1, len(BEHAVIOURS)))


def visits_of(session_id: str, log: SessionEvents, need: int | None = None) -> list[Visit]:
    """Of one need or of all, oldest first. They lack their turns, which the queries hold."""
    grouped: dict[tuple[int, str], list[SessionEvent]] = defaultdict(list)
    for event in log.events:
        if need in (None, event.need):
            grouped[event.need, event.object_id].append(event)
    if not grouped:
        return []
    behaviours = [_behaviour(events) for events in grouped.values()]
    chances = _reading(log.reading).probabilities(standardised(behaviours)).tolist()
    hidden, visits = hidden_in(log), []
    for ((number, id), events), behaviour, chance in zip(grouped.items(), behaviours, chances, strict=True):
        # Nothing tells which of two ratings is the later, so they are averaged.
        ratings = sorted(event.value for event in events if event.action_name == "rate")
        rating = sum(ratings) / len(ratings) if ratings else None
        visits.append(
            Visit(
                session_id=session_id,
                need=number,
                object_id=id,
                time=max(event.time for event in events),
                passed_over=max((event.query, tuple(event.beside)) for event in events)[1],
                behaviour=behaviour,
                rating=rating,
                hidden=id in hidden,
                strength=0 if id in hidden else chance if rating is None else _as_strength(rating),
            )
        )
    return settled(visits)


def hidden_in(log: SessionEvents) -> set[str]:
    return {event.object_id for event in log.events if event.action_name == "hide"}


def judgements_of(session_id: str, log: SessionEvents, need: int) -> list[Judgement]:
    """Of the visits that lie furthest along the need's pages, which is the same in any order of arrival."""
    places = sorted(((e.query or math.inf, e.position), e.object_id) for e in log.events if e.need == need)
    place_of = {id: place for place, id in places}
    visits = sorted(visits_of(session_id, log, need), key=lambda v: (place_of[v.object_id], v.object_id))
    return [
        Judgement(
            id=visit.object_id,
            weight=(visit.strength - NEUTRAL) / (BARE_CLICK - NEUTRAL),
            passed_over=visit.passed_over,
        )
        for visit in visits[-_JUDGEMENTS:]
    ]


def stored(reading: Reading) -> BehaviourReading:
    return BehaviourReading(even=reading.even, slopes=reading.slopes, log_odds=reading.log_odds)


def _reading(stored: BehaviourReading) -> Reading:
    return Reading(np.array(stored.even), np.array(stored.slopes), stored.log_odds)


def _as_strength(rating: float) -> float:
    """A middling rating says nothing either way."""
    return float(np.interp(rating, (0, 0.4, 1), (0, NEUTRAL, 1)))


def _behaviour(events: Sequence[SessionEvent]) -> dict[str, float]:
    """A page that reports no time or scrolling leaves them unknown, which is not the same as none."""
    values = defaultdict(list)
    for event in events:
        values[event.action_name].append(event.value)
    behaviour = {
        "bookmark": float("bookmark" in values),
        "saving": float("save" in values),
        "frequency": float(max(len(values["click"]), 1)),
    }
    if values["dwell"]:
        behaviour["display_time"] = sum(sorted(values["dwell"]))
    if values["scroll"]:
        behaviour["scrolling"] = max(values["scroll"])
    return behaviour
