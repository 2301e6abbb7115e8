"""Past each limit comes a clear refusal, under a cap on memory and time, and the server goes on."""

import asyncio
import re
import resource
from functools import cache
from pathlib import Path

import orjson
import pytest
from PIL import Image

from forage.errors import Code, ForageError
from forage.tasks import Failure, Tasks, new_task_id
from forage_gateway.access.intake import BodyError, Intake
from tests.api import Index, bearer, encoded, ids, ok, refusal
from tests.samples import shape

# Beyond what each process has already. Any of the bodies below would need more, if it were taken.
SPARE_BYTES = 800_000_000
SECONDS = 30


@pytest.fixture(scope="module")
def goods(stack):
    with Index(stack.client) as index:
        index.add([{"id": "1", "title": "kettle", "image": encoded(shape("circle", "red"))}]).search("kettle")
        usual = {}
        for pid in map(stack.pid, ("gateway", "retrieval", "encoder")):
            used = 1024 * int(re.search(r"VmData:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
            usual[pid] = resource.prlimit(pid, resource.RLIMIT_DATA)
            resource.prlimit(pid, resource.RLIMIT_DATA, (used + SPARE_BYTES, usual[pid][1]))
        yield index
        for pid, limits in usual.items():
            resource.prlimit(pid, resource.RLIMIT_DATA, limits)
        assert ids(index.search("kettle")) == ["1"]


@cache
def blank(width, height):
    return encoded(Image.new("1", (width, height)), compress_level=1)


def send(index, call, body, key=None, media_type="application/json"):
    content = body if isinstance(body, bytes) else orjson.dumps(body)
    headers = {"Content-Type": media_type} | bearer(key)
    return index.client.post(f"{index.path}/{call}", content=content, headers=headers, timeout=SECONDS)


REQUESTS = {
    "values": ("search", lambda: b"[%s[]]" % (b"[]," * 30_000_000), "payload_too_large", "200,000 values"),
    "pixels": ("search", lambda: {"image": blank(15_000, 15_000)}, "invalid_image", "210,000,000"),
    "side": ("patches", lambda: {"q": "a", "image": blank(100_001, 1)}, "invalid_image", "100,000 a side"),
    "phrase": ("search", lambda: {"q": "a" * 10_001}, "invalid_request", "10000"),
    "prefix": ("complete", lambda: {"prefix": "a" * 201}, "invalid_request", "200"),
    "facets": ("search", lambda: {"facets": ["a"] * 51}, "invalid_request", "50"),
    "position": ("search", lambda: {"offset": 10_000}, "invalid_request", "10,000"),
    "filter": ("search", lambda: {"filter": "a" * 20_000_000}, "invalid_filter", "100,000"),
    "depth": ("search", lambda: {"filter": "NOT (" * 9000 + "a = 1" + ")" * 9000}, "invalid_filter", "32"),
    "events": ("events", lambda: [{}] * 1001, "invalid_request", "1000"),
}


@pytest.mark.parametrize("limit", REQUESTS)
def test_a_browsers_request_past_a_limit_is_told_the_limit(goods, limit):
    call, body, code, words = REQUESTS[limit]
    answer = send(goods, call, body(), goods.key())
    assert (refusal(answer)[1], words in answer.json()["message"]) == (code, True), answer.text


@pytest.mark.parametrize(
    ("call", "media_type", "opening", "piece", "times", "words"),
    [
        ("documents", "application/json", b"[", b"{},", 30_000_000, "10,000,000 values"),
        ("documents", "text/csv", b"id", b";", 90_000_000, "10,000,000 values"),
        ("documents", "application/json", b"[", b"1,", 2_000_000, "2,000,000"),
        ("documents", "application/x-ndjson", b"", b"x\n", 2_000_000, "2,000,000"),
        ("queries", "text/csv", b"q\n", b"a\n", 2_000_000, "2,000,000"),
    ],
)
def test_a_batch_past_a_limit_is_refused_whole(goods, call, media_type, opening, piece, times, words):
    answer = send(goods, call, opening + piece * times + b"1]", media_type=media_type)
    assert refusal(answer) == (413, "payload_too_large")
    assert words in answer.json()["message"]


def test_a_document_past_a_limit_fails_alone(goods):
    deep = {"a": 1}
    for _ in range(33):
        deep = {"a": deep}
    documents = {
        "1,024": {"id": "a" * 1025},
        "32 levels": {"id": "deep", **deep},
        "5,000,000": {"id": "long", "text": "word " * 1_000_001},
        "1,000": {"id": "wide", **{f"f{n}": n for n in range(1001)}},
        "210,000,000": {"id": "large", "image": blank(15_000, 15_000)},
    }
    task = goods.finished(send(goods, "documents", [*documents.values(), {"id": "2"}]), SECONDS)
    messages = " ".join(failure["message"] for failure in task["failed"])
    assert [limit for limit in documents if limit not in messages] == []
    assert (task["failures"], ids(goods.search())) == (len(documents), ["1", "2"])


def test_a_task_counts_the_failures_that_it_does_not_list(goods):
    task = goods.finished(send(goods, "documents", [{"title": "no id"}] * 10_001), SECONDS)
    assert (task["failures"], len(task["failed"])) == (10_001, 10_000)


def test_a_key_past_its_rate_is_told_when_to_return_and_others_go_on(goods):
    key = goods.key(requests_per_minute=2)
    link = goods.search("kettle", key)["hits"][0]["image_url"]
    ok(goods.get("1", key))
    refused = goods.get("1", key)
    assert refusal(refused) == (429, "too_many_requests")
    assert 1 < int(refused.headers["Retry-After"]) <= 30
    assert goods.client.get(link, headers={"Authorization": ""}).is_success
    ok(goods.get("1", goods.key()))


def test_the_oldest_ended_tasks_make_room(spare_redis):
    tasks, task_ids = Tasks(spare_redis, kept_rows=10), [new_task_id() for _ in range(50)]
    for task_id in task_ids:
        pipe = spare_redis.pipeline()
        tasks.begin(pipe, task_id, "goods", 2)
        tasks.advance(pipe, task_id, 2, [Failure(id=None, code="c", message="m")] * 2)
        if task_id != task_ids[0]:
            tasks.finish(pipe, task_id, "succeeded")
        pipe.execute()
    assert [id for id in task_ids if tasks.status(id)] == [task_ids[0], *task_ids[-3:]]
    assert len(spare_redis.keys("forage:failures:*")) == 4
    with pytest.raises(ForageError, match="no task"):
        tasks.get(task_ids[1])


def arriving(size):
    async def receive():
        return {"type": "http.request", "body": b" " * size, "more_body": True}

    return receive


def code_of(receive):
    try:
        asyncio.run(receive())
    except BodyError as refused:
        return refused.error.code


def test_uploads_share_their_room_and_leave_some_for_searches():
    intake, scope = Intake(room=5_000_000), {"headers": []}
    with intake.bounded(scope, arriving(3_000_000)) as first:
        assert code_of(first) is None
        with (
            intake.bounded(scope, arriving(3_000_000)) as second,
            intake.bounded(scope, arriving(100)) as search,
        ):
            assert (code_of(second), code_of(search)) == (Code.UNAVAILABLE, None)
    with intake.bounded(scope, arriving(5_000_000)) as later:
        assert code_of(later) is None


def test_a_body_that_stalls_gives_up_its_place():
    with Intake(silent_seconds=0.01).bounded({"headers": []}, asyncio.Event().wait) as stalled:
        assert code_of(stalled) is Code.MALFORMED_PAYLOAD
