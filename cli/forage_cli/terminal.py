"""Output in which documents, file names and messages stay text: never markup, never escape codes."""

import json
import re
import sys

from rich.console import Console
from rich.text import Text

# Control codes, direction overrides, and the surrogates that stand for a file name's undecodable bytes.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line of the same length, so that offsets into it hold."""
    return _UNSAFE.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)


def plain(text: object, style: str = "") -> Text:
    return Text(printable(str(text)), style)


def json_line(value: object) -> str:
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))


def print_json(value: object) -> None:
    """JSON is UTF-8, whatever the locale."""
    sys.stdout.buffer.write(f"{json_line(value)}\n".encode())
    sys.stdout.buffer.flush()


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(message: object, style: str = "") -> None:
    """Tell the user something. Standard output is kept for results."""
    console(stderr=True).print(plain(message, style))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
