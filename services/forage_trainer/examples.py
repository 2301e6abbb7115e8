"""A job's examples: checked if they were sent, mined if not, and split so that no group is on both sides."""

import hashlib
import reprlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from pathlib import Path
from types import GenericAlias
from typing import Any

from pydantic import TypeAdapter, ValidationError

from forage.errors import Code, ForageError
from forage.event_log import EventLog
from forage.queries.imported import ImportedQueries
from forage.trained.request import Example
from forage.v1.retrieval_pb2 import Include
from forage_trainer.frozen import stored
from forage_trainer.workshop import Workshop

FEWEST_NEEDS = 20
_HELD_OUT_SHARE = 0.2
_NAMED = 5
_FILE = "examples.json"

# The examples of one group that asked for the same thing.
Need = list[Example]


@dataclass(frozen=True)
class Split:
    training: list[Need]
    held_out: list[Need]


def from_log_and_events(workshop: Workshop) -> Iterator[Example]:
    for logged in ImportedQueries(workshop.redis).rows(workshop.index.uid):
        if logged.object_id and logged.q.strip():
            yield Example(turns=[logged.q], object_id=logged.object_id)
    yield from from_events(workshop)


def from_events(workshop: Workshop) -> Iterator[Example]:
    for visits in EventLog(workshop.redis).visits(workshop.index.uid).values():
        for visit in visits:
            if turns := [turn for turn in visit.turns if turn.strip()]:
                relevance = visit.strength if visit.liked else 0
                yield Example(turns=turns, object_id=visit.object_id, like=visit.like, relevance=relevance)


def by_query(examples: Sequence[Example]) -> Iterable[object]:
    return map(_asked, examples)


def by_document(examples: Sequence[Example]) -> Iterable[object]:
    return (example.object_id for example in examples)


@dataclass(frozen=True)
class Sourcing:
    """How a role comes by its examples and divides them."""

    # For when none are sent.
    mine: Callable[[Workshop], Iterable[Example]] = from_log_and_events
    # Each example's group, told apart by its `repr`. A group is never on both sides of the split.
    groups: Callable[[Sequence[Example]], Iterable[object]] = by_query
    most_needs: int = 10_000
    most_held_out: int = 500
    # For a role that asks less, or more, of an example.
    shape: type[Example] = Example


def examples_of(workshop: Workshop, sourcing: Sourcing) -> list[Example]:
    """The same ones when the job resumes, whatever has happened on the index meanwhile."""
    sent = workshop.sent_examples
    listed: Any = GenericAlias(list, sourcing.shape)
    adapter = TypeAdapter[list[Example]](listed)

    def gather(folder: Path) -> None:
        examples = list(sourcing.mine(workshop)) if sent is None else _parsed(sent, adapter)
        unknown = _unknown_ids(examples, workshop)
        if unknown and sent is not None:
            raise ForageError(
                Code.INVALID_EXAMPLES,
                f"`examples` name {len(unknown)} documents that `{workshop.index.name}` does not hold, such "
                f"as {', '.join(f'`{id[:80]}`' for id in sorted(unknown)[:_NAMED])}.",
            )
        known = [example for example in examples if unknown.isdisjoint((example.object_id, example.like))]
        (folder / _FILE).write_bytes(adapter.dump_json(known))

    return adapter.validate_json((workshop.kept("examples", sent, gather) / _FILE).read_bytes())


def split(examples: Sequence[Example], sourcing: Sourcing) -> Split:
    """By a hash of the group, so that what one job holds out the next does too, and rivals meet fairly."""
    groups: dict[bytes, dict[str, Need]] = defaultdict(lambda: defaultdict(list))
    for example, group in zip(examples, sourcing.groups(examples), strict=True):
        groups[hashlib.sha256(repr(group).encode()).digest()][repr(_asked(example))].append(example)
    met = [[need for need in groups[key].values() if _is_met(need)] for key in sorted(groups)]
    needs = list(chain.from_iterable(met))
    if len(needs) < FEWEST_NEEDS:
        raise ForageError(
            Code.INVALID_EXAMPLES,
            f"The examples hold {len(needs)} different queries with a wanted document, and training needs "
            f"{FEWEST_NEEDS} at least. Send more `examples`, or gather more events first.",
        )
    cuts = [end for end in accumulate(map(len, met)) if 0 < end < len(needs)]
    if not cuts:
        message = "The examples are all about the same documents, so none can be held out. Add some others."
        raise ForageError(Code.INVALID_EXAMPLES, message)
    aim = min(round(_HELD_OUT_SHARE * len(needs)), sourcing.most_held_out)
    cut = min(cuts, key=lambda end: abs(end - aim))
    return Split(needs[cut:][: sourcing.most_needs], needs[:cut])


def _asked(example: Example) -> tuple[list[str], str | None]:
    return [" ".join(turn.casefold().split()) for turn in example.turns], example.like


def _is_met(need: Need) -> bool:
    return any(example.relevance > 0 for example in need)


def _parsed(sent: list[Any], adapter: TypeAdapter[list[Example]]) -> list[Example]:
    try:
        return adapter.validate_python(sent)
    except ValidationError as error:
        faults = []
        for fault in error.errors()[:_NAMED]:
            place = ".".join(map(str, ("examples", *fault["loc"])))[:200]
            came = "missing" if fault["type"] == "missing" else reprlib.repr(fault["input"])
            faults.append(f"`{place}` is {came}: {fault['msg'][0].lower()}{fault['msg'][1:]}.")
        shape = 'An example is like {"turns": ["red kettle"], "object_id": "7"}.'
        raise ForageError(Code.INVALID_EXAMPLES, " ".join([*faults, shape])) from None


def _unknown_ids(examples: Sequence[Example], workshop: Workshop) -> set[str]:
    ids = {id for example in examples for id in (example.object_id, example.like) if id}
    return ids - {document.id for document in stored(workshop, list(ids), Include())}
