"""What every request passes first: its key is checked before its body is read, and the body is capped."""

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from forage.errors import Code, ForageError
from forage_gateway.access.intake import Intake
from forage_gateway.access.keys import Key, Keys
from forage_gateway.access.links import Links
from forage_gateway.access.rates import Rates
from forage_gateway.failures import respond_to
from forage_gateway.page.files import is_page

_PUBLIC = frozenset({"/docs", "/openapi.json", "/livez", "/readyz", "/sign-in"})
# It reads only the admin's body, and to disk.
_UNCAPPED = "/restore"


class Door:
    def __init__(self, app: ASGIApp, keys: Keys, links: Links) -> None:
        self._app, self._keys, self._links = app, keys, links
        self._rates, self._intake = Rates(), Intake()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Routes match the path as it was sent, so that an id may hold an encoded slash.
        scope["path"] = scope["raw_path"].decode("latin-1")
        answered = False

        async def send_noting(message: Message) -> None:
            nonlocal answered
            answered = True
            await send(message)

        try:
            if scope["path"] not in _PUBLIC and not is_page(scope["path"]):
                scope["auth"] = await self._identify(scope)
            with self._intake.bounded(scope, receive) as bounded:
                await self._app(scope, receive if scope["path"] == _UNCAPPED else bounded, send_noting)
        except Exception as error:
            if answered:
                raise
            await respond_to(scope, error)(scope, receive, send)

    async def _identify(self, scope: Scope) -> Key:
        if secret := bearer_of(scope):
            key = self._keys.as_admin(secret) or await run_in_threadpool(self._keys.by_secret, secret)
            refusal = "The key is wrong, revoked or expired."
            if key:
                self._rates.count(key)
        elif scope["method"] == "GET" and b"signature=" in scope["query_string"]:
            key = await run_in_threadpool(self._signer, scope)
            refusal = "The picture link is wrong or has expired. Search again for a new one."
        else:
            raise ForageError(
                Code.MISSING_KEY,
                "Send the header `Authorization: Bearer KEY`. `forage key` prints the admin key.",
            )
        if not key:
            raise ForageError(Code.INVALID_KEY, refusal)
        return key

    def _signer(self, scope: Scope) -> Key | None:
        key_id = self._links.signer(scope["path"], scope["query_string"].decode("latin-1"))
        return self._keys.by_id(key_id) if key_id else None


def bearer_of(scope: Scope) -> str:
    scheme, _, secret = Headers(scope=scope).get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""
