"""From a need's log to its state: a few weighted unit vectors.

It follows the interactive model of Jaiswal's thesis (6.2), where each query updates one state vector. There a
learned policy picks the vector and a GRU updates it; here the nearest is picked and moved to the mean.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from forage.hilbert.density import entropy, spectrum
from forage.v1.common_pb2 import State, StateVector
from forage.v1.session_pb2 import NeedLog, Turn
from forage.vectors import Floats, pack, unit, unpack

MAX_TURNS = 32
MAX_VECTORS = 8
# From these cosines on, two clauses say the same thing. The picture model's phrases all lie close.
_SAME_IN_TEXT, _SAME_IN_PICTURES = 0.92, 0.95


def live_turns(log: NeedLog) -> dict[int, Turn]:
    """The turns that were not taken back, by number."""
    dropped = {entry.dropped for entry in log.entries}
    turns = (entry.turn for entry in log.entries if entry.HasField("turn"))
    return {number: turn for number, turn in enumerate(turns, 1) if number not in dropped}


def derive(turns: Mapping[int, Turn]) -> State:
    """Every clause brings the same weight, so a late turn counts as much as the first."""
    vectors: list[StateVector] = []
    for number, turn in turns.items():
        for clause in turn.clauses:
            if not (clause.vector.phrase or clause.vector.picture or clause.vector.example):
                continue  # it speaks of pictures alone, and the index has none
            new = StateVector()
            new.CopyFrom(clause.vector)
            new.turns.append(number)
            new.weight = 1
            vectors = _route(vectors, new)
    total = sum(vector.weight for vector in vectors)
    for vector in vectors:
        vector.weight /= total
    return State(vectors=vectors)


def wanted_in_pictures(state: State) -> tuple[list[StateVector], list[StateVector]]:
    """The examples, and the phrases."""
    wanted = [vector for vector in state.vectors if vector.picture and not vector.unwanted]
    return [v for v in wanted if v.example], [v for v in wanted if not v.example]


def shares(vectors: Sequence[StateVector]) -> Floats:
    """Their weights, scaled to sum to 1."""
    weights = np.array([vector.weight for vector in vectors], np.float32)
    return np.asarray(weights / weights.sum(), np.float32)


def overlaps(vectors: Sequence[StateVector]) -> Floats:
    """<u_i|u_j> in the direct sum of the spaces. A phrase that no model read is an axis of its own."""
    gram = np.zeros((len(vectors), len(vectors)), np.float32)
    for space in ([unpack(v.text) for v in vectors], [unpack(v.picture) for v in vectors]):
        if held := [n for n, direction in enumerate(space) if direction.size]:
            rows = np.stack([space[n] for n in held])
            gram[np.ix_(held, held)] += rows @ rows.T
    lengths = np.sqrt(np.maximum(gram.diagonal(), 1e-12))
    gram /= np.outer(lengths, lengths)
    np.fill_diagonal(gram, 1)
    return gram


def entropy_of(state: State) -> float:
    if not state.vectors:
        return 0.0
    weights = np.array([vector.weight for vector in state.vectors], np.float32)
    return entropy(spectrum(overlaps(state.vectors), weights))


def _route(vectors: list[StateVector], new: StateVector) -> list[StateVector]:
    # "dogs" and then "no dogs" is a change of mind.
    vectors = [old for old in vectors if old.unwanted == new.unwanted or not _same(old, new)]
    for old in vectors:
        if _same(old, new):
            _absorb(old, new)
            return vectors
    if len(vectors) == MAX_VECTORS:
        # The two closest older vectors make room, so the newest turn is always heard alone.
        kinds = np.array([_kind(vector) for vector in vectors])
        mergeable = np.triu((kinds[:, None] == kinds).all(axis=-1), k=1)
        closeness = np.where(mergeable, overlaps(vectors), -np.inf)
        first, second = divmod(int(closeness.argmax()), len(vectors))
        _absorb(vectors[first], vectors.pop(second))
    return [*vectors, new]


def _kind(vector: StateVector) -> tuple[bool, bool, bool]:
    return vector.unwanted, vector.example, vector.region


def _same(a: StateVector, b: StateVector) -> bool:
    if a.example or b.example:
        return (a.example, a.text, a.picture) == (b.example, b.text, b.picture)
    if a.phrase and a.phrase.casefold() == b.phrase.casefold():
        return True
    spaces = ((a.text, b.text, _SAME_IN_TEXT), (a.picture, b.picture, _SAME_IN_PICTURES))
    close = [unpack(x) @ unpack(y) >= same for x, y, same in spaces if x and y]
    return bool(close) and all(close)


def _absorb(kept: StateVector, other: StateVector) -> None:
    def mean(own: bytes, theirs: bytes) -> bytes:
        if not own or not theirs:
            return own or theirs
        return pack(unit(kept.weight * unpack(own) + other.weight * unpack(theirs)))

    kept.text, kept.picture = mean(kept.text, other.text), mean(kept.picture, other.picture)
    kept.weight += other.weight
    kept.turns[:] = sorted({*kept.turns, *other.turns})
    if other.phrase.casefold() not in ["", *kept.phrase.casefold().split(", "), kept.phrase.casefold()]:
        kept.phrase = ", ".join(filter(None, (kept.phrase, other.phrase)))
