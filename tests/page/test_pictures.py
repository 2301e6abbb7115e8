import base64

import pytest
from playwright.sync_api import expect

from tests.api import encoded
from tests.samples import collage, photo


def file_of(image):
    return "example.jpg", "image/jpeg", base64.b64decode(encoded(image, "JPEG"))


def test_a_picture_is_dropped_pasted_or_picked(visitor, album):
    visitor.open(album)
    visitor.searching(lambda: visitor.hand_over("drop", visitor.hits.first, file_of(photo("cat"))))
    assert visitor.ids()[0] == "cat"
    visitor.searching(lambda: visitor.hand_over("paste", visitor.box, file_of(photo("coins"))))
    assert visitor.ids()[0] == "coins"

    with visitor.page.expect_file_chooser() as chooser:
        visitor.button("Search by a picture").click()
    file = dict(zip(("name", "mimeType", "buffer"), file_of(collage("rocket", "coffee")), strict=True))
    visitor.searching(lambda: chooser.value.set_files(file))
    expect(visitor.turns.locator("img")).to_have_js_property("naturalWidth", 448)

    visitor.button("Choose a region of the example").click()
    frame = visitor.viewer.locator(".picture[data-state=loaded]")
    size = frame.bounding_box()
    corners = [{"x": size["width"] * x, "y": size["height"] * y} for x, y in ((0.98, 0.95), (0.52, 0.05))]
    frame.drag_to(frame, source_position=corners[0], target_position=corners[1])
    sent = visitor.searching(visitor.button("Search this region").click)
    assert sent["box"] == pytest.approx([0.52, 0.05, 0.98, 0.95], abs=0.01)
    assert visitor.ids()[0] == "coffee"


def test_the_matching_region_is_drawn_and_a_hit_becomes_an_example(visitor, album):
    visitor.open(album)
    visitor.search("a spoon")
    [patch, *_] = album.search("a spoon", patches=True)["hits"][0]["patches"]
    visitor.view("coffee")
    frame = visitor.viewer.locator(".picture[data-state=loaded]")
    whole, part = frame.bounding_box(), frame.locator(".region").first.bounding_box()
    drawn = [(part[start] - whole[start]) / whole[side] for start, side in (("x", "width"), ("y", "height"))]
    assert drawn == pytest.approx(patch["box"][:2], abs=0.01)

    visitor.button("Drag a box to search a region").press("Enter")
    for key in ("ArrowRight", "Shift+ArrowDown"):
        visitor.page.keyboard.press(key)
    sent = visitor.searching(lambda: visitor.page.keyboard.press("Enter"))
    assert (sent["like"], sent["box"]) == ("coffee", pytest.approx([0.35, 0.3, 0.75, 0.75]))

    visitor.searching(visitor.button("Start over").first.click)
    visitor.hit("rocket").get_by_role("button", name="Like this, but").click()
    sent = visitor.search("at night")
    assert (sent["like"], sent["q"]) == ("rocket", "at night")
    expect(visitor.turns).to_contain_text(["at night"])
