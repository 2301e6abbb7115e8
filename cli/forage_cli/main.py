"""The `forage` command."""

import io
import sys
from typing import Any

import typer
from typer.core import TyperGroup

from forage.errors import ForageError
from forage_cli.commands import analyze, backup, evaluate, index, queries, search, serve, train
from forage_cli.failure import CommandError


class _Commands(TyperGroup):
    """Turns the failures that a user can mend into a message and exit status 1."""

    def invoke(self, ctx: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # the locale may lack a document's characters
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

for group in (serve, index, queries, search, analyze, evaluate, train, backup):
    app.add_typer(group.commands)
