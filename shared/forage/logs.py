"""Logs that tie a request's lines together across services, and hold nothing that a user sent.

An exception's message may quote a query or a key, so it is withheld here, in one place. Give the exception to
the logger as an argument or as `exc_info`, and never as part of the text.
"""

import logging
import re
import secrets
import threading
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson
from redis.exceptions import RedisError

from forage.errors import Code, ForageError
from forage.settings import Settings

log = logging.getLogger(__name__)

# In HTTP, and in gRPC's metadata.
REQUEST_ID_HEADER = "x-request-id"
request_id = ContextVar("request_id", default="")

_WELL_FORMED = re.compile(r"[A-Za-z0-9._-]{8,64}")


@contextmanager
def following(given: object) -> Iterator[str]:
    """Put an id on the block's lines and calls: the given one if it is well formed, or else a new one."""
    id = given if isinstance(given, str) and _WELL_FORMED.fullmatch(given) else secrets.token_hex(16)
    before = request_id.get()
    request_id.set(id)
    try:
        yield id
    finally:
        request_id.set(before)


def configure_logs(settings: Settings, service: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Lines(settings, service))
    # Below warnings, libraries log URLs and the contents of files.
    logging.basicConfig(level="ERROR" if settings.log_level == "ERROR" else "WARNING", handlers=[handler])
    for own in ("forage", f"forage_{service}"):
        logging.getLogger(own).setLevel(settings.log_level)
    # Python would print these itself, messages and all.
    threading.excepthook = lambda failure: log.error("A thread failed", exc_info=failure.exc_value)
    warnings.showwarning = lambda warning, _, file, line, *__: log.warning("%s at %s:%d", warning, file, line)


class Lines(logging.Formatter):
    """A JSON object a line, or text for a terminal. `extra={"fields": ...}` adds to the object."""

    def __init__(self, settings: Settings, service: str) -> None:
        super().__init__(datefmt="%H:%M:%S")
        self._service = service
        self._as_json, self._sensitive = settings.log_format == "json", settings.log_sensitive

    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info[1] if record.exc_info else None
        message, trace = self._message(record), self._trace(error) if error else ""
        if not self._as_json:
            id = f" [{request_id.get()}]" if request_id.get() else ""
            clock = self.formatTime(record, self.datefmt)
            return f"{clock} {record.levelname} {self._service}: {message}{id}\n{trace}".rstrip()
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "service": self._service,
            "message": _encodable(message),
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
            "exception": _encodable(trace),
        }
        return orjson.dumps({name: value for name, value in fields.items() if value != ""}).decode()

    def _message(self, record: logging.LogRecord) -> str:
        if record.exc_info and not record.name.startswith(("forage", "__main__")) and not self._sensitive:
            # gRPC and asyncio write the exception into their text, after a colon or on the next line.
            return re.split("[:\n]", str(record.msg))[0]
        if record.args and isinstance(record.args, tuple):
            shown = (self._summary(arg) if isinstance(arg, BaseException) else arg for arg in record.args)
            return str(record.msg) % tuple(shown)
        return record.getMessage()

    def _trace(self, error: BaseException) -> str:
        """The error and then its causes, each with its stack."""
        chain = [error]
        while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
            chain.append(cause)
        return "Caused by ".join(
            "".join([f"{self._summary(link)}\n", *traceback.format_tb(link.__traceback__)]) for link in chain
        )

    def _summary(self, error: BaseException) -> str:
        told = str(error) if self._sensitive else _harmless_part(error)
        return f"{type(error).__name__}: {told}" if told else type(error).__name__


def _harmless_part(error: BaseException) -> str:
    match error:
        case ForageError():
            return error.message if error.code is Code.UNAVAILABLE else error.code.slug
        case RedisError(__context__=OSError() as cause) | (OSError() as cause):
            return cause.strerror or ""
        case _:
            return ""


def _encodable(text: str) -> str:
    """A file's name may hold bytes that are not UTF-8."""
    return text.encode(errors="replace").decode()
