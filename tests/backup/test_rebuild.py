import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from forage.catalog import Catalog
from forage.errors import ForageError
from forage.redis_client import connect
from forage.retrieval_client import RetrievalClient
from forage.rpc.channels import channel
from forage.services import Service
from forage.settings import Settings
from forage.v1.common_pb2 import Scope
from forage.v1.retrieval_pb2 import SearchRequest
from tests.api import ids, marked, ok, refusal
from tests.backup.keeping import furnish, ranker, seen
from tests.backup.rebuilding import assert_like_a_fresh_index, goods, rebuild
from tests.encoder.models import MINILM, write_tiny_model
from tests.monitoring.scraping import growth
from tests.stack import Stack, eventually

TOKEN = "between-the-services"


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("data"), {"FORAGE_SERVICE_TOKEN": TOKEN}) as running:
        yield running


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return write_tiny_model(tmp_path_factory.mktemp("tiny"))


@contextmanager
def searching(index):
    """All the while, and each search must be answered in full."""
    ended = threading.Event()

    def search():
        while not ended.wait(0.02):
            assert index.search("guitar", typos=False)["hits"]

    with ThreadPoolExecutor(1) as pool:
        searches = pool.submit(search)
        try:
            yield
        finally:
            ended.set()
        searches.result()


def stored(stack, index):
    with connect(stack.runtime.redis_urls["redis"]) as redis:
        return Catalog(redis).get(index.name)


def stores(stack):
    return {folder.name for folder in (stack.data / "indexes").iterdir() if folder.is_dir()}


def test_a_new_model_takes_over_with_the_writes_made_meanwhile_despite_a_crash(stack, index, tiny):
    index.configure(text_model=tiny)
    index.add(goods())
    grown = growth(stack, "encoder")
    asked = rebuild(index, text_model=MINILM, text_fields=["title"])
    assert ok(asked)["text_model"] == tiny
    eventually(lambda: ok(stack.client.get(f"/tasks/{ok(asked)['task_id']}"))["done"])
    with stack.frozen("retrieval"):
        changed = [{"id": f"g{n}", "title": f"renamed couch {n}"} for n in range(20)]
        writes = [
            stack.client.patch(f"{index.path}/documents", json=[*changed, {"id": "new", "title": "kettle"}]),
            index.post("documents/delete", filter="note = tent"),
        ]
    stack.crash("retrieval")
    with searching(index):
        task = index.finished(asked)
    assert [index.finished(write)["status"] for write in writes] == ["succeeded"] * 2
    assert (task["status"], task["kind"], task["done"]) == ("succeeded", "rebuild", task["total"])
    assert (grown("calls_total", call="EncodePictures"), grown("calls_total", call="EncodeTexts") > 0) == (
        0,
        True,
    )

    merged = {one["id"]: one for one in goods()}
    merged |= {one["id"]: merged[one["id"]] | one for one in changed}
    left = [one for one in merged.values() if one.get("note") != "tent"]
    assert_like_a_fresh_index(index, [*left, {"id": "new", "title": "kettle"}], text_fields=["title"])


def test_logs_profiles_and_keys_carry_on_and_what_read_the_old_vectors_ends(stack, index, tiny):
    key = furnish(index)
    before, session = seen(index, key), index.search("sea")
    space = stored(stack, index).contents.text_space.model_dump()
    with ranker(stack, "knrm-unbound") as unbound, ranker(stack, "knrm-bound", text=space) as bound:
        for model in (bound, unbound, bound):
            index.use(ranker=model)
        assert index.finished(rebuild(index, text_model=tiny))["result"]["deactivated"] == {"ranker": bound}
        after = seen(index, key)
        assert after["settings"] == before["settings"] | {"text_model": tiny}
        assert ok(index.post("models/ranker/rollback"))["models"] == {"ranker": unbound}
        assert ok(index.post("models/ranker/rollback"))["models"] == {}
    for part in ("thumbnail", "region", "completions", "events"):
        assert after[part] == before[part]
    assert [like["id"] for like in after["likes"]] == [like["id"] for like in before["likes"]]
    refined = index.post("search", q="moon", session_id=session["session_id"], refine=True)
    assert refusal(refined) == (404, "session_not_found")


def test_a_new_language_stems_anew_and_calls_that_began_before_are_refused(stack, index):
    index.add([{"id": "1", "text": "Die alten Häuser der Stadt"}])
    before = stored(stack, index)
    index.finished(rebuild(index, language="de"))
    assert marked(index.search("Haus")["hits"][0]) == ["Häuser"]
    settings = Settings(
        retrieval_address=f"127.0.0.1:{stack.runtime.ports['retrieval']}", service_token=TOKEN
    )
    with channel(settings, Service.RETRIEVAL) as retrieval, pytest.raises(ForageError, match="rebuilt"):
        RetrievalClient(retrieval).search(SearchRequest(scope=before.pinned(Scope(index=index.name))))


def test_a_later_request_joins_replaces_or_cancels_a_rebuild(stack, index):
    index.add([{"id": "1", "title": "kettle"}])
    with stack.frozen("retrieval"):
        first = rebuild(index, language="de")
        assert ok(rebuild(index, displayed_fields=["title"]))["task_id"] == ok(first)["task_id"]
        second = rebuild(index, language="fr")
        assert ok(stack.client.patch(index.path, json={"language": "en"}))["task_id"] is None
        third = rebuild(index, language="nl")
        assert ok(stack.client.delete(index.path))["displayed_fields"] == ["title"]
    assert [index.finished(asked)["status"] for asked in (first, second, third)] == ["canceled"] * 3


def test_a_document_that_the_new_settings_refuse_fails_the_rebuild_and_is_kept(index):
    index.configure(text_fields=["title"])
    index.add([{"id": "huge", "title": "kettle", "body": "a" * 5_000_001}])
    task = index.finished(rebuild(index, text_fields=None))
    assert (task["status"], "`huge`" in task["error"]["message"]) == ("failed", True)
    assert ids(index.search("kettle")) == ["huge"]


def test_no_store_outlives_its_use(stack):
    eventually(lambda: not stores(stack))
