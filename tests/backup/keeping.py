"""An index with a little of everything, and what a user can see of it."""

import io
import zipfile
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.resources import files

import orjson
import pybase64
import pytest

from forage.trained.store import Manifest, ModelStore
from tests.api import ok
from tests.feedback.behaving import event, exported, send

NOTES = {
    "bees": "Honey bees dance to tell their sisters where the flowers are.",
    "tides": "The moon pulls the sea into two bulges, so most coasts have two high tides a day.",
    "loaf": "A sourdough loaf rises slowly, because wild yeast works in the cool of the night.",
    "tyre": "To mend a puncture, roughen the inner tube and press a patch on the glue.",
    "voyage": "The crew scrubbed the deck and mended the sails. " * 30 + "At last they sighted a volcano.",
}
WEIGHTS = bytes(range(256)) * 10_000
SEARCHES = [
    {"q": "insects making honey"},
    {"q": "mend", "explain": True},
    {"q": "volcano", "patches": True},
    {"q": "a cat", "patches": True},
    {"like": "coffee", "cutoff": False},
    {"filter": "pages > 2 AND understandability > 0", "sort": ["pages:desc"], "facets": ["shelf"]},
    {"q": "night", "cutoff": False, "user_id": "ann"},
]


def sample(name):
    return pybase64.b64encode_as_string((files("forage.samples") / f"{name}.jpg").read_bytes())


def furnish(index):
    """Give the secret of a key that is bound to one shelf."""
    index.configure(displayed_fields=["text", "shelf", "pages"])
    notes = [
        {"id": id, "text": text, "shelf": "ab"[n % 2], "pages": n}
        for n, (id, text) in enumerate(NOTES.items())
    ]
    index.add(
        [*notes, {"id": "cat", "image": sample("chelsea")}, {"id": "coffee", "image": sample("coffee")}]
    )
    log = [{"q": "honey cake", "count": 9}, {"q": "honey trap", "count": 5}]
    assert index.finished(index.client.post(f"{index.path}/queries", json=log))["status"] == "succeeded"
    ok(index.client.put(f"{index.path}/blocked-phrases", json={"phrases": ["trap"]}))
    answer = index.search("sea", cutoff=False, user_id="ann")
    send(index, event(answer, "tides", "bookmark"), event(answer, "loaf"))
    return index.key(filter="shelf = a")


def hits(index, key=None, **body):
    """Without what differs between two servers, or two runs."""
    answer = index.search(key=key, **body)
    found = [{name: part for name, part in hit.items() if name != "image_url"} for hit in answer["hits"]]
    return {"total": answer["total"], "facets": answer["facets"], "hits": found}


def seen(index, key):
    return {
        "settings": ok(index.client.get(index.path)) | {"uid": None},
        "searches": [hits(index, **body) for body in SEARCHES],
        "with the key": hits(index, key, q="mend", cutoff=False),
        "documents": [ok(index.get(id)) for id in (*NOTES, "cat")],
        "thumbnail": index.get("cat", part="/image").content,
        "region": ok(index.post("patches", like="cat", q="an eye")),
        "completions": [one["text"] for one in ok(index.post("complete", prefix="honey "))["completions"]],
        "events": exported(index),
        "likes": ok(index.client.get(f"{index.path}/users/ann"))["likes"],
    }


def about(expected):
    """Equal to the same structure, up to the rounding of its floats."""
    if isinstance(expected, dict):
        return {name: about(part) for name, part in expected.items()}
    if isinstance(expected, list):
        return [about(part) for part in expected]
    return pytest.approx(expected, abs=2e-4) if isinstance(expected, float) else expected


def backup_of(index):
    answer = index.client.get("/backup", params={"index": index.name})
    assert answer.is_success, answer.text
    return answer.content


def restore(client, backup, **options):
    """The answer's last line."""
    answer = client.post("/restore", content=backup, params=options)
    assert answer.is_success, answer.text
    return orjson.loads(answer.content.splitlines()[-1])


def members(backup):
    with zipfile.ZipFile(io.BytesIO(backup)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


@contextmanager
def ranker(stack, model_id, trained_on="elsewhere", **encoders):
    """In the store, as if trained. Only a search with `rerank` would load it."""
    manifest = Manifest(
        model_id=model_id,
        role="ranker",
        index=trained_on,
        created=datetime.now(UTC),
        plan={"model": "knrm"},
        encoders=encoders,
        trained_on=9,
        held_out=1,
        seconds=1,
        losses=[],
        metric="mrr",
        rival=None,
        before=0.4,
        after=0.5,
        facts={},
    )
    draft, store = stack.data / model_id, ModelStore(stack.data)
    draft.mkdir()
    (draft / "model.onnx").write_bytes(WEIGHTS)
    store.add(draft, manifest)
    try:
        yield model_id
    finally:
        store.remove(manifest)
