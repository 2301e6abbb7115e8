"""A key learns nothing of the documents that its filter hides, or of the fields that are not displayed."""

import io

import orjson
import pytest
from PIL import ExifTags, Image

from tests.api import Index, bearer, encoded, ids, ok, refusal
from tests.samples import COLOURS, shape

# In a hidden document, in a field that is not displayed, and in the imported log.
SECRETS = ("zanzibar", "quokka", "narwhal")
HIDDEN, UNKNOWN = "theirs-0", "nobody-0"


@pytest.fixture(scope="module")
def shared(stack):
    circle = shape("circle", "red").convert("RGB")
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "Private Person"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (51.0, 30.0, 0.0)
    ours = [
        {
            "id": f"ours-{n}",
            "owner": "us",
            "title": f"{colour} kettle",
            "tag": colour,
            "note": "kettle quokka",
        }
        for n, colour in enumerate(COLOURS * 2)
    ]
    theirs = [
        {
            "id": f"theirs-{n}",
            "owner": "them",
            "title": "red kettle zanzibar",
            "tag": "zanzibar",
            "zanzibar": n,
        }
        for n in range(6)
    ]
    for first in (ours[0], theirs[0]):
        first["image"] = encoded(circle, "JPEG", exif=exif)
    with Index(stack.client) as index:
        index.configure(displayed_fields=["title", "tag", "zanzibar"])
        index.add(ours + theirs)
        log = [{"q": "kettle narwhal", "count": 50, "object_id": HIDDEN}]
        index.finished(stack.client.post(f"{index.path}/queries", json=log))
        # The same user has liked a hidden document through another key.
        liked(index, index.key(user_id="ann"), HIDDEN)
        yield index


def liked(index, key, id):
    answer = index.search("kettle", key, limit=20)
    assert ok(send_event(index, key, id, query_id=answer["query_id"]))["accepted"] == 1
    return answer["session_id"]


def send_event(index, key, id, **place):
    event = {"object_id": id, "action_name": "save", **place}
    return index.client.post(f"{index.path}/events", json=[event], headers=bearer(key))


def all_that_it_sees(index, key):
    """Every call that a search key has, by the names under which test_keys.py lists them."""
    session = {"session_id": liked(index, key, "ours-0")}
    seen = {"facets": ["tag", "title"], "patches": True, "explain": True, "cutoff": False, "limit": 20}
    examples = [{}, {"like": "ours-0"}, {"image": encoded(shape("circle", "red"))}]
    answers = [
        *(index.post("complete", key, prefix=p, limit=100) for p in ("", "z", "q", "kettle ", "zanzibr")),
        *(index.post("complete", key, prefix="", limit=100, **context) for context in [*examples, session]),
        *(index.post(call, key, **body) for call in ("suggest", "recommend") for body in ({}, session)),
        index.post("patches", key, q="kettle", like="ours-0"),
        index.get("ours-0", key),
        *(
            index.client.get(path, headers=bearer(key))
            for path in ("/me", f"{index.path}/fields", f"/sessions/{session['session_id']}")
        ),
        *(index.post("search", key, **seen, **example) for example in examples),
        *(index.post("search", key, q=q, rerank=True, **seen) for q in ("red kettle", "zanzibr", "quokkka")),
    ]
    return orjson.dumps([ok(answer) for answer in answers]).decode()


def test_no_answer_holds_what_is_hidden(shared):
    bound = all_that_it_sees(shared, shared.key(filter="owner = us", user_id="ann"))
    assert [secret for secret in (*SECRETS, "theirs") if secret in bound] == []
    # The same calls do find it when nothing hides it.
    free = all_that_it_sees(shared, shared.key())
    assert [secret for secret in SECRETS if secret in free] == ["zanzibar", "narwhal"]


def test_a_hidden_document_is_answered_like_one_that_does_not_exist(shared):
    key = shared.key(filter="owner = us")

    def answers(id):
        found = shared.search("kettle", key)
        calls = [
            shared.get(id, key),
            shared.get(id, key, "/image"),
            shared.post("search", key, like=id),
            shared.post("search", key, like=id, box=[0, 0, 1, 1]),
            shared.post("complete", key, like=id),
            shared.post("patches", key, like=id, q="a circle"),
            send_event(shared, key, id, query_id=found["query_id"]),
            send_event(shared, key, id, session_id=found["session_id"]),
        ]
        texts = [f"{call.status_code} {call.text}".replace(id, "ID") for call in calls]
        totals = [shared.search(key=key, filter=f"id {test} '{id}'")["total"] for test in ("=", "!=")]
        return [text.replace(found["session_id"], "SESSION") for text in texts], totals

    assert answers(HIDDEN) == answers(UNKNOWN)


def test_a_document_that_leaves_the_filter_leaves_an_open_session(shared):
    key = shared.key(filter="owner = us")
    shared.add([{"id": "sold", "owner": "us", "title": "kettle"}])
    first = shared.search("kettle", key)
    assert "sold" in ids(first)
    shared.merge([{"id": "sold", "owner": "them", "title": "kettle zanzibar"}])
    assert "sold" not in ids(shared.search(key=key, query_id=first["query_id"]))


def test_a_thumbnail_carries_no_metadata(shared):
    file = shared.get("ours-0", shared.key(), "/image").content
    assert not Image.open(io.BytesIO(file)).getexif()
    assert b"Private" not in file


def test_no_secret_of_a_key_is_stored(stack, shared):
    issued = ok(stack.client.post("/keys", json={"actions": ["search"]}))
    shared.search("kettle", issued["key"])
    files = [stack.data / "serve.log", *(stack.data / "redis").rglob("*.aof")]
    stored = b"".join(file.read_bytes() for file in files)
    assert issued["id"].encode() in stored
    assert issued["key"].encode() not in stored and stack.key.encode() not in stored


def test_a_restore_does_not_bring_a_revoked_key_back(stack, index):
    index.add([{"id": "1", "title": "kettle"}])
    issued = ok(stack.client.post("/keys", json={"actions": ["search"]}))
    backup = stack.client.get("/backup", params={"index": index.name}).content
    ok(stack.client.delete(f"/keys/{issued['id']}"))
    assert '"restored"' in stack.client.post("/restore?replace=true", content=backup).text
    assert refusal(index.post("search", issued["key"])) == (401, "invalid_key")
    assert issued["id"] not in stack.client.get("/keys").text
