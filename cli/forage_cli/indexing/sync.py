"""Brings an index up to date with a folder."""

import os
from collections.abc import Iterable
from contextlib import closing
from itertools import chain
from pathlib import Path

from forage.documents import is_listed
from forage_cli.failure import CommandError
from forage_cli.files import file_id
from forage_cli.indexing.folder import SEARCHED_FIELDS, File, fields_of, scan
from forage_cli.indexing.ledger import Ledger
from forage_cli.indexing.target import Target
from forage_cli.indexing.upload import Document, Failure, await_task, upload
from forage_cli.terminal import counted, say

_IDS_PER_DELETION = 1000


def sync_folder(target: Target, folder: Path, data: Path) -> bool:
    """Send what has changed and delete what has gone. Say whether all of it went well."""
    errors: list[OSError] = []
    present = {file_id(file.path): file for file in scan(folder, errors.append)}
    unreadable = [Failure(f"Cannot read {error.filename}: {error.strerror}.") for error in errors]
    if unsearched := [field for field in SEARCHED_FIELDS if not is_listed(field, target.text_fields)]:
        say(f"The text_fields of {target.name} leave out {' and '.join(unsearched)}.", "yellow")

    with closing(Ledger(data, target.create())) as ledger:
        known = ledger.under(folder)
        changed = [id for id, file in present.items() if known.get(id) != file]
        outcome = upload(
            target,
            chain(unreadable, _items(target, changed, present)),
            len(unreadable) + len(changed),
            on_sending=lambda ids: ledger.note_sending(present[id] for id in ids),
            on_indexed=lambda ids: ledger.note_indexed(present[id] for id in ids),
        )
        absent = [file for id, file in known.items() if id not in present]
        # With nothing in it, the folder is more likely a disk's empty place than a cleared archive.
        gone = [file for file in absent if _is_gone(file)] if present else []
        _remove(target, ledger, gone)

    say(
        f"Indexed {counted(outcome.indexed, 'file')} into {target.name}; "
        f"{len(present) - len(changed):,} unchanged, {len(gone):,} removed, {outcome.failed:,} failed."
    )
    if not present:
        say(f"Found no pictures and no .txt or .md files in {folder}.", "yellow")
    if kept := len(absent) - len(gone):
        say(
            f"Kept {counted(kept, 'document')} whose files are out of reach, as on an unmounted disk. "
            "`forage index --forget FOLDER` removes a folder's documents.",
            "yellow",
        )
    return not outcome.failed


def forget_folder(target: Target, folder: Path, data: Path) -> None:
    """Delete the documents that came from a folder, which need not exist any more."""
    if target.uid is None:
        raise CommandError(f"There is no index {target.name}, or this key may not read its settings.")
    with closing(Ledger(data, target.uid)) as ledger:
        files = list(ledger.under(folder).values())
        _remove(target, ledger, files)
    say(f"Removed {counted(len(files), 'document')} of {folder} from {target.name}.")


def _items(target: Target, ids: list[str], files: dict[str, File]) -> Iterable[Document | Failure]:
    for id in ids:
        try:
            yield Document(id, fields_of(files[id], target.image_field) | {target.id_field: id})
        except CommandError as error:
            yield Failure(str(error))


def _is_gone(file: File) -> bool:
    """Only when its file system is there and says so. A folder that cannot be read says nothing."""
    try:
        file.path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return os.path.ismount(file.mount)
    except OSError:
        pass
    return False


def _remove(target: Target, ledger: Ledger, files: list[File]) -> None:
    for start in range(0, len(files), _IDS_PER_DELETION):
        batch = files[start : start + _IDS_PER_DELETION]
        ledger.note_sending(batch)
        ids = [file_id(file.path) for file in batch]
        answer = target.client.call("POST", f"{target.path}/documents/delete", json={"ids": ids})
        await_task(target, answer["task_id"])
        ledger.note_removed(batch)
