import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from forage.event_log import EventLog, LoggedEvent
from forage.visits import Visit
from forage_feedback.recording import KEPT_OF_A_SESSION
from tests.api import bearer, ids, ok, refusal
from tests.feedback.behaving import event, exported, page, pets, post, send, strengths
from tests.stack import eventually


def test_a_click_sent_twice_counts_once(guides):
    once, twice = guides.search("guide"), guides.search("guide")
    send(guides, event(once, ids(once)[0]))
    click = event(twice, ids(twice)[0])
    assert send(guides, click, click) == {"accepted": 1, "repeated": 1, "failed": []}
    assert send(guides, click) == {"accepted": 0, "repeated": 1, "failed": []}
    assert strengths(guides, twice) == strengths(guides, once)
    assert [line["event_id"] for line in exported(guides)].count(click["event_id"]) == 1


def test_the_order_of_events_changes_nothing(guides):
    outcomes = []
    for seed in range(3):
        answer = guides.search("guide", limit=6, user_id=f"shuffler-{seed}")
        a, b, c, *_ = ids(answer)
        doings = [
            (a, "dwell", 40),
            (a, "click"),
            (a, "scroll", 0.9),
            (b, "click"),
            (b, "dwell", 3),
            (c, "save"),
        ]
        for doing in random.Random(seed).sample(doings, len(doings)):
            send(guides, event(answer, *doing))
        outcomes.append((strengths(guides, answer), ids(page(guides, answer, 6))))
    for found, hits in outcomes[1:]:
        assert (found, hits) == (pytest.approx(outcomes[0][0]), outcomes[0][1])


def test_events_that_race_are_all_kept(guides):
    answer = guides.search("guide")
    events = [event(answer, id) for id in ids(answer)]
    with ThreadPoolExecutor(8) as pool:
        recorded = list(pool.map(lambda one: send(guides, one), events * 2))
    assert sum(one["accepted"] for one in recorded) == 10
    assert strengths(guides, answer).keys() == set(ids(answer))


def test_each_bad_event_is_reported_and_the_rest_are_kept(guides):
    answer = guides.search("guide", limit=3)
    shown, unseen = ids(answer)[0], ids(guides.search("guide"))[-1]
    bad = [
        ("click", "invalid_event", "JSON object"),
        (event(answer, shown, "lick"), "invalid_event", "`action_name` is 'lick'"),
        (event(answer, shown, "dwell"), "invalid_event", "`value` is missing"),
        (event(answer, shown, "rate", 5), "invalid_event", "0 to 1"),
        (event(answer, shown, colour="red"), "invalid_event", "`colour`"),
        (event(answer, unseen), "invalid_event", "did not show"),
        (event(answer, shown, query_id=f"{answer['session_id']}.99"), "query_not_found", "expired"),
        (event(answer, shown, query_id="gone.1", session_id="gone"), "query_not_found", "expired"),
        (event(answer, shown, query_id=None, session_id="gone"), "session_not_found", "expired"),
        (event(answer, "nothing", query_id=None), "document_not_found", "`nothing`"),
    ]
    recorded = post(guides, [*(sent for sent, _, _ in bad), event(answer, shown)])
    assert recorded["accepted"] == 1
    for position, (failure, (_, code, words)) in enumerate(zip(recorded["failed"], bad, strict=True)):
        assert (failure["position"], failure["code"]) == (position, code)
        assert words in failure["message"]
    assert list(strengths(guides, answer)) == [shown]


def test_a_skipped_position_was_not_shown(guides):
    answer = guides.search("guide", offset=5, limit=5)
    skipped = ids(guides.search("guide"))[0]
    assert post(guides, [event(answer, skipped)])["failed"][0]["code"] == "invalid_event"


@pytest.mark.parametrize("body", [{"object_id": "koi"}, [{}] * 1001])
def test_a_body_that_is_no_batch_is_refused(guides, body):
    assert refusal(guides.client.post(f"{guides.path}/events", json=body)) == (400, "invalid_request")


def test_a_key_reaches_only_its_own_sessions_user_and_documents(guides):
    key = guides.key(filter="kind = dog")
    theirs, own = guides.search("guide"), guides.search("guide", key)
    events = [
        event(theirs, ids(theirs)[0]),
        event(own, ids(own)[0], user_id="somebody"),
        event(own, "koi", query_id=None),
        event(own, ids(own)[0]),
    ]
    recorded = post(guides, events, key)
    assert [f["code"] for f in recorded["failed"]] == ["query_not_found", "forbidden", "document_not_found"]
    assert recorded["accepted"] == 1
    for path in ("events", "users/somebody"):
        assert refusal(guides.client.get(f"{guides.path}/{path}", headers=bearer(key))) == (403, "forbidden")


def test_the_log_tells_what_was_asked_chosen_and_passed_over(index, redis):
    answer = index.add(pets()).refine(index.search("guide"), "for pets", limit=4, cutoff=False)
    first, second, *others = ids(answer)
    send(index, event(answer, second), event(answer, first, "dwell", 60))
    send(index, event(answer, ids(index.search("guide", limit=16))[-1], "bookmark", query_id=None))

    click, dwell, bookmark = exported(index)
    assert (click["object_id"], click["position"], click["turns"]) == (second, 2, ["guide", "for pets"])
    assert (dwell["value"], bookmark["query_id"]) == (60, None)
    [visits] = EventLog(redis).visits(ok(index.client.get(index.path))["uid"]).values()
    assert {visit.object_id: list(visit.passed_over) for visit in visits} == {first: others, second: others}


def test_a_visitor_who_floods_the_log_pushes_out_only_their_own_events(spare_redis):
    def logged(visitor, number):
        visit = Visit(session_id="s", need=1, object_id=str(number), time=number, strength=1)
        return LoggedEvent(
            event_id=str(number), action_name="click", query_id="s.1", visitor=visitor, visit=visit
        )

    def held():
        return [(one.visitor, int(one.event_id)) for one in log.events("flooded")]

    log = EventLog(spare_redis, kept=5, kept_of_a_visitor=3)
    log.append("flooded", [logged("ann", 0), *(logged("bot", n) for n in range(1, 50))])
    assert held() == [("ann", 0), ("bot", 47), ("bot", 48), ("bot", 49)]
    assert [len(visits) for visits in log.visits("flooded", most_of_a_visitor=2).values()] == [1, 2]
    log.append("flooded", [logged("cy", 50), logged("cy", 51)])
    assert (log.erase("flooded", "ann"), log.erase("flooded", "bot")) == (0, 3)
    assert held() == [("cy", 50), ("cy", 51)]


def test_feedback_goes_with_its_index(index, redis):
    answer = index.add(pets()).search("guide", user_id="ann")
    send(index, event(answer, ids(answer)[0], "rate", 1))
    pattern = f"forage:feedback:{ok(index.client.get(index.path))['uid']}:*"
    assert redis.keys(pattern)
    ok(index.client.delete(index.path))
    eventually(lambda: not redis.keys(pattern))


def test_a_session_keeps_its_latest_events_and_every_hide(index):
    answer = index.add(pets()).search("guide")
    hidden, early, busy, *_ = ids(answer)
    send(index, event(answer, hidden, "hide"), event(answer, early))
    for _ in range(KEPT_OF_A_SESSION // 1000):
        send(index, *(event(answer, busy, "scroll", 0.5) for _ in range(1000)))
    assert strengths(index, answer).keys() == {hidden, busy}
    assert len(exported(index)) == KEPT_OF_A_SESSION + 2
