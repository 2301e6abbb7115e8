"""Puts the REST API together."""

from importlib.metadata import version

from fastapi import FastAPI, Security
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from forage.metrics import CallMetrics
from forage_gateway import failures
from forage_gateway.access.door import Door
from forage_gateway.access.shedding import Shedding
from forage_gateway.backends import Backends
from forage_gateway.observer import Observer
from forage_gateway.page.files import add_page
from forage_gateway.routes import (
    backups,
    completion,
    documents,
    feedback,
    fields,
    files,
    health,
    indexes,
    keys,
    patches,
    search,
    sessions,
    sign_in,
    tasks,
    training,
)


def create_app(backends: Backends, metrics: CallMetrics) -> FastAPI:
    app = FastAPI(
        title="Forage",
        version=version("forage-search"),
        description=failures.manual(),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses={"4XX": {"model": failures.Error}, "5XX": {"model": failures.Error}},
        # Every other exception travels up to the door.
        exception_handlers={RequestValidationError: failures.handle, HTTPException: failures.handle},
    )
    app.state.backends = backends
    app.add_middleware(Shedding, backends.settings.max_calls)
    app.add_middleware(Door, backends.keys, backends.links)
    app.add_middleware(Observer, metrics)
    if origins := backends.settings.allowed_origins:
        # Outside the door, for a browser asks leave without its key.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["Authorization", "X-Request-Id"],
            expose_headers=["Retry-After", "X-Request-Id"],
            max_age=86400,
        )
    add_page(app, backends.settings.public_url)
    app.include_router(health.routes)
    # The door checks keys. This only tells OpenAPI of them.
    bearer = Security(HTTPBearer(auto_error=False))
    for group in (
        search,
        patches,
        fields,
        completion,
        sessions,
        feedback,
        indexes,
        documents,
        tasks,
        training,
        backups,
        files,
        keys,
        sign_in,
    ):
        app.include_router(group.routes, dependencies=[bearer])
    return app
