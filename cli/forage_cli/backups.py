"""Carries a backup between a file and a server."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

import httpx
import orjson
from rich.filesize import decimal
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from forage.backup.archive import MEDIA_TYPE, Archive, refuse_to_overwrite
from forage.settings import MEGABYTE
from forage.stored import sync_folder
from forage_cli.client import Client
from forage_cli.failure import CommandError
from forage_cli.terminal import console, counted, say

_LOG_SECONDS = 10


def save(client: Client, path: Path, only: Sequence[str], overwrite: bool) -> None:
    if path.exists() and not path.is_file():
        raise CommandError(f"{path} is not an ordinary file.")
    if path.exists() and not overwrite:
        raise CommandError(f"{path} exists. Name another file, or add --overwrite.")
    if not path.parent.is_dir():
        raise CommandError(f"There is no folder {path.parent}.")
    # It has mode 600, and takes the name only once it has been read back whole.
    with NamedTemporaryFile(dir=path.parent, prefix=".forage-backup-", delete=False) as draft:
        try:
            archive = _download(client, only, draft)
            os.fsync(draft.fileno())
            size = Path(draft.name).replace(path).stat().st_size
        finally:
            Path(draft.name).unlink(missing_ok=True)
    sync_folder(path.parent)
    backup = archive.backup
    indexes = {saved.definition.name: saved.contents.documents for saved in backup.indexes}
    say(f"Saved {_listed(indexes, len(backup.models))} in {path} ({decimal(size)}).")


def load(client: Client, path: Path, only: Sequence[str], replace: bool, keys: bool) -> None:
    with path.open("rb") as file, _Meter() as meter:
        # The server checks all this again. Here it spares a long upload.
        chosen = Archive(file).backup.chosen(only)
        if not replace:
            refuse_to_overwrite(chosen, {index["name"] for index in client.call("GET", "/indexes")})
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        request = {
            "params": {"index": only, "replace": replace, "keys": keys},
            "headers": {"Content-Type": MEDIA_TYPE, "Content-Length": str(size)},
            "content": meter.passing(iter(partial(file.read, MEGABYTE), b""), "Sending", size),
        }
        with client.stream("POST", "/restore", **request) as answer:
            for step in map(orjson.loads, answer.iter_lines()):
                if "error" in step:
                    raise CommandError(step["error"]["message"])
                meter.show(
                    f"Restoring: {step['done'] / max(step['total'], 1):.0%}", step["done"], step["total"]
                )
    restored = step["restored"]
    say(f"Restored {_listed(restored['indexes'], len(restored['models']))}.")
    if erased := restored["erased_users"]:
        say(f"Left out {counted(erased, 'user')} erased since the backup.")


def _download(client: Client, only: Sequence[str], file: IO[bytes]) -> Archive:
    with _Meter() as meter:
        # What has arrived tells better what went wrong.
        with (
            client.stream("GET", "/backup", params={"index": only}) as answer,
            suppress(httpx.TransportError),
        ):
            file.writelines(meter.passing(answer.iter_bytes(), "Saving", None))
        file.flush()
        meter.show("Checking", 0, None)
        archive = Archive(file)
        archive.verify()
    return archive


def _listed(indexes: Mapping[str, int], models: int) -> str:
    parts = [f"{name} ({counted(documents, 'document')})" for name, documents in indexes.items()]
    return ", ".join(parts or ["no index"]) + f" and {counted(models, 'trained model')}" * bool(models)


class _Meter(Progress):
    """A bar on a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        terminal = console(stderr=True)
        columns = TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
        super().__init__(*columns, console=terminal, transient=True, disable=not terminal.is_terminal)
        self._bar, self._logged = self.add_task("", total=None), time.monotonic()

    def show(self, text: str, done: int, total: int | None) -> None:
        self.update(self._bar, description=text, completed=done, total=total)
        if self.disable and time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            self.console.print(text)

    def passing(self, pieces: Iterable[bytes], verb: str, total: int | None) -> Iterator[bytes]:
        done = 0
        for piece in pieces:
            yield piece
            done += len(piece)
            self.show(f"{verb}: {decimal(done)}", done, total)
