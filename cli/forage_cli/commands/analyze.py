"""`forage analyze`."""

from pathlib import Path
from typing import Annotated

import typer

from forage_cli.options import Data, DecimalMark, Url

commands = typer.Typer()


@commands.command()
def analyze(
    file: Annotated[Path, typer.Argument(help="CSV or JSON Lines: user, task, useful, and any behaviours.")],
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE.svg", help="[default: NAME-entanglement.svg, here]")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the server's answer.")] = False,
    decimal: DecimalMark = None,
    data: Data = None,
    url: Url = None,
) -> None:
    """Find whose behaviour is entangled with usefulness, in a log of visits."""
    from forage.visits_file import read_visits
    from forage_cli.analysing import report
    from forage_cli.client import connect
    from forage_cli.environment import load_settings, or_running_demo
    from forage_cli.failure import CommandError
    from forage_cli.files import read_file
    from forage_cli.indexing.record_file import format_of
    from forage_cli.terminal import print_json, say

    if plot and plot.suffix.lower() != ".svg":
        raise CommandError(f"--plot is {plot}, but the plot is SVG. Give a name that ends in .svg.")
    body, left_out = read_visits(read_file(file), format_of(file), decimal)
    if left_out:
        say(f"Left out, as they hold no numbers: {', '.join(left_out)}.", "yellow")
    analysis = connect(or_running_demo(load_settings(data=data)), url).call(
        "POST", "/feedback/analyze", json=body
    )
    if as_json:
        print_json(analysis)
    else:
        report.print_tables(analysis)
    if plot or not as_json:
        plot = plot or Path(f"{file.stem}-entanglement.svg")
        plot.write_bytes(report.plot(analysis))
        say(f"The plot is in {plot}.")
