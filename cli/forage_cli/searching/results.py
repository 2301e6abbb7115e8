"""A search's answer, and a session, as lines for a person to read."""

import json
from collections.abc import Iterator
from typing import Any

from rich.text import Text

from forage_cli.terminal import plain

_INDENT = " " * 5
_FIELDS_SHOWN = 6
_FACET_VALUES_SHOWN = 12
# A folder's documents have only these, and their path and snippet say more.
_FILE_FIELDS = {"id", "modified", "size", "name", "text"}


def answer_lines(answer: Any, offset: int) -> Iterator[Text]:
    for position, hit in enumerate(answer["hits"], offset + 1):
        yield Text.assemble(f"{position:>3}  ", plain(hit["id"], "bold"), (f"  {hit['score']:.3f}", "dim"))
        for line in _hit_lines(hit):
            yield Text(_INDENT) + line
    for field, counts in (answer.get("facets") or {}).items():
        shown = [f"{_short(value)} ({count:,})" for value, count in counts.items()][:_FACET_VALUES_SHOWN]
        more = f", and {len(counts) - len(shown):,} more" * (len(counts) > len(shown))
        yield plain(f"{field}: ", "bold") + plain(", ".join(shown) + more)
    if answer["degraded"]:
        yield plain(f"Answered without: {', '.join(answer['degraded'])}", "yellow")
    yield plain(_summary(answer, offset), "dim")


def session_lines(session: Any) -> Iterator[Text]:
    unwanted = {
        turn for vector in session["state"]["vectors"] if vector["unwanted"] for turn in vector["turns"]
    }
    for turn in session["turns"]:
        parts = [
            turn.get("like") and f"like {turn['like']}",
            turn.get("image") and "a picture",
            turn.get("box") and f"box {_box(turn['box'])}",
            turn.get("q") and f'"{turn["q"]}"',
        ]
        note = f"  weight {turn['weight']:.2f}" + ", rules something out" * (turn["number"] in unwanted)
        yield plain(f"{turn['number']:>3}  {', '.join(filter(None, parts))}") + plain(note, "dim")
    state = session["state"]
    yield plain(f"Entropy {state['entropy']:.2f}; settled {state['settled']:.0%}.", "dim")


def _hit_lines(hit: Any) -> Iterator[Text]:
    if snippet := hit.get("snippet"):
        line = plain(snippet)
        for start, end in hit["highlights"]:
            line.stylize("bold yellow", start, end)
        yield line
    document = hit["document"]
    if not (hit["id"].startswith("/") and document.keys() <= _FILE_FIELDS):
        others = [(name, value) for name, value in document.items() if str(value) not in (hit["id"], snippet)]
        if others:
            yield plain(
                "  ".join(f"{name}: {_short(value)}" for name, value in others[:_FIELDS_SHOWN]), "dim"
            )
    for patch in hit.get("patches") or ():
        place = (
            f"box {_box(patch['box'])}"
            if patch.get("box")
            else f"{patch['field']} {patch['start']}-{patch['end']}: {_short(patch['text'], 100)}"
        )
        yield plain(f"{patch['probability']:.0%}{_turns(patch)}  {place}", "cyan")
    if explanation := hit.get("explain"):
        parts = (f"{part['signal']}{_turns(part)} {part['value']:+.3f}" for part in explanation["parts"])
        yield plain("  ".join(parts), "magenta")


def _summary(answer: Any, offset: int) -> str:
    if not answer["total"]:
        return "Nothing matches."
    total = f"{answer['total']:,}{'' if answer['total_is_exact'] else '+'}"
    shown = f"{offset + 1} to {offset + len(answer['hits'])}" if answer["hits"] else "No more"
    return f"{shown} of {total}, in {answer['took_ms']:.0f} ms."


def _turns(part: Any) -> str:
    return f" (turn {'+'.join(map(str, part['turns']))})" if part.get("turns") else ""


def _box(box: list[float]) -> str:
    """As --box takes it."""
    return ",".join(f"{edge:.2f}" for edge in box)


def _short(value: object, length: int = 40) -> str:
    text = " ".join((value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).split())
    return text if len(text) <= length else text[: length - 1] + "…"
