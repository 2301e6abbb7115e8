"""Signing a browser in, and telling a key what it may do."""

from fastapi import Request, Response
from pydantic import BaseModel, Field

from forage.errors import Code, ForageError
from forage_gateway.access.codes import CODE_SECONDS, SignInCodes
from forage_gateway.access.door import bearer_of
from forage_gateway.access.keys import Action
from forage_gateway.routes.keys import IssuedKey
from forage_gateway.routes.parameters import Admin, AnyKey, Using, router

routes = router("keys")

_SIGNED_IN_SECONDS = 12 * 3600


class SignInCode(BaseModel):
    code: str = Field(description="The page at `/#code=CODE` signs in with it.")
    expires_in: int = Field(description="Seconds from now.")


class Caller(BaseModel):
    """It leaves out the key's filter, which may name what the key must not see."""

    id: str
    is_admin: bool
    actions: list[Action]
    indexes: list[str] = Field(description="Those that exist and that the key reaches.")
    user_id: str | None
    expires_at: float | None


@routes.post("/sign-in/codes")
def issue_sign_in_code(_: Admin, using: Using) -> SignInCode:
    return SignInCode(code=SignInCodes(using.session_redis).issue(), expires_in=CODE_SECONDS)


@routes.post("/sign-in")
def sign_in(request: Request, response: Response, using: Using) -> IssuedKey:
    """Send a code in place of a key. It buys, once, a key with the admin's rights for twelve hours."""
    if not SignInCodes(using.session_redis).redeem(bearer_of(request.scope)):
        raise ForageError(
            Code.INVALID_KEY,
            "The sign-in link was used already, or has expired. `forage link` prints another.",
        )
    response.headers["Cache-Control"] = "no-store"
    key, secret = using.keys.deputise(_SIGNED_IN_SECONDS)
    return IssuedKey(**key.model_dump(), key=secret)


@routes.get("/me")
def get_caller(key: AnyKey, using: Using) -> Caller:
    """What the key that is sent may do."""
    names = [index.name for index in using.catalog.all()]
    reached = [name for name in names if any(key.allows(action, name) for action in key.actions)]
    return Caller(**key.model_dump(exclude={"indexes", "filter"}), indexes=reached)
