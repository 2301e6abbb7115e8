"""`forage queries`."""

from pathlib import Path
from typing import Annotated

import typer

from forage_cli.options import DEFAULT_INDEX, Data, DecimalMark, Index, Url, given

commands = typer.Typer()

_FAILURES_SHOWN = 20


@commands.command()
def queries(
    file: Annotated[
        Path, typer.Argument(help="JSON, JSON Lines or CSV: q, and perhaps count and object_id.")
    ],
    decimal: DecimalMark = None,
    index: Index = DEFAULT_INDEX,
    data: Data = None,
    url: Url = None,
) -> None:
    """Add a log of queries to an index's completions."""
    from forage_cli.client import connect
    from forage_cli.environment import load_settings
    from forage_cli.files import read_file
    from forage_cli.indexing.record_file import format_of
    from forage_cli.indexing.target import Target
    from forage_cli.indexing.upload import await_task
    from forage_cli.terminal import counted, say

    headers, log = {"Content-Type": format_of(file).media_type}, read_file(file)
    target = Target(connect(load_settings(data=data), url), index)
    accepted = target.client.call(
        "POST", f"{target.path}/queries", content=log, headers=headers, params=given(decimal=decimal)
    )
    task = await_task(target, accepted["task_id"])
    for failure in task["failed"][:_FAILURES_SHOWN]:
        say(failure["message"], "yellow")
    say(f"Read {counted(task['total'], 'row')} into {index}; {task['failures']:,} failed.")
    if task["failed"]:
        raise typer.Exit(1)
