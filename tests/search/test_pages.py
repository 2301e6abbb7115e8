from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api import ids, refusal


@pytest.fixture
def sofas(index):
    # Many share a title, so their scores tie.
    return index.add([{"id": f"s{n:02}", "title": f"sofa model {n % 7}", "seats": n % 3} for n in range(40)])


def page(index, first, offset, limit=5):
    return index.search(query_id=first["query_id"], offset=offset, limit=limit)


@pytest.mark.parametrize(
    "body", [{"q": "sofa"}, {"q": "sofa", "sort": ["seats:desc"]}, {}, {"sort": ["title:asc"]}]
)
def test_six_pages_of_five_equal_one_of_thirty(sofas, body):
    first, whole = sofas.search(limit=5, **body), ids(sofas.search(limit=30, **body))
    pages = [page(sofas, first, offset) for offset in range(5, 30, 5)]
    assert [id for answer in [first, *pages] for id in ids(answer)] == whole
    assert {(answer["query_id"], answer["total"]) for answer in pages} == {(first["query_id"], 40)}
    assert [
        id for offset in range(0, 30, 5) for id in ids(sofas.search(limit=5, offset=offset, **body))
    ] == whole


def test_ties_are_broken_by_id(sofas):
    assert ids(sofas.search("sofa model 3", limit=4)) == ["s03", "s10", "s17", "s24"]


def test_shown_and_skipped_positions_stay_when_better_documents_arrive(sofas):
    before = ids(sofas.search("sofa", limit=15))
    first = sofas.search("sofa", limit=5)
    page(sofas, first, 10)
    sofas.add([{"id": "new", "title": "sofa"}])
    assert ids(page(sofas, first, 0, 16)) == [*before, "new"]


def test_deleted_documents_leave_pages_counts_and_facets(sofas):
    first = sofas.search("sofa", limit=25)
    sofas.delete(ids=ids(first)[:20])
    assert ids(page(sofas, first, 0, 25)) == ids(first)[20:]
    again = sofas.search("sofa", facets=["seats"], limit=40)
    assert again["total"] == sum(again["facets"]["seats"].values()) == 20
    assert set(ids(again)).isdisjoint(ids(first)[:20])


def test_pages_asked_for_at_once_never_repeat(sofas):
    first = sofas.search("sofa", limit=5)
    with ThreadPoolExecutor(7) as pool:
        pages = list(pool.map(lambda offset: ids(page(sofas, first, offset)), range(5, 40, 5)))
    assert len({*ids(first), *(id for found in pages for id in found)}) == 40


def test_a_query_id_is_its_keys_and_ends_with_its_session(sofas):
    first = sofas.search("sofa")
    assert refusal(sofas.post("search", sofas.key(), query_id=first["query_id"])) == (404, "query_not_found")
    sofas.client.delete(f"/sessions/{first['session_id']}")
    assert refusal(sofas.post("search", query_id=first["query_id"])) == (404, "query_not_found")
