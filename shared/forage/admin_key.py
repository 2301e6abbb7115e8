"""The admin key: `FORAGE_ADMIN_KEY`, or one made at first start and kept in the data folder."""

import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from forage.settings import Settings

FILE_NAME = "admin.key"


def read_admin_key(settings: Settings) -> str | None:
    if settings.admin_key:
        return settings.admin_key.get_secret_value()
    path = settings.data / FILE_NAME
    return path.read_text("ascii").strip() if path.exists() else None


def ensure_admin_key(settings: Settings) -> str:
    if key := read_admin_key(settings):
        return key
    settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = settings.data / FILE_NAME
    # A temporary file has mode 600, and linking it lets the first of two racing processes win, whole.
    with tempfile.NamedTemporaryFile("w", dir=settings.data) as draft, suppress(FileExistsError):
        draft.write(secrets.token_urlsafe(32) + "\n")
        draft.flush()
        path.hardlink_to(Path(draft.name))
    if key := read_admin_key(settings):
        return key
    raise ValueError(f"{path} is empty. Delete it to have a new key made.")
