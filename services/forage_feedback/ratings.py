"""Everyone's rated visits on an index, which make the population's matrix. Each visitor has a few seats."""

import hashlib
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from redis import Redis
from redis.client import Pipeline

from forage.event_log import feedback_key
from forage.hilbert.behaviour import ASSUMED, BEHAVIOURS, standardised
from forage.hilbert.usefulness import Doubles, Labels, Meaning
from forage.stored import FORMAT
from forage.visits import Visit

VISITS_OF_A_VISITOR, KEPT_VISITORS = 20, 500
# What is assumed counts as this many visits of each kind, so that the first visitor to rate cannot upend it.
_ASSUMED_VISITS = 120
# Packed, because every event reads them all.
_ROW = np.dtype([("visit", "S8"), ("useful", "?"), ("behaviour", "<f4", len(BEHAVIOURS))])


def labelled(visits: Sequence[Visit]) -> tuple[Doubles, Labels]:
    """The standardised behaviour of those that were rated, and whether each was useful."""
    useful = np.array([visit.rating >= 0.5 for visit in visits if visit.rating is not None], bool)
    return standardised(visit.behaviour for visit in visits if visit.rating is not None), useful


def mean_of(behaviour: Doubles) -> Doubles:
    """Over the visits on which each behaviour was observed."""
    return np.asarray(np.nansum(behaviour, axis=0) / np.isfinite(behaviour).sum(axis=0).clip(min=1))


class Ratings:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def of_everyone(self, uid: str, but: str | None = None) -> tuple[Doubles, Labels]:
        packed: Any = self._redis.hgetall(_keys(uid)[0])
        return _unpacked(b"".join(packed[v] for v in sorted(packed) if v.decode() != but))

    def of_each(self, uid: str) -> list[tuple[Doubles, Labels]]:
        packed: Any = self._redis.hvals(_keys(uid)[0])
        return list(map(_unpacked, packed))

    def meaning(self, uid: str, visitor: str, own: Sequence[Visit]) -> Meaning:
        """The visitor's own matrix as far as their visits support it, and the others' otherwise."""
        others = ASSUMED.learnt(*self.of_everyone(uid, but=visitor), worth=_ASSUMED_VISITS)
        unrated = standardised(visit.behaviour for visit in own if visit.rating is None)
        return others.personal(*labelled(own), unrated)

    def add(self, uid: str, visitor: str, visits: Sequence[Visit]) -> None:
        if not (rated := [visit for visit in visits if visit.rating is not None]):
            return
        new = np.zeros(len(rated), _ROW)
        new["visit"] = [hashlib.blake2b(repr(visit.key).encode(), digest_size=8).digest() for visit in rated]
        new["behaviour"], new["useful"] = labelled(rated)
        rows, visitors = _keys(uid)

        def attempt(pipe: Pipeline) -> None:
            stored: Any = pipe.hget(rows, visitor)
            old = np.frombuffer(stored or b"", _ROW)
            kept = np.concatenate([old[~np.isin(old["visit"], new["visit"])], new])[-VISITS_OF_A_VISITOR:]
            pipe.multi()
            pipe.hset(rows, visitor, kept.tobytes())
            pipe.zadd(visitors, {visitor: time.time()})
            pipe.zrange(visitors, 0, -KEPT_VISITORS - 1)

        results: Any = self._redis.transaction(attempt, rows)
        for surplus in results[-1]:
            self.erase(uid, surplus.decode())

    def erase(self, uid: str, visitor: str) -> None:
        rows, visitors = _keys(uid)
        self._redis.hdel(rows, visitor)
        self._redis.zrem(visitors, visitor)


def _unpacked(packed: bytes) -> tuple[Doubles, Labels]:
    rows = np.frombuffer(packed, _ROW)
    return rows["behaviour"].astype(float), rows["useful"]


def _keys(uid: str) -> tuple[str, str]:
    return feedback_key(uid, f"ratings:{FORMAT}"), feedback_key(uid, "raters")
