"""`forage eval`."""

import random
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from forage_cli.failure import CommandError
from forage_cli.options import Data, Url

commands = typer.Typer()


@commands.command("eval")
def evaluate(
    folder: Annotated[Path | None, typer.Argument(file_okay=False, help="A set in BEIR's layout.")] = None,
    split: Annotated[str, typer.Option(help="Which of the folder's qrels.")] = "test",
    queries: Annotated[Path | None, typer.Option(help="JSON Lines, TREC topics or id-tab-text.")] = None,
    qrels: Annotated[Path | None, typer.Option(help="BEIR's or TREC's judgements.")] = None,
    corpus: Annotated[Path | None, typer.Option(help="JSON Lines, TREC documents or id-tab-text.")] = None,
    index: Annotated[str | None, typer.Option(metavar="NAME", help="Search this, and index nothing.")] = None,
    compare: Annotated[
        list[str] | None,
        typer.Option(metavar="SETTINGS", help="Against the defaults, such as rerank=true. Repeatable."),
    ] = None,
    run: Annotated[list[Path] | None, typer.Option(help="A TREC run file to compare. Repeatable.")] = None,
    depth: Annotated[int, typer.Option(min=1, max=1000, help="Hits for each query.")] = 100,
    sample: Annotated[int | None, typer.Option(min=1, help="Use so many queries, always the same.")] = None,
    out: Annotated[Path, typer.Option(file_okay=False, help="For runs, figures and plot.")] = Path(
        "forage-eval"
    ),
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """Measure search against judged queries, and compare settings or models."""
    if not all(map(find_spec, ("ir_measures", "matplotlib", "scipy"))):
        raise CommandError("Evaluation needs an extra. In a clone of Forage: pip install '.[eval]'")
    from forage_cli.client import connect
    from forage_cli.environment import load_settings
    from forage_cli.evaluation import report
    from forage_cli.evaluation.collection import read_qrels, read_queries, read_run
    from forage_cli.evaluation.systems import Outcome, Runner, parse_settings
    from forage_cli.terminal import console, print_json, say

    if folder:
        qrels, queries = qrels or folder / "qrels" / f"{split}.tsv", queries or folder / "queries.jsonl"
        corpus = corpus or folder / "corpus.jsonl"
    if not qrels or not (queries or (run and not compare)):
        raise CommandError("Give a BEIR folder; or --qrels with --queries; or --qrels with only --run.")
    systems = [("default", {}), *((spec, parse_settings(spec)) for spec in compare or ())]
    judged, texts = read_qrels(qrels), read_queries(queries) if queries else None
    ids = [id for id in judged if texts is None or id in texts]
    if not ids:
        raise CommandError(f"None of the queries of {qrels}, such as {min(judged)!r:.80}, is in {queries}.")
    if len(ids) < len(judged):
        say(f"Left out {len(judged) - len(ids):,} of the judged queries, which {queries} lacks.", "yellow")
    if sample and sample < len(ids):
        ids = random.Random(0).sample(ids, sample)
    outcomes = [Outcome(path.name, read_run(path)) for path in run or ()]
    out.mkdir(parents=True, exist_ok=True)
    if texts:
        runner = Runner(
            connect(load_settings(data=data), url), {id: texts[id] for id in ids}, depth, index, corpus
        )
        outcomes[:0] = [runner.run(name, settings) for name, settings in systems]

    rows = report.rows_of(outcomes, {id: judged[id] for id in ids}, depth)
    report.write(rows, out)
    if as_json:
        print_json(report.summary(rows))
    else:
        console().print(report.table(rows))
    known = {document for id in ids for document in judged[id]}
    for outcome in outcomes:
        if known.isdisjoint(document for ranked in outcome.run.values() for document in ranked):
            say(f"{outcome.name} found no judged document at all. Do the ids agree with {qrels}?", "yellow")
    say(
        f"Queries: {len(ids):,}. Wrote {out}."
        + " * marks p < 0.05 against the first column." * (len(rows) > 1)
    )
