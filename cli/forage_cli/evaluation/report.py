"""What an evaluation leaves: a table, a run file for each system, the figures as JSON, and a plot."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import orjson
from matplotlib.figure import Figure
from rich.table import Table
from scipy.stats import sem

from forage_cli.evaluation.measures import Qrels, Results, holm, means, measure, p_value, scores_of
from forage_cli.evaluation.systems import Outcome
from forage_cli.terminal import plain, printable

_SIGNIFICANT = 0.05
_RECALL_AT = (10, 100)


@dataclass(frozen=True)
class Row:
    outcome: Outcome
    results: Results
    # By measure, against the first row, which has none.
    p_values: dict[str, float]


def rows_of(outcomes: Sequence[Outcome], qrels: Qrels, depth: int) -> list[Row]:
    recall_at = sorted({depth, *(k for k in _RECALL_AT if k < depth)})
    rows = []
    for outcome in outcomes:
        run = {query: ranked[:depth] for query, ranked in outcome.run.items()}
        rows.append(Row(outcome, measure(qrels, run, recall_at), {}))
    baseline, *others = rows
    for name, values in baseline.results.items():
        for row, p in zip(others, holm([p_value(row.results[name], values) for row in others]), strict=True):
            row.p_values[name] = p
    return rows


def summary(rows: Sequence[Row]) -> list[dict[str, Any]]:
    return [
        {
            "name": r.outcome.name,
            "means": means(r.results),
            "p_values": r.p_values,
            "ms": r.outcome.milliseconds,
        }
        for r in rows
    ]


def table(rows: Sequence[Row]) -> Table:
    """A column for each system, since measures have the shorter names."""
    drawn = Table(box=None, pad_edge=False)
    drawn.add_column()
    for row in rows:
        drawn.add_column(plain(row.outcome.name), overflow="fold")
    averages = [means(row.results) for row in rows]
    for name in rows[0].results:
        cells = (
            f"{mean[name]:.4f}{_verdict(row.p_values.get(name))}"
            for row, mean in zip(rows, averages, strict=True)
        )
        drawn.add_row(name, *cells)
    drawn.add_row("ms", *(f"{ms:.0f}" if (ms := row.outcome.milliseconds) else "" for row in rows))
    return drawn


def _verdict(p: float | None) -> str:
    return "" if p is None else f"{'*' if p < _SIGNIFICANT else ' '} (p={p:.2g})"


def write(rows: Sequence[Row], folder: Path) -> None:
    for number, row in enumerate(rows, 1):
        if row.outcome.milliseconds is not None:
            tag = re.sub(r"\W+", "-", row.outcome.name, flags=re.ASCII)[:60].strip("-") or "run"
            (folder / f"{number}-{tag}.run").write_text(_run_file(row.outcome, tag), "utf-8")
    figures = [brief | {"queries": row.results} for brief, row in zip(summary(rows), rows, strict=True)]
    (folder / "results.json").write_bytes(orjson.dumps(figures, option=orjson.OPT_INDENT_2))
    _plot(rows).savefig(folder / "results.png", dpi=150)


def _run_file(outcome: Outcome, tag: str) -> str:
    def cell(id: str) -> str:
        return re.sub(r"\s", lambda space: quote(space[0]), id)

    return "".join(
        f"{cell(query)} Q0 {cell(id)} {rank} {score:g} {tag}\n"
        for query, ranked in outcome.run.items()
        for rank, (id, score) in enumerate(scores_of(ranked).items(), 1)
    )


def _plot(rows: Sequence[Row]) -> Figure:
    figure = Figure(figsize=(9, 4.5), layout="constrained")
    axes, names, width = figure.subplots(), list(rows[0].results), 0.8 / len(rows)
    for number, row in enumerate(rows):
        values = np.array([list(row.results[name].values()) for name in names])
        axes.bar(
            np.arange(len(names)) + (number - (len(rows) - 1) / 2) * width,
            values.mean(axis=1),
            width,
            yerr=1.96 * sem(values, axis=1) if values.shape[1] > 1 else None,
            # The number keeps a name that starts with "_" in the legend; "$" would begin a formula.
            label=f"{number + 1}. {printable(row.outcome.name)[:60]}".replace("$", r"\$"),
        )
    axes.set_xticks(range(len(names)), names)
    axes.set(ylim=(0, 1), ylabel="Mean over the queries, with its 95% interval")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=min(len(rows), 3), frameon=False)
    return figure
