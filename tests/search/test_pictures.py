import pytest
from PIL import Image

from tests.api import Index, encoded, ids
from tests.samples import photo, photos, shape, shop


@pytest.fixture(scope="module")
def gallery(stack):
    with Index(stack.client) as index:
        cat = photo("cat")
        crops = [cat.crop((left, 0, left + 240, cat.height)) for left in (0, 60)]
        cats = [
            {"id": f"cat{n}", "date": f"2026-0{3 - n}-01", "image": encoded(c)}
            for n, c in enumerate(crops, 1)
        ]
        yield index.add([{**document, "date": "2026-05-01"} for document in photos()] + cats)


@pytest.mark.parametrize(
    ("q", "wanted"), [("a cup of coffee", "coffee"), ("a motorbike", "motorcycle"), ("eine Rakete", "rocket")]
)
def test_a_phrase_finds_its_picture(gallery, q, wanted):
    assert ids(gallery.search(q))[0] == wanted


def test_an_absent_subject_finds_nothing(gallery):
    assert gallery.search("submarine")["total"] == 0


def test_sorting_covers_only_the_matches(gallery):
    assert ids(gallery.search("cat", sort=["date:asc"])) == ["cat2", "cat1", "cat"]


def test_an_example_finds_its_kind_and_a_stored_one_is_left_out(gallery):
    assert sorted(ids(gallery.search(like="cat"))[:2]) == ["cat1", "cat2"]
    assert "cat" not in ids(gallery.search(like="cat", cutoff=False))
    assert ids(gallery.search(image=encoded(photo("coffee"))))[0] == "coffee"


def test_orientation_and_transparency_are_read_as_a_viewer_shows_them(index):
    exif = Image.Exif()
    exif[0x0112] = 6
    twins = {
        "upright": encoded(photo("rocket")),
        "turned": encoded(photo("rocket").transpose(Image.Transpose.ROTATE_90), exif=exif),
        "white": encoded(shape("triangle", "black")),
        "clear": encoded(shape("triangle", "black", ground=(0, 0, 0, 0))),
    }
    index.add([{"id": id, "image": image} for id, image in twins.items()])
    scores = {hit["id"]: hit["score"] for hit in index.search(image=twins["upright"], cutoff=False)["hits"]}
    assert scores["upright"] == scores["turned"] > scores["white"] == scores["clear"]


def test_a_mixed_index_ranks_by_whichever_side_answers(index):
    both = {"id": "both", "title": "Invoice 4411 from Zorblax", "image": encoded(shape("triangle", "green"))}
    essay = {"id": "essay", "text": "Cats sleep for most of the day and hunt at dusk."}
    index.add([*photos(), *shop(), both, essay])
    assert ids(index.search("zorblax"))[0] == ids(index.search("a green triangle"))[0] == "both"
    assert sorted(ids(index.search("cat"))) == ["cat", "essay"]
    assert sorted(ids(index.search("electric kettle"))[:3]) == ["k0", "k1", "k2"]
    assert ids(index.search("an astronaut in an orange suit"))[0] == "astronaut"
