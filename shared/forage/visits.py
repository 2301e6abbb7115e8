"""What is remembered of a searcher's dealings with one document, in the log and in profiles."""

from collections.abc import Iterable

from forage.stored import Stored

# A visit that is useful with this probability, such as a glance and a quick return, says nothing either way.
NEUTRAL = 0.25


class Visit(Stored):
    """All the events of one need on one document."""

    session_id: str
    need: int
    object_id: str
    # Of its latest event, in seconds since 1970.
    time: float
    # The need's phrases and its example document. A recommendation or a search without `q` has no phrases.
    turns: tuple[str, ...] = ()
    like: str | None = None
    # Shown on the same page.
    passed_over: tuple[str, ...] = ()
    # Those of `forage.hilbert.behaviour.BEHAVIOURS` that were observed.
    behaviour: dict[str, float] = {}  # noqa: RUF012
    rating: float | None = None
    hidden: bool = False
    # P(useful), 0 to 1. A bare click has about 0.55.
    strength: float

    @property
    def key(self) -> tuple[str, int, str]:
        return self.session_id, self.need, self.object_id

    @property
    def liked(self) -> bool:
        return self.strength > NEUTRAL


def settled(visits: Iterable[Visit]) -> list[Visit]:
    """Each visit as it last stood, oldest first. What was visited too was not passed over."""
    latest = {visit.key: visit for visit in visits}
    return [
        visit.model_copy(
            update={"passed_over": tuple(id for id in visit.passed_over if (*key[:2], id) not in latest)}
        )
        for key, visit in sorted(latest.items(), key=lambda item: item[1].time)
    ]
