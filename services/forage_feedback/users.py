"""Shows and erases what is held on a user."""

import time

from forage.catalog import Index
from forage.errors import Code, ForageError
from forage.hilbert.behaviour import BEHAVIOURS
from forage.v1.feedback_pb2 import EraseUserResponse, GetUserResponse, VisitStrength
from forage_feedback import analysis, entanglement
from forage_feedback.memory import Memory
from forage_feedback.ratings import labelled, mean_of


def described(index: Index, user_id: str, memory: Memory) -> GetUserResponse:
    profile = memory.profiles.get(index.uid, user_id)
    if not profile.visits:
        raise ForageError(Code.USER_NOT_FOUND, f"`{index.name}` has no profile of `{user_id[:200]}`.")
    response = GetUserResponse(
        visits=len(profile.visits),
        likes=[VisitStrength(id=id, strength=weight) for id, weight in profile.likes(time.time()).items()],
        hidden=sorted({visit.object_id for visit in profile.visits if visit.hidden}),
        behaviours=BEHAVIOURS,
    )
    everyone, useful = memory.ratings.of_everyone(index.uid)
    mean = mean_of(everyone)
    if 0 < useful.sum() < len(useful):
        response.groups.append(entanglement.of_visits(everyone - mean, useful))
    # A task is what the user first asked for.
    rated = [visit for visit in profile.visits if visit.rating is not None]
    own, useful = labelled(rated)
    owners = [(user_id, visit.turns[0].lower() if visit.turns else "") for visit in rated]
    response.groups.extend(group for group in analysis.groups(own - mean, useful, owners) if group.user)
    return response


def erased(index: Index, user_id: str, memory: Memory) -> EraseUserResponse:
    """The sessions first, as no event is taken without one."""
    visitor = memory.visitors.of_user(index, user_id)
    sessions = memory.sessions.erase_user(index.uid, user_id)
    memory.ratings.erase(index.uid, visitor)
    events = memory.log.erase(index.uid, visitor)
    return EraseUserResponse(
        sessions=sessions, events=events, profile=memory.profiles.erase(index.uid, user_id)
    )
