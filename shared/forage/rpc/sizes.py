"""The most that one message may hold, and how lists of any size pass all the same."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from google.protobuf.message import Message

from forage.errors import Code, ForageError
from forage.settings import MEGABYTE

# Above the largest body that the gateway takes; gRPC's own limit is 4 MiB.
MESSAGE_BYTES = 128 * MEGABYTE
_BATCH_BYTES = 4 * MEGABYTE

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_Message = TypeVar("_Message", bound=Message)


def sendable(answer: bytes) -> bytes:
    """gRPC would refuse it with the status of an overloaded server, and the caller would ask again."""
    if len(answer) > MESSAGE_BYTES:
        raise ForageError(
            Code.ANSWER_TOO_LARGE,
            f"The answer would take {math.ceil(len(answer) / MEGABYTE):,} MB, and may take "
            f"{MESSAGE_BYTES // MEGABYTE} MB. Ask for a smaller `limit`, or use a search key and leave the "
            "large fields out of the index's `displayed_fields`.",
        )
    return answer


def in_parts(
    call: Callable[[Sequence[_Item]], Sequence[_Result]], items: Sequence[_Item]
) -> Sequence[_Result]:
    """One call for all the items, or else one for each half, if its request or its answer is too large."""
    try:
        return call(items)
    except ForageError as error:
        if len(items) < 2 or error.code not in (Code.PAYLOAD_TOO_LARGE, Code.ANSWER_TOO_LARGE):
            raise
    half = len(items) // 2
    return [*in_parts(call, items[:half]), *in_parts(call, items[half:])]


def batches(messages: Iterable[_Message]) -> Iterator[list[_Message]]:
    """For a stream. There is at least one, and a large message has one to itself."""
    batch: list[_Message] = []
    held = 0
    for message in messages:
        size = message.ByteSize()
        if batch and held + size > _BATCH_BYTES:
            yield batch
            batch, held = [], 0
        batch.append(message)
        held += size
    yield batch
