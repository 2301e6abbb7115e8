import re
from concurrent.futures import ThreadPoolExecutor

from forage.services import Service
from tests.api import Index, bearer, ids, ok
from tests.feedback.behaving import event, page, send
from tests.monitoring.scraping import growth, samples, total
from tests.stack import eventually


def test_searches_are_counted_by_kind_and_by_whether_they_found_anything(watched, goods):
    grown = growth(watched, "gateway")
    first = goods.search("sofa")
    page(goods, first, 10)
    goods.refine(first, "model 5")
    goods.search("sofa", filter="price < 0")
    goods.search()
    assert goods.post("search", q="sofa", filter="price <").status_code == 400

    kinds = {"first": 2, "refinement": 1, "page": 1, "browse": 1}
    assert {kind: grown("searches_total", kind=kind) for kind in kinds} == kinds
    assert grown("searches_total", found="nothing") == 1
    assert grown("calls_total", call="search", outcome="invalid_filter") == 1
    assert grown("stage_failures_total") == 0


def test_an_answer_without_a_service_counts_as_degraded_and_as_a_failed_stage(watched, goods):
    grown = growth(watched, "gateway")
    with watched.frozen("completion"):
        assert ok(goods.post("search", q="electric ketle"))["degraded"] == ["completion"]
    assert grown("degraded_answers_total") == grown("degraded_answers_total", lacking="completion") == 1
    assert grown("stage_failures_total") == grown("stage_failures_total", stage="spelling") == 1


def test_a_phrase_misses_the_cache_once(watched, goods):
    grown = growth(watched, "encoder")
    for _ in range(3):
        goods.search("a guitar for the campfire")
    assert [grown(f"cache_{what}_total", cache="query_texts") for what in ("lookups", "misses")] == [3, 1]


def test_a_click_counts_once_at_its_position_however_often_it_is_sent(watched, goods):
    grown = growth(watched, "feedback")
    answer = goods.search("sofa")
    click = event(answer, ids(page(goods, answer, 10))[1])
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: send(goods, click), range(4)))
    assert (grown("click_position_count"), grown("click_position_sum")) == (1, 12)
    assert grown("events_total", action="click") == 1


def test_a_need_succeeds_once_by_a_click_and_once_by_keeping_a_hit(watched, goods):
    grown = growth(watched, "feedback")
    second = goods.refine(goods.search("kettle"), "electric")
    send(goods, event(second, ids(second)[0]), event(second, ids(second)[1]))
    third = goods.refine(second, "blue")
    send(goods, event(third, "k1"), event(third, "k1", "save"), event(third, "k1", "rate", 1))
    assert [grown("turns_to_success_count", success=s) for s in ("click", "keep")] == [1, 1]
    assert [grown("turns_to_success_sum", success=s) for s in ("click", "keep")] == [2, 3]


def test_a_completion_is_taken_when_the_same_visitor_searches_for_it(watched, goods):
    goods.finished(goods.client.post(f"{goods.path}/queries", json=[{"q": "tent pegs"}, {"q": "tent poles"}]))

    def offered(prefix):
        return [c["text"] for c in ok(goods.post("complete", prefix=prefix, user_id="ann"))["completions"]]

    grown = growth(watched, "gateway")
    assert "tent pegs" in offered("tent pegs")
    goods.search("tent pegs", user_id="ann")
    assert grown("completion_taken_position_count") == 0, "It was typed out"

    position = offered("tent p").index("tent poles") + 1
    goods.search("tent poles", user_id="bob")
    goods.search("tent p", user_id="ann")
    goods.search("Tent Poles", user_id="ann")
    goods.search("tent poles", user_id="ann")
    assert [grown(f"completion_taken_position_{part}") for part in ("count", "sum")] == [1, position]
    assert grown("phrases_total") == 5


def test_raters_with_a_habit_of_their_own_are_counted_as_entangled(watched):
    with Index(watched.client) as index:
        index.add([{"id": n, "title": "sofa"} for n in range(20)])
        for user, depth in (("scroller", 0.95), ("sitter", 0.05), ("middling", 0.4)):
            answer = index.search("sofa", user_id=user, limit=20)
            for n, id in enumerate(ids(answer)):
                doings = {"dwell": (10, 60)[n % 2] + n / 10, "scroll": depth, "rate": n % 2}
                send(index, *(event(answer, id, action, value) for action, value in doings.items()))

        def raters():
            return [total(samples(watched, "feedback"), "raters", entangled=e) for e in ("true", "false")]

        eventually(lambda: raters() == [2, 1])
    eventually(lambda: raters() == [0, 0])


def test_waiting_writes_show_until_they_are_applied(watched, goods):
    def waiting():
        return total(samples(watched, "gateway"), "queue_bytes")

    grown = growth(watched, "retrieval")
    with watched.frozen("retrieval"):
        accepted = goods.client.patch(f"{goods.path}/documents", json=[{"id": "k0", "stock": 3}])
        eventually(lambda: waiting() == len('[{"id":"k0","stock":3}]'))
    goods.finished(accepted)
    eventually(lambda: waiting() == 0 and grown("written_documents_total", outcome="ok") == 1)


def test_junk_and_many_indexes_add_no_series(watched):
    def traffic(n):
        client = watched.client
        client.get(f"/junk-{n}")
        client.get(f"/junk-{n}", headers=bearer(f"key-{n}"))
        client.get(f"/tasks/junk-{n}")
        client.request(("PUT", "PATCH", "COPY")[n % 3], f"/indexes/junk-{n}/search")
        with Index(client, f"index-{n}") as index:
            answer = index.add([{"id": n, f"field{n}": "kettle"}]).search("kettle", user_id=f"user-{n}")
            index.post("search", **{f"junk{n}": n})
            index.get(f"junk-{n}")
            send(index, event(answer, str(n)))

    def labels():
        return {label for sample in samples(watched, "gateway") for label in sample.labels.items()}

    traffic(0)
    before = labels()
    for n in range(1, 5):
        traffic(n)
    assert labels() == before
    assert not re.search("junk|index-|user-|kettle", "".join(map(watched.metrics, Service)))
