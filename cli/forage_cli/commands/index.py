"""`forage index`."""

from pathlib import Path
from typing import Annotated

import typer

from forage.cells import Conventions
from forage_cli.failure import CommandError
from forage_cli.options import DEFAULT_INDEX, Data, DateOrder, DecimalMark, Index, Url, given

commands = typer.Typer()

# How long `index` waits for a server that has gone away in the middle.
_PATIENCE_SECONDS = 60


@commands.command("index")
def index_path(
    path: Annotated[Path, typer.Argument(help="A folder, or a JSON, JSON Lines or CSV file.")],
    index: Index = DEFAULT_INDEX,
    id_field: Annotated[str | None, typer.Option(help="For a new index. [default: id]")] = None,
    image_field: Annotated[str | None, typer.Option(help="For a new index. [default: image]")] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Remove the folder's documents instead.")] = False,
    decimal: DecimalMark = None,
    dates: DateOrder = None,
    data: Data = None,
    url: Url = None,
) -> None:
    """Index a folder of pictures and texts, or a file of records."""
    from forage_cli.client import connect
    from forage_cli.environment import load_settings
    from forage_cli.indexing.record_file import index_file
    from forage_cli.indexing.sync import forget_folder, sync_folder
    from forage_cli.indexing.target import Target

    if not forget and not path.exists():
        raise CommandError(f"There is no file or folder {path}.")
    settings = load_settings(data=data)
    client = connect(settings, url)
    target = Target.find(client, index, given(id_field=id_field, image_field=image_field))
    client.patience_seconds = _PATIENCE_SECONDS
    if forget:
        forget_folder(target, path.resolve(), settings.data)
    elif not (
        sync_folder(target, path.resolve(), settings.data)
        if path.is_dir()
        else index_file(target, path, Conventions(decimal, dates))
    ):
        raise typer.Exit(1)
