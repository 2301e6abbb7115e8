import pytest

from tests.api import encoded, ids
from tests.feedback.behaving import DOGS, FISH, event, page, send
from tests.samples import shape


def first_of(answer, kind):
    return next(id for id in ids(answer) if id in kind)


def opening(guides, **body):
    """A page that shows both kinds, and leaves some of each."""
    answer = guides.search("guide to dogs and fish", limit=7, cutoff=False, **body)
    while not (set(ids(answer)) & set(DOGS) and set(ids(answer)) & set(FISH)):
        answer = page(guides, answer, 0, len(answer["hits"]) + 1)
    return answer


@pytest.mark.parametrize("kind", [DOGS, FISH])
def test_a_click_brings_its_like_to_the_next_page(guides, kind):
    answer = opening(guides)
    send(guides, event(answer, first_of(answer, kind)))
    left = set(kind) - set(ids(answer))
    assert left and set(ids(page(guides, answer, len(answer["hits"]), len(left)))) == left


@pytest.mark.parametrize("colour", ["red", "blue"])
def test_a_click_on_a_picture_brings_its_like(index, colour):
    kinds = ("circle", "square", "triangle", "hexagon")
    index.add([{"id": f"{c} {k}", "image": encoded(shape(k, c))} for c in ("red", "blue") for k in kinds])
    answer = index.search("a circle", cutoff=False, limit=2)
    assert set(ids(answer)) == {"red circle", "blue circle"}
    send(index, event(answer, f"{colour} circle"))
    assert [id.split()[0] for id in ids(page(index, answer, 2, 2))] == [colour] * 2


def test_the_next_turn_uses_the_clicks_and_a_new_need_does_not(guides):
    answer = opening(guides)
    send(guides, event(answer, first_of(answer, FISH), "bookmark"))
    refined = guides.refine(answer, "pets", cutoff=False, limit=8, explain=True)
    assert set(ids(refined)) == set(FISH)
    for hit in refined["hits"]:
        assert sum(hit["explain"]["signals"].values()) == pytest.approx(hit["score"], abs=1e-4)
        assert hit["explain"]["signals"]["feedback"] > 0
    assert guides.search("pets", session_id=answer["session_id"])["hits"] == guides.search("pets")["hits"]


def test_a_bad_rating_counts_against_its_like(guides):
    answer = guides.search("guide", limit=16)
    disliked, other = (DOGS, FISH) if ids(answer)[0] in DOGS else (FISH, DOGS)
    send(guides, *(event(answer, id, "rate", 0) for id in disliked[:3]))
    assert ids(guides.refine(answer, "guide"))[0] in other


def test_clicks_steer_browsing_with_no_query(guides):
    answer = guides.search(limit=2)
    send(guides, event(answer, "koi", "save", query_id=None))
    rest = ids(page(guides, answer, 2, 20))
    assert set(rest[:5]) <= set(FISH)
    assert sorted(ids(answer) + rest) == sorted(DOGS + FISH)


def test_pages_with_clicks_between_them_neither_repeat_nor_skip(goods):
    whole = goods.search("sofa", limit=100)
    pages = [goods.search("sofa", limit=4)]
    for offset in range(4, whole["total"] + 4, 4):
        send(goods, event(pages[0], ids(pages[-1])[-1]))
        pages.append(page(goods, pages[0], offset, 4))
    read = [id for one in pages for id in ids(one)]
    assert sorted(read) == sorted(ids(whole))
    assert {one["total"] for one in pages} == {whole["total"]}
    assert ids(page(goods, pages[0], 0, 100)) == read


def test_a_hidden_document_drops_out_of_its_page_and_its_session(goods):
    answer = goods.search("sofa", limit=5)
    before, hidden = ids(answer), ids(answer)[1]
    second = ids(page(goods, answer, 5, 5))
    send(goods, event(answer, hidden, "hide"))
    assert ids(page(goods, answer, 0, 5)) == [before[0], *before[2:]]
    assert ids(page(goods, answer, 5, 5)) == second
    assert hidden not in ids(goods.search("sofa model", session_id=answer["session_id"], limit=100))
    assert hidden in ids(goods.search("sofa", limit=5))


@pytest.mark.parametrize("rerank", [False, True])
def test_a_code_finds_itself_first_after_clicks_on_another(goods, rerank):
    answer = goods.search("AB-1001", cutoff=False, user_id=f"fan-{rerank}")
    send(goods, *(event(answer, "c2", action, 1) for action in ("click", "bookmark", "save", "rate")))
    assert ids(goods.refine(answer, "AB-1001", cutoff=False, rerank=rerank))[0] == "c1"
    for n in (1, 2, 3):
        assert ids(goods.search(f"AB-100{n}", user_id=f"fan-{rerank}", rerank=rerank))[0] == f"c{n}"


def test_a_clicked_document_may_be_deleted(index):
    answer = index.add([{"id": n, "title": f"kettle number {n}"} for n in range(4)]).search("kettle", limit=2)
    send(index, event(answer, ids(answer)[0]))
    index.delete(ids=ids(answer))
    assert len(ids(page(index, answer, 2))) == 2


def test_feedback_that_is_in_outlives_the_service(stack, guides):
    answer = opening(guides)
    send(guides, event(answer, first_of(answer, FISH)))
    with stack.frozen("feedback"):
        assert ids(page(guides, answer, len(answer["hits"])))[0] in FISH
