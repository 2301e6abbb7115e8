import numpy as np
import pytest

from forage.profiles import HALF_LIFE_SECONDS, Profile, Profiles
from forage.visits import Visit
from forage_retrieval.ranking.steering import held_back
from tests.api import Index, ids, ok, refusal
from tests.feedback.behaving import DOGS, FISH, event, exported, pets, post, send, strengths


def like(index, user_id, q, *wanted):
    answer = index.search(q, limit=100, cutoff=False, user_id=user_id)
    send(index, *(event(answer, id, "bookmark") for id in wanted))
    return answer


def visit(id, time=0, strength=1, **more):
    return Visit(session_id="s", need=1, object_id=id, time=time, strength=strength, **more)


def test_likes_carry_to_the_next_visit_of_that_user_on_that_index(stack, guides):
    plain = ids(guides.search("guide", limit=16))
    kind = FISH if plain[0] in DOGS else DOGS
    like(guides, "ann", "guide", *kind[:3])
    nudged = ids(guides.search("guide", guides.key(user_id="ann"), limit=16))
    assert nudged[0] in kind and sorted(nudged) == sorted(plain)
    assert ids(guides.search("guide", user_id="bob", limit=16)) == plain
    with Index(stack.client) as other:
        assert ids(other.add(pets()).search("guide", user_id="ann", limit=16)) == plain


def test_a_profile_never_beats_an_exact_match(index):
    titles = {"exact": "Desk lamp", "longer": "Desk lamp set", "near": "Desk light", "far": "Garden hose"}
    index.add([{"id": id, "title": title} for id, title in titles.items()])
    like(index, "ann", "lamp", "longer", "near", "far")
    assert ids(index.search("desk lamp", user_id="ann", cutoff=False)) == list(titles)


def test_a_nudge_stops_short_of_a_more_exact_match_only():
    scores = np.array([1, 0.99, 0.98, 0.5], np.float32)
    nudges = held_back(np.array([0, 0, 0.1, 0.1], np.float32), scores, np.array([2, 1, 1, 0]))
    assert list(np.argsort(-(scores + nudges))) == [0, 2, 1, 3]
    assert nudges[3] == pytest.approx(0.1)


def test_likes_fade_and_a_dislike_ends_them():
    profile = Profile(visits=(visit("old"), visit("new", HALF_LIFE_SECONDS)))
    assert profile.likes(now=HALF_LIFE_SECONDS) == {"new": 1, "old": 0.5}
    later = visit("new", HALF_LIFE_SECONDS + 1, 0, hidden=True).model_copy(update={"need": 2})
    assert list(profile.with_visits([later]).likes(now=0)) == ["old"]


def test_the_users_seen_longest_ago_make_room(spare_redis):
    profiles = Profiles(spare_redis, kept_users=2)
    for user in ("a", "b", "a", "c"):
        profiles.add("crowded", user, [visit(str(n), n) for n in range(150)])
    assert [len(profiles.get("crowded", user).visits) for user in "abc"] == [100, 0, 100]


def test_thirty_seconds_of_a_slow_reader_count_for_less_than_a_skimmers(guides):
    def strength_of_thirty_seconds(user_id, usual_seconds):
        earlier = guides.search("guide", limit=16, user_id=user_id)
        send(guides, *(event(earlier, id, "dwell", usual_seconds) for id in ids(earlier)))
        answer = guides.search("koi", user_id=user_id)
        send(guides, event(answer, "koi", "dwell", 30))
        return strengths(guides, answer)["koi"]

    assert strength_of_thirty_seconds("skimmer", 5) > strength_of_thirty_seconds("slow reader", 180) + 0.2


def test_one_visitors_ratings_move_other_peoples_strengths_only_so_far(index):
    def strength_of_a_long_read():
        answer = index.search("koi")
        send(index, event(answer, "koi", "dwell", 120))
        return strengths(index, answer)["koi"]

    def flood():
        answer = index.search("guide", limit=16, user_id="bot")
        send(
            index,
            *(event(answer, id, *doing) for id in ids(answer) for doing in (("dwell", 120), ("rate", 0))),
        )

    index.add(pets())
    before = strength_of_a_long_read()
    flood(), flood()
    after = strength_of_a_long_read()
    for _ in range(5):
        flood()
    assert strength_of_a_long_read() == pytest.approx(after)
    assert before - 0.2 < after < before


def test_a_user_is_shown_with_their_entanglement(index):
    answer = index.add(pets()).search("Guide", limit=16, user_id="a/b")
    for kind, seconds, rating in ((DOGS, 90, 1), (FISH, 4, 0)):
        send(
            index,
            *(event(answer, id, *doing) for id in kind for doing in (("dwell", seconds), ("rate", rating))),
        )
    user = ok(index.client.get(f"{index.path}/users/a%2Fb"))
    assert (user["user_id"], user["visits"]) == ("a/b", 16)
    assert {like["id"] for like in user["likes"]} == set(DOGS)
    found = user["entanglement"]
    useless, useful = (dict(zip(found["behaviours"], row, strict=True)) for row in found["user"]["matrix"])
    assert useless["display_time"] < 0 < useful["display_time"]
    assert (found["everyone"]["entangled"], [task["task"] for task in found["tasks"]]) == (False, ["guide"])


def test_erasing_a_user_leaves_nothing_of_them_and_all_of_others(index, redis):
    plain = ids(index.add(pets()).search("guide"))
    named = like(index, "ann-4711", "guide", "koi", "guppy")
    signed_in_later = index.search("guide")
    send(index, event(signed_in_later, plain[0], "rate", 1, user_id="ann-4711"))
    bobs = like(index, "bob", "guide", "poodle")

    path = f"{index.path}/users/ann-4711"
    assert ok(index.client.delete(path)) == {"sessions": 2, "events": 3, "profile": True}
    assert refusal(index.client.get(path)) == (404, "user_not_found")
    for answer in (named, signed_in_later):
        assert refusal(index.client.get(f"/sessions/{answer['session_id']}")) == (404, "session_not_found")
    assert post(index, [event(named, "koi")])["accepted"] == 0
    assert [line["user_id"] for line in exported(index)] == ["bob"]
    assert redis.keys("*ann-4711*") == []
    assert ok(index.client.get(f"{index.path}/users/bob"))["entanglement"]["everyone"] is None
    assert ids(index.search("guide", user_id="ann-4711")) == plain
    assert list(strengths(index, bobs)) == ["poodle"]


def test_a_session_is_not_shared_between_users(guides):
    answer = guides.search("guide", user_id="cy")
    refused = guides.post("search", session_id=answer["session_id"], user_id="di")
    assert refusal(refused) == (404, "session_not_found")


def test_an_erasure_that_could_not_reach_the_query_counts_is_an_error(stack, guides):
    like(guides, "eve", "guide", "koi")
    path = f"{guides.path}/users/eve"
    with stack.frozen("completion"):
        assert refusal(guides.client.delete(path)) == (503, "unavailable")
    assert ok(guides.client.delete(path)) == {"sessions": 0, "events": 0, "profile": False}
