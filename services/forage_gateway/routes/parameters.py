"""What routes ask for by annotation. These are `async` only to spare each request a hop to a thread."""

from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from inspect import iscoroutinefunction
from typing import Annotated, Any
from urllib.parse import unquote

import orjson
from fastapi import APIRouter, Depends, Path, Request, Response
from fastapi.routing import APIRoute
from pydantic import AfterValidator, BaseModel
from starlette.concurrency import run_in_threadpool

from forage.catalog import INDEX_NAME
from forage.errors import Code, ForageError
from forage_gateway.access.keys import Action, Key
from forage_gateway.backends import Backends


class Accepted(BaseModel):
    task_id: str


class _StrictJsonRequest(Request):
    async def json(self) -> Any:
        # Unlike the standard parser, it refuses NaN and lone surrogates, which nothing downstream can carry.
        return orjson.loads(await self.body())


def _in_thread(endpoint: Callable[..., Any]) -> Callable[..., Awaitable[Any]]:
    """FastAPI would do this itself, and then go to a thread once more to check the answer."""

    @wraps(endpoint)
    async def run(**values: Any) -> Any:
        return await run_in_threadpool(endpoint, **values)

    return run


class _Route(APIRoute):
    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        super().__init__(path, endpoint if iscoroutinefunction(endpoint) else _in_thread(endpoint), **options)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def strictly(request: Request) -> Response:
            return await handler(_StrictJsonRequest(request.scope, request.receive))

        return strictly


def router(tag: str) -> APIRouter:
    return APIRouter(tags=[tag], route_class=_Route)


async def _backends(request: Request) -> Backends:
    backends: Backends = request.app.state.backends
    return backends


async def _any_key(request: Request) -> Key:
    key: Key = request.auth
    return key


async def _admin(request: Request) -> Key:
    key: Key = request.auth
    if not key.is_admin:
        raise ForageError(Code.FORBIDDEN, "Only the admin key may make this call.")
    return key


def _allowed_to(*actions: Action) -> Callable[[Request], Awaitable[Key]]:
    async def check(request: Request) -> Key:
        key: Key = request.auth
        index = request.path_params["index"]
        if not any(key.allows(action, index) for action in actions):
            raise ForageError(
                Code.FORBIDDEN, f"This call needs a key with the action `{actions[0]}` on `{index}`."
            )
        return key

    return check


async def _address(request: Request) -> str:
    return request.client.host if request.client else ""


Address = Annotated[str, Depends(_address)]
Using = Annotated[Backends, Depends(_backends)]
AnyKey = Annotated[Key, Depends(_any_key)]
Admin = Annotated[Key, Depends(_admin)]
Searcher = Annotated[Key, Depends(_allowed_to("search"))]
Writer = Annotated[Key, Depends(_allowed_to("write"))]
Reader = Annotated[Key, Depends(_allowed_to("search", "write"))]
IndexName = Annotated[str, Path(pattern=f"^{INDEX_NAME}$")]
DocumentId = Annotated[str, Path(description="Percent-encoded."), AfterValidator(lambda id: unquote(id))]
