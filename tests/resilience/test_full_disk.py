"""The stack's folder is a small tmpfs. Only processes in a namespace of the test's own can see it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.api import Index, ids, ok, refusal
from tests.backup.keeping import backup_of
from tests.backup.rebuilding import rebuild
from tests.programs import program
from tests.stack import Stack, eventually


def fill(disk, leaving=0):
    with (disk / "filler").open("ab") as file:
        os.posix_fallocate(file.fileno(), file.tell(), shutil.disk_usage(disk).free - leaving)


def outlive_a_full_disk(disk):
    with Stack(disk / "data") as stack:
        index = Index(stack.client).add([{"id": "old", "title": "kettle"}])
        backup = backup_of(index)
        index.finished(rebuild(index, text_fields=["title"]))
        with stack.frozen("retrieval"):
            accepted = stack.client.post(f"{index.path}/documents", json=[{"id": "new", "title": "kettle"}])
            fill(disk, leaving=50_000_000)
        refused = stack.client.post(f"{index.path}/documents", json=[{"id": "late", "title": "kettle"}])
        assert (refusal(refused), refused.headers["Retry-After"]) == ((503, "unavailable"), "1")
        assert "disk is full" in refused.json()["message"]
        eventually(lambda: "is full. Writes wait" in stack.log)
        assert ids(index.search("kettle")) == ["old"]
        assert refusal(stack.client.post("/restore?replace=true", content=backup)) == (503, "unavailable")
        # The store from before the rebuild.
        first_store = stack.data / "indexes" / ok(stack.client.get(index.path))["uid"]
        eventually(lambda: not first_store.exists())

        # Another program takes the rest, and Redis exits at a write that needs a new block.
        fill(disk)
        rights = {"actions": ["search"], "filter": f"title = {'a' * 90_000}"}
        assert refusal(stack.client.post("/keys", json=rights)) == (503, "unavailable")

        (disk / "filler").unlink()
        eventually(stack.is_ready)
        assert index.finished(accepted)["status"] == "succeeded"
        assert ids(index.search("kettle")) == ["new", "old"]


def test_a_full_disk_refuses_new_writes_and_keeps_accepted_ones(tmp_path):
    apart = [program("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*apart, "true"]).returncode:
        pytest.skip("This system does not let a user make namespaces.")
    script = 'mount -t tmpfs -o size=500m none "$1" && exec "$0" -m tests.resilience.test_full_disk "$1"'
    subprocess.run(
        [*apart, "sh", "-c", script, sys.executable, tmp_path], cwd=Path(__file__).parents[2], check=True
    )


if __name__ == "__main__":
    outlive_a_full_disk(Path(sys.argv[1]))
