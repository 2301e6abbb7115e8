"""What the stores ask of an engine. `edge.py` and `cluster.py` each do it with their own client."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from forage.vectors import Floats
from forage_retrieval.store.conditions import Where
from forage_retrieval.store.shard import Shard

# Two sparse vectors over the same terms: BM25's weights, and ones, which tell how much of a query is held.
WEIGHTS, PRESENCE = "weights", "presence"
# As a facet's limit.
EVERY_VALUE = 2**32

# By dimension.
Sparse = dict[int, float]


class Fence(NamedTuple):
    """Keeps a replica that stalled in a write from undoing the later writes of the one that took over."""

    # Of the write in its queue. A later write's is never lower.
    position: int
    # Raises if another replica has taken over.
    check: Callable[[], None]


class Point(NamedTuple):
    key: int
    vectors: Mapping[str, Floats | Sparse]
    payload: dict[str, Any]


class Found(Protocol):
    """Both clients' points have these, so none is copied."""

    @property
    def id(self) -> Any: ...
    @property
    def payload(self) -> dict[str, Any] | None: ...
    @property
    def vector(self) -> object: ...


class Scored(Protocol):
    @property
    def id(self) -> Any: ...
    @property
    def score(self) -> float: ...


class Points(Protocol):
    """One collection."""

    @property
    def shard(self) -> Shard | None:
        """None if the engine optimises itself."""

    @property
    def most_numbers(self) -> int | None:
        """In all the rows of one vector."""

    def size(self) -> int:
        """The number of points, or an estimate where counting them would take long."""

    def count(self, where: Where) -> int: ...

    def keys(self, where: Where, limit: int, start: int | None) -> list[int]: ...

    def get(self, keys: list[int], payload: list[str], vectors: list[str]) -> Sequence[Found]: ...

    def indexed(self) -> Collection[str]:
        """The payload's paths that have an index. `facet` and `first_numbers` take no others."""

    def facet(self, path: str, where: Where, limit: int) -> dict[str, int]: ...

    def first_numbers(self, path: str, descending: bool, where: Where, limit: int) -> list[tuple[int, float]]:
        """In order, each with its point's key. A point with several numbers may come several times."""

    def query(self, name: str, vector: Floats | Sparse, where: Where, limit: int) -> Sequence[Scored]:
        """By dot product. Each dimension of a sparse vector is weighted by its IDF among all points."""

    def idf(self, dimensions: Sequence[int]) -> list[float]:
        """Of those that some point has."""

    def add_vectors(self, name: str, width: int, in_rows: bool) -> None:
        """It may be repeated."""

    def add_index(self, path: str, of_numbers: bool) -> None: ...

    def upsert(self, points: Sequence[Point]) -> None: ...

    def set_vectors(self, vectors: Mapping[int, Mapping[str, Sparse]]) -> None: ...

    def delete(self, keys: list[int]) -> None: ...

    def flush(self) -> None: ...
