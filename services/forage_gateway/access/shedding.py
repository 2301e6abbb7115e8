"""Refuses requests beyond those that the gateway can answer in good time, rather than queueing them."""

from starlette.types import ASGIApp, Receive, Scope, Send

from forage.errors import Code, ForageError


class Shedding:
    """Behind the door, so that only requests with a key take up room, and probes always pass."""

    def __init__(self, app: ASGIApp, most: int) -> None:
        self._app, self._room = app, most

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if "auth" not in scope:
            await self._app(scope, receive, send)
            return
        if not self._room:
            raise ForageError(Code.UNAVAILABLE, "The gateway is overloaded. Try again shortly.")
        self._room -= 1
        try:
            await self._app(scope, receive, send)
        finally:
            self._room += 1
