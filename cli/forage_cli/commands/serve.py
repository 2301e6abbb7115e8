"""`forage serve`, and the commands that go with running a server."""

from pathlib import Path
from typing import Annotated

import typer

from forage.services import Service
from forage_cli.failure import CommandError
from forage_cli.options import Data, Url

commands = typer.Typer()

Port = Annotated[int | None, typer.Option(min=0, max=65535, help="0 takes a free one. [default: 7700]")]
Host = Annotated[str | None, typer.Option(help="The address to listen on. [default: 127.0.0.1]")]


@commands.command()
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


@commands.command()
def demo(data: Data = None, port: Port = None, host: Host = None) -> None:
    """Start a separate Forage with sample pictures and texts."""
    from forage_cli.demo import demo_settings, lay_out_samples, searches_to_try
    from forage_cli.serving import stack

    settings = demo_settings(data, port, host)
    samples = lay_out_samples(settings.data)
    stack.serve(settings, samples, searches_to_try(samples))


@commands.command()
def key(data: Data = None) -> None:
    """Print the admin key."""
    from forage.admin_key import read_admin_key
    from forage_cli.environment import load_settings, or_running_demo

    settings = or_running_demo(load_settings(data=data))
    if not (admin_key := read_admin_key(settings)):
        raise CommandError(f"There is no key in {settings.data}. `forage serve` makes one when it starts.")
    print(admin_key)


@commands.command()
def link(data: Data = None, url: Url = None) -> None:
    """Print a link that signs a browser in as the admin. It works once, within ten minutes."""
    from forage_cli.client import connect
    from forage_cli.environment import load_settings, or_running_demo

    print(connect(or_running_demo(load_settings(data=data)), url).sign_in_link())


@commands.command()
def prepare(
    service: Annotated[Service | None, typer.Argument(help="Only the models that this one serves.")] = None,
) -> None:
    """Download and build the default models ahead of time."""
    from forage_cli.environment import load_settings
    from forage_cli.serving.models import prepare_models

    prepare_models(load_settings(), service)


@commands.command()
def run(service: Service) -> None:
    """Run one service alone, set up by FORAGE_* variables."""
    from forage_cli.environment import load_settings
    from forage_cli.serving.service import run_service

    run_service(load_settings(), service)
