"""Backups. Both calls stream, so their size is bounded by the disk alone."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Annotated

from fastapi import Query, Request
from fastapi.responses import StreamingResponse
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from forage.backup.archive import MEDIA_TYPE, Archive
from forage.catalog import INDEX_NAME
from forage.disk import require_room
from forage.errors import Code, ForageError
from forage_gateway.backups.restoring import Progress, Restoring
from forage_gateway.backups.taking import Taking
from forage_gateway.failures import error_body
from forage_gateway.routes.parameters import Admin, Using, router

routes = router("backups")

_LINES = "application/x-ndjson"
_FILE = {MEDIA_TYPE: {"schema": {"type": "string", "format": "binary"}}}

Names = Annotated[
    list[Annotated[str, Field(pattern=f"^{INDEX_NAME}$")]],
    Query(default_factory=list, description="Only these indexes. By default, all."),
]


@routes.get("/backup", response_class=StreamingResponse, responses={200: {"content": _FILE}})
def take_backup(_: Admin, index: Names, request: Request, using: Using) -> StreamingResponse:
    """The indexes with their logs and profiles, the keys and the trained models, as one file."""
    taking = Taking(index, using)

    def pieces() -> Iterator[bytes]:
        try:
            yield from taking.pieces()
        except Exception as error:
            # The file says why, and the broken connection tells even a client that never opens it.
            yield taking.archive.fail(error_body(request.scope, error).message)
            raise

    headers = {"Content-Disposition": 'attachment; filename="forage-backup.zip"', "Cache-Control": "no-store"}
    return StreamingResponse(pieces(), media_type=MEDIA_TYPE, headers=headers)


@routes.post(
    "/restore",
    response_class=StreamingResponse,
    responses={200: {"content": {_LINES: {"schema": {"type": "string"}}}}},
    openapi_extra={"requestBody": {"required": True, "content": _FILE}},
)
async def restore_backup(
    _: Admin,
    index: Names,
    request: Request,
    using: Using,
    replace: Annotated[bool, Query(description="Whether to replace indexes of the same names.")] = False,
    keys: Annotated[bool, Query(description="Whether to add the backup's keys to the server's.")] = True,
) -> StreamingResponse:
    """Answers with lines of `{"done", "total"}`. The last one has `restored` or `error` too."""
    with ExitStack() as closing:
        file = closing.enter_context(_nameless_file(using.settings.data))
        async for piece in request.stream():
            await run_in_threadpool(_append, piece, file, using.settings.data)
        file.flush()
        restoring = await run_in_threadpool(lambda: Restoring(Archive(file), index, replace, keys, using))
        return StreamingResponse(_lines(restoring, request, closing.pop_all()), media_type=_LINES)


@contextmanager
def _nameless_file(folder: Path) -> Iterator[IO[bytes]]:
    """It goes, however the process ends."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryFile(dir=folder) as file:
            yield file
    except OSError as error:
        message = f"The gateway's data folder cannot take the file: {error.strerror}."
        raise ForageError(Code.UNAVAILABLE, message) from None


def _append(piece: bytes, file: IO[bytes], folder: Path) -> None:
    require_room(folder, len(piece))
    file.write(piece)


def _lines(restoring: Restoring, request: Request, closing: ExitStack) -> Iterator[str]:
    with closing:
        try:
            yield from map(_line, restoring.steps())
        except Exception as error:
            yield _line(Progress(error=error_body(request.scope, error)))


def _line(progress: Progress) -> str:
    return progress.model_dump_json(exclude_none=True) + "\n"
