"""A searcher's doings, in the few words that these tests need."""

import uuid

import orjson

from tests.api import bearer, ok

DOGS = ["terrier", "spaniel", "poodle", "beagle", "collie", "greyhound", "dachshund", "labrador"]
FISH = ["goldfish", "guppy", "angelfish", "catfish", "tetra", "cichlid", "koi", "betta"]


def pets():
    """Sixteen guides that a search for "guide" finds alike, half on dogs and half on fish."""
    dogs = [{"id": n, "title": f"Guide to the {n}: walking your dog on a lead", "kind": "dog"} for n in DOGS]
    fish = [{"id": n, "title": f"Guide to the {n}: keeping fish in a tank", "kind": "fish"} for n in FISH]
    return dogs + fish


def event(answer, object_id, action="click", value=None, **more):
    return {
        "event_id": uuid.uuid4().hex,
        "session_id": answer["session_id"],
        "query_id": answer["query_id"],
        "object_id": object_id,
        "action_name": action,
        "value": value,
        **more,
    }


def post(index, events, key=None):
    return ok(index.client.post(f"{index.path}/events", json=events, headers=bearer(key)))


def send(index, *events, key=None):
    recorded = post(index, list(events), key)
    assert recorded["failed"] == []
    return recorded


def page(index, answer, offset, limit=10, key=None):
    return index.search(key=key, query_id=answer["query_id"], offset=offset, limit=limit)


def session(index, answer):
    view = ok(index.client.get(f"/sessions/{answer['session_id']}"))
    assert view["degraded"] == []
    return view


def strengths(index, answer):
    return {visit["id"]: visit["strength"] for visit in session(index, answer)["visits"]}


def exported(index):
    response = index.client.get(f"{index.path}/events")
    assert response.is_success, response.text
    return [orjson.loads(line) for line in response.content.splitlines()]
