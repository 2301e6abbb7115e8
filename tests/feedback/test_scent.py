import math

import pytest

from forage_feedback import scent
from tests.api import ids
from tests.feedback.behaving import DOGS, FISH, event, page, send, session


def test_a_cues_scent_is_its_association_with_the_likes():
    liked = [(1, {"red", "shoe"}), (1, {"red", "hat"})]
    others = [{"shoe"}] * 6 + [{"red", "shoe"}]
    assert scent.of_cues(liked, others) == pytest.approx({"red": math.log(4), "hat": 0.5 * math.log(4)})


def test_a_needs_scent_is_time_on_what_other_needs_did_not_find(guides):
    first = guides.search("koi")
    assert (session(guides, first)["scent"], session(guides, first)["advice"]) == (0, "stay")
    send(guides, event(first, "koi", "dwell", 30))
    assert session(guides, first)["scent"] == pytest.approx(30 * math.log(2))
    second = guides.search("guide", session_id=first["session_id"], limit=16)
    send(guides, event(second, "koi", "dwell", 40), event(second, "guppy", "dwell", 50))
    assert session(guides, second)["scent"] == pytest.approx(40 * math.log(3 / 2) + 50 * math.log(3))


def test_hits_that_share_the_likes_cues_have_the_stronger_scent(guides):
    answer = guides.search("guide", limit=16)
    send(guides, event(answer, "koi"), event(answer, "guppy"))
    scents = {hit["id"]: hit["scent"] for hit in session(guides, answer)["hits"]}
    assert min(scents[id] for id in FISH) > max(scents[id] for id in DOGS)


def test_advice_turns_to_leave_when_the_pages_run_dry_and_back_when_they_yield(goods):
    answer = goods.search("sofa", limit=4)
    send(goods, event(answer, ids(answer)[0]))
    page(goods, answer, 4, 4)
    assert session(goods, answer)["advice"] == "stay"
    third = page(goods, answer, 8, 4)
    view = session(goods, answer)
    assert view["advice"] == "leave"
    assert view["gain"]["here"] == pytest.approx(view["gain"]["session"] * 2 / 3, abs=1e-5)
    send(goods, event(answer, ids(third)[0], "bookmark"))
    assert session(goods, answer)["advice"] == "stay"


def test_a_need_that_yields_less_than_the_earlier_ones_is_to_be_left(goods):
    rich = goods.search("sofa")
    send(goods, *(event(rich, id, "dwell", 60) for id in ids(rich)[:3]))
    poor = goods.search("tent", session_id=rich["session_id"])
    assert session(goods, poor)["advice"] == "stay"
    send(goods, event(poor, ids(poor)[0], "dwell", 1))
    assert session(goods, poor)["advice"] == "leave"
