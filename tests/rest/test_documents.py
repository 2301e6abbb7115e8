import io
from unittest.mock import ANY

import httpx
import pytest
from PIL import Image

from tests.api import encoded, ids, ok, refusal
from tests.samples import photo, shape


def test_a_document_comes_back_as_it_was_sent(index):
    document = {"id": 7, "title": "Kettle", "size": {"litres": 1.7}, "tags": ["a", None], "note": ""}
    index.add([document])
    assert ok(index.get("7")) == {"id": "7", "document": document, "features": ANY, "image_size": None}
    assert ok(index.client.get(index.path))["documents"] == 1


@pytest.mark.parametrize("id", ["a/b", "a/image", "50% off?#", "မြန်မာ", " 007 ", "a%2Fb", "delete"])
def test_any_string_is_an_id(index, id):
    index.add([{"id": id, "image": encoded(shape("circle", "red"))}])
    assert ok(index.get(id))["id"] == id
    [hit] = index.search()["hits"]
    assert httpx.get(hit["image_url"], trust_env=False).content == index.get(id, part="/image").content


@pytest.mark.parametrize(
    ("media_type", "body"),
    [
        ("application/x-ndjson", '{"id": "007", "title": "red kettle", "price": "19.90"}\n'),
        ("text/csv; charset=utf-8", "id,title,price\r\n007,red kettle,19.90\r\n"),
    ],
)
def test_json_lines_and_csv_are_read(index, media_type, body):
    index.finished(
        index.client.post(f"{index.path}/documents", content=body, headers={"Content-Type": media_type})
    )
    assert ids(index.search("kettle", filter="price < 20 AND price = 19.9")) == ["007"]


def test_bad_documents_fail_alone(index):
    deep = {}
    for _ in range(40):
        deep = {"in": deep}
    task = index.write(
        [
            {"id": "good", "title": "teapot"},
            {"title": "no id"},
            {"id": ["list"]},
            "not an object",
            {"id": "text", "image": "bm90IGEgcGljdHVyZQ=="},
            {"id": "path", "image": "C:\\photos\\cat.jpg"},
            {"id": "number", "image": 5},
            {"id": "deep", **deep},
            {"id": "wide", **{f"field{n}": n for n in range(1001)}},
            {"id": "empty"},
        ]
    )
    assert (task["status"], task["done"], task["total"]) == ("succeeded", 10, 10)
    assert [(failure["id"], failure["code"]) for failure in task["failed"]] == [
        *[(None, "invalid_document")] * 4,
        *[(id, "invalid_image") for id in ("text", "path", "number")],
        ("wide", "invalid_document"),
    ]
    assert ids(index.search()) == ["empty", "good"]


def test_a_bad_replacement_leaves_the_old_document(index):
    index.add([{"id": "1", "title": "old"}])
    assert index.write([{"id": "1", "title": "new", "image": "AAAA"}])["failed"]
    assert ok(index.get("1"))["document"]["title"] == "old"


def test_replacing_drops_what_is_not_sent_and_merging_keeps_it(index):
    whole = {"title": "cat", "price": 1, "image": encoded(photo("cat"), "JPEG")}
    index.add([{"id": id, **whole} for id in ("replaced", "merged", "cleared")])
    index.add([{"id": "replaced", "price": 2}])
    index.merge(
        [{"id": "merged", "price": 2}, {"id": "cleared", "image": None}, {"id": "merged", "stock": 3}]
    )

    assert ok(index.get("replaced"))["document"] == {"id": "replaced", "price": 2}
    assert ok(index.get("merged"))["document"] == {"id": "merged", "title": "cat", "price": 2, "stock": 3}
    assert ids(index.search(image=whole["image"])) == ["merged"]
    assert refusal(index.get("cleared", part="/image")) == (404, "image_not_found")


def encoder_calls(stack):
    lines = stack.metrics("encoder").splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith("forage_calls_total"))


@pytest.mark.parametrize(("before", "after"), [(10, 12), ("10.50", "12.50")])
def test_changing_a_price_encodes_nothing(stack, index, before, after):
    document = {"id": "1", "title": "red kettle", "price": before, "image": encoded(shape("circle", "red"))}
    index.add([document])
    calls = encoder_calls(stack)
    index.merge([{"id": "1", "price": after}]).add([{**document, "price": after}])
    assert encoder_calls(stack) == calls > 0
    assert ids(index.search("kettle", filter=f"price = {after}")) == ["1"]


def test_changing_a_title_equals_a_fresh_insert(index):
    index.add([{"id": "changed", "title": "garden hose", "brand": "Acme"}])
    index.merge([{"id": "changed", "title": "red kettle"}]).add(
        [{"id": "fresh", "brand": "Acme", "title": "red kettle"}]
    )
    changed, fresh = index.search("a kettle for tea")["hits"]
    assert changed["score"] == fresh["score"]
    assert index.search("hose")["hits"] == []


def test_deleting_by_filter_says_how_many_went(index):
    index.add([{"id": n, "price": n} for n in range(10)])
    assert index.delete(filter="price >= 3")["result"] == {"deleted": 7}
    assert ids(index.search()) == ["0", "1", "2"]
    assert refusal(index.get("3")) == (404, "document_not_found")


@pytest.mark.parametrize("body", [{}, {"filter": ""}, {"filter": " "}, {"ids": ["1"], "filter": "a = 1"}])
def test_an_unclear_deletion_is_refused(index, body):
    index.add([{"id": "1"}])
    assert index.post("documents/delete", **body).status_code == 400


def test_the_thumbnail_and_size_are_upright(index):
    exif = Image.Exif()
    exif[0x0112] = 6
    index.add(
        [
            {
                "id": "1",
                "image": "data:image/jpeg;base64," + encoded(Image.new("RGB", (80, 40)), "JPEG", exif=exif),
            }
        ]
    )
    assert ok(index.get("1"))["image_size"] == [40, 80]
    assert Image.open(io.BytesIO(index.get("1", part="/image").content)).size == (40, 80)
