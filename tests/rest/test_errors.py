import pytest

from tests.api import Index, refusal

JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def goods(stack):
    with Index(stack.client) as index:
        yield index.add([{"id": "1", "title": "kettle"}])


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        ({"query": "kettle"}, "invalid_request", ["`query`", "not a field"]),
        ({"limit": 5000}, "invalid_request", ["`limit`", "5000", "1000"]),
        ({"sort": ["price"]}, "invalid_request", ["`sort.0`", "'price'", "price:asc"]),
        ({"like": "1", "box": [0, 0, 2, 1]}, "invalid_request", ["`box`", "fractions"]),
        ({"like": "1", "box": [0, 0, 1, 1]}, "invalid_request", ["`box`", "has none"]),
        ({"query_id": "x", "q": "tea"}, "invalid_request", ["`q`", "inherited"]),
        ({"filter": "price <"}, "invalid_filter", ["ends too early"]),
        ({"filter": "price < cheap"}, "invalid_filter", ["`price`", "`cheap`", "number"]),
        ({"image": "AAAA"}, "invalid_image", ["`image`"]),
    ],
)
def test_a_bad_search_is_told_what_is_wrong(goods, body, code, words):
    answer = goods.post("search", **body)
    assert refusal(answer) == (400, code)
    assert all(word in answer.json()["message"] for word in words), answer.text


@pytest.mark.parametrize("body", [b'{"q": ', b'{"q": "\\ud800"}', b'{"limit": NaN}', b"\xff\xfe"])
def test_a_body_that_is_not_json_is_malformed(goods, body):
    answer = goods.client.post(f"{goods.path}/search", content=body, headers=JSON)
    assert refusal(answer) == (400, "malformed_payload")


@pytest.mark.parametrize("call", ["search", "documents"])
def test_a_form_is_told_which_type_to_send(goods, call):
    answer = goods.client.post(f"{goods.path}/{call}", data={"q": "kettle"})
    assert refusal(answer) == (415, "unsupported_media_type")


def test_unknown_things_have_codes_of_their_own(goods):
    client = goods.client
    assert refusal(client.get("/nothing")) == (404, "route_not_found")
    assert refusal(client.get(f"{goods.path}/search")) == (405, "method_not_allowed")
    assert refusal(client.post("/indexes/nothing/search")) == (404, "index_not_found")
    assert refusal(client.get("/tasks/nothing")) == (404, "task_not_found")
    assert refusal(client.delete("/keys/admin")) == (404, "key_not_found")
    assert refusal(goods.post("search", query_id="nothing")) == (404, "query_not_found")
    assert refusal(client.put("/indexes/a b")) == (400, "invalid_request")


def test_a_body_over_100_megabytes_is_refused(goods):
    chunks = (b" " * 1_000_000 for _ in range(101))
    answer = goods.client.post(f"{goods.path}/documents", content=chunks, headers=JSON)
    assert refusal(answer) == (413, "payload_too_large")
