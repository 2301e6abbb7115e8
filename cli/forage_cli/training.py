"""Sends a training to the server, follows it, and says how it ended."""

import os
from pathlib import Path
from typing import Any

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from forage_cli.client import Client, index_path
from forage_cli.indexing.target import Target
from forage_cli.indexing.upload import await_task
from forage_cli.terminal import console, print_json, say

# The job outlives a restart of the server, so its follower should too.
_PATIENCE_SECONDS = 120


def on_the_server(name: str) -> str:
    """A path as the server would find it, whose working folder is another. Any other name stays."""
    is_path = name not in ("text-model", "index") and os.path.lexists(name)
    return str(Path(name).absolute()) if is_path else name


def submit_and_follow(client: Client, index: str, body: dict[str, Any]) -> Any:
    task_id = client.call("POST", f"{index_path(index)}/train", json=body)["task_id"]
    say(f"Training as the task {task_id}. It goes on if you press Ctrl-C.", "dim")
    client.patience_seconds = _PATIENCE_SECONDS
    terminal = console(stderr=True)
    columns = TextColumn("Training"), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=terminal, transient=True, disable=not terminal.is_terminal) as progress:
        bar = progress.add_task("", total=100)
        task = await_task(Target(client, index), task_id, lambda done: progress.update(bar, completed=done))
    return task["result"]


def show(result: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(result)
        return
    figures = f"{result['before']:.3f} before, {result['after']:.3f} with it"
    print(f"Trained {result['model_id']}. {result['metric']} on held-out examples: {figures}.")
    print("It is now active." if result["promoted"] else "The active model stays.")
