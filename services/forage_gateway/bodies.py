"""Pieces of request and answer bodies that several calls share."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from forage.documents import MAX_ID_CHARACTERS
from forage.v1 import common_pb2


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


Id = Annotated[
    str,
    Field(min_length=1, max_length=MAX_ID_CHARACTERS),
    BeforeValidator(lambda id: str(id) if type(id) is int else id),
]
Phrase = Annotated[str, Field(max_length=10_000)]
Image = Annotated[
    str, Field(description="Base64, a `data:` URL, or a URL on a host in `FORAGE_IMAGE_HOSTS`.")
]
Corners = tuple[float, float, float, float]


def corners_of(box: common_pb2.Box) -> Corners:
    return round(box.x0, 4), round(box.y0, 4), round(box.x1, 4), round(box.y1, 4)


class Region(BaseModel):
    box: Corners = Field(description="x0, y0, x1, y1 as fractions of the upright picture.")
    point: tuple[float, float]
    probability: float
    label: str | None = Field(description="Its class, if the index's trained model is sure of one.")
    turns: list[int]


class Excerpt(BaseModel):
    field: str
    start: int = Field(description="In code points into the field's value.")
    end: int
    text: str
    probability: float
    turns: list[int]


def patch_view(patch: common_pb2.Patch) -> Region | Excerpt:
    probability, turns = round(patch.probability, 4), list(patch.turns)
    if patch.HasField("box"):
        point = round(patch.x, 4), round(patch.y, 4)
        box, label = corners_of(patch.box), patch.label or None
        return Region(box=box, point=point, probability=probability, label=label, turns=turns)
    start, end = patch.span.start, patch.span.end
    return Excerpt(
        field=patch.field, start=start, end=end, text=patch.text, probability=probability, turns=turns
    )
