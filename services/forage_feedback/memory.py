"""Everything that feedback keeps in Redis."""

from typing import Any

from redis import Redis

from forage.catalog import Catalog
from forage.event_log import EventLog, feedback_key
from forage.profiles import Profiles
from forage.sessions import Sessions
from forage.visitors import Visitors
from forage_feedback.ratings import Ratings

_INDEXES = "forage:feedback-indexes"


class Memory:
    def __init__(self, redis: Redis, sessions: Sessions) -> None:
        self._redis = redis
        self.sessions = sessions
        self.catalog = Catalog(redis)
        self.visitors = Visitors(redis)
        self.log = EventLog(redis)
        self.profiles = Profiles(redis)
        self.ratings = Ratings(redis)

    def note(self, uid: str) -> None:
        """Before anything is kept of an index, so that `sweep` knows of it."""
        self._redis.sadd(_INDEXES, uid)

    def noted(self) -> set[str]:
        uids: Any = self._redis.smembers(_INDEXES)
        return {uid.decode() for uid in uids}

    def sweep(self) -> None:
        """Erase what was kept of the indexes that have been deleted."""
        for uid in self.noted() - {index.uid for index in self.catalog.all()}:
            pipe = self._redis.pipeline()
            for key in self._redis.scan_iter(feedback_key(uid, "*"), count=1000):
                pipe.unlink(key)
            pipe.srem(_INDEXES, uid)
            pipe.execute()
