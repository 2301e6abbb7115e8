"""Typos in search."""

import pytest

from forage.services import Service
from forage.v1.common_pb2 import Scope
from forage.v1.completion_pb2 import CorrectRequest
from forage.v1.completion_pb2_grpc import CompletionServiceStub
from tests.api import Index, ids, marked, ok
from tests.samples import shop


@pytest.fixture(scope="module")
def goods(stack):
    others = ["car hat coach", "spare part AB-1001", "Zorblax aerofoil", "Zorblex", "HTML manual", "crème"]
    with Index(stack.client) as index:
        yield index.add(shop() + [{"id": title, "title": title} for title in others])


def test_a_typo_finds_what_was_meant_and_the_answer_says_so(goods):
    answer = goods.search("kettel", limit=2)
    assert (answer["corrected_q"], answer["total"]) == ("kettle", 3)
    assert marked(answer["hits"][0]) == ["kettle"]
    assert goods.search(query_id=answer["query_id"], offset=2)["corrected_q"] == "kettle"
    assert goods.search("kettel", typos=False)["corrected_q"] is None


@pytest.mark.parametrize(
    ("q", "meant"),
    [
        ("Red ketle, cheap!", "Red kettle, cheap!"),
        ("ELECTIRC KETTTLE", "electric kettle"),
        ("ellectrik", "electric"),
        ("osfa", "sofa"),
        ("electrickettle", "electric kettle"),
        ("crmee", "crème"),
    ],
)
def test_only_the_typo_changes(goods, q, meant):
    assert goods.search(q)["corrected_q"] == meant


@pytest.mark.parametrize(
    "q", ["couch", "cat", "kettles", "zorblax", "zorblex", "aerofoils", "AB-1002", "kettel2", "a HTMX manual"]
)
def test_real_words_held_words_and_codes_are_left_alone(goods, q):
    assert goods.search(q)["corrected_q"] is None


def test_a_word_is_left_alone_as_soon_as_it_is_indexed_even_in_a_hidden_field(index):
    index.configure(displayed_fields=["title"])
    index.add(shop()[:3])
    assert index.search("kettel")["corrected_q"] == "kettle"
    index.add([{"id": "new", "title": "mug", "maker": "Kettel"}])
    answer = index.search("kettel")
    assert (answer["corrected_q"], ids(answer)[0]) == (None, "new")


def test_while_writes_wait_typos_are_mended_but_never_to_a_deleted_word(stack, index):
    index.add([{"id": title, "title": title} for title in ("kettle", "sofa")])
    assert index.search("kettel")["corrected_q"] == "kettle"
    index.delete(ids=["kettle"])
    completion = CompletionServiceStub(stack.channel(Service.COMPLETION))
    with stack.frozen("encoder"):
        ok(index.client.post(f"{index.path}/documents", json=[{"id": "waiting", "title": "lamp"}]))
        mended = completion.Correct(
            CorrectRequest(scope=Scope(index=index.name), q="kettel osfa"), timeout=10
        )
    assert mended.corrected == "kettel sofa"


def test_a_search_goes_on_without_the_service(stack, goods):
    with stack.frozen("completion"):
        assert goods.search("red kettle")["total"] >= 3
        answer = ok(goods.post("search", q="red kettel"))
    assert (answer["degraded"], answer["corrected_q"]) == (["completion"], None)
