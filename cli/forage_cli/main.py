"""The commands and their options. Each imports its work when it runs, so that `--help` is quick."""

import io
import sys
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

Data = Annotated[
    Path | None,
    typer.Option(metavar="DIR", file_okay=False, help="The server's data folder. [default: per user]"),
]
Port = Annotated[int | None, typer.Option(min=0, max=65535, help="0 takes a free one. [default: 7700]")]
Host = Annotated[str | None, typer.Option(help="The address to listen on. [default: 127.0.0.1]")]
Index = Annotated[str, typer.Option("--index", envvar="FORAGE_INDEX", metavar="NAME", help="The index.")]
Url = Annotated[
    str | None,
    typer.Option(envvar="FORAGE_URL", help="Another server than that of --data. Set FORAGE_KEY for it."),
]

DEFAULT_INDEX = "default"
# How long `index` waits for a server that has gone away in the middle.
_PATIENCE_SECONDS = 60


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
def demo(data: Data = None, port: Port = None, host: Host = None) -> None:
    """Start a separate Forage with sample pictures and texts."""
    from forage_cli.demo import demo_settings, lay_out_samples, searches_to_try
    from forage_cli.serving import stack

    settings = demo_settings(data, port, host)
    samples = lay_out_samples(settings.data)
    stack.serve(settings, samples, searches_to_try(samples))


@app.command("index")
def index_path(
    path: Annotated[Path, typer.Argument(help="A folder, or a JSON, JSON Lines or CSV file.")],
    index: Index = DEFAULT_INDEX,
    id_field: Annotated[str | None, typer.Option(help="For a new index. [default: id]")] = None,
    image_field: Annotated[str | None, typer.Option(help="For a new index. [default: image]")] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Remove the folder's documents instead.")] = False,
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
    target = Target.find(client, index, _given(id_field=id_field, image_field=image_field))
    client.patience_seconds = _PATIENCE_SECONDS
    if forget:
        forget_folder(target, path.resolve(), settings.data)
    elif not (
        sync_folder(target, path.resolve(), settings.data) if path.is_dir() else index_file(target, path)
    ):
        raise typer.Exit(1)


@app.command()
def search(
    words: Annotated[list[str] | None, typer.Argument(help="With an example: what should differ.")] = None,
    image: Annotated[str | None, typer.Option(metavar="FILE", help="An example picture.")] = None,
    like: Annotated[str | None, typer.Option(metavar="ID", help="An example document.")] = None,
    box: Annotated[str | None, typer.Option(metavar="X0,Y0,X1,Y1", help="A region of the example.")] = None,
    filter: Annotated[str | None, typer.Option(help="Such as 'price < 50 AND colour = red'.")] = None,
    sort: Annotated[list[str] | None, typer.Option(metavar="FIELD:asc|desc", help="Repeatable.")] = None,
    facet: Annotated[list[str] | None, typer.Option(metavar="FIELD", help="Count its values.")] = None,
    limit: Annotated[int, typer.Option(min=0, help="Hits on a page.")] = 10,
    cutoff: Annotated[bool, typer.Option(help="Show only what matches, or rank everything.")] = True,
    explain: Annotated[bool, typer.Option("--explain", help="Show the parts of each score.")] = False,
    patches: Annotated[bool, typer.Option("--patches", help="Show matching regions and passages.")] = False,
    interactive: Annotated[bool, typer.Option("--interactive", "-i", help="Refine line by line.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the server's answer.")] = False,
    index: Index = DEFAULT_INDEX,
    data: Data = None,
    url: Url = None,
) -> None:
    """Search by words, by example, or both."""
    from forage_cli.client import connect
    from forage_cli.environment import load_settings, or_running_demo
    from forage_cli.searching.conversation import Conversation
    from forage_cli.searching.request import example_picture, parse_box
    from forage_cli.searching.searcher import Searcher

    turn = _given(
        q=" ".join(words or ()), image=image and example_picture(image), like=like, box=box and parse_box(box)
    )
    options = _given(filter=filter, sort=sort, facets=facet, explain=explain, patches=patches)
    options |= {"limit": limit, "cutoff": cutoff}
    searcher = Searcher(connect(or_running_demo(load_settings(data=data)), url), index, as_json)
    if interactive:
        Conversation(searcher, options).hold(turn)
    else:
        searcher.search(options | turn)


@app.command()
def key(data: Data = None) -> None:
    """Print the admin key."""
    from forage.admin_key import read_admin_key
    from forage_cli.environment import load_settings, or_running_demo

    settings = or_running_demo(load_settings(data=data))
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


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value}
