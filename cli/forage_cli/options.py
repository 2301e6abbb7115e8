"""Options that several commands take."""

from pathlib import Path
from typing import Annotated, Any

import typer

from forage.cells import Dates, Decimal

Data = Annotated[
    Path | None,
    typer.Option(metavar="DIR", file_okay=False, help="The server's data folder. [default: per user]"),
]
Index = Annotated[str, typer.Option("--index", envvar="FORAGE_INDEX", metavar="NAME", help="The index.")]
Url = Annotated[
    str | None,
    typer.Option(envvar="FORAGE_URL", help="Another server than that of --data. Set FORAGE_KEY for it."),
]
DecimalMark = Annotated[Decimal | None, typer.Option(help="A CSV file's, if its cells leave it in doubt.")]
DateOrder = Annotated[Dates | None, typer.Option(help="A CSV file's, if its cells leave them in doubt.")]

DEFAULT_INDEX = "default"


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value}
