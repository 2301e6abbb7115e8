"""`forage backup` and `forage restore`."""

from pathlib import Path
from typing import Annotated

import typer

from forage_cli.options import Data, Url

commands = typer.Typer()

Only = Annotated[
    list[str] | None,
    typer.Option("--index", metavar="NAME", help="Only this index. It may be repeated. [default: all]"),
]


@commands.command()
def backup(
    file: Annotated[Path, typer.Argument(dir_okay=False, help="The file to write, such as forage.zip.")],
    only: Only = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """Save a running server's indexes, logs, profiles, keys and trained models in one file."""
    from forage_cli.backups import save
    from forage_cli.client import connect
    from forage_cli.environment import load_settings

    save(connect(load_settings(data=data), url), file, only or [], overwrite)


@commands.command()
def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="What `forage backup` wrote.")],
    only: Only = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace indexes of the same names.")] = False,
    keys: Annotated[bool, typer.Option(help="Add the backup's keys to the server's.")] = True,
    data: Data = None,
    url: Url = None,
) -> None:
    """Load a backup into a running server."""
    from forage_cli.backups import load
    from forage_cli.client import connect
    from forage_cli.environment import load_settings

    load(connect(load_settings(data=data), url), file, only or [], replace, keys)
