import numpy as np
import pytest

from forage_feedback import interests
from forage_feedback.colours import dominant_colours, name_of
from tests.api import encoded, ids, ok
from tests.feedback.behaving import DOGS, FISH, event, page, send
from tests.samples import shape


def liking(index, *liked, key=None, **body):
    answer = index.search(key=key, limit=0, **body)
    send(index, *(event(answer, id, "bookmark", query_id=None) for id in liked), key=key)
    return answer


def recommend(index, answer=None, key=None, **body):
    return ok(index.post("recommend", key, session_id=answer and answer["session_id"], **body))


def kinds(answer):
    return [hit["document"]["title"].split()[0] for hit in answer["hits"]]


def test_nothing_is_recommended_before_a_like(goods):
    answer = recommend(goods)
    assert (answer["hits"], answer["cues"]) == ([], [])
    assert goods.search("sofa", session_id=answer["session_id"])["hits"]


def test_likes_bring_more_of_their_kind_and_not_themselves(guides):
    answer = recommend(guides, liking(guides, *FISH[:3]), limit=5)
    assert (set(ids(answer)), answer["interests"]) == (set(FISH[3:]), 1)
    assert answer["cues"][0]["label"] == "kind: fish"
    assert all(hit["scent"] > 0 for hit in answer["hits"])


def test_two_interests_share_the_list_by_their_weight(guides):
    answer = recommend(guides, liking(guides, "koi", "guppy", "poodle"), limit=6)
    assert answer["interests"] == 2
    assert [sum(id in kind for id in ids(answer)) for kind in (FISH, DOGS)] == [4, 2]


def test_every_cue_narrows_the_list_and_leaves_some(goods):
    session = liking(goods, "g0", "g15", "g1")
    whole = recommend(goods, session, limit=100)
    scents = [cue["scent"] for cue in whole["cues"]]
    assert scents == pytest.approx(sorted(scents, reverse=True), abs=1e-5)
    for cue in whole["cues"]:
        assert 0 < recommend(goods, session, cue=cue["label"])["total"] < whole["total"]
    assert {hit["document"]["colour"] for hit in recommend(goods, session, cue="colour: red")["hits"]} == {
        "red"
    }
    assert set(kinds(recommend(goods, session, cue="sofa"))) == {"sofa"}


def test_recommendations_take_events_and_have_pages_that_end(guides):
    search = guides.search("guide", limit=16)
    send(guides, event(search, "koi"))
    answer = recommend(guides, search, limit=3)
    rest = ids(page(guides, answer, 3, 100))
    assert len({*ids(answer), *rest}) == answer["total"] == 15
    assert page(guides, answer, 50)["hits"] == []
    send(guides, event(answer, ids(answer)[0], "hide"))
    assert ids(answer)[0] not in ids(recommend(guides, search, limit=100))
    assert ok(guides.client.get(f"/sessions/{search['session_id']}"))["turns"][0]["q"] == "guide"


def test_a_users_likes_are_recommended_from_in_a_new_session(guides):
    answer = guides.search("guide", limit=16, user_id="ann")
    send(guides, event(answer, "poodle"), event(answer, "beagle"))
    assert set(ids(recommend(guides, key=guides.key(user_id="ann"), limit=6))) < set(DOGS)


def test_filters_and_displayed_fields_bind_hits_and_cues(index):
    index.configure(displayed_fields=["title", "colour"])
    colours = ["red", "blue"]
    index.add(
        [
            {
                "id": n,
                "title": f"kettle {'ABC'[n % 3]}{n}",
                "colour": colours[n % 2],
                "maker": f"secret{n % 3}",
            }
            for n in range(18)
        ]
    )
    key = index.key(filter="colour = red")
    answer = recommend(index, liking(index, "0", "6", key=key), key, limit=100)
    assert {hit["document"]["colour"] for hit in answer["hits"]} == {"red"}
    assert "secret" not in str(answer)
    narrowed = recommend(index, liking(index, "0"), filter="colour = blue")
    assert {hit["document"]["colour"] for hit in narrowed["hits"]} == {"blue"}


def test_the_model_joins_in_and_learns_what_was_passed_over(goods):
    answer = goods.search("model", limit=40, cutoff=False)
    red = [hit["id"] for hit in answer["hits"] if hit["document"]["colour"] == "red"]
    send(goods, *(event(answer, id) for id in red[:2]))
    assert not recommend(goods, answer)["modelled"]
    send(goods, *(event(answer, id) for id in red[2:]))
    found = recommend(goods, answer)
    assert found["modelled"]
    assert {hit["document"]["colour"] for hit in found["hits"]} == {"red"}


def test_a_pictures_colour_and_shape_are_cues(index):
    pictures = {f"{c} {k}": shape(k, c) for c in ("red", "blue") for k in ("circle", "square", "hexagon")}
    pictures = {id: p.resize((448, 224)) if "hexagon" not in id else p for id, p in pictures.items()}
    session = liking(index.add([{"id": id, "image": encoded(p)} for id, p in pictures.items()]), "red circle")
    assert [cue["label"] for cue in recommend(index, session)["cues"]] == ["in red", "wide picture"]
    assert set(ids(recommend(index, session, cue="in red"))) == {"red square", "red hexagon"}


def test_near_duplicates_are_spread_out():
    candidates = np.vstack([np.eye(13)[[0, 0, 0]], np.eye(13)[1:12]]).astype(np.float32)
    scores = -np.arange(14, dtype=np.float32)[None]
    order = interests.interleaved(scores, np.ones(1), candidates, np.eye(13, dtype=np.float32)[[12]], 14)
    assert order[:11] == [0, *range(3, 12), 1]


@pytest.mark.parametrize(
    ("levels", "name"),
    [
        ((0.05, 0.05, 0.08), "black"),
        ((0.5, 0.5, 0.52), "grey"),
        ((0.0, 0.0, 0.4), "blue"),
        ((0.45, 0.27, 0.1), "brown"),
        ((0.93, 0.86, 0.72), "beige"),
        ((1.0, 0.7, 0.75), "pink"),
        ((1.0, 0.55, 0.0), "orange"),
    ],
)
def test_colours_have_plain_names(levels, name):
    assert name_of(*levels) == name


def test_dominant_colours_leave_out_small_patches():
    picture = shape("circle", "green", ground="yellow")
    picture.paste("red", (0, 0, 40, 40))
    assert dominant_colours(picture) == ["green", "yellow"]
    assert dominant_colours(shape("circle", "white")) == ["white"]
