"""What people search for is offered to others only when it is finished, common and fruitful."""

import pytest

from tests.api import ok
from tests.completion.keystrokes import offered
from tests.stack import eventually

VISITORS = ["ann", "bo", "cy"]


@pytest.fixture
def goods(index):
    titles = ["string for a test", "kettle", "lamp", "rope"]
    return index.add([{"id": title, "title": title, "shop": 1} for title in titles])


def typed(index, *queries, by=VISITORS, **rights):
    for user in by:
        key = index.key(user_id=user, **rights)
        for q in queries:
            index.search(q, key)


def counted(index, marker="a sturdy rope"):
    """Waits until all that has been typed is counted, by the sign of a query that comes after it."""
    typed(index, marker, by=["x", "y", "z"])
    eventually(lambda: offered(index, marker[:5])[:1] == [marker])
    return offered(index, "", limit=100)


def test_half_typed_text_is_never_learnt(goods):
    typed(goods, "tes", "test", "test str", "test string", "lamp with", "kettle lam")
    learnt = set(counted(goods)) - {"string for a test", "string", "test", "kettle", "lamp", "rope"}
    assert learnt == {"test string", "a sturdy rope"}


def test_one_visitors_query_is_never_offered_to_another(goods):
    typed(goods, *["kettle for ann smith"] * 5, by=["ann"])
    typed(goods, "kettle for ann smith", by=["bo"])
    assert "kettle for ann smith" not in counted(goods)


def test_queries_without_hits_and_refinements_are_not_learnt(goods):
    typed(goods, "submarine periscope")
    for user in VISITORS:
        goods.refine(goods.search("kettle", user_id=user), "but a lamp", user_id=user)
    assert {"submarine periscope", "but a lamp"}.isdisjoint(counted(goods))


def test_live_queries_are_kept_apart_by_key_filter(goods):
    typed(goods, "cheap kettle", filter="shop = 1")
    assert "cheap kettle" not in counted(goods)
    assert offered(goods, "ch", goods.key(filter="shop = 1")) == ["cheap kettle"]
    assert offered(goods, "ch", goods.key(filter="shop EXISTS")) == []


def test_a_query_goes_with_its_documents_and_with_an_erased_user(goods):
    typed(goods, "cheap kettle", "bright lamp")
    assert {"cheap kettle", "bright lamp"} <= set(counted(goods))
    goods.delete(ids=["kettle"])
    assert offered(goods, "ch") == []
    assert offered(goods, "br") == ["bright lamp"]
    ok(goods.client.delete(f"{goods.path}/users/ann"))
    assert offered(goods, "br") == []
