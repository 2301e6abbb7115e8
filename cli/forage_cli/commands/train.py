"""`forage train`."""

from pathlib import Path
from typing import Annotated

import typer

from forage_cli.options import DEFAULT_INDEX, Data, DecimalMark, Index, Url

commands = typer.Typer()


@commands.command()
def train(
    model: Annotated[
        str,
        typer.Argument(
            help="composer, session, completer, patches or suggester; or a ranker: drmm, matchpyramid, duet, "
            "knrm, pacrr, conv-knrm, mz-conv-knrm, complex or bert."
        ),
    ],
    examples: Annotated[
        Path | None,
        typer.Argument(help="A JSON, JSON Lines or CSV file. [default: what the index holds]"),
    ] = None,
    seconds: Annotated[float | None, typer.Option(help="The time for learning. [default: 900]")] = None,
    epochs: Annotated[int | None, typer.Option(help="At most. [default: 20]")] = None,
    promote: Annotated[bool, typer.Option(help="Use the model if it beats the active one.")] = True,
    seed: Annotated[int | None, typer.Option(help="[default: 0]")] = None,
    without: Annotated[list[str] | None, typer.Option(help="A part of the model to leave out.")] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Any other option of the model.")
    ] = None,
    passage: Annotated[
        str | None, typer.Option(help="What to read of a long text: best or opening. [default: best]")
    ] = None,
    vectors: Annotated[
        str | None, typer.Option(help="text-model, index, or a word2vec or fastText file on the server.")
    ] = None,
    halve: Annotated[bool, typer.Option("--halve", help="Halve the width of the word vectors.")] = False,
    checkpoint: Annotated[str | None, typer.Option(help="The BERT to tune: a name or a folder.")] = None,
    layers: Annotated[int | None, typer.Option(help="BERT's first layers to keep. [default: 6]")] = None,
    tuned_layers: Annotated[int | None, typer.Option(help="The last of those to tune. [default: 2]")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the task's result.")] = False,
    decimal: DecimalMark = None,
    index: Index = DEFAULT_INDEX,
    data: Data = None,
    url: Url = None,
) -> None:
    """Train a model on an index, and use it there if it wins."""
    from forage.trained.examples_file import read_examples
    from forage_cli.client import connect
    from forage_cli.environment import load_settings, or_running_demo
    from forage_cli.files import read_file
    from forage_cli.indexing.record_file import format_of
    from forage_cli.training import on_the_server, show, submit_and_follow

    options = {
        "model": model,
        "examples": examples and read_examples(read_file(examples), format_of(examples), decimal),
        "seconds": seconds,
        "epochs": epochs,
        "promote": promote,
        "seed": seed,
        "without": without or None,
        "passage": passage,
        "vectors": vectors and on_the_server(vectors),
        "halve": halve,
        "checkpoint": checkpoint and on_the_server(checkpoint),
        "layers": layers,
        "tuned_layers": tuned_layers,
    }
    for pair in option or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise typer.BadParameter(f"`{pair}` should be NAME=VALUE.", param_hint="--option")
        options[name.replace("-", "_")] = value
    client = connect(or_running_demo(load_settings(data=data)), url)
    body = {name: value for name, value in options.items() if value is not None}
    show(submit_and_follow(client, index, body), as_json)
