"""Bounds what is read of bodies, while they arrive: each one, and all that a gateway worker holds at once."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive, Scope

from forage.errors import Code, ForageError
from forage.settings import MEGABYTE

MAX_BODY_BYTES = 100 * MEGABYTE
_HELD_BYTES = 4 * MAX_BODY_BYTES
# Smaller bodies always find room, so that uploads do not keep searches out.
_SMALL_BYTES = MEGABYTE
# Once parsed, a value of two bytes takes a hundred. Each follows one of these, in JSON and in CSV.
_SEPARATORS = b",;|\t\n[{"
MAX_VALUES, MAX_VALUES_OF_A_SEARCH_KEY = 10_000_000, 200_000
_SILENT_SECONDS = 60


class BodyError(HTTPException):
    """FastAPI lets only this kind of exception out of its reading of a body."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(code.http)
        self.error = ForageError(code, message)


class Intake:
    """For the event loop only."""

    def __init__(self, room: int = _HELD_BYTES, silent_seconds: float = _SILENT_SECONDS) -> None:
        self._room, self._silent_seconds = room, silent_seconds

    @contextmanager
    def bounded(self, scope: Scope, receive: Receive) -> Iterator[Receive]:
        declared = int(Headers(scope=scope).get("content-length", 0))
        may_write = "auth" in scope and "write" in scope["auth"].actions
        most_values = MAX_VALUES if may_write else MAX_VALUES_OF_A_SEARCH_KEY
        size, values, arriving = 0, 0, True

        async def receive_counting() -> Message:
            nonlocal size, values, arriving
            if not arriving:
                return await receive()
            message = await self._in_time(receive)
            piece, arriving = message.get("body", b""), message.get("more_body", False)
            size += len(piece)
            self._room -= len(piece)
            values += len(piece) - len(piece.translate(None, _SEPARATORS))
            if max(declared, size) > MAX_BODY_BYTES:
                raise _too_large(f"is over {MAX_BODY_BYTES // MEGABYTE} MB")
            if values > most_values:
                raise _too_large(f"holds over {most_values:,} values, counted by their separators")
            if self._room < 0 and size > _SMALL_BYTES:
                raise BodyError(Code.UNAVAILABLE, "The gateway holds too many uploads. Try again shortly.")
            return message

        try:
            yield receive_counting
        finally:
            self._room += size

    async def _in_time(self, receive: Receive) -> Message:
        """A client that has gone without a word would keep its place for ever."""
        try:
            async with asyncio.timeout(self._silent_seconds):
                return await receive()
        except TimeoutError:
            message = f"No more of the body came for {self._silent_seconds:g} seconds."
            raise BodyError(Code.MALFORMED_PAYLOAD, message) from None


def _too_large(cause: str) -> BodyError:
    return BodyError(Code.PAYLOAD_TOO_LARGE, f"The body {cause}. Send it in parts.")
