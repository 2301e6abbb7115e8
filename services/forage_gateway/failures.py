"""Every failure, whoever raised it, as the API's one error shape."""

import logging
import reprlib
from collections.abc import Mapping
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from redis.exceptions import RedisError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Scope

from forage import redis_client
from forage.errors import DOCS, Code, ForageError
from forage_gateway.access.intake import BodyError

log = logging.getLogger(__name__)

_PROBLEMS_NAMED = 5


class Error(BaseModel):
    code: str
    message: str
    type: str
    link: str


def error_body(scope: Scope, exception: Exception) -> Error:
    """It also notes the failure for the observer."""
    error = _as_forage_error(scope, exception)
    scope["failure"] = error.code.slug
    return Error(code=error.code.slug, message=error.message, type=error.code.type, link=DOCS)


def respond_to(scope: Scope, exception: Exception) -> JSONResponse:
    body = error_body(scope, exception)
    code = Code[body.code.upper()]
    headers = dict(getattr(exception, "headers", None) or {})
    if code.http in (429, 503):
        headers.setdefault("Retry-After", "1")
    if code.http == 401:
        headers["WWW-Authenticate"] = "Bearer"
    return JSONResponse(body.model_dump(), code.http, headers)


async def handle(request: Request, exception: Exception) -> JSONResponse:
    return respond_to(request.scope, exception)


def manual() -> str:
    """The page that each error's `link` points to."""
    rows = [f"| {code.http} | `{code.slug}` | {code.meaning} |" for code in Code]
    return "\n".join(["## Errors", "", "| Status | Code | Meaning |", "|---|---|---|", *rows])


def _as_forage_error(scope: Scope, exception: Exception) -> ForageError:
    call = f"{scope['method']} {scope['path'][:200]}"
    match exception:
        case ForageError():
            return exception
        case BodyError():
            return exception.error
        case RequestValidationError():
            return _invalid(list(exception.errors()))
        case HTTPException(status_code=404):
            return ForageError(Code.ROUTE_NOT_FOUND, f"There is no call `{call}`. /docs lists them all.")
        case HTTPException(status_code=405):
            return ForageError(
                Code.METHOD_NOT_ALLOWED, f"`{call}` takes another method. /docs lists them all."
            )
        case HTTPException() | ClientDisconnect():
            return ForageError(Code.MALFORMED_PAYLOAD, "The body could not be read.")
        case RedisError():
            log.warning("Redis failed: %s", exception)
            return redis_client.unavailable()
        case _:
            log.error("A request failed", exc_info=exception)
            return ForageError(Code.INTERNAL, "Forage failed; the server's log has the cause.")


def _invalid(problems: list[Mapping[str, Any]]) -> ForageError:
    first = problems[0]
    if first["type"] == "json_invalid":
        cause = f"{first['ctx']['error']}, at character {first['loc'][-1]}"
        return ForageError(Code.MALFORMED_PAYLOAD, f"The body is not JSON: {cause}.")
    if isinstance(first.get("input"), bytes):
        return ForageError(
            Code.UNSUPPORTED_MEDIA_TYPE, "Send the body with `Content-Type: application/json`."
        )
    return ForageError(Code.INVALID_REQUEST, " ".join(map(describe, problems[:_PROBLEMS_NAMED])))


def describe(problem: Mapping[str, Any]) -> str:
    field = ".".join(map(str, problem["loc"][1:]))[:200]
    subject = f"`{field}`" if field else "The body"
    advice = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        return f"{subject} is not a field of this call; /docs lists them."
    if problem["type"] == "missing":
        return f"{subject} is required."
    if not field and problem["type"] == "value_error":
        return f"{advice}."
    return f"{subject} is {reprlib.repr(problem['input'])}: {advice[0].lower()}{advice[1:]}."
