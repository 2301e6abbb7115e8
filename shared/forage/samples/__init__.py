"""Freely licensed photographs, for `forage demo` and for calibrating the picture model. See CREDITS.md."""

from pathlib import Path


def photos() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.jpg"))}
