"""Issuing and revoking keys."""

import time
from typing import Annotated, Self

from pydantic import Field, model_validator

from forage import filters
from forage.catalog import INDEX_NAME
from forage_gateway.access.keys import REQUESTS_PER_MINUTE, Action, Key
from forage_gateway.bodies import Body, Id
from forage_gateway.routes.parameters import Admin, Using, router

routes = router("keys")

_HUNDRED_YEARS = 100 * 365 * 24 * 3600


class Rights(Body):
    actions: list[Action] = Field(min_length=1, max_length=2)
    indexes: list[Annotated[str, Field(pattern=rf"^(\*|{INDEX_NAME})$")]] | None = Field(
        None, min_length=1, max_length=1000, description="Left out, or `*`, for every index."
    )
    filter: str | None = Field(None, min_length=1, description="Binds all that the key sees.")
    user_id: Id | None = None
    expires_in: float | None = Field(None, gt=0, le=_HUNDRED_YEARS, description="Seconds from now.")
    requests_per_minute: int = Field(
        REQUESTS_PER_MINUTE, ge=1, le=10**9, description="At each gateway worker."
    )

    @model_validator(mode="after")
    def _filter_binds(self) -> Self:
        if self.filter and "write" in self.actions:
            raise ValueError("A `filter` cannot bind `write`, which may replace any document. Make two keys")
        return self


class IssuedKey(Key):
    key: str = Field(description="The secret. It is shown this once.")


@routes.post("/keys")
def issue_key(_: Admin, body: Rights, using: Using) -> IssuedKey:
    if body.filter:
        filters.parse(body.filter)
    expires_at = time.time() + body.expires_in if body.expires_in else None
    key, secret = using.keys.issue(
        Key(id="", expires_at=expires_at, **body.model_dump(exclude={"expires_in"}))
    )
    return IssuedKey(**key.model_dump(), key=secret)


@routes.get("/keys")
def list_keys(_: Admin, using: Using) -> list[Key]:
    return using.keys.all()


@routes.delete("/keys/{id}", status_code=204)
def revoke_key(_: Admin, id: str, using: Using) -> None:
    using.keys.revoke(id)
