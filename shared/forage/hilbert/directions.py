"""Gives a need's phrases their directions, each alone and all as one text."""

from collections.abc import Callable, Mapping, Sequence

from forage.hilbert.state import derive
from forage.v1.common_pb2 import State
from forage.v1.session_pb2 import Clause, Turn
from forage.vectors import Floats, pack

# What the picture model's 64 tokens hold, a comma counting as a word.
_GIST_WORDS = 56

# A vector for each phrase, of size 0 where the model cannot read it.
Encode = Callable[[list[str]], Sequence[Floats]]


def state_of(turns: Mapping[int, Turn], in_text: Encode | None, in_pictures: Encode | None) -> State:
    """Fill in the directions that the turns lack, and derive their state. It calls each model once."""
    clauses = [clause for turn in turns.values() for clause in turn.clauses]
    named = {c.vector.phrase.casefold(): c for c in clauses if c.vector.phrase and not c.vector.unwanted}
    heard = _fitting(list(named.values()))
    gists = State(gist_share=len(heard) / max(len(named), 1))
    if in_text:
        unread = [clause.vector for clause in clauses if clause.vector.phrase and not clause.vector.text]
        joined = [clause.vector.phrase for clause in heard]
        *found, gists.text_gist = _directions(in_text, [vector.phrase for vector in unread], joined)
        for vector, direction in zip(unread, found, strict=True):
            vector.text = direction
    if in_pictures:
        unseen = [clause for clause in clauses if clause.picture_phrase and not clause.vector.picture]
        # Beside an example, each phrase is a change of its own.
        has_example = any(clause.vector.example and clause.vector.picture for clause in clauses)
        joined = [] if has_example else [clause.picture_phrase for clause in heard]
        *found, gists.picture_gist = _directions(in_pictures, [c.picture_phrase for c in unseen], joined)
        for clause, direction in zip(unseen, found, strict=True):
            clause.vector.picture = direction
    state = derive(turns)
    state.MergeFrom(gists)
    return state


def _directions(encode: Encode, phrases: list[str], joined: list[str]) -> list[bytes]:
    """Of the phrases, and last of the joined text, if there is one."""
    gist = [", ".join(joined)] if len(joined) > 1 else []
    return [*map(pack, encode(phrases + gist))] + [b""] * (not gist)


def _fitting(clauses: list[Clause]) -> list[Clause]:
    """Those that fit into one text. The first names the subject, so the oldest after it go."""
    kept = list(clauses)
    while len(kept) > 1 and sum(len(clause.vector.phrase.split()) + 1 for clause in kept) > _GIST_WORDS:
        del kept[1]
    return kept
