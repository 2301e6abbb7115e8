"""A suggestion, and the trained actor that weighs the default's again."""

from typing import NamedTuple


class Suggestion(NamedTuple):
    text: str
    # That it is the first of its list to fit the wanted document.
    chance: float
    # What taking it would tell about which document that is.
    bits: float
