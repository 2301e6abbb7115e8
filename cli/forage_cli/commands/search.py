"""`forage search`."""

from typing import Annotated, Literal

import typer

from forage_cli.options import DEFAULT_INDEX, Data, Index, Url, given

commands = typer.Typer()


@commands.command()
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
    rerank: Annotated[bool, typer.Option("--rerank", help="Re-rank the best hits with a model.")] = False,
    reading: Annotated[Literal["easy", "hard"] | None, typer.Option(help="Prefer such texts.")] = None,
    tone: Annotated[Literal["positive", "negative"] | None, typer.Option(help="Prefer such texts.")] = None,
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

    turn = given(
        q=" ".join(words or ()), image=image and example_picture(image), like=like, box=box and parse_box(box)
    )
    options = given(filter=filter, sort=sort, facets=facet, explain=explain, patches=patches)
    options |= given(rerank=rerank, prefer=given(reading=reading, tone=tone))
    options |= {"limit": limit, "cutoff": cutoff}
    searcher = Searcher(connect(or_running_demo(load_settings(data=data)), url), index, as_json)
    if interactive:
        Conversation(searcher, options).hold(turn)
    else:
        searcher.search(options | turn)
