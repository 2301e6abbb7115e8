"""Which region or passage answers a phrase."""

from typing import Self

from pydantic import BaseModel, Field, model_validator

from forage.rpc.status import calling
from forage.services import Service
from forage.v1.patches_pb2 import FindPatchesRequest
from forage_gateway.bodies import Body, Excerpt, Id, Image, Phrase, Region, patch_view
from forage_gateway.routes.parameters import IndexName, Searcher, Using, router

routes = router("search")

_SECONDS = 30


class Question(Body):
    q: Phrase = Field(pattern=r"\S")
    like: Id | None = None
    image: Image | None = None

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        if (self.like is None) == (self.image is None):
            raise ValueError("Send either `like` or `image`")
        return self


class Found(BaseModel):
    patches: list[Region | Excerpt] = Field(description="Best first.")
    heatmap: list[list[float]] = Field(description="Rows from the top, 0 to 1. Empty without a picture.")


@routes.post("/indexes/{index}/patches")
def find_patches(key: Searcher, index: IndexName, body: Question, using: Using) -> Found:
    request = FindPatchesRequest(scope=key.scope(index), phrase=body.q)
    if body.like:
        request.id = body.like
    else:
        request.image = using.images.load(body.image, "image")
    with calling(Service.PATCHES):
        found = using.patches.FindPatches(request, timeout=_SECONDS)
    return Found(
        patches=[patch_view(patch) for patch in found.patches],
        heatmap=[[round(cell, 4) for cell in row.cells] for row in found.heatmap],
    )
