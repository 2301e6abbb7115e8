"""`rerank: true` on the real stack."""

import pytest

from tests.api import Index, ids, marked, ok
from tests.samples import photos

QUESTION = "how many people live in Berlin?"
SIGHTS = ["museums", "parks", "canals", "markets", "clubs", "lakes", "galleries", "bridges", "theatres"]
ASKERS = ["visitors", "students"]


@pytest.fixture(scope="module")
def berlin(stack):
    documents = [
        {"id": f"{asker}-{sight}", "text": f"How do people live in Berlin? {asker} enjoy its {sight}."}
        for asker in ASKERS
        for sight in SIGHTS
    ][:12]
    documents += [
        {"id": f"far{n}", "text": f"Berlin's {sight} open at ten."} for n, sight in enumerate(SIGHTS)
    ]
    for number, document in enumerate(documents):
        document["year"] = 2000 + number
    documents += [
        {"id": f"trip{n}", "text": f"A coach leaves Berlin on day {n} of the tour.", "year": 1900 + n}
        for n in range(20)
    ]
    documents.append({"id": "answer", "text": "Berlin has a population of 3.7 million.", "year": 1800})
    with Index(stack.client) as index:
        yield index.add(documents)


def test_the_answer_passes_texts_that_only_repeat_the_question(berlin):
    plain, reranked = (ids(berlin.search(QUESTION, limit=30, rerank=asked)) for asked in (False, True))
    assert reranked.index("answer") < plain.index("answer")
    assert sorted(reranked) == sorted(plain)


def test_pages_of_five_equal_one_long_page(berlin):
    whole = berlin.search(QUESTION, limit=40, rerank=True, cutoff=False)
    first = berlin.search(QUESTION, limit=5, rerank=True, cutoff=False)
    pages = [first] + [berlin.search(query_id=first["query_id"], offset=n, limit=5) for n in range(5, 40, 5)]
    hits = [(hit["id"], hit["score"]) for page in pages for hit in page["hits"]]
    assert hits == [(hit["id"], hit["score"]) for hit in whole["hits"]]
    assert len(dict(hits)) == 40
    assert [score for _, score in hits] == sorted(dict(hits).values(), reverse=True)


def test_positions_that_were_skipped_are_reranked_too(berlin):
    late = berlin.search(QUESTION, offset=35, limit=5, rerank=True, cutoff=False)
    early = berlin.search(query_id=late["query_id"], offset=0, limit=10)
    assert ids(early) == ids(berlin.search(QUESTION, rerank=True, cutoff=False))


def test_totals_facets_and_highlights_stay(berlin):
    plain, reranked = (berlin.search(QUESTION, facets=["year"], rerank=asked) for asked in (False, True))
    assert (reranked["total"], reranked["facets"]) == (plain["total"], plain["facets"])
    assert all("Berlin" in marked(hit) for hit in reranked["hits"])


def test_a_sort_wins(berlin):
    plain, reranked = (berlin.search(QUESTION, sort=["year:desc"], rerank=asked) for asked in (False, True))
    assert reranked["hits"] == plain["hits"]


def test_the_explanation_names_the_stage_and_sums_to_the_score(berlin):
    hits = berlin.search(QUESTION, rerank=True, explain=True, limit=40)["hits"]
    assert hits[0]["explain"]["signals"]["rerank"] > 0
    for hit in hits:
        assert sum(hit["explain"]["signals"].values()) == pytest.approx(hit["score"], abs=1e-4)


def test_letter_case_changes_nothing(berlin):
    assert ids(berlin.search(QUESTION.upper(), rerank=True)) == ids(berlin.search(QUESTION, rerank=True))


def test_a_code_finds_itself_first(index):
    index.add([{"id": str(n), "title": f"spare part AB-100{n}"} for n in (1, 2, 3)])
    index.add([{"id": "guide", "title": "Which spare part do I need? AB series, 1000 to 1003"}])
    for n in (1, 2, 3):
        assert ids(index.search(f"AB-100{n}", rerank=True))[0] == str(n)
        assert ids(index.search(f"spare part ab-100{n}", rerank=True))[0] == str(n)


def test_burmese_is_left_as_it_was(index):
    texts = ["မြန်မာနိုင်ငံသတင်း", "နိုင်ငံတကာ အားကစား သတင်း", "နိုင်ငံ", "ရန်ကုန်မြို့ နိုင်ငံခြား ခရီးသွား"]
    index.add([{"id": n, "text": text} for n, text in enumerate(texts)])
    plain = index.search("နိုင်ငံ သတင်း", cutoff=False)["hits"]
    assert len(plain) == 4
    assert index.search("နိုင်ငံ သတင်း", cutoff=False, rerank=True)["hits"] == plain


def test_what_was_ruled_out_stays_down(berlin):
    first = berlin.search(QUESTION, rerank=True)
    assert "answer" not in ids(berlin.refine(first, "no population", rerank=True))


def test_pictures_are_left_as_they_were(index):
    index.add([photo | {"name": f"IMG {n} from the cat show"} for n, photo in enumerate(photos())])
    for body in ({"q": "a rocket on its launch pad"}, {"like": "coffee", "q": "cat"}):
        plain, reranked = (ids(index.search(cutoff=False, rerank=asked, **body)) for asked in (False, True))
        assert reranked[0] == plain[0]
    assert reranked == plain


def test_a_click_reaches_later_pages_and_shown_positions_stay(berlin):
    first = berlin.search(QUESTION, limit=5, rerank=True, cutoff=False)
    click = {"event_id": "1", "action_name": "click", "object_id": ids(first)[4]}
    click |= {name: first[name] for name in ("session_id", "query_id")}
    ok(berlin.client.post(f"{berlin.path}/events", json=[click]))
    after = berlin.search(query_id=first["query_id"], limit=40)
    untouched = berlin.search(QUESTION, limit=40, rerank=True, cutoff=False)
    assert after["hits"][:5] == first["hits"]
    assert len(set(ids(after))) == 40
    assert ids(after) != ids(untouched)


def test_without_the_service_the_first_stage_answers(stack, berlin):
    with stack.frozen("rerank"):
        plain = berlin.search(QUESTION)
        late = ok(berlin.post("search", q=QUESTION, rerank=True))
    assert (late["degraded"], late["hits"]) == (["rerank"], plain["hits"])
