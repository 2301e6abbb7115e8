import json
import subprocess
import sys

import pytest

from forage.redis_client import connect
from tests.api import bearer, ok, refusal
from tests.stack import environment, eventually

SECRET = "xylophone"
# Each way in which an exception can reach the log.
FAILING = """
import logging, sys, threading, warnings
from forage.errors import Code, ForageError
from forage.logs import configure_logs, following
from forage.settings import Settings

configure_logs(Settings(), "gateway")
log, secret = logging.getLogger("forage_gateway"), sys.argv[1]

def fail():
    try:
        int(secret)
    except ValueError as error:
        raise KeyError(secret) from error

with following("request-1"):
    try:
        fail()
    except KeyError as error:
        log.exception("It failed")
        log.warning("It waits: %r", error)
        logging.getLogger("grpc").exception(f"A library failed: {error}")
log.warning("%s", ForageError(Code.INVALID_FILTER, secret))
log.warning("%s", FileNotFoundError(2, "No such file", secret))
warnings.warn(secret)
threading.Thread(target=fail).start()
"""


def lines(stack, **wanted):
    """`forage serve` itself greets in plain text."""
    parsed = [json.loads(line) for line in stack.log.split("\n")[:-1] if line.startswith("{")]
    return [line for line in parsed if wanted.items() <= line.items()]


def logged_failures(**env):
    command = [sys.executable, "-c", FAILING, SECRET]
    return subprocess.run(command, env=environment(env), capture_output=True, text=True, check=True).stderr


def test_one_id_follows_a_request_through_the_services(watched, goods):
    answer = goods.post("search", q="electric kettle", rerank=True, patches=True)
    found = lines(watched, request_id=answer.headers["X-Request-Id"])
    assert {line["service"] for line in found} == {"gateway", "encoder", "retrieval", "rerank", "patches"}
    assert (found[-1]["call"], found[-1]["outcome"], found[-1]["level"]) == ("search", "ok", "info")


def test_a_writes_later_work_goes_by_its_tasks_id(watched, goods):
    task = goods.write([{"id": "lamp", "title": "reading lamp"}])
    assert lines(watched, request_id=task["task_id"], service="encoder")


@pytest.mark.parametrize(
    ("sent", "is_kept"),
    [
        ("0b1c9f3e-7a52-4c1d-9b0e-3f6f1f6f2a10", True),
        ("7", False),
        ("a" * 65, False),
        ('red "kettle"', False),
    ],
)
def test_a_clients_own_id_is_kept_if_it_is_well_formed_even_on_a_refusal(watched, sent, is_kept):
    id = watched.client.get("/keys", headers={"X-Request-Id": sent, **bearer("wrong")}).headers[
        "X-Request-Id"
    ]
    assert (id == sent) is is_kept
    assert [line["outcome"] for line in lines(watched, request_id=id)] == ["invalid_key"]


def test_no_query_user_or_key_is_logged_at_any_level(watched, goods):
    key, client = goods.key(), watched.client
    answer = goods.search(f"{SECRET} kettle", key, filter=f"colour != {SECRET}")
    ok(goods.post("complete", key, prefix=SECRET))
    goods.post("search", key, filter=f"{SECRET} <")
    goods.post("search", SECRET)
    goods.post("search", image=f"data:{SECRET}")
    goods.write([{"id": SECRET, "image": SECRET}])
    client.get(f"{goods.path}/documents/{SECRET}/image?signature={SECRET}")
    client.get(f"/{SECRET}", headers={"X-Request-Id": f"{SECRET} kettle", "Upgrade": SECRET})

    # Redis's client quotes the command that failed.
    with connect(watched.runtime.redis_urls["session-redis"]) as redis:
        redis.config_set("min-replicas-to-write", 1)
        try:
            refused = goods.post("search", q=SECRET, user_id=SECRET)
        finally:
            redis.config_set("min-replicas-to-write", 0)
    assert refusal(refused) == (503, "unavailable")
    eventually(lambda: lines(watched, level="warning", request_id=refused.headers["X-Request-Id"]))
    assert [word for word in (SECRET, key, watched.key, answer["session_id"]) if word in watched.log] == []


def test_an_exception_is_logged_with_its_kind_and_place_but_not_its_message():
    log = logged_failures()
    first, *rest = map(json.loads, log.splitlines())
    assert SECRET not in log
    assert (first["request_id"], first["service"], first["level"]) == ("request-1", "gateway", "error")
    assert all(part in first["exception"] for part in ("KeyError", "in fail", "Caused by ValueError"))
    assert [line["message"].partition(" at ")[0] for line in rest] == [
        "It waits: 'KeyError'",
        "A library failed",
        "ForageError: invalid_filter",
        "FileNotFoundError: No such file",
        "UserWarning",
        "A thread failed",
    ]


def test_messages_and_plain_text_can_be_asked_for():
    first, second, *_ = logged_failures(FORAGE_LOG_SENSITIVE=1, FORAGE_LOG_FORMAT="text").splitlines()
    assert (first[9:], second) == ("ERROR gateway: It failed [request-1]", f"KeyError: '{SECRET}'")
