"""What the page needs of the server. None of these needs a browser."""

import sys

import httpx
import pytest
from redis import Redis

from forage.settings import Settings
from forage_cli.serving.stack import way_in
from forage_gateway.access.keys import Keys
from tests.api import Index, bearer, encoded, ok, refusal
from tests.samples import shape
from tests.stack import eventually


@pytest.mark.parametrize("path", ["/", "/page/index.html", "/page/main.js", "/page/logo.svg"])
def test_the_pages_files_may_load_nothing_from_elsewhere(stack, path):
    policy = httpx.get(stack.url + path, trust_env=False).headers["Content-Security-Policy"]
    sources = {name: set(rest) for name, *rest in map(str.split, policy.split(";"))}
    assert (sources["default-src"], sources["script-src"]) == ({"'none'"}, {"'self'"})
    assert set().union(*sources.values()) == {"'none'", "'self'", "data:", "'script'"}


def test_a_code_buys_one_admin_key_and_is_no_key_itself(stack):
    code = ok(stack.client.post("/sign-in/codes"))["code"]
    assert refusal(stack.client.get("/me", headers=bearer(code))) == (401, "invalid_key")
    issued = ok(stack.client.post("/sign-in", headers=bearer(code)))
    assert issued["key"] != stack.key
    me = ok(stack.client.get("/me", headers=bearer(issued["key"])))
    assert me["is_admin"] and me["expires_at"]
    for refused in (code, stack.key, issued["key"]):
        assert refusal(stack.client.post("/sign-in", headers=bearer(refused))) == (401, "invalid_key")
    assert stack.client.post("/keys", json={"actions": ["search"], "is_admin": True}).status_code == 400


def test_a_new_admin_key_signs_everyone_out(stack):
    redis = Redis.from_url(stack.runtime.redis_urls["redis"])
    _, secret = Keys(redis, "the old one").deputise(60)
    assert Keys(redis, "the old one").by_secret(secret).is_admin
    assert Keys(redis, "the new one").by_secret(secret) is None


def test_a_link_is_printed_to_a_terminal_and_never_to_a_log(stack, monkeypatch):
    eventually(lambda: "forage link" in stack.log)
    assert "#code=" not in stack.log
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    url, code = way_in(Settings(data=stack.data, admin_key=stack.key), stack.url).split("/#code=")
    assert url == stack.url
    ok(stack.client.post("/sign-in", headers=bearer(code)))


def test_a_key_learns_of_its_own_indexes_and_not_its_filter(stack, index):
    index.configure()
    with Index(stack.client) as other:
        other.configure()
        answer = stack.client.get("/me", headers=bearer(index.key(filter="owner = ann", user_id="ann")))
        assert {index.name, other.name} <= set(ok(stack.client.get("/me"))["indexes"])
    me = ok(answer)
    assert (me["is_admin"], me["actions"], me["indexes"]) == (False, ["search"], [index.name])
    assert "owner" not in answer.text


def test_fields_are_described_as_far_as_the_key_sees(stack, index):
    index.configure(displayed_fields=["tags", "price", "added", "story", "prize"])
    story = "It was a dark and stormy night. " * 4
    index.add(
        [
            {"id": 1, "owner": "ann", "tags": ["a", "007"], "price": "9.5", "added": "2026-01-31"},
            {"id": 2, "owner": "ann", "tags": ["a"], "price": -3, "story": story},
            {"id": 3, "owner": "bob", "tags": ["b"], "prize": 1, "image": encoded(shape("circle", "red"))},
        ]
    )
    seen = ok(stack.client.get(f"{index.path}/fields", headers=bearer(index.key(filter="owner = ann"))))
    assert (seen["sampled"], seen["pictures"]) == (2, 0)
    assert [tuple(field.values()) for field in seen["fields"]] == [
        ("added", "date", 1, 1),
        ("price", "number", 2, 2),
        ("story", "text", 1, 1),
        ("tags", "keyword", 2, 2),
    ]
    assert ok(stack.client.get(f"{index.path}/fields"))["pictures"] == 1


def test_the_latest_tasks_are_listed_first(stack, index):
    index.write([{"id": 1}, {"title": "no id"}])
    index.delete(ids=["1"])
    tasks = ok(stack.client.get("/tasks", params={"limit": 2}))
    assert [(task["kind"], task["index"], task["failures"]) for task in tasks] == [
        ("deletion", index.name, 0),
        ("documents", index.name, 1),
    ]


def test_users_are_listed_until_they_are_erased(stack, index):
    def users():
        return [user["user_id"] for user in ok(stack.client.get(f"{index.path}/users"))]

    index.add([{"id": 1, "title": "kettle"}])
    for user in ("ann", "bob"):
        click = {"query_id": index.search(user_id=user)["query_id"], "object_id": 1, "action_name": "click"}
        ok(stack.client.post(f"{index.path}/events", json=[click]))
    assert users() == ["bob", "ann"]
    ok(stack.client.delete(f"{index.path}/users/bob"))
    assert users() == ["ann"]
