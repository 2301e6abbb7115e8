"""What matters only where replicas share the engine."""

import time
from types import SimpleNamespace

import pytest

from forage.errors import Code, ForageError
from forage.settings import Settings
from forage_retrieval.store import cluster
from forage_retrieval.store.cluster import Cluster
from forage_retrieval.store.collection import Fence
from forage_retrieval.store.pictures import Part
from forage_retrieval.store.records import key_of
from forage_retrieval.store.stores import Stores
from tests.qdrant import LocalMode, serving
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
def test_a_late_update_never_brings_a_deleted_document_back(goods, stores):
    goods.put(entry("a", "red", v="first"), entry("b", "red", v="other"), fence=at(1))
    goods.delete("a", fence=at(2))
    stores.of(goods.index, at(2)).pictures.delete([key_of("a")])

    late = stores.of(goods.index, at(1))
    goods.put(entry("a", "red", v="first"), fence=at(1))
    late.documents.reweigh({key_of("a"): {"red": 9.0}})
    late.pictures.put({"a": {Part.THUMBNAIL: b"first"}})

    documents = goods.documents
    assert goods.record("a") is None
    assert (documents.size(), documents.count(), documents.keys((), 9)) == (1, 1, [key_of("b")])
    assert list(goods.scored(documents.bm25({"red": 1}, (), 9))) == ["b"]
    assert documents.keyword_counts("v", (), 9) == {"other": 1}
    assert goods.pictures.get([key_of("a")], Part.THUMBNAIL) == {}
    goods.put(entry("a", v="anew"), fence=at(3))
    assert goods.record("a").fields == {"v": "anew"}


def test_a_deletion_clears_away_the_tombstones_of_earlier_days(monkeypatch):
    client, now = LocalMode(), time.time()
    goods = Goods(Stores(Cluster(client, 1, 1)))
    for id, hours_ago in (("old", 25), ("recent", 23), ("new", 0)):
        monkeypatch.setattr(cluster, "time", SimpleNamespace(time=lambda h=hours_ago: now - 3600 * h))
        goods.delete(id)
    points, _ = client.scroll(f"forage-{goods.index.uid}-documents", None, 9)
    assert {point.id for point in points} == {key_of("recent"), key_of("new")}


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
