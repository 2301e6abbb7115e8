from tests.api import ids, marked, ok, refusal
from tests.stack import eventually


def test_settings_name_the_id_and_the_searched_fields(index):
    index.configure(id_field="sku", text_fields=["name", "maker.name"])
    index.add([{"sku": "1", "name": "kettle", "maker": {"name": "Zorblax", "town": "Quimper"}}])
    assert ids(index.search("zorblax")) == ["1"]
    assert ids(index.search("quimper")) == []


def test_the_language_chooses_the_stemmer(index):
    index.configure(language="de")
    index.add([{"id": "1", "text": "Die alten Häuser der Stadt"}])
    assert marked(index.search("Haus")["hits"][0]) == ["Häuser"]


def test_the_id_field_is_fixed_until_the_documents_are_gone(index):
    index.add([{"id": "1", "title": "kettle"}])
    assert refusal(index.client.patch(index.path, json={"id_field": "sku"})) == (409, "index_conflict")
    assert ok(index.client.patch(index.path, json={"displayed_fields": ["title"]}))["documents"] == 1
    index.delete(ids=["1"])
    changed = ok(index.client.patch(index.path, json={"id_field": "sku", "language": "fr"}))
    assert (changed["language"], changed["displayed_fields"], changed["task_id"]) == ("fr", ["title"], None)


def test_bad_settings_create_nothing(index, tmp_path):
    for settings in ({"language": "klingon"}, {"text_model": str(tmp_path)}, {"models": {"ranker": "m1"}}):
        assert index.client.put(index.path, json=settings).status_code == 400
    assert refusal(index.client.get(index.path)) == (404, "index_not_found")


def test_a_deleted_index_leaves_nothing_to_its_successor(stack, index):
    index.add([{"id": "old", "title": "kettle"}])
    folder = stack.data / "indexes" / ok(stack.client.get(index.path))["uid"]
    assert folder.exists()
    ok(stack.client.delete(index.path))
    assert index.name not in [listed["name"] for listed in ok(stack.client.get("/indexes"))]
    index.add([{"id": "new", "title": "kettle"}])
    assert ids(index.search("kettle")) == ["new"]
    eventually(lambda: not folder.exists())


def test_deleting_an_index_cancels_its_waiting_tasks(stack, index):
    with stack.frozen("retrieval"):
        waiting = stack.client.post(f"{index.path}/documents", json=[{"id": "1"}])
        ok(stack.client.delete(index.path))
    assert index.finished(waiting)["status"] == "canceled"


def test_an_empty_index_answers_with_nothing(index):
    index.configure()
    for body in (
        {},
        {"q": "kettle", "cutoff": False},
        {"sort": ["a:asc"], "facets": ["b"], "filter": "c = 1"},
    ):
        assert index.search(**body)["total"] == 0


def test_a_picture_inside_an_object_is_refused_and_not_stored_as_text(index):
    index.configure(image_field="media.photo")
    [failure] = index.write([{"id": "1", "media": {"photo": "AAAA"}}])["failed"]
    assert "top-level" in failure["message"]
