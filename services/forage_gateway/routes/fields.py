"""What an index's documents are like, so that a client can offer facets and sorting with no set-up."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Literal

import orjson
from pydantic import BaseModel, Field

from forage.documents import leaves
from forage.features import UNDERSTANDABILITY
from forage.settings import MEGABYTE
from forage.v1.retrieval_pb2 import Include, StoredDocument
from forage.values import Scalar, as_number
from forage_gateway.routes.parameters import IndexName, Searcher, Using, router

routes = router("search")

_SAMPLE, _SAMPLE_BYTES = 256, 20 * MEGABYTE
_LONGEST_KEYWORD = 80

Kind = Literal["keyword", "number", "date", "text"]


class FieldView(BaseModel):
    name: str
    kind: Kind
    documents: int = Field(description="Those that have the field.")
    values: int = Field(description="How many different ones they hold.")


class Fields(BaseModel):
    """Every count is of the sample."""

    sampled: int = Field(description=f"Up to {_SAMPLE} of the documents that the key may see.")
    pictures: int = Field(description="Those with a picture.")
    readable: int = Field(description="Those with a reading level and a tone.")
    id_field: str
    image_field: str
    fields: list[FieldView] = Field(description="By name, without the id and the picture.")


@routes.get("/indexes/{index}/fields")
def get_fields(key: Searcher, index: IndexName, using: Using) -> Fields:
    settings = using.catalog.get(index).settings
    # Documents stream in the order of their ids' hashes, so the first are a fair sample.
    sample = list(_first(using.retrieval.stream(key.scope(index), Include(document=True))))
    values, holders = defaultdict[str, set[Scalar]](set), Counter[str]()
    for stored in sample:
        held = list(leaves(orjson.loads(stored.document)))
        holders.update({field for field, _, _ in held})
        for field, _, value in held:
            values[field].add(value)
    return Fields(
        sampled=len(sample),
        pictures=sum(stored.width > 0 for stored in sample),
        readable=sum(UNDERSTANDABILITY in stored.features for stored in sample),
        id_field=settings.id_field,
        image_field=settings.image_field,
        fields=[
            FieldView(name=name, kind=_kind(values[name]), documents=holders[name], values=len(values[name]))
            for name in sorted(values.keys() - {settings.id_field})
        ],
    )


def _first(documents: Iterable[StoredDocument]) -> Iterator[StoredDocument]:
    """Fewer if they are books."""
    size = 0
    for stored in islice(documents, _SAMPLE):
        yield stored
        if (size := size + len(stored.document)) > _SAMPLE_BYTES:
            return


def _kind(values: Collection[Scalar]) -> Kind:
    strings = [value for value in values if isinstance(value, str)]
    if all(as_number(value) is not None for value in values):
        return "date" if any(_is_date(string) for string in strings) else "number"
    return "text" if any(len(string) > _LONGEST_KEYWORD for string in strings) else "keyword"


def _is_date(ordered: str) -> bool:
    """Of a string that sorts as a number: only a date has a dash inside."""
    return "-" in ordered[1:]
