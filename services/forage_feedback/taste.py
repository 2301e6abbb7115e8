"""What a session and its user have liked, passed over and hidden, taken together."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from forage.profiles import Profile
from forage.visits import Visit, settled

_LIKES, _PASSED_OVER = 30, 60


@dataclass(frozen=True)
class Taste:
    # With their faded strengths, strongest first.
    likes: dict[str, float]
    # Or disliked; the latest.
    passed_over: list[str]
    # Every document that was visited, whatever came of it.
    known: list[str]

    @classmethod
    def of(cls, profile: Profile, session_visits: Sequence[Visit]) -> Self:
        visits = settled([*profile.visits, *session_visits])
        likes = Profile(visits=tuple(visits)).likes(time.time())
        unwanted = (
            id
            for visit in reversed(visits)
            for id in (visit.object_id, *visit.passed_over)
            if id not in likes
        )
        return cls(
            likes=dict(list(likes.items())[:_LIKES]),
            passed_over=list(dict.fromkeys(unwanted))[:_PASSED_OVER],
            known=list({visit.object_id for visit in visits}),
        )
