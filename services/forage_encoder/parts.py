"""The parts that a model is built and cached in, each when it is first needed."""

from enum import StrEnum


class Part(StrEnum):
    # The fingerprint, the width and which other parts there are. Making it downloads the model.
    DESCRIPTION = "description"
    # A sentence model's only graph.
    SENTENCES = "sentences"
    # A picture model's two towers.
    CAPTIONS = "captions"
    PICTURES = "pictures"
