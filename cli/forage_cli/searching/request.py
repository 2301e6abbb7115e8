"""What the user typed, as the fields of a search."""

import os
import re
from pathlib import Path

from forage_cli.failure import CommandError
from forage_cli.files import encoded_picture, file_id, is_url


def example_picture(source: str) -> str:
    return source if is_url(source) else encoded_picture(Path(source).expanduser())


def id_as_file(like: str) -> str | None:
    """If what was typed names a file, the id that its folder gave it."""
    path = Path(like)
    return file_id(path.parent.resolve() / path.name) if os.access(path, os.F_OK) else None


def parse_box(text: str) -> list[float]:
    try:
        x0, y0, x1, y1 = map(float, re.split(r"[,\s]+", text.strip("[] ")))
        if 0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1:
            return [x0, y0, x1, y1]
    except ValueError:
        pass
    raise CommandError(
        f"The box is {text!r}, but should be left,top,right,bottom as fractions of the picture, "
        "such as 0.1,0.2,0.6,0.9."
    )
