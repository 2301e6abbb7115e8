"""An analysis as tables for the terminal, and as a plot in SVG."""

from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from rich.table import Column, Table

from forage_cli.terminal import console, plain, printable, say

Json = dict[str, Any]

_MOST_ROWS = 60
_WIDTH, _LABELS, _BAR, _LINE = 720, 250, 420, 20
_INK, _MARKED, _QUIET = "#222222", "#c2410c", "#9ca3af"
# The second of two singular values whose squares sum to 1.
_LARGEST_SECOND = 0.5**0.5


def print_tables(analysis: Json) -> None:
    matrix = Table("Everyone's matrix", *_numeric("useless", "useful"), box=None)
    for name, *cells in zip(analysis["behaviours"], *analysis["matrix"], strict=True):
        matrix.add_row(plain(name), *(f"{cell:.3f}" for cell in cells))
    table = Table("Group", *_numeric("visits", "s1", "s2", "Schmidt", "entropy", "p"), "", box=None)
    for group in _shown(analysis):
        numbers = (f"{value:.3f}" for value in (group["singular_values"][0], _second(group)))
        table.add_row(
            plain(_name(group)),
            str(group["visits"]),
            *numbers,
            str(group["schmidt_number"]),
            f"{group['entropy']:.3f}",
            f"{group['p_value']:.3f}",
            "entangled" if group["entangled"] else "",
        )
    console().print(matrix, "", table)
    groups = analysis["groups"]
    entangled = sum(group["entangled"] for group in groups)
    say(
        f"Entangled: {entangled:,} of {len(groups):,} groups; chance would give about {len(groups) / 20:.0f}."
    )
    if len(groups) >= _MOST_ROWS or analysis["predictions"]:
        say("--json gives every group, and P(useful) of each visit that has no `useful`.")


def plot(analysis: Json) -> bytes:
    """A bar for each group's second singular value."""
    groups = _shown(analysis)
    bottom = _LINE * (len(groups) + 3)
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {_WIDTH} {bottom + 2 * _LINE}")
    svg.set("style", f"font: 12px sans-serif; fill: {_INK}; background: white")

    def add(tag: str, text: str = "", **attributes: object) -> None:
        named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
        SubElement(svg, tag, named).text = text

    add("text", "Second singular value of usefulness by behaviour", x=_LABELS, y=_LINE, font_weight="bold")
    add("text", "Orange: entangled, by a permutation test at 5%", x=_LABELS, y=2 * _LINE, fill=_MARKED)
    for tenth in range(8):
        x = _LABELS + _BAR * tenth / 10 / _LARGEST_SECOND
        add("line", x1=x, x2=x, y1=2.7 * _LINE, y2=bottom, stroke="#e5e7eb")
        add("text", f"{tenth / 10:.1f}", x=x, y=bottom + _LINE, text_anchor="middle")
    for row, group in enumerate(groups, 3):
        label = f"{printable(_name(group)):.30} ({group['visits']})"
        add("text", label, x=_LABELS - 8, y=_LINE * row + 11, text_anchor="end")
        width, fill = _BAR * _second(group) / _LARGEST_SECOND, _MARKED if group["entangled"] else _QUIET
        add("rect", x=_LABELS, y=_LINE * row, width=round(width, 1), height=_LINE - 6, fill=fill)
    return bytes(tostring(svg, "utf-8"))


def _shown(analysis: Json) -> list[Json]:
    """Everyone, and then the groups that are least likely to be chance."""
    return [analysis, *sorted(analysis["groups"], key=lambda group: group["p_value"])][:_MOST_ROWS]


def _numeric(*headers: str) -> list[Column]:
    return [Column(header, justify="right") for header in headers]


def _name(group: Json) -> str:
    return ", ".join(f"{part} {group[part]}" for part in ("user", "task") if group[part]) or "everyone"


def _second(group: Json) -> float:
    """A single behaviour gives a single singular value."""
    return float(sum(group["singular_values"][1:]))
