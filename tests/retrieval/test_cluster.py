"""What matters only where replicas share the engine."""

import pytest

from forage.errors import Code, ForageError
from forage.settings import Settings
from forage_retrieval.store.collection import Fence
from forage_retrieval.store.pictures import Part
from forage_retrieval.store.records import key_of
from forage_retrieval.store.stores import Stores
from tests.qdrant import serving
from tests.retrieval.goods import Goods, entry

shared = pytest.mark.parametrize("stores", ["local mode", "local mode over gRPC", "server"], indirect=True)


def at(position):
    return Fence(1_800_000_000_000_000 + position, check=lambda: None)


@shared
def test_a_late_update_never_undoes_a_later_write(goods, stores):
    goods.put(entry("a", "red", v="later"), fence=at(2))
    stores.of(goods.index, at(2)).pictures.put({"a": {Part.THUMBNAIL: b"later"}})
    scores = goods.scored(goods.documents.bm25({"red": 1}, (), 1))

    late = stores.of(goods.index, at(1))
    late.documents.reweigh({key_of("a"): {"red": 9.0}})
    late.pictures.put({"a": {Part.THUMBNAIL: b"earlier"}})
    late.pictures.delete([key_of("a")])
    goods.put(entry("a", v="earlier"), fence=at(1))
    goods.delete("a", fence=at(1))

    assert goods.record("a").fields == {"v": "later"}
    assert goods.scored(goods.documents.bm25({"red": 1}, (), 1)) == scores
    assert goods.pictures.get([key_of("a")], Part.THUMBNAIL) == {key_of("a"): b"later"}


@shared
def test_a_write_may_be_repeated_and_followed(goods):
    for position, value in ((1, "first"), (1, "again"), (2, "next")):
        goods.put(entry("a", v=value), fence=at(position))
        assert goods.record("a").fields == {"v": value}
    goods.delete("a", fence=at(3))
    assert goods.record("a") is None


@shared
def test_a_replaced_writer_sends_nothing(goods):
    def replaced():
        raise LookupError

    with pytest.raises(LookupError):
        goods.put(entry("a"), fence=Fence(1, replaced))
    assert goods.record("a") is None


@pytest.mark.filterwarnings("ignore:Api key is used with an insecure connection")
def test_a_wrong_key_or_an_outage_makes_writes_wait_and_not_fail():
    with serving(api_key="right") as settings:
        goods = Goods(Stores.chosen_by(Settings(**settings)))
        with pytest.raises(ForageError) as refused:
            Goods(Stores.chosen_by(Settings(**settings | {"qdrant_api_key": "wrong"})))
    with pytest.raises(ForageError) as down:
        goods.put(entry("a"))
    assert refused.value.code is down.value.code is Code.UNAVAILABLE
