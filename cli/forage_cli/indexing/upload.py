"""Sends documents in bounded batches, follows their tasks, and lists what fails."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import orjson
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from forage.settings import MEGABYTE
from forage_cli.client import Refusal
from forage_cli.failure import CommandError
from forage_cli.indexing.target import Target
from forage_cli.terminal import console, plain, say

_BATCH_BYTES = 8 * MEGABYTE
_BATCH_DOCUMENTS = 500
# The server always has the next batch at hand, and an interrupted run leaves little in its queue.
_BATCHES_AHEAD = 2
_POLL_SECONDS = 0.1
_FAULTS_OF_A_BATCH = ("payload_too_large", "malformed_payload")


@dataclass(frozen=True)
class Document:
    id: str
    fields: dict[str, Any]


@dataclass(frozen=True)
class Failure:
    message: str


@dataclass(frozen=True)
class Outcome:
    indexed: int
    failed: int


@dataclass(frozen=True)
class _Batch:
    ids: list[str]
    task_id: str


def upload(
    target: Target,
    items: Iterable[Document | Failure],
    total: int,
    on_sending: Callable[[list[str]], None] = lambda ids: None,
    on_indexed: Callable[[list[str]], None] = lambda ids: None,
) -> Outcome:
    """`items` are read as they are needed, so a folder of any size takes little memory."""
    tally = _Tally(total)
    with tally:
        waiting: deque[_Batch] = deque()
        for ids, lines in _batches(items, tally):
            if len(waiting) == _BATCHES_AHEAD:
                on_indexed(_finish(target, waiting.popleft(), tally))
            on_sending(ids)
            try:
                answer = target.client.call(
                    "POST",
                    f"{target.path}/documents",
                    content=b"\n".join(lines),
                    headers={"Content-Type": "application/x-ndjson"},
                )
            except Refusal as refusal:
                if refusal.code not in _FAULTS_OF_A_BATCH:
                    raise
                for id in ids:
                    tally.fail(f"{id}: {refusal}")
            else:
                waiting.append(_Batch(ids, answer["task_id"]))
        for batch in waiting:
            on_indexed(_finish(target, batch, tally))
    return Outcome(tally.indexed, tally.failed)


def await_task(target: Target, task_id: str, on_progress: Callable[[int], None] = lambda done: None) -> Any:
    noted = None
    while (task := target.client.call("GET", f"/tasks/{task_id}"))["status"] in ("enqueued", "processing"):
        on_progress(task["done"])
        if task["note"] not in (None, noted):
            say(noted := task["note"], "yellow")
        time.sleep(_POLL_SECONDS)
    if task["status"] != "succeeded":
        cause = task["error"]["message"] if task.get("error") else "The index may have been deleted."
        raise CommandError(f"The task {task_id} ended as {task['status']}. {cause}")
    return task


class _Tally(Progress):
    """Counts, with a bar on a terminal and a line now and then in a log."""

    def __init__(self, total: int) -> None:
        terminal = console(stderr=True)
        columns = TextColumn("Indexing"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
        super().__init__(*columns, console=terminal, transient=True, disable=not terminal.is_terminal)
        self.indexed = self.failed = 0
        self._total = total
        self._bar = self.add_task("", total=total)
        self._logged = time.monotonic()

    def show(self, underway: int = 0) -> None:
        done = self.indexed + self.failed + underway
        self.update(self._bar, completed=done)
        if self.disable and time.monotonic() - self._logged > 10:
            self._logged = time.monotonic()
            self.console.print(f"Indexing: {done:,} of {self._total:,}")

    def fail(self, message: str) -> None:
        self.failed += 1
        self.console.print(plain(f"Failed: {message}", "red"))
        self.show()


def _batches(items: Iterable[Document | Failure], tally: _Tally) -> Iterator[tuple[list[str], list[bytes]]]:
    ids: list[str] = []
    lines: list[bytes] = []
    size = 0
    for item in items:
        if isinstance(item, Failure):
            tally.fail(item.message)
            continue
        line = orjson.dumps(item.fields)
        if lines and (size + len(line) > _BATCH_BYTES or len(lines) == _BATCH_DOCUMENTS):
            yield ids, lines
            ids, lines, size = [], [], 0
        ids.append(item.id)
        lines.append(line)
        size += len(line)
    if lines:
        yield ids, lines


def _finish(target: Target, batch: _Batch, tally: _Tally) -> list[str]:
    """Wait for a batch and give the ids that were indexed."""
    failures = await_task(target, batch.task_id, tally.show)["failed"]
    tally.indexed += len(batch.ids) - len(failures)
    for failure in failures:
        tally.fail(f"{failure['id']}: {failure['message']}" if failure["id"] else failure["message"])
    tally.show()
    failed = {failure["id"] for failure in failures}
    return [id for id in batch.ids if id not in failed]
