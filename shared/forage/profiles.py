"""What is learnt of a user on one index: their latest visits, whose weight fades."""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from redis import Redis
from redis.client import Pipeline

from forage.event_log import feedback_key
from forage.stored import Stored
from forage.visits import Visit, settled

HALF_LIFE_SECONDS = 30 * 24 * 3600
KEPT_VISITS = 100
# Those who were seen longest ago make room.
KEPT_USERS = 100_000
# By then the latest visit has under 2% of its weight.
_KEPT_SECONDS = 6 * HALF_LIFE_SECONDS


class Profile(Stored):
    # Oldest first.
    visits: tuple[Visit, ...] = ()

    def with_visits(self, visits: Sequence[Visit]) -> "Profile":
        return Profile(visits=tuple(settled([*self.visits, *visits])[-KEPT_VISITS:]))

    def likes(self, now: float) -> dict[str, float]:
        """The liked documents with their faded strengths, strongest first. A later dislike ends a like."""
        weights: dict[str, float] = defaultdict(float)
        for visit in self.visits:
            if visit.liked:
                weights[visit.object_id] += visit.strength * fading(visit, now)
            elif visit.hidden or visit.rating is not None:
                weights.pop(visit.object_id, None)
        return dict(sorted(weights.items(), key=lambda item: -item[1]))


def fading(visit: Visit, now: float) -> float:
    return float(0.5 ** (max(now - visit.time, 0) / HALF_LIFE_SECONDS))


class Profiles:
    def __init__(self, redis: Redis, kept_users: int = KEPT_USERS) -> None:
        self._redis, self._kept_users = redis, kept_users

    def get(self, uid: str, user_id: str) -> Profile:
        """Empty for a user who is not known."""
        stored = self._redis.get(profile_key(uid, user_id))
        return Profile.load(stored) if stored else Profile()

    def add(self, uid: str, user_id: str, visits: Sequence[Visit]) -> None:
        key, users = profile_key(uid, user_id), users_key(uid)

        def attempt(pipe: Pipeline) -> None:
            profile = self.get(uid, user_id).with_visits(visits)
            pipe.multi()
            pipe.set(key, profile.model_dump_json(exclude_none=True), ex=_KEPT_SECONDS)
            pipe.zadd(users, {user_id: time.time()})
            pipe.zrange(users, 0, -self._kept_users - 1)

        results: Any = self._redis.transaction(attempt, key)
        for surplus in results[-1]:
            self.erase(uid, surplus.decode())

    def latest_users(self, uid: str, limit: int) -> dict[str, float]:
        """Those who have a profile, the last seen first, and when that was."""
        seen: Any = self._redis.zrevrangebyscore(
            users_key(uid), "+inf", time.time() - _KEPT_SECONDS, 0, limit, withscores=True
        )
        return {user_id.decode(): moment for user_id, moment in seen}

    def erase(self, uid: str, user_id: str) -> bool:
        """Give whether there was a profile."""
        pipe = self._redis.pipeline()
        pipe.delete(profile_key(uid, user_id))
        pipe.zrem(users_key(uid), user_id)
        return bool(pipe.execute()[0])


def profile_key(uid: str, user_id: str) -> str:
    return feedback_key(uid, f"user:{user_id}")


def users_key(uid: str) -> str:
    return feedback_key(uid, "users")
