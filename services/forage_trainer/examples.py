"""A job's examples: checked if they were sent, mined if not, and split so that no need is on both sides."""

import hashlib
import reprlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from forage.errors import Code, ForageError
from forage.event_log import EventLog
from forage.queries.imported import ImportedQueries
from forage.trained.request import Example
from forage.v1.retrieval_pb2 import Include
from forage_trainer.workshop import Workshop

FEWEST_NEEDS = 20
_MOST_NEEDS = 10_000
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.2, 500
_IDS_A_CALL = 1000
_NAMED = 5
_FILE = "examples.json"
_EXAMPLES = TypeAdapter(list[Example])

# The examples that asked for the same thing.
Need = list[Example]


@dataclass(frozen=True)
class Split:
    training: list[Need]
    held_out: list[Need]


def examples_of(workshop: Workshop) -> list[Example]:
    """The same ones when the job resumes, whatever has happened on the index meanwhile."""
    sent = workshop.sent_examples

    def gather(folder: Path) -> None:
        examples = list(_mined(workshop)) if sent is None else _parsed(sent)
        unknown = _unknown_ids(examples, workshop)
        if unknown and sent is not None:
            raise ForageError(
                Code.INVALID_EXAMPLES,
                f"`examples` name {len(unknown)} documents that `{workshop.index.name}` does not hold, such "
                f"as {', '.join(f'`{id[:80]}`' for id in sorted(unknown)[:_NAMED])}.",
            )
        known = [example for example in examples if unknown.isdisjoint((example.object_id, example.like))]
        (folder / _FILE).write_bytes(_EXAMPLES.dump_json(known))

    return _EXAMPLES.validate_json((workshop.kept("examples", sent, gather) / _FILE).read_bytes())


def split(examples: Sequence[Example]) -> Split:
    """By a hash of the need, so that what one job holds out the next does too, and rivals meet fairly."""
    needs: dict[bytes, Need] = defaultdict(list)
    for example in examples:
        asked = [" ".join(turn.casefold().split()) for turn in example.turns], example.like
        needs[hashlib.sha256(repr(asked).encode()).digest()].append(example)
    met = [needs[key] for key in sorted(needs) if any(example.relevance > 0 for example in needs[key])]
    if len(met) < FEWEST_NEEDS:
        raise ForageError(
            Code.INVALID_EXAMPLES,
            f"The examples hold {len(met)} different queries with a wanted document, and training needs "
            f"{FEWEST_NEEDS} at least. Send more `examples`, or gather more events first.",
        )
    held_out = min(round(_HELD_OUT_SHARE * len(met)), _MOST_HELD_OUT)
    return Split(met[held_out:_MOST_NEEDS], met[:held_out])


def _parsed(sent: list[Any]) -> list[Example]:
    try:
        return _EXAMPLES.validate_python(sent)
    except ValidationError as error:
        faults = []
        for fault in error.errors()[:_NAMED]:
            place = ".".join(map(str, ("examples", *fault["loc"])))[:200]
            came = "missing" if fault["type"] == "missing" else reprlib.repr(fault["input"])
            faults.append(f"`{place}` is {came}: {fault['msg'][0].lower()}{fault['msg'][1:]}.")
        shape = 'An example is like {"turns": ["red kettle"], "object_id": "7"}.'
        raise ForageError(Code.INVALID_EXAMPLES, " ".join([*faults, shape])) from None


def _mined(workshop: Workshop) -> Iterator[Example]:
    for logged in ImportedQueries(workshop.redis).rows(workshop.index.uid):
        if logged.object_id and logged.q.strip():
            yield Example(turns=[logged.q], object_id=logged.object_id)
    for visits in EventLog(workshop.redis).visits(workshop.index.uid).values():
        for visit in visits:
            if turns := [turn for turn in visit.turns if turn.strip()]:
                relevance = visit.strength if visit.liked else 0
                yield Example(turns=turns, object_id=visit.object_id, like=visit.like, relevance=relevance)


def _unknown_ids(examples: Sequence[Example], workshop: Workshop) -> set[str]:
    ids = list({id for example in examples for id in (example.object_id, example.like) if id})
    unknown = set(ids)
    for start in range(0, len(ids), _IDS_A_CALL):
        found = workshop.retrieval.documents(workshop.scope, ids[start : start + _IDS_A_CALL], Include())
        unknown.difference_update(document.id for document in found)
    return unknown
