"""The backup file: a ZIP archive of numbered batches and models' files, with a manifest that comes last."""

import re
import shutil
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, Annotated, TypeVar
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from google.protobuf.message import DecodeError, Message
from pydantic import BaseModel, Field, ValidationError, field_validator

from forage.catalog import INDEX_NAME, Contents, Definition
from forage.errors import Code, ForageError
from forage.settings import MEGABYTE
from forage.stored import Stored, check_format
from forage.trained.store import MODEL_ID, Manifest

MEDIA_TYPE = "application/zip"
_MANIFEST = "manifest.json"
# In the manifest's place, if the server had to give up.
_FAILURE = "failure.txt"
_PIECE_BYTES = MEGABYTE

_Batch = TypeVar("_Batch", bound=Message)
# One plain name, so that it stays in the folder that it is written to.
_FileName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}$")]


class Series(BaseModel):
    """The members FOLDER/000000.pb and on."""

    folder: str
    batches: int = Field(0, ge=0)

    def members(self) -> Iterator[str]:
        return map(self.member, range(self.batches))

    def member(self, number: int) -> str:
        return f"{self.folder}/{number:06}.pb"


class SavedIndex(BaseModel):
    definition: Definition
    contents: Contents
    documents: Series
    records: Series

    @field_validator("definition")
    @classmethod
    def _well_named(cls, definition: Definition) -> Definition:
        if not re.fullmatch(INDEX_NAME, definition.name):
            raise ValueError("no index can have that name")
        return definition


class SavedModel(BaseModel):
    manifest: Manifest
    files: list[_FileName]

    @field_validator("manifest")
    @classmethod
    def _well_named(cls, manifest: Manifest) -> Manifest:
        if not MODEL_ID.fullmatch(manifest.model_id):
            raise ValueError("no model can have that id")
        return manifest

    def member(self, file: str) -> str:
        return f"models/{self.manifest.model_id}/{file}"


class Backup(Stored):
    forage_version: str
    created: datetime
    indexes: list[SavedIndex]
    models: list[SavedModel]
    keys: Series
    caches: Series
    erasures: Series = Series(folder="erasures")

    def chosen(self, names: Collection[str]) -> list[SavedIndex]:
        """With no names, all."""
        held = {saved.definition.name: saved for saved in self.indexes}
        if missing := set(names) - held.keys():
            raise ForageError(
                Code.INDEX_NOT_FOUND, f"The backup has no index `{min(missing)}`. It has {sorted(held)}."
            )
        return [saved for name, saved in held.items() if not names or name in names]

    def members(self) -> Iterator[str]:
        of_indexes = (series for saved in self.indexes for series in (saved.documents, saved.records))
        for series in (self.keys, self.caches, self.erasures, *of_indexes):
            yield from series.members()
        yield from (model.member(file) for model in self.models for file in model.files)


def refuse_to_overwrite(chosen: Sequence[SavedIndex], existing: Collection[str]) -> None:
    if taken := [saved.definition.name for saved in chosen if saved.definition.name in existing]:
        raise ForageError(
            Code.INDEX_CONFLICT,
            f"The server already has {', '.join(f'`{name}`' for name in taken[:20])}. Nothing was restored. "
            "Say `replace` to put the backup's in its place, or name the indexes that you want.",
        )


def damaged(cause: str) -> ForageError:
    return ForageError(Code.INVALID_BACKUP, f"The backup is damaged: {cause}.")


class ArchiveWriter:
    """Each method gives the file's next bytes, so a backup of any size passes through little memory."""

    def __init__(self) -> None:
        self._outlet = _Outlet()
        self._zip = ZipFile(self._outlet, "w", ZIP_DEFLATED, compresslevel=1)

    def add(self, series: Series, batches: Iterable[Message]) -> Iterator[bytes]:
        for batch in batches:
            self._zip.writestr(series.member(series.batches), batch.SerializeToString())
            series.batches += 1
            yield self._outlet.take()

    def add_model(self, model: SavedModel, folder: Path) -> Iterator[bytes]:
        for name in model.files:
            with (
                (folder / name).open("rb") as file,
                self._zip.open(model.member(name), "w", force_zip64=True) as member,
            ):
                while piece := file.read(_PIECE_BYTES):
                    member.write(piece)
                    yield self._outlet.take()

    def finish(self, backup: Backup) -> bytes:
        return self._end_with(_MANIFEST, backup.model_dump_json(indent=2))

    def fail(self, cause: str) -> bytes:
        return self._end_with(_FAILURE, cause)

    def _end_with(self, member: str, text: str) -> bytes:
        self._zip.writestr(member, text)
        self._zip.close()
        return self._outlet.take()


class Archive:
    def __init__(self, file: IO[bytes]) -> None:
        """Refuses a file that is cut off, is of a newer format, or lacks a member."""
        try:
            self._zip = ZipFile(file)
        except (BadZipFile, NotImplementedError, ValueError):
            file.seek(0)
            cause = "is cut off, or damaged at its end" if file.read(2) == b"PK" else "is not a backup"
            raise ForageError(Code.INVALID_BACKUP, f"The file {cause}.") from None
        names = set(self._zip.namelist())
        if _FAILURE in names:
            cause = self._read(_FAILURE).decode(errors="replace")
            raise ForageError(Code.INVALID_BACKUP, f"The backup was not finished. {cause}")
        self.backup = self._manifest()
        if missing := next((name for name in self.backup.members() if name not in names), None):
            raise damaged(f"{missing} is missing")

    def verify(self) -> None:
        """Read every member against its checksum."""
        for name in self.backup.members():
            with self._opened(name) as member:
                while member.read(_PIECE_BYTES):
                    pass

    def batches(self, series: Series, kind: type[_Batch]) -> Iterator[_Batch]:
        for name in series.members():
            try:
                yield kind.FromString(self._read(name))
            except DecodeError:
                raise damaged(f"{name} cannot be decoded") from None

    def unpack(self, model: SavedModel, folder: Path) -> None:
        for name in model.files:
            with self._zip.open(model.member(name)) as member, (folder / name).open("wb") as file:
                shutil.copyfileobj(member, file)

    def _manifest(self) -> Backup:
        try:
            backup = Backup.load(self._read(_MANIFEST))
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"]))
            raise damaged(f"{_MANIFEST} has a fault at `{place}`: {problem['msg']}") from None
        indexes = [record for saved in backup.indexes for record in (saved.definition, saved.contents)]
        for record in (*indexes, *(model.manifest for model in backup.models)):
            check_format(record.format, "A part of the backup")
        return backup

    def _read(self, name: str) -> bytes:
        with self._opened(name) as member:
            return member.read()

    @contextmanager
    def _opened(self, name: str) -> Iterator[IO[bytes]]:
        try:
            with self._zip.open(name) as member:
                yield member
        except KeyError:
            raise damaged(f"{name} is missing") from None
        # What `zipfile` raises for a changed byte depends on where it is.
        except (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
            raise damaged(f"{name} cannot be read ({error})") from None


class _Outlet:
    """A file that cannot seek, and that hands on what is written to it."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: bytes, /) -> int:
        self._pieces.append(data)
        return len(data)

    def flush(self) -> None:
        """`zipfile` asks for it."""

    close = flush

    def take(self) -> bytes:
        taken, self._pieces = b"".join(self._pieces), []
        return taken
