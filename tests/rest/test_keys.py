import re
import time

import httpx
import pytest

from tests.api import Index, bearer, encoded, ids, ok, refusal
from tests.samples import shape


@pytest.fixture(scope="module")
def tenants(stack):
    with Index(stack.client) as index:
        index.configure(displayed_fields=["title", "maker.name"])
        picture = encoded(shape("circle", "red"))
        maker = {"name": "Acme", "margin": 0.4}
        yield index.add(
            [
                {
                    "id": who,
                    "title": "kettle",
                    "owner": who,
                    "maker": maker,
                    "image": picture,
                    "note": "kettle " * 60,
                }
                for who in ("ann", "bob")
            ]
        )


def test_calls_need_a_key_and_probes_do_not(stack):
    with httpx.Client(base_url=stack.url, trust_env=False) as stranger:
        assert refusal(stranger.get("/indexes")) == (401, "missing_key")
        assert refusal(stranger.get("/indexes", headers=bearer("wrong"))) == (401, "invalid_key")
        for path in ("/", "/page/main.js", "/livez", "/readyz", "/docs", "/openapi.json"):
            assert stranger.get(path).status_code == 200


def test_each_key_reaches_only_its_own_calls(stack, tenants):
    paths = ok(stack.client.get("/openapi.json"))["paths"]

    def allowed(key, name):
        calls = set()
        for path, methods in paths.items():
            url = re.sub(r"\{\w+\}", "x", path.replace("{index}", name))
            for method in methods:
                answer = stack.client.request(method, url, json=[], headers=bearer(key))
                if answer.status_code != 403 and path not in ("/livez", "/readyz", "/sign-in"):
                    calls.add(methods[method]["summary"])
        return calls

    searching = {"Search", "Find Patches", "Complete", "Suggest", "Record Events", "Recommend"}
    searching |= {"Get Fields"}
    reading, sessions = {"Get Document", "Get Picture"}, {"Get Session", "Delete Session"}
    writing = {
        "Replace Documents",
        "Merge Documents",
        "Delete Documents",
        "Get Task",
        "Import Queries",
        "Clear Queries",
    }
    anyone = {"Get Caller"}
    assert allowed(tenants.key("search"), tenants.name) == searching | reading | sessions | anyone
    assert allowed(tenants.key("write"), tenants.name) == reading | writing | anyone
    assert allowed(tenants.key("search", "write"), "another") == sessions | anyone | {"Get Task"}


def test_a_filter_binds_all_that_a_key_sees(tenants):
    key = tenants.key(filter="owner = ann")
    answer = tenants.search("kettle", key, facets=["title"], filter="title = kettle OR title EXISTS")
    assert (ids(answer), answer["total"], answer["facets"]) == (["ann"], 1, {"title": {"kettle": 1}})
    for hidden in (
        tenants.get("bob", key),
        tenants.get("bob", key, "/image"),
        tenants.post("search", key, like="bob"),
        tenants.post("patches", key, like="bob", q="a circle"),
    ):
        assert refusal(hidden) == (404, "document_not_found")


def test_displayed_fields_bind_a_search_key(tenants):
    key, shown = tenants.key(), {"id": "ann", "title": "kettle", "maker": {"name": "Acme"}}
    hit = next(hit for hit in tenants.search("kettle", key, patches=True)["hits"] if hit["id"] == "ann")
    assert (hit["document"], hit["snippet"]) == (shown, "kettle")
    assert "note" not in [patch.get("field") for patch in hit["patches"]]
    assert ok(tenants.get("ann", key))["document"] == shown
    for body in ({"filter": "NOT maker.margin > 0.3"}, {"facets": ["owner"]}, {"sort": ["owner:asc"]}):
        assert refusal(tenants.post("search", key, **body)) == (403, "forbidden")
    assert ok(tenants.get("ann"))["document"]["owner"] == "ann"


def test_a_picture_link_opens_one_picture_while_its_key_lives(stack, tenants):
    issued = ok(stack.client.post("/keys", json={"actions": ["search"]}))
    link = tenants.search(key=issued["key"])["hits"][0]["image_url"]
    with httpx.Client(trust_env=False) as browser:
        assert browser.get(link).headers["content-type"].startswith("image/")
        for altered in (
            link.replace("/ann/", "/bob/"),
            link.replace("/image", ""),
            link.replace("expires=", "expires=1"),
        ):
            assert refusal(browser.get(altered)) == (401, "invalid_key")
        ok(stack.client.delete(f"/keys/{issued['id']}"))
        assert refusal(browser.get(link)) == (401, "invalid_key")
    assert refusal(tenants.post("search", issued["key"])) == (401, "invalid_key")


def test_keys_expire_and_are_never_shown_again(stack, tenants):
    brief, lasting = tenants.key(expires_in=0.05), tenants.key()
    time.sleep(0.1)
    assert refusal(tenants.post("search", brief)) == (401, "invalid_key")
    assert lasting not in stack.client.get("/keys").text


def test_only_the_admin_names_a_user(tenants):
    assert refusal(tenants.post("search", tenants.key(), user_id="bob")) == (403, "forbidden")


@pytest.mark.parametrize(
    "rights", [{"actions": ["write"], "filter": "a = 1"}, {"actions": ["search"], "filter": "a ="}]
)
def test_a_filter_that_could_not_bind_is_refused(stack, rights):
    assert stack.client.post("/keys", json=rights).status_code == 400


@pytest.mark.parametrize(
    ("origin", "allowed"), [("https://shop.example", True), ("https://else.example", False)]
)
def test_only_listed_origins_get_a_browsers_leave(stack, origin, allowed):
    asking = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,content-type",
    }
    answer = httpx.options(
        f"{stack.url}/indexes/any/events", headers={"Origin": origin, **asking}, trust_env=False
    )
    assert (answer.is_success, answer.headers.get("Access-Control-Allow-Origin") == origin) == (
        allowed,
        allowed,
    )
