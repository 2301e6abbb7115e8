"""Through the REST API, with the real models."""

import base64

import numpy as np
import pytest
from PIL import ExifTags, Image
from skimage import data

from forage.regions.boxes import overlaps
from tests.api import Index, encoded, ok, refusal

CAT, CUP = (0.05, 0.1, 0.4, 0.45), (0.55, 0.55, 0.95, 0.9)
OTHER_CAT = (0.58, 0.55, 0.93, 0.9)

FILLER = "The committee met on Tuesday to review the quarterly budget and approved the minutes. " * 30
FACT = "The lighthouse keeper was rescued by helicopter after the storm flooded the island."
BURMESE_FILLER = "အစိုးရသည် စီးပွားရေး မူဝါဒ အသစ်ကို ယနေ့ ကြေညာခဲ့သည်။ " * 40
BURMESE_FACT = "မန္တလေးတွင် ငလျင် လှုပ်ခဲ့သည်။"


def collage(*placed):
    canvas = Image.new("RGB", (480, 360), "white")
    for pixels, box in placed:
        x0, y0, x1, y1 = np.rint(np.multiply(box, canvas.size * 2)).astype(int).tolist()
        canvas.paste(Image.fromarray(pixels).resize((x1 - x0, y1 - y0)), (x0, y0))
    return canvas


def overlap(first, second):
    return overlaps(np.array([first]), np.array([second])).item()


def find(index, q, **subject):
    return ok(index.post("patches", q=q, **subject))


def hit(answer, id):
    return next(hit for hit in answer["hits"] if hit["id"] == id)


@pytest.fixture(scope="module")
def table():
    return collage((data.chelsea(), CAT), (data.coffee(), CUP))


@pytest.fixture(scope="module")
def album(stack, table):
    documents = [
        {"id": "table", "image": encoded(table), "shelf": 1},
        {
            "id": "cats",
            "image": encoded(collage((data.chelsea(), CAT), (data.chelsea()[:, ::-1], OTHER_CAT))),
        },
        {"id": "astronaut", "image": encoded(Image.fromarray(data.astronaut())), "shelf": 2},
        {"id": "both", "image": encoded(Image.fromarray(data.rocket())), "title": "A rocket before launch"},
        {"id": "report", "title": "Minutes", "body": f"🌊 {FILLER}{FACT}", "note": "Kept in the archive"},
        {"id": "burmese", "body": BURMESE_FILLER + BURMESE_FACT},
        {"id": "empty"},
    ]
    with Index(stack.client) as index:
        yield index.add(documents)


@pytest.mark.parametrize(("phrase", "right"), [("a cat", CAT), ("a cup of coffee", CUP)])
def test_a_phrase_finds_its_region(album, phrase, right):
    found = find(album, phrase, like="table")

    best, heat = found["patches"][0], np.array(found["heatmap"])
    assert overlap(best["box"], right) > 0.5
    assert best["probability"] > 0.5
    row, column = np.unravel_index(heat.argmax(), heat.shape)
    for x, y in (best["point"], ((column + 0.5) / 14, (row + 0.5) / 14)):
        assert right[0] < x < right[2]
        assert right[1] < y < right[3]


@pytest.mark.parametrize(
    ("phrase", "right"), [("a flag", (0, 0, 0.2, 0.9)), ("a space shuttle model", (0.69, 0, 0.91, 0.57))]
)
def test_a_thing_at_the_edge_of_a_photo_is_found(album, phrase, right):
    best = find(album, phrase, like="astronaut")["patches"][0]

    assert overlap(best["box"], right) > 0.5


def test_two_of_a_kind_are_both_found(album):
    boxes = [patch["box"] for patch in find(album, "a cat", like="cats")["patches"]]

    assert len(boxes) == 2
    assert all(max(overlap(box, right) for box in boxes) > 0.5 for right in (CAT, OTHER_CAT))


def test_an_absent_thing_is_improbable(album):
    found = find(album, "a bicycle", like="table")

    assert [patch["probability"] < 0.2 for patch in found["patches"]] == [True]
    assert np.max(found["heatmap"]) < 0.2


def test_an_upload_and_its_twin_turned_by_exif_give_the_stored_pictures_box(album, table):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    twin = encoded(table.transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif, quality=95)

    stored = find(album, "a cat", like="table")["patches"][0]

    for image in (encoded(table), twin):
        assert find(album, "a cat", image=image)["patches"][0]["box"] == pytest.approx(
            stored["box"], abs=0.03
        )


def test_a_fact_at_the_end_is_found_in_other_words_with_its_offsets(album):
    found = find(album, "airlifted from a beacon during bad weather", like="report")

    best = found["patches"][0]
    assert best["field"] == "body"
    assert FACT in best["text"]
    assert f"🌊 {FILLER}{FACT}"[best["start"] : best["end"]] == best["text"]
    assert found["heatmap"] == []


def test_a_short_field_beside_a_long_one_is_found(album):
    best = find(album, "archive", like="report")["patches"][0]

    assert (best["field"], best["text"]) == ("note", "Kept in the archive")


def test_a_burmese_passage_is_found_by_its_words(album):
    [best] = find(album, "မန္တလေး ငလျင်", like="burmese")["patches"]

    assert BURMESE_FACT in best["text"]
    assert len(best["text"]) < len(BURMESE_FILLER) / 2
    assert best["probability"] > 0.5


def test_a_document_with_picture_and_text_gives_both(album):
    patches = find(album, "a rocket", like="both")["patches"]

    assert any("box" in patch for patch in patches)
    assert [patch["text"] for patch in patches if "text" in patch] == ["A rocket before launch"]


def test_an_empty_document_has_no_patches(album):
    assert find(album, "a cat", like="empty") == {"patches": [], "heatmap": []}


def test_each_wanted_turn_marks_its_own_region(album):
    answer = album.search("a cat", cutoff=False)
    answer = album.refine(answer, "a cup of coffee", cutoff=False, patches=True)

    boxes = {tuple(patch["turns"]): patch["box"] for patch in reversed(hit(answer, "table")["patches"])}

    assert overlap(boxes[1,], CAT) > 0.5
    assert overlap(boxes[2,], CUP) > 0.5


def test_what_is_unwanted_is_not_marked(album):
    answer = album.refine(album.search("a cat"), "no coffee", cutoff=False, patches=True)

    assert {tuple(patch["turns"]) for patch in hit(answer, "table")["patches"]} == {(1,)}


def test_a_region_of_an_example_marks_its_match(album):
    answer = album.search(like="cats", box=OTHER_CAT, cutoff=False, patches=True)

    best = hit(answer, "table")["patches"][0]
    assert overlap(best["box"], CAT) > 0.5
    assert best["probability"] > 0.5 > hit(answer, "astronaut")["patches"][0]["probability"]


def test_a_passage_that_answers_two_turns_names_both(album):
    answer = album.refine(album.search("lighthouse keeper"), "storm flooded the island", patches=True)

    [patch] = hit(answer, "report")["patches"]
    assert FACT in patch["text"]
    assert patch["turns"] == [1, 2]


def test_every_hit_of_a_long_page_is_marked(index):
    index.add([{"id": number, "title": f"kettle number {number}"} for number in range(60)])

    hits = index.search("kettle", limit=60, patches=True)["hits"]

    assert len(hits) == 60
    assert all([patch["text"] for patch in hit["patches"]] == [hit["document"]["title"]] for hit in hits)


def test_a_key_sees_no_patches_of_what_it_may_not_see(album):
    key = album.key(filter="shelf = 1")

    assert ok(album.post("patches", key, q="a cat", like="table"))["patches"]
    for id in ("astronaut", "missing"):
        assert refusal(album.post("patches", key, q="a cat", like=id)) == (404, "document_not_found")


def test_a_hidden_field_gives_no_passage_to_a_search_key(index):
    index.configure(displayed_fields=["title"])
    index.add([{"id": "1", "title": "A kettle", "supplier": "Acme wholesale"}])

    found = ok(index.post("patches", index.key(), q="Acme wholesale kettle", like="1"))

    assert [patch["field"] for patch in found["patches"]] == ["title"]
    assert find(index, "Acme wholesale kettle", like="1")["patches"][0]["field"] == "supplier"


def test_an_unreadable_upload_is_refused(album):
    response = album.post("patches", q="a cat", image=base64.b64encode(b"<html>Not found</html>").decode())

    assert refusal(response) == (400, "invalid_image")
    assert "`image`" in response.json()["message"]
