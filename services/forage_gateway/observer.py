"""Gives each request an id, and counts, times and logs it."""

import time

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from forage.errors import Code
from forage.logs import REQUEST_ID_HEADER, following
from forage.metrics import CallMetrics


class Observer:
    def __init__(self, app: ASGIApp, metrics: CallMetrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, recorded = time.perf_counter(), False

        def record(outcome: str) -> None:
            nonlocal recorded
            recorded = True
            call = getattr(scope.get("route"), "name", "unrouted")
            self._metrics.record(call, outcome, time.perf_counter() - started)

        async def send_noting(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)[REQUEST_ID_HEADER] = request_id
            elif not message.get("more_body"):
                # Before the last bytes leave, so that whoever has an answer finds it counted.
                record(scope.get("failure", "ok"))
            await send(message)

        with following(Headers(scope=scope).get(REQUEST_ID_HEADER)) as request_id:
            try:
                await self._app(scope, receive, send_noting)
            except Exception:
                if not recorded:
                    record(Code.INTERNAL.slug)
                raise
