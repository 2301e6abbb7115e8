"""The durable log of an index's events: a stream, and a sorted set that finds a visitor's entries in it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from redis import Redis

from forage.stored import Stored
from forage.visits import Visit, settled

KEPT_EVENTS = 100_000
# A visitor who sends more pushes out their own events, and not other people's.
KEPT_OF_A_VISITOR = 5_000
_READ_AT_ONCE = 1000

# An owner is "VISITOR NUMBER", with the number padded so that a visitor's oldest entry sorts first.
_APPEND = """
local stream, owners, counter = unpack(KEYS)
local function remove(owner)
  redis.call('ZREM', owners, owner)
  redis.call('XDEL', stream, string.format('%d-0', string.sub(owner, -15)))
end
for at = 3, #ARGV, 2 do
  local visitor, number = ARGV[at], redis.call('INCR', counter)
  local owner, first, last = string.format('%s %015d', visitor, number), '[' .. visitor, '(' .. visitor .. '!'
  redis.call('XADD', stream, string.format('%d-0', number), 'owner', owner, 'event', ARGV[at + 1])
  redis.call('ZADD', owners, 0, owner)
  if redis.call('ZLEXCOUNT', owners, first, last) > tonumber(ARGV[2]) then
    remove(redis.call('ZRANGEBYLEX', owners, first, last, 'LIMIT', 0, 1)[1])
  elseif redis.call('XLEN', stream) > tonumber(ARGV[1]) then
    remove(redis.call('XRANGE', stream, '-', '+', 'COUNT', 1)[1][2][2])
  end
end
"""
_ERASE = """
local owners = redis.call('ZRANGEBYLEX', KEYS[2], '[' .. ARGV[1], '(' .. ARGV[1] .. '!')
for _, owner in ipairs(owners) do
  redis.call('ZREM', KEYS[2], owner)
  redis.call('XDEL', KEYS[1], string.format('%d-0', string.sub(owner, -15)))
end
return #owners
"""


class LoggedEvent(Stored):
    event_id: str
    action_name: str
    value: float | None = None
    query_id: str | None = None
    # From 1, in the answer to `query_id`.
    position: int | None = None
    user_id: str | None = None
    # As `forage.visitors` makes it.
    visitor: str
    # As it stood once this event was in.
    visit: Visit


def feedback_key(uid: str, name: str) -> str:
    """All that feedback keeps of an index begins alike, and goes with the index."""
    return f"forage:feedback:{uid}:{name}"


class EventLog:
    def __init__(self, redis: Redis, kept: int = KEPT_EVENTS, kept_of_a_visitor: int = KEPT_OF_A_VISITOR):
        self._redis, self._caps = redis, (kept, kept_of_a_visitor)
        self._append, self._erase = map(redis.register_script, (_APPEND, _ERASE))

    def events(self, uid: str) -> Iterator[LoggedEvent]:
        """Oldest first."""
        start: Any = "-"
        while True:
            entries: Any = self._redis.xrange(feedback_key(uid, "events"), start, count=_READ_AT_ONCE)
            yield from (LoggedEvent.load(fields[b"event"]) for _, fields in entries)
            if len(entries) < _READ_AT_ONCE:
                return
            start = b"(" + entries[-1][0]

    def visits(self, uid: str, most_of_a_visitor: int = 200) -> dict[str, list[Visit]]:
        """To learn from: each visitor's latest visits to what a search had shown them, oldest first."""
        by_visitor = defaultdict(list)
        for event in self.events(uid):
            if event.query_id:
                by_visitor[event.visitor].append(event.visit)
        return {visitor: settled(visits)[-most_of_a_visitor:] for visitor, visits in by_visitor.items()}

    def append(self, uid: str, events: Sequence[LoggedEvent]) -> None:
        entries = [part for e in events for part in (e.visitor, e.model_dump_json(exclude_none=True))]
        self._append(_keys(uid), [*self._caps, *entries])

    def erase(self, uid: str, visitor: str) -> int:
        """Give the number of events that there were."""
        return int(self._erase(_keys(uid), [visitor]))


def _keys(uid: str) -> list[str]:
    return [feedback_key(uid, name) for name in ("events", "event-owners", "event-count")]
