"""What behaviour says of the quality of search, as metrics."""

import logging
import time
from collections.abc import Callable, Sequence

from prometheus_client import Counter, Gauge, Histogram
from redis.exceptions import RedisError

from forage.metrics import COUNTS
from forage.v1.session_pb2 import SavedQuery, SessionEvent
from forage_feedback import entanglement
from forage_feedback.memory import Memory
from forage_feedback.ratings import mean_of

log = logging.getLogger(__name__)

_ROUND_SECONDS = 2
# The census rests this many times as long as it worked.
_REST = 100

_EVENTS = Counter("forage_events", "Events, without repeats", ["action"], registry=COUNTS)
_CLICK_POSITION = Histogram(
    "forage_click_position",
    "Where a clicked hit stood in its search, from 1",
    buckets=(1, 2, 3, 5, 10, 20, 50),
    registry=COUNTS,
)
_TURNS = Histogram(
    "forage_turns_to_success",
    "The turns that a need had taken when a hit was first clicked, or first kept",
    ["success"],
    buckets=(1, 2, 3, 5, 10),
    registry=COUNTS,
)
_SUCCESSES: dict[str, Callable[[SessionEvent], bool]] = {
    "click": lambda event: event.action_name == "click",
    "keep": lambda e: e.action_name in ("bookmark", "save") or (e.action_name == "rate" and e.value >= 0.5),
}
for _success in _SUCCESSES:
    _TURNS.labels(_success)


def count_events(
    earlier: Sequence[SessionEvent], new: Sequence[SessionEvent], query: Callable[[int], SavedQuery]
) -> None:
    """Of one session. Only the replica that stored the new events calls this, so each counts once."""
    for event in new:
        _EVENTS.labels(event.action_name).inc()
    # Recommendations belong to no need.
    on_hits = sorted((event for event in new if event.query and event.need), key=lambda event: event.query)
    for event in on_hits:
        if event.action_name == "click":
            _CLICK_POSITION.observe(event.position + 1)
    for success, shows_it in _SUCCESSES.items():
        met = {event.need for event in earlier if event.query and shows_it(event)}
        for event in filter(shows_it, on_hits):
            if event.need not in met and (vectors := query(event.query).request.state.vectors):
                _TURNS.labels(success).observe(max(turn for vector in vectors for turn in vector.turns))
            met.add(event.need)


class Census:
    """Counts the entangled among those who rate. Every replica gets the same figures."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._raters = Gauge(
            "forage_raters", "Visitors who rated both useful and useless visits", ["entangled"]
        )

    def run(self) -> None:
        while True:
            started = time.thread_time()
            try:
                verdicts = [verdict for uid in self._memory.noted() for verdict in self._verdicts(uid)]
            except RedisError as error:
                log.debug("The census keeps its last figures: %s", error)
            else:
                self._raters.labels("true").set(verdicts.count(True))
                self._raters.labels("false").set(verdicts.count(False))
            time.sleep(max(_ROUND_SECONDS, _REST * (time.thread_time() - started)))

    def _verdicts(self, uid: str) -> list[bool]:
        ratings = self._memory.ratings
        mean = mean_of(ratings.of_everyone(uid)[0])
        return [
            entanglement.of_visits(behaviour - mean, useful).entangled
            for behaviour, useful in ratings.of_each(uid)
            if 0 < useful.sum() < len(useful)
        ]
