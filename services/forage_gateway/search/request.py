"""The body of a search."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from forage.catalog import FieldName
from forage.v1.retrieval_pb2 import SortKey
from forage_gateway.bodies import Corners, Id, Image, Phrase
from forage_gateway.search.reranking import RerankingFields

MAX_POSITION = 10_000
_WITH_QUERY_ID = {"query_id", "offset", "limit"}


def _a_region(box: Corners) -> Corners:
    x0, y0, x1, y1 = box
    if not (0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1):
        raise ValueError("it should be [x0, y0, x1, y1] as fractions, with 0 <= x0 < x1 <= 1 and likewise y")
    return box


def _a_sort_key(key: str) -> str:
    field, _, direction = key.rpartition(":")
    if not field or direction not in ("asc", "desc"):
        raise ValueError("it should be a field and a direction, such as price:asc or date:desc")
    return key


class SearchBody(RerankingFields):
    q: Phrase | None = Field(None, description="With `image` or `like`, it says what should differ.")
    image: Image | None = None
    like: Id | None = Field(None, description="An example document, which is left out of the hits.")
    box: Annotated[Corners, AfterValidator(_a_region)] | None = Field(
        None, description="Search for this region of the example: x0, y0, x1, y1 as fractions."
    )
    session_id: Id | None = None
    refine: bool = Field(False, description="Add this turn to the session's need, and not begin a new one.")
    drop_turn: int | None = Field(None, ge=1, le=2**31, description="Take back the turn with this number.")
    user_id: Id | None = None
    filter: str | None = None
    facets: list[FieldName] = Field([], max_length=50)
    sort: list[Annotated[FieldName, AfterValidator(_a_sort_key)]] = Field([], max_length=8)
    limit: int = Field(10, ge=0, le=1000)
    offset: int = Field(0, ge=0)
    query_id: Id | None = Field(None, description="Another page of that search.")
    cutoff: bool = Field(True, description="Only documents that match; `false` ranks everything.")
    typos: bool = Field(True, description="Mend words that the index does not hold.")
    patches: bool = Field(False, description="Give each hit its matching regions or passages.")
    explain: bool = Field(False, description="Give each score's parts.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.query_id:
            sent = self.model_dump(exclude_defaults=True).keys() - _WITH_QUERY_ID
            # Clients that send their session with everything do no harm.
            if self.query_id.partition(".")[0] == self.session_id:
                sent.discard("session_id")
            if sent:
                raise ValueError(
                    f"With `query_id` send only `offset` and `limit`: `{min(sent)}` is inherited"
                )
        if self.image is not None and self.like:
            raise ValueError("Send `image` or `like`, not both. A later turn can add a second example")
        if self.box and self.image is None and not self.like:
            raise ValueError("`box` is a region of an example, so it needs `image` or `like`")
        if self.drop_turn and not self.session_id:
            raise ValueError("`drop_turn` needs the `session_id` whose turn it is")
        if self.offset + self.limit > MAX_POSITION:
            raise ValueError(
                f"`offset` plus `limit` may be {MAX_POSITION:,} at most. Narrow the search by `filter`"
            )
        return self

    @property
    def continues(self) -> bool:
        return self.refine or self.drop_turn is not None

    @property
    def sort_keys(self) -> list[SortKey]:
        parts = (key.rpartition(":") for key in self.sort)
        return [SortKey(field=field, descending=direction == "desc") for field, _, direction in parts]
