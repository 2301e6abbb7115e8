"""One Qdrant Edge shard on disk, optimised without stopping reads or writes.

`optimize()` blocks and holds the GIL, so it runs on a copy in a child process. Updates made meanwhile are
repeated on the copy, which then takes over. An open folder cannot be renamed, so a file names the live one.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import qdrant_edge as edge

from forage.disk import bytes_used, copy_keeping_holes, has_room
from forage.errors import Code, ForageError
from forage.precedence import Precedence
from forage.stored import Stored, write_whole

_POINTER = "current.json"
# The log is cut back by whole segments, of 32 MB by default, and is read through at every opening.
_LOG = {"segment_capacity": 2**20, "segment_queue_len": 0, "retain_closed": 1}
# Its input closes however the parent ends. No thread of its own could notice, but SIGIO then ends it.
_OPTIMISE = """
import fcntl, os, select, sys, qdrant_edge
fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
if select.select([0], [], [], 0)[0]:
    sys.exit(1)
os.nice(19)
shard = qdrant_edge.EdgeShard.load(sys.argv[1])
shard.optimize()
shard.flush()
shard.close()
"""


class _Pointer(Stored):
    folder: str


@dataclass
class _Rebuild:
    folder: Path
    child: subprocess.Popen[bytes]
    missed: list[edge.UpdateOperation] = field(default_factory=list)


def closed() -> ForageError:
    return ForageError(Code.UNAVAILABLE, "The index has been deleted, or the server is stopping.")


def _create(folder: Path, config: edge.EdgeConfig) -> edge.EdgeShard:
    """The engine reads its log's options from this file, and has no parameter for them."""
    edge.EdgeShard.create(str(folder), config).close()
    file = folder / "edge_config.json"
    write_whole(file, json.dumps(json.loads(file.read_bytes()) | {"wal_options": _LOG}))
    shutil.rmtree(folder / "wal")
    return edge.EdgeShard.load(str(folder))


class Shard:
    """Any thread may read. One thread at a time writes and optimises."""

    def __init__(self, root: Path, config: edge.EdgeConfig, precedence: Precedence) -> None:
        self._root, self._precedence = root, precedence
        self._lock = threading.Lock()
        self._rebuild: _Rebuild | None = None
        self._shard: edge.EdgeShard | None
        if self.exists(root):
            self._folder = self._pointed_at()
            self._shard = edge.EdgeShard.load(str(self._folder))
        else:
            root.mkdir(parents=True, exist_ok=True)
            self._folder = Path(tempfile.mkdtemp(prefix="shard-", dir=root))
            self._shard = _create(self._folder, config)
            self._shard.flush()
            self._point_at(self._folder)
        self._remove_other_folders()

    @staticmethod
    def exists(root: Path) -> bool:
        return (root / _POINTER).exists()

    @contextmanager
    def reading(self) -> Iterator[edge.EdgeShard]:
        # The lock costs nothing: the engine holds the GIL through each call anyway.
        with self._lock:
            if self._shard is None:
                raise closed()
            yield self._shard

    def update(self, operation: edge.UpdateOperation) -> None:
        self._precedence.give_way()
        with self.reading() as shard:
            shard.update(operation)
        if self._rebuild:
            self._rebuild.missed.append(operation)

    def flush(self) -> None:
        self._precedence.give_way()
        with self.reading() as shard:
            shard.flush()

    @property
    def optimising(self) -> bool:
        return self._rebuild is not None

    def has_room_to_optimise(self) -> bool:
        """For the copy, and for the new segments beside its old ones."""
        return has_room(self._root, 2 * bytes_used(self._folder))

    def start_optimising(self) -> None:
        self.flush()
        copy = Path(tempfile.mkdtemp(prefix="shard-", dir=self._root))
        try:
            shutil.copytree(self._folder, copy, copy_function=copy_keeping_holes, dirs_exist_ok=True)
        except OSError:
            self._remove_other_folders()
            raise
        command = [sys.executable, "-P", "-c", _OPTIMISE, str(copy)]
        self._rebuild = _Rebuild(copy, subprocess.Popen(command, stdin=subprocess.PIPE))

    def finish_optimising(self) -> bool:
        """Swap the optimised copy in, if it is ready."""
        if not self._rebuild or self._rebuild.child.poll() is None:
            return False
        rebuild, self._rebuild = self._rebuild, None
        rebuild.child.communicate()
        try:
            if rebuild.child.returncode:
                raise OSError(f"Optimising {rebuild.folder} ended with status {rebuild.child.returncode}.")
            self._let_searches_pass()
            optimised = edge.EdgeShard.load(str(rebuild.folder))
            self._let_searches_pass()
            for operation in rebuild.missed:
                self._precedence.give_way()
                optimised.update(operation)
            optimised.flush()
            with self.reading() as old:
                try:
                    self._point_at(rebuild.folder)
                finally:
                    # Whatever has failed, writes must go where the next start will look.
                    if self._pointed_at() == rebuild.folder:
                        self._shard, self._folder = optimised, rebuild.folder
            self._let_searches_pass()
            old.close()
        finally:
            self._remove_other_folders()
        return True

    def close(self) -> None:
        if self._rebuild:
            self._rebuild.child.kill()
            self._rebuild.child.communicate()
        with self.reading() as shard:
            self._shard = None
            shard.close()

    def _let_searches_pass(self) -> None:
        """So that none waits for both the opening and the closing. Those held up need time to start."""
        time.sleep(0.1)
        self._precedence.give_way()

    def _pointed_at(self) -> Path:
        return self._root / _Pointer.load((self._root / _POINTER).read_bytes()).folder

    def _point_at(self, folder: Path) -> None:
        _Pointer(folder=folder.name).write(self._root / _POINTER)

    def _remove_other_folders(self) -> None:
        for folder in self._root.glob("shard-*"):
            if folder != self._folder:
                shutil.rmtree(folder, ignore_errors=True)
