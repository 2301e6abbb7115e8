"""Room on the data folder's disk.

Redis exits when it cannot write its log, and the engine's mapped files fail at any step. So work that fills
the disk stops while there is still room for what is under way.
"""

import errno
import os
import shutil
from itertools import count
from pathlib import Path

from forage.errors import Code, ForageError
from forage.settings import MEGABYTE

RESERVE_BYTES = 200 * MEGABYTE
_COPIED_AT_ONCE, _SYNCED_PIECES = 1 << 20, 8


def has_room(folder: Path, size: int = 0) -> bool:
    """A folder that does not exist is that of a replica which keeps nothing."""
    return not folder.exists() or shutil.disk_usage(folder).free >= RESERVE_BYTES + size


def require_room(folder: Path, size: int = 0) -> None:
    if not has_room(folder, size):
        raise ForageError(
            Code.UNAVAILABLE,
            f"The server's disk is full: Forage keeps its last {RESERVE_BYTES // MEGABYTE} MB free. "
            "Free some space, or delete an index.",
        )


def bytes_used(folder: Path) -> int:
    """Holes take no room."""
    return sum(path.stat().st_blocks * 512 for path in folder.rglob("*"))


def copy_keeping_holes(source: str, target: str) -> None:
    """The engine's files are mostly holes, which `shutil` would fill. The copy is on disk when this returns.

    It goes there piece by piece: Redis's own writes would wait behind gigabytes, and every search with them.
    """
    with Path(source).open("rb", buffering=0) as old, Path(target).open("wb") as new:
        new.truncate(os.fstat(old.fileno()).st_size)
        pieces = count(1)
        try:
            while True:
                new.seek(old.seek(old.tell(), os.SEEK_DATA))
                if (piece := old.read(_COPIED_AT_ONCE)).strip(b"\0"):
                    new.write(piece.rstrip(b"\0"))
                    if next(pieces) % _SYNCED_PIECES == 0:
                        os.fsync(new.fileno())
        except OSError as error:
            if error.errno != errno.ENXIO:  # which says that no more data follows
                raise
        new.flush()
        os.fsync(new.fileno())
