"""The commands and their options. Each imports its work when it runs, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from forage.errors import ForageError
from forage.services import Service
from forage_cli.failure import CommandError


class _Commands(TyperGroup):
    """Turns the failures that a user can mend into a message and exit status 1."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Typer ends quietly, as `| head` expects
        except (CommandError, ForageError, OSError) as error:
            from forage_cli.terminal import say

            say(error, "red")
            raise typer.Exit(1) from None


app = typer.Typer(
    cls=_Commands,
    help="Search pictures and text.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Data = Annotated[
    Path | None,
    typer.Option(metavar="DIR", file_okay=False, help="The server's data folder. [default: per user]"),
]
Port = Annotated[int | None, typer.Option(min=0, max=65535, help="0 takes a free one. [default: 7700]")]
Host = Annotated[str | None, typer.Option(help="The address to listen on. [default: 127.0.0.1]")]


@app.command()
def serve(
    folder: Annotated[
        Path | None, typer.Argument(exists=True, file_okay=False, help="Pictures and texts to index.")
    ] = None,
    data: Data = None,
    port: Port = None,
    host: Host = None,
) -> None:
    """Start Forage, and index a folder if one is given."""
    from forage_cli.environment import load_settings
    from forage_cli.serving import stack

    stack.serve(load_settings(data=data, port=port, host=host), folder)


@app.command()
def key(data: Data = None) -> None:
    """Print the admin key."""
    from forage.admin_key import read_admin_key
    from forage_cli.environment import load_settings

    settings = load_settings(data=data)
    if not (admin_key := read_admin_key(settings)):
        raise CommandError(f"There is no key in {settings.data}. `forage serve` makes one when it starts.")
    print(admin_key)


@app.command()
def prepare() -> None:
    """Download and build the default models ahead of time."""
    from forage_cli.environment import load_settings
    from forage_cli.serving.models import prepare_models

    prepare_models(load_settings())


@app.command()
def run(service: Service) -> None:
    """Run one service alone, set up by FORAGE_* variables."""
    from forage_cli.environment import load_settings
    from forage_cli.serving.service import run_service

    run_service(load_settings(), service)
